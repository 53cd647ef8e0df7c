"""The charts of a result, as values for both the drawing and its table."""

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
    """`value` is drawn in the metric's own chart, and `height` in the grouped one. `text` is the real figure."""

    value: float | None
    height: float | None
    text: str
    basis: str = ""
    interval: tuple[float, float] | None = None
    interval_text: str = ""


@dataclass(frozen=True)
class Metric:
    """A bar for each model, in ranking order."""

    key: str
    title: str
    caption: str
    bars: list[Bar]


class TradeOffPoint(TypedDict):
    """One model in the chart of accuracy against cost, as the page's script reads it."""

    model: int  # Its index in the ranking.
    x: float  # The cost of 1,000 cases, in US dollars.
    y: float  # Its accuracy, in percent.
    interval: list[float]  # The two ends of the accuracy's interval, in percent.


def metric_charts(result: JobResult) -> list[Metric]:
    def bars(
        value: Callable[[ModelResult], float | None], text: Callable[[ModelResult], str], lower_is_better: bool
    ) -> list[Bar]:
        # A model that has answered nothing has cost nothing, and is not the cheapest for it.
        shown = [
            model.standing != Standing.FAILED and model.steps.answered + model.graded > 0 for model in result.models
        ]
        values = [value(model) if is_shown else None for model, is_shown in zip(result.models, shown, strict=True)]
        texts = [
            text(model) if is_shown else figures.DASH for model, is_shown in zip(result.models, shown, strict=True)
        ]
        comparable = [model.standing == Standing.MEASURED for model in result.models]
        return list(map(Bar, values, scale_bars(values, comparable, lower_is_better), texts))

    def compared_cost(model: ModelResult) -> float | None:
        same = result.same_work(model)
        return to_usd(same.cost_nano) if same and result.has_adjusted_costs else model.cost_usd

    def accuracy_percent(model: ModelResult) -> float | None:
        share = drawn_share(result, model).accuracy
        return None if model.is_pending or share is None else 100 * share

    def accuracy_text(model: ModelResult) -> str:
        return summaries.accuracy(model) if model.is_pending else figures.percent(*drawn_share(result, model))

    accuracy = bars(accuracy_percent, accuracy_text, False)
    accuracy = [_with_basis(bar, result, model) for bar, model in zip(accuracy, result.models, strict=True)]
    cost = bars(compared_cost, lambda model: figures.dollars(compared_cost(model), result.costs_usd), True)
    duration = bars(lambda model: model.duration_s, lambda model: figures.duration(model.duration_s), True)
    if result.has_uneven_work:
        cost_caption = _("US dollars for the steps that all the measured models finished. Shorter is better.")
    elif result.has_discounted_work:
        cost_caption = _("US dollars for the whole job, if every document had been new. Shorter is better.")
    else:
        cost_caption = _("US dollars for the whole job. Shorter is better.")
    accuracy_caption = _("Share of graded steps that were right. The thin line is its 95%% interval.")
    if counts_missing_steps(result):
        accuracy_caption += " " + _("Steps with no result count as wrong here.")
    return [
        Metric("accuracy", _("Accuracy"), accuracy_caption, accuracy),
        Metric("cost", _("Estimated cost"), cost_caption, cost),
        Metric("duration", _("Duration"), _("Running time, without pauses. Shorter is better."), duration),
    ]


def drawn_share(result: JobResult, model: ModelResult) -> Share:
    """Return the accuracy to draw. Once a model has ended its missing steps are wrong, so errors never raise a bar."""
    missing = 0 if model.state in UNENDED or not model.graded else result.card(model).ungraded
    return Share(model.correct, model.graded + missing)


def counts_missing_steps(result: JobResult) -> bool:
    """Whether any accuracy in the charts is lower than the model's own figure for that reason."""
    return any(drawn_share(result, model).graded > model.graded for model in result.models)


def trade_off_chart(result: JobResult) -> list[TradeOffPoint]:
    """Accuracy against the cost of 1,000 cases, which a partial model's whole cost would understate."""
    points: list[TradeOffPoint] = []
    for index, model in enumerate(result.models):
        cost = forecasts.forecast_month(result, model, forecasts.SAMPLE_VOLUME).cost_usd
        interval = result.card(model).accuracy.interval
        share = drawn_share(result, model)
        if model.standing != Standing.FAILED and cost is not None and interval:
            ends = [100 * end for end in interval]
            points.append({"model": index, "x": cost, "y": 100 * share.correct / share.graded, "interval": ends})
    return points


def _with_basis(bar: Bar, result: JobResult, model: ModelResult) -> Bar:
    ends = result.card(model).accuracy.interval
    if bar.value is None or ends is None:
        return bar
    basis = "/".join(map(figures.count, drawn_share(result, model)))
    return replace(bar, basis=basis, interval=(100 * ends.low, 100 * ends.high), interval_text=figures.interval(ends))
