"""Works out the charts of a result, as values for both the drawing and its table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypedDict

from curator_flask.i18n import figures
from curator_flask.i18n.translate import _
from curator_flask.providers.prices import to_usd
from curator_flask.reports import summaries
from curator_flask.results.costs import forecasts
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.grids import Share
from curator_flask.scoring.heights import scale_bars
from curator_flask.scoring.ranking import Standing
from curator_flask.scoring.states import UNENDED


@dataclass(frozen=True)
class Bar:
    """One model's bar for one metric."""

    value: float | None  # Drawn in the metric's own chart.
    height: float | None  # Drawn in the grouped chart.
    text: str  # The real figure.
    basis: str = ""  # The counts behind an accuracy, such as "30/40".
    interval: tuple[float, float] | None = None
    interval_text: str = ""


@dataclass(frozen=True)
class Metric:
    """The chart of one metric, with a bar for each model in ranking order."""

    key: str
    title: str
    caption: str
    bars: list[Bar]

    def length(self, value: float) -> float:
        """Return how much of its track a bar of this value fills, in percent."""
        if self.key == "accuracy":
            return value
        return 100 * value / max((bar.value for bar in self.bars if bar.value), default=1)


class TradeOffPoint(TypedDict):
    """One model in the chart of accuracy against cost, as the page's script reads it."""

    model: int  # Its index in the ranking.
    x: float  # The cost of a month, or of 1,000 cases if no volume is set, in US dollars.
    y: float  # Its accuracy, in percent.
    interval: list[float]  # The two ends of the accuracy's interval, in percent.


def build_metric_charts(result: JobResult) -> list[Metric]:
    """Return the bar charts of accuracy, cost and duration."""
    return [_build_accuracy_chart(result), _build_cost_chart(result), _build_duration_chart(result)]


def drawn_share(result: JobResult, model: ModelResult) -> Share:
    """Return the accuracy to draw. Once a model has ended its missing steps are wrong, so errors never raise a bar."""
    missing = 0 if model.state in UNENDED or not model.graded else result.card(model).ungraded
    return Share(model.correct, model.graded + missing)


def counts_missing_steps(result: JobResult) -> bool:
    """Return whether missing steps make any accuracy in the charts lower than the model's own figure."""
    return any(drawn_share(result, model).graded > model.graded for model in result.models)


def build_trade_off_chart(result: JobResult) -> list[TradeOffPoint]:
    """Plot accuracy against the forecast cost, which a partial model's whole cost would understate."""
    points: list[TradeOffPoint] = []
    for index, model in enumerate(result.models):
        cost = forecasts.forecast_month(result, model).cost_usd
        interval = result.card(model).accuracy.interval
        share = drawn_share(result, model)
        if model.standing != Standing.FAILED and cost is not None and interval:
            ends = [100 * end for end in interval]
            points.append({"model": index, "x": cost, "y": 100 * share.correct / share.graded, "interval": ends})
    return points


def _build_accuracy_chart(result: JobResult) -> Metric:
    def percent_right(model: ModelResult) -> float | None:
        accuracy = drawn_share(result, model).accuracy
        return None if model.is_pending or accuracy is None else 100 * accuracy

    def format_accuracy(model: ModelResult) -> str:
        return summaries.format_accuracy(model) if model.is_pending else figures.percent(*drawn_share(result, model))

    bars = _build_bars(result, percent_right, format_accuracy, lower_is_better=False)
    bars = [_add_basis_and_interval(bar, result, model) for bar, model in zip(bars, result.models, strict=True)]
    caption = _(
        "The share of graded steps that were right. The thin line is the range to expect on other cases (95%% "
        "interval)."
    )
    if counts_missing_steps(result):
        caption += " " + _("Steps with no result count as wrong here.")
    return Metric("accuracy", _("Accuracy"), caption, bars)


def _build_cost_chart(result: JobResult) -> Metric:
    def compared_cost(model: ModelResult) -> float | None:
        same_work = result.same_work(model)
        return to_usd(same_work.cost_nano) if same_work and result.has_adjusted_costs else model.cost_usd

    def format_cost(model: ModelResult) -> str:
        return figures.dollars(compared_cost(model), result.costs_usd)

    if result.has_uneven_work:
        caption = _(
            "What this test cost in US dollars, on the steps that all the measured models finished. Shorter is better."
        )
    elif result.has_discounted_work:
        caption = _("What this test would cost in US dollars, with no discount for repeated text. Shorter is better.")
    else:
        caption = _("What this test cost in US dollars. Shorter is better.")
    bars = _build_bars(result, compared_cost, format_cost, lower_is_better=True)
    return Metric("cost", _("Estimated cost"), caption, bars)


def _build_duration_chart(result: JobResult) -> Metric:
    bars = _build_bars(
        result, lambda model: model.duration_s, lambda model: figures.duration(model.duration_s), lower_is_better=True
    )
    return Metric("duration", _("Duration"), _("Running time, without pauses. Shorter is better."), bars)


def _build_bars(
    result: JobResult,
    read_value: Callable[[ModelResult], float | None],
    format_value: Callable[[ModelResult], str],
    *,
    lower_is_better: bool,
) -> list[Bar]:
    # A dropped model's cost and duration are those of a few cases, and would look like the best.
    drawn = [model for model in result.models if _has_a_bar(model) and not (lower_is_better and model.is_dropped)]
    values = [read_value(model) if model in drawn else None for model in result.models]
    texts = [format_value(model) if model in drawn else figures.DASH for model in result.models]
    comparable = [model.standing == Standing.MEASURED for model in result.models]
    heights = scale_bars(values, comparable, lower_is_better)
    return [Bar(value, height, text) for value, height, text in zip(values, heights, texts, strict=True)]


def _has_a_bar(model: ModelResult) -> bool:
    # A model that has answered nothing has cost nothing, and is not the cheapest for it.
    return model.standing != Standing.FAILED and model.steps.answered + model.graded > 0


def _add_basis_and_interval(bar: Bar, result: JobResult, model: ModelResult) -> Bar:
    interval = result.card(model).accuracy.interval
    if bar.value is None or interval is None:
        return bar
    return replace(
        bar,
        basis="/".join(map(figures.count, drawn_share(result, model))),
        interval=(100 * interval.low, 100 * interval.high),
        interval_text=figures.interval(interval),
    )
