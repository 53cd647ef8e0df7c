// Draws the result's four charts. The server has worked out every value, height and label.
(function () {
  const section = document.getElementById("charts");
  if (!section) return;
  const metrics = JSON.parse(section.dataset.metrics);
  const style = (element, name) => getComputedStyle(element).getPropertyValue(name).trim();
  const models = [...section.querySelectorAll(".legend li")].map((item) => ({
    name: item.dataset.name,
    standing: item.dataset.standing,
    swatch: item.querySelector(".model"),
  }));
  const PAPER = { "--ink": "#1a2130", "--quiet": "#566074", "--line": "#dde1e7", "--alert": "#ab2424" };
  const [TEXT_PX, ROW_PX, BAR_PX] = [12, 30, 16];
  let isPrinting = false;
  const tone = (name) => (isPrinting ? PAPER[name] : style(section, name));
  const fill = (model) => style(model.swatch, "--colour") + (model.standing === "partial" ? "77" : "");
  const inkOf = (model) => tone(model.standing === "failed" ? "--alert" : "--ink");

  // Names often differ only at the end, so the middle is what goes.
  function shortened(name, most) {
    const letters = [...name];
    return letters.length > most ? `${letters.slice(0, most / 2).join("")}…${letters.slice(1 - most / 2).join("")}` : name;
  }

  const realValues = {
    id: "realValues",
    afterDatasetsDraw(chart) {
      const { ctx, data, options } = chart;
      ctx.font = `${TEXT_PX}px ${Chart.defaults.font.family}`;
      data.datasets.forEach((dataset, set) =>
        chart.getDatasetMeta(set).data.forEach((bar, index) => {
          const isFlat = options.indexAxis === "y";
          const text = dataset.texts[index];
          const isWide = ({ texts }) => ctx.measureText(texts[index]).width > bar.width + 4;
          const isUpright = !isFlat && text.length > 1 && data.datasets.some(isWide);
          ctx.save();
          ctx.fillStyle = inkOf(models[isFlat ? index : set]);
          ctx.translate(bar.x + (isFlat ? 6 : 0), bar.y - (isFlat ? 0 : 6));
          if (isUpright) ctx.rotate(-Math.PI / 2);
          ctx.textAlign = isFlat || isUpright ? "left" : "center";
          ctx.textBaseline = isFlat || isUpright ? "middle" : "bottom";
          ctx.fillText(text, 0, 0);
          ctx.restore();
        }),
      );
    },
  };

  function dataset(bars, key, colours) {
    const texts = bars.map((bar) => (key === "value" && bar.basis ? `${bar.text} (${bar.basis})` : bar.text));
    return { data: bars.map((bar) => bar[key] ?? 0), texts, backgroundColor: colours, borderRadius: 3 };
  }

  const roomFor = (datasets) => 14 + 7.5 * Math.max(...datasets.flatMap(({ texts }) => texts.map((text) => text.length)));

  function valueAxis(isPercent, suffix) {
    const ticks = { display: isPercent, color: tone("--quiet"), stepSize: isPercent ? 50 : undefined };
    ticks.callback = (value) => value + suffix;
    const grid = { display: isPercent, color: tone("--line") };
    return { min: 0, max: isPercent ? 100 : undefined, ticks, grid, border: { display: false } };
  }

  function single(metric, plot) {
    plot.style.height = `${models.length * ROW_PX + 34}px`;
    const bars = { ...dataset(metric.bars, "value", models.map(fill)), maxBarThickness: 20 };
    // Chart.js gives the names half of the room at most, and clips the rest.
    const most = () => Math.max(8, Math.floor((plot.clientWidth - roomFor([bars])) / 32) * 2);
    const names = { autoSkip: false, color: models.map(inkOf), callback: (index) => shortened(models[index].name, most()) };
    return {
      data: { labels: models.map(({ name }) => name), datasets: [bars] },
      options: {
        indexAxis: "y",
        layout: { padding: { right: roomFor([bars]) } },
        scales: { x: valueAxis(metric.key === "accuracy", "%"), y: { ticks: names, grid: { display: false } } },
      },
    };
  }

  function grouped(plot) {
    plot.style.minWidth = isPrinting ? "" : `${models.length * metrics.length * BAR_PX * 1.3 + 50}px`;
    const datasets = models.map((model, index) => ({
      ...dataset(metrics.map((metric) => metric.bars[index]), "height", fill(model)),
      categoryPercentage: Math.min(0.85, 0.2 + models.length * 0.17),
    }));
    const room = roomFor(datasets);
    plot.style.height = `${190 + room}px`;
    return {
      data: { labels: metrics.map((metric) => metric.title), datasets },
      options: {
        layout: { padding: { top: room } },
        scales: { y: valueAxis(true, ""), x: { ticks: { color: tone("--ink") }, grid: { display: false } } },
      },
    };
  }

  function draw() {
    for (const canvas of section.querySelectorAll("canvas")) {
      const [plot, metric] = [canvas.parentElement, metrics.find(({ key }) => key === canvas.dataset.chart)];
      Chart.getChart(canvas)?.destroy();
      plot.hidden = false;
      const { data, options } = metric ? single(metric, plot) : grouped(plot);
      const plain = { animation: false, events: [], maintainAspectRatio: false, devicePixelRatio: Math.max(2, devicePixelRatio) };
      const plugins = { legend: { display: false }, tooltip: { enabled: false } };
      new Chart(canvas, { type: "bar", data, options: { ...options, ...plain, plugins }, plugins: [realValues] });
    }
  }

  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  section.querySelectorAll("details").forEach((table) => (table.open = false));
  draw();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  for (const event of ["beforeprint", "afterprint"]) {
    addEventListener(event, () => {
      isPrinting = event === "beforeprint";
      draw();
    });
  }
})();
