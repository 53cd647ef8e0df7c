// Draws accuracy against cost, and a batch's accuracy over time.
(function () {
  const { tone, fill, strokeLines, models } = plots;
  const LOG_FROM_RATIO = 30;
  const ROOM_FOR_NUMBERS = 22;

  const axis = (options, ticks) => ({
    grid: { color: tone("--line") },
    border: { display: false },
    ticks: { color: tone("--quiet"), ...ticks },
    ...options,
  });
  // Points have no length to mislead with, so the axis starts just under the lowest.
  function accuracyAxis(values) {
    const min = Math.max(0, Math.floor((Math.min(...values) - 5) / 20) * 20);
    return axis({ min, max: 100 }, { stepSize: min < 40 ? 20 : 10, callback: (value) => `${value}%` });
  }

  const intervalsAndNumbers = {
    id: "intervalsAndNumbers",
    // An interval is an upright line with a tick across each end.
    beforeDatasetsDraw({ ctx, data, scales }) {
      for (const point of data.datasets[0].data) {
        const x = scales.x.getPixelForValue(point.x);
        const ends = point.interval.map((end) => scales.y.getPixelForValue(end));
        const ticks = ends.map((y) => [[x - 4, y], [x + 4, y]]);
        strokeLines(ctx, [ends.map((y) => [x, y]), ...ticks], fill(models[point.model]));
      }
    },
    afterDatasetsDraw(chart) {
      const dots = chart.getDatasetMeta(0).data;
      const marks = chart.data.datasets[0].data.map(({ model }, index) => ({ model: models[model], point: dots[index] }));
      const intervals = chart.data.datasets[0].data.map(({ interval }, index) => {
        const [bottom, top] = interval.map((end) => chart.scales.y.getPixelForValue(end));
        return { left: dots[index].x - 4, right: dots[index].x + 4, top, bottom };
      });
      modelNumbers.markPoints(chart, marks, intervals);
    },
  };

  const numbersAtLineEnds = {
    id: "numbersAtLineEnds",
    afterDatasetsDraw(chart) {
      const marks = models.map((model, index) => ({ model, point: chart.getDatasetMeta(index).data.findLast((dot) => !dot.skip) }));
      modelNumbers.markLineEnds(chart, marks.filter(({ point }) => point));
    },
  };

  function tradeOff(plot, canvas) {
    const points = JSON.parse(canvas.dataset.points);
    const [least, most] = [Math.min, Math.max].map((pick) => pick(...points.map(({ x }) => x)));
    const isLog = least > 0 && most / least > LOG_FROM_RATIO;
    const range = isLog
      ? { type: "logarithmic", min: 10 ** Math.floor(Math.log10(least * 0.9)), max: 10 ** Math.ceil(Math.log10(most * 1.1)) }
      : { min: 0, suggestedMax: most * 1.1 || 1 };
    const dollars = new Intl.NumberFormat(document.documentElement.lang, { style: "currency", currency: "USD", maximumSignificantDigits: 3 });
    const onlyPowers = (scale) => (scale.ticks = scale.ticks.filter(({ value }) => !isLog || Math.abs(Math.log10(value) - Math.round(Math.log10(value))) < 1e-9));
    const title = { display: true, text: canvas.dataset[isLog ? "logTitle" : "title"], color: tone("--quiet") };
    plot.style.height = "300px";
    return {
      data: { datasets: [{ data: points, backgroundColor: points.map(({ model }) => fill(models[model])), pointRadius: 6, borderWidth: 0, clip: false }] },
      options: {
        layout: { padding: { top: ROOM_FOR_NUMBERS, right: ROOM_FOR_NUMBERS } },
        scales: { y: accuracyAxis(points.map(({ interval }) => interval[0])), x: axis({ ...range, title, afterBuildTicks: onlyPowers }, { maxTicksLimit: plot.clientWidth < 500 ? 4 : 7, callback: (value) => dollars.format(value) }) },
      },
    };
  }

  function overTime(plot, canvas) {
    const { labels, lines } = JSON.parse(canvas.dataset.points);
    const datasets = lines.map(([, data], index) => {
      const colour = fill(models[index]);
      return { data, borderColor: colour, backgroundColor: colour, borderWidth: 2, pointRadius: 4, spanGaps: !("showsGaps" in canvas.dataset), clip: false };
    });
    plot.style.height = `${Math.max(260, 90 + lines.length * modelNumbers.SPACING)}px`;
    const x = axis({ offset: true, grid: { display: false } });
    const y = accuracyAxis(lines.flatMap(([, data]) => data).filter((value) => value !== null));
    return { data: { labels, datasets }, options: { layout: { padding: { top: ROOM_FOR_NUMBERS, right: 1.5 * ROOM_FOR_NUMBERS } }, scales: { x, y } } };
  }

  plots.add("trade-off", "scatter", tradeOff, intervalsAndNumbers);
  plots.add("over-time", "line", overTime, numbersAtLineEnds);
})();
