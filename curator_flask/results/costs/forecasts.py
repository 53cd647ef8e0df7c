"""Forecasts what a month of work would cost on each model, at the rates seen in the job."""

from dataclasses import dataclass

from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.ranking import Standing
from curator_flask.scoring.scorecard import NANO
from curator_flask.scoring.states import ACTIVE

# The number of cases to price when the batch gives no monthly volume.
SAMPLE_VOLUME = 1000


@dataclass(frozen=True)
class Month:
    """A month's cost, and the same with the user's cost of fixing each case that does not pass."""

    cost_usd: float | None
    with_fixes_usd: float | None


def count_cases(result: JobResult) -> int:
    """Return the number of cases that a forecast is for."""
    return result.monthly_volume or SAMPLE_VOLUME


def forecast_month(result: JobResult, model: ModelResult) -> Month:
    """Price every step of a month's cases, whether or not the model answered it in the job.

    A model that failed gets no forecast, as the few answers that it gave may be unlike the rest.
    """
    volume = count_cases(result)
    costs = [step.cost for step in result.evidence.by_step[model.id]]
    if None in costs or model.standing == Standing.FAILED:
        return Month(cost_usd=None, with_fixes_usd=None)
    cost = volume * sum(filter(None, costs)) / NANO
    card = result.card(model)
    fix_rate = card.fix_rate
    # The answers that still await a running model's judge are not missing, so they need no fix.
    if model.state in ACTIVE and card.perfect.value is not None:
        fix_rate = 1 - card.perfect.value
    if fix_rate is None or result.fix_cost_nano is None:
        return Month(cost, with_fixes_usd=None)
    return Month(cost, with_fixes_usd=cost + volume * fix_rate * result.fix_cost_nano / NANO)
