// Draws the result's bar charts. The server has worked out every value, height and label.
(function () {
  const section = document.querySelector("#charts[data-metrics]");
  if (!section) return;
  const metrics = JSON.parse(section.dataset.metrics);
  const { tone, fill, inkOf, shortened, whisker, models } = plots;
  const ROW_PX = models.some(({ nameParts }) => nameParts.length > 1) ? 38 : 30;
  const BAR_PX = 16;

  const realValues = {
    id: "realValues",
    afterDatasetsDraw(chart) {
      const { ctx, data, options } = chart;
      ctx.font = plots.font();
      data.datasets.forEach((dataset, set) =>
        chart.getDatasetMeta(set).data.forEach((bar, index) => {
          const isFlat = options.indexAxis === "y";
          const text = dataset.texts[index];
          const isWide = ({ texts }) => ctx.measureText(texts[index]).width > bar.width + 4;
          const isUpright = !isFlat && text.length > 1 && data.datasets.some(isWide);
          const ends = dataset.intervals[index]?.map((end) => chart.scales.x.getPixelForValue(end));
          if (ends) whisker(ctx, [ends[0], bar.y], [ends[1], bar.y], tone("--ink"));
          ctx.save();
          ctx.fillStyle = inkOf(models[isFlat ? index : set]);
          ctx.translate((ends?.[1] ?? bar.x) + (isFlat ? 6 : 0), bar.y - (isFlat ? 0 : 6));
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
    const intervals = bars.map((bar) => (key === "value" ? bar.interval : null));
    return { data: bars.map((bar) => bar[key] ?? 0), texts, intervals, backgroundColor: colours, borderRadius: 3 };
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
    const lines = (index) => models[index].nameParts.map((part) => shortened(part, most()));
    const names = { autoSkip: false, color: models.map(inkOf), callback: lines };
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
    plot.style.minWidth = plots.isPrinting ? "" : `${models.length * metrics.length * BAR_PX * 1.3 + 50}px`;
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

  for (const metric of metrics) plots.add(metric.key, "bar", (plot) => single(metric, plot), realValues);
  plots.add("grouped", "bar", grouped, realValues);
})();
