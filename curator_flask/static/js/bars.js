// Draws the result's grouped chart. The server has worked out every height and label.
(function () {
  const section = document.querySelector("#charts[data-metrics]");
  if (!section) return;
  const metrics = JSON.parse(section.dataset.metrics);
  const { tone, fill, inkOf, models } = plots;
  const NUMBER_PX = modelNumbers.SPACING + 1;
  const AXIS_PX = 50;
  const LETTER_PX = 7.5;

  // Each bar has its real value above it, and its model's number below.
  const valuesAndNumbers = {
    id: "valuesAndNumbers",
    afterDatasetsDraw(chart) {
      const { ctx, data, chartArea } = chart;
      ctx.font = plots.font();
      data.datasets.forEach((dataset, set) =>
        chart.getDatasetMeta(set).data.forEach((bar, index) => {
          const text = dataset.texts[index];
          const isWide = ({ texts }) => ctx.measureText(texts[index]).width > bar.width - 2;
          const isUpright = text.length > 1 && data.datasets.some(isWide);
          ctx.save();
          ctx.fillStyle = inkOf(models[set]);
          ctx.translate(bar.x, bar.y - 6);
          if (isUpright) ctx.rotate(-Math.PI / 2);
          ctx.textAlign = isUpright ? "left" : "center";
          ctx.textBaseline = isUpright ? "middle" : "bottom";
          ctx.fillText(text, 0, 0);
          ctx.restore();
          modelNumbers.drawNumber(ctx, models[set], { x: bar.x, y: chartArea.bottom + NUMBER_PX / 2 + 2 });
        }),
      );
    },
  };

  function grouped(plot) {
    const categoryPercentage = Math.min(0.9, 0.2 + models.length * 0.17);
    const datasets = models.map((model, index) => ({
      data: metrics.map(({ bars }) => bars[index].height ?? 0),
      texts: metrics.map(({ bars }) => bars[index].text),
      backgroundColor: fill(model),
      borderRadius: 3,
      categoryPercentage,
    }));
    const roomForValues = 14 + LETTER_PX * Math.max(...datasets.flatMap(({ texts }) => texts.map((text) => text.length)));
    const leastWidth = (models.length * metrics.length * NUMBER_PX) / categoryPercentage + AXIS_PX;
    plot.style.minWidth = plots.isPrinting ? "" : `${leastWidth}px`;
    plot.style.height = `${190 + NUMBER_PX + roomForValues}px`;
    const y = { min: 0, max: 100, ticks: { color: tone("--quiet"), stepSize: 50 }, grid: { color: tone("--line") }, border: { display: false } };
    const x = { ticks: { color: tone("--ink"), padding: NUMBER_PX }, grid: { display: false } };
    return {
      data: { labels: metrics.map((metric) => metric.title), datasets },
      options: { layout: { padding: { top: roomForValues } }, scales: { x, y } },
    };
  }

  plots.add("grouped", "bar", grouped, valuesAndNumbers);
})();
