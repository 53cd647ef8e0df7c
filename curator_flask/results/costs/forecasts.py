"""Forecasts what a month of work would cost on each model, at the rates seen in the job."""

from dataclasses import dataclass

from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.scorecard import NANO
from curator_flask.scoring.states import ACTIVE

# The number of cases to price when the batch gives no monthly volume.
SAMPLE_VOLUME = 1000


@dataclass(frozen=True)
class Month:
    """A month's cost, and the same with the user's cost of fixing each case that does not pass."""

    cost_usd: float | None
    with_fixes_usd: float | None


def forecast_month(result: JobResult, model: ModelResult, volume: int | None = None) -> Month:
    """Price every step of that many cases, whether or not the model answered it in the job."""
    volume = volume or result.monthly_volume or SAMPLE_VOLUME
    costs = [step.cost for step in result.evidence.by_step[model.id]]
    if None in costs:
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
