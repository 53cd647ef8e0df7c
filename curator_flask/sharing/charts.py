"""Lays out the summary's charts, which need no script. Every place is a percentage of its plot's width or height."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from curator_flask.i18n import figures
from curator_flask.i18n.translate import _
from curator_flask.reports import charts, cost_text, summaries
from curator_flask.results.costs import forecasts
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.ranking import Standing
from curator_flask.sharing.point_labels import Place, place_labels

# Costs that differ by more than this factor get a logarithmic axis, or the cheap ones would all lie on its edge.
MAX_LINEAR_RATIO = 20


@dataclass(frozen=True)
class Series:
    """The model that a bar or a point stands for."""

    rank: int
    name: str
    colour: int
    is_chosen: bool
    is_measured: bool


@dataclass(frozen=True)
class Bar:
    series: Series
    length: float | None  # None where there is no figure to draw.
    text: str
    interval: tuple[float, float] | None = None
    interval_text: str = ""


@dataclass(frozen=True)
class BarChart:
    title: str
    caption: str
    bars: list[Bar]


@dataclass(frozen=True)
class Point:
    series: Series
    place: Place
    label_place: Place  # Where its rank is written.
    text: str


class Tick(NamedTuple):
    """A labelled place on an axis."""

    place: float
    text: str


@dataclass(frozen=True)
class ScatterChart:
    """Accuracy against cost."""

    caption: str
    points: list[Point]
    x_ticks: list[Tick]
    y_ticks: list[Tick]


@dataclass(frozen=True)
class Charts:
    bar_charts: list[BarChart]
    scatter: ScatterChart | None
    has_pale_marks: bool  # Whether a model that was not fully measured is drawn.


def build_charts(result: JobResult) -> Charts:
    """Return the charts that have something to show. The accuracies are those of the result page's own chart."""
    if result.has_only_answers:
        return Charts(bar_charts=[], scatter=None, has_pale_marks=False)
    accuracy = _build_accuracy_chart(result)
    costs = [forecasts.forecast_month(result, model).cost_usd for model in result.models]
    cost = _build_cost_chart(result, costs)
    drawn_charts = [chart for chart in (accuracy, cost) if any(bar.length is not None for bar in chart.bars)]
    drawn_bars = [bar for chart in drawn_charts for bar in chart.bars if bar.length is not None]
    return Charts(
        bar_charts=drawn_charts,
        scatter=_build_scatter_chart(result, accuracy.bars, costs),
        has_pale_marks=any(not bar.series.is_measured for bar in drawn_bars),
    )


def _describe_series(result: JobResult, model: ModelResult) -> Series:
    return Series(
        rank=result.models.index(model) + 1,
        name=summaries.model_name(model),
        colour=model.colour,
        is_chosen=model is result.named,
        is_measured=model.standing == Standing.MEASURED,
    )


def _build_accuracy_chart(result: JobResult) -> BarChart:
    [metric] = [metric for metric in charts.build_metric_charts(result) if metric.key == "accuracy"]
    bars = [
        Bar(_describe_series(result, model), bar.value, bar.text, bar.interval, bar.interval_text)
        for model, bar in zip(result.models, metric.bars, strict=True)
    ]
    caption = _("Longer is better. The thin line is the range to expect on other cases, with 95%% confidence.")
    return BarChart(metric.title, _add_note_on_missing_answers(result, caption), bars)


def _build_cost_chart(result: JobResult, costs: Sequence[float | None]) -> BarChart:
    highest = max(filter(None, costs), default=1)
    bars = [
        Bar(_describe_series(result, model), None if cost is None else 100 * cost / highest, figures.forecast(cost))
        for model, cost in zip(result.models, costs, strict=True)
    ]
    return BarChart(cost_text.name_cost(result), _("Shorter is better."), bars)


def _build_scatter_chart(
    result: JobResult, accuracy_bars: Sequence[Bar], costs: Sequence[float | None]
) -> ScatterChart | None:
    """Plot each model that has both figures. One point alone would show nothing."""
    plotted = [
        (bar, bar.length, cost)
        for bar, cost in zip(accuracy_bars, costs, strict=True)
        if bar.length is not None and cost is not None
    ]
    if len(plotted) < 2:
        return None
    axis = _CostAxis.fit([cost for _bar, _accuracy, cost in plotted])
    lowest_accuracy = min(accuracy for _bar, accuracy, _cost in plotted)
    floor = min(90, 10 * math.floor(lowest_accuracy / 10))
    places = [Place(axis.place(cost), 100 * (100 - accuracy) / (100 - floor)) for _bar, accuracy, cost in plotted]
    points = [
        Point(bar.series, place, label_place, text=f"{bar.text}; {figures.forecast(cost)}")
        for (bar, _accuracy, cost), place, label_place in zip(plotted, places, place_labels(places), strict=True)
    ]
    caption = _("Up and to the left is better. The numbers are places in the ranking.")
    if axis.is_logarithmic:
        caption += " " + _("Each line marks ten times the cost of the line before.")
    y_ticks = [Tick(0, "100%"), Tick(50, f"{(100 + floor) // 2}%"), Tick(100, f"{floor}%")]
    return ScatterChart(_add_note_on_missing_answers(result, caption), points, axis.list_ticks(), y_ticks)


def _add_note_on_missing_answers(result: JobResult, caption: str) -> str:
    note = _("Missing answers count as wrong here.")
    return f"{caption} {note}" if charts.counts_missing_steps(result) else caption


@dataclass(frozen=True)
class _CostAxis:
    """An axis from one round amount of dollars to another."""

    low: float
    high: float
    is_logarithmic: bool

    @classmethod
    def fit(cls, costs: Sequence[float]) -> "_CostAxis":
        cheapest = min(costs)
        dearest = max(costs) or 1
        if cheapest > 0 and dearest / cheapest > MAX_LINEAR_RATIO:
            return cls(10 ** math.floor(math.log10(cheapest)), 10 ** math.ceil(math.log10(dearest)), True)
        unit = 10 ** math.floor(math.log10(dearest))
        return cls(0, unit * math.ceil(dearest / unit), False)

    def place(self, cost: float) -> float:
        if self.is_logarithmic:
            return 100 * math.log(cost / self.low) / math.log(self.high / self.low)
        return 100 * cost / self.high

    def list_ticks(self) -> list[Tick]:
        """Return a tick for each line. Of more than three, only the ends have a text, as no more fit on a phone."""
        if self.is_logarithmic:
            decades = round(math.log10(self.high / self.low))
            amounts = [self.low * 10**decade for decade in range(decades + 1)]
        else:
            amounts = [0, self.high / 2, self.high]
        labelled = amounts if len(amounts) <= 3 else [amounts[0], amounts[-1]]
        return [
            Tick(self.place(amount), figures.rough_dollars(amount) if amount in labelled else "") for amount in amounts
        ]
