// What all drawn charts share: the models' colours and numbers, and drawing again for another theme or for paper.
const plots = (function () {
  const section = document.getElementById("charts");
  const PAPER = { "--ink": "#1a2130", "--quiet": "#566074", "--line": "#dde1e7", "--alert": "#ab2424", "--surface": "#fff" };
  const style = (element, name) => getComputedStyle(element).getPropertyValue(name).trim();
  const drawings = [];

  const shared = {
    isPrinting: false,
    models: [...(section?.querySelector(".legend")?.children ?? [])].map((item, index) => ({
      number: index + 1,
      name: item.dataset.name,
      standing: item.dataset.standing,
      swatch: item.querySelector(".chart-number"),
    })),
    font: () => `12px ${Chart.defaults.font.family}`,
    tone: (name) => (shared.isPrinting ? PAPER[name] : style(section, name)),
    fill: (model) => style(model.swatch, "--colour") + (["partial", "dropped"].includes(model.standing) ? "77" : ""),
    inkOf: (model) => shared.tone(model.standing === "failed" ? "--alert" : "--ink"),

    // Draws a straight line for each pair of [x, y] points.
    strokeLines(ctx, lines, colour) {
      ctx.save();
      Object.assign(ctx, { strokeStyle: colour, lineWidth: 1.25 });
      ctx.beginPath();
      for (const [start, end] of lines) {
        ctx.moveTo(...start);
        ctx.lineTo(...end);
      }
      ctx.stroke();
      ctx.restore();
    },

    // `describe` gives the data and options for the canvas of that key, if the page has one.
    add(key, type, describe, ...plugins) {
      const canvas = section?.querySelector(`canvas[data-chart=${key}]`);
      if (!canvas) return;
      function draw() {
        Chart.getChart(canvas)?.destroy();
        canvas.parentElement.hidden = false;
        const { data, options } = describe(canvas.parentElement, canvas);
        const plain = { animation: false, events: [], maintainAspectRatio: false, devicePixelRatio: Math.max(2, devicePixelRatio) };
        const bare = { legend: { display: false }, tooltip: { enabled: false } };
        new Chart(canvas, { type, data, options: { ...options, ...plain, plugins: bare }, plugins });
      }
      drawings.push(draw);
      draw();
    },
  };

  const drawAll = () => drawings.forEach((draw) => draw());
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  section?.querySelectorAll("details").forEach((table) => (table.open = false));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
  for (const event of ["beforeprint", "afterprint"]) {
    addEventListener(event, () => {
      shared.isPrinting = event === "beforeprint";
      drawAll();
    });
  }
  return shared;
})();
