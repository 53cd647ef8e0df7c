// Marks a chart's points with their models' numbers, which the legend explains. No number covers another.
const modelNumbers = (function () {
  const { tone, fill, strokeLines } = plots;
  const RADIUS = 9;
  const DOT_RADIUS = 6;
  const SPACING = 2 * RADIUS + 3;
  const NEAREST = RADIUS + DOT_RADIUS + 3;
  const FARTHEST = 160;
  const NAMES_FROM_WIDTH = 600;
  // Directions from a point, in twelfths of a turn from its right, in order of preference.
  const DIRECTIONS = [0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5, 6];

  const boxAround = ({ x, y }, reach) => ({ left: x - reach, right: x + reach, top: y - reach, bottom: y + reach });
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

  function isFree(box, taken, { chartArea, width }) {
    const isInside = box.left >= chartArea.left && box.right <= width && box.top >= 0 && box.bottom <= chartArea.bottom;
    return isInside && !taken.some((other) => overlap(box, other));
  }

  // Yields places around a point, the nearest first.
  function* placesAround({ x, y }) {
    for (let distance = NEAREST; distance <= FARTHEST; distance += 6) {
      for (const twelfths of DIRECTIONS) {
        const angle = (twelfths * Math.PI) / 6;
        yield { x: x + distance * Math.cos(angle), y: y + distance * Math.sin(angle) };
      }
    }
  }

  function drawNumber(ctx, model, { x, y }) {
    ctx.save();
    Object.assign(ctx, { fillStyle: tone("--surface"), strokeStyle: fill(model), lineWidth: 2 });
    ctx.beginPath();
    ctx.arc(x, y, RADIUS, 0, 2 * Math.PI);
    ctx.fill();
    ctx.stroke();
    Object.assign(ctx, { fillStyle: plots.inkOf(model), font: `600 ${plots.font()}`, textAlign: "center", textBaseline: "middle" });
    ctx.fillText(model.number, x, y + 1);
    ctx.restore();
  }

  // A name is written whole or not at all.
  function drawNameIfItFits(chart, { name }, { x, y }, taken) {
    const { ctx } = chart;
    Object.assign(ctx, { font: plots.font(), fillStyle: tone("--ink"), textAlign: "left", textBaseline: "middle" });
    const { width } = ctx.measureText(name);
    const sides = [x + RADIUS + 4, x - RADIUS - 4 - width].map((left) => ({ left, right: left + width, top: y - 7, bottom: y + 7 }));
    const box = sides.find((side) => isFree(side, taken, chart));
    if (!box) return;
    taken.push(box);
    ctx.clearRect(box.left - 1, box.top, width + 2, box.bottom - box.top); // No grid line runs through a name.
    ctx.fillText(name, box.left, y);
  }

  // Each mark is a model, the point that stands for it, and the place for its number.
  // The line between the two is grey and dotted, so that it is not read as a rise or a fall.
  function drawMarks(ctx, marks) {
    ctx.setLineDash([1, 2]);
    strokeLines(ctx, marks.map(({ point, place }) => [[point.x, point.y], [place.x, place.y]]), tone("--quiet"));
    ctx.setLineDash([]);
    for (const { model, place } of marks) drawNumber(ctx, model, place);
  }

  // Each number takes the nearest free place. A wide chart also gets the names that cover none of the `keptClear` boxes.
  function markPoints(chart, points, keptClear) {
    const taken = points.map(({ point }) => boxAround(point, DOT_RADIUS));
    const marks = points.map(({ model, point }) => {
      const places = [...placesAround(point)];
      const place = places.find((each) => isFree(boxAround(each, RADIUS + 1), taken, chart)) ?? places[0];
      taken.push(boxAround(place, RADIUS + 1));
      return { model, point, place };
    });
    drawMarks(chart.ctx, marks);
    if (chart.width < NAMES_FROM_WIDTH) return;
    taken.push(...keptClear);
    for (const { model, place } of marks) drawNameIfItFits(chart, model, place, taken);
  }

  // The numbers stand past the ends of the lines, in the same order from top to bottom.
  function markLineEnds({ ctx, chartArea }, ends) {
    const topFirst = [...ends].sort((a, b) => a.point.y - b.point.y);
    const pastThePlot = chartArea.right - Math.max(...ends.map(({ point }) => point.x)) + NEAREST;
    let highestFree = 0;
    const marks = topFirst.map(({ model, point }, index) => {
      const lowestWithRoom = chartArea.bottom - (topFirst.length - 1 - index) * SPACING;
      const y = Math.min(Math.max(point.y, highestFree), lowestWithRoom);
      highestFree = y + SPACING;
      return { model, point, place: { x: point.x + pastThePlot, y } };
    });
    drawMarks(ctx, marks);
  }

  return { SPACING, drawNumber, markPoints, markLineEnds };
})();
