"""What a month of work would cost on each model, at the rates seen in the job."""

from dataclasses import dataclass

from curator_flask.core.model_results import ModelResult
from curator_flask.core.results import JobResult
from curator_flask.scoring.scorecard import NANO

SAMPLE_VOLUME = 1000


@dataclass(frozen=True)
class Month:
    """`with_fixes_usd` adds the user's cost of fixing each failed case."""

    cost_usd: float | None
    failures: float | None
    with_fixes_usd: float | None


def of(result: JobResult, model: ModelResult, volume: int | None = None) -> Month:
    volume, costs = volume or result.monthly_volume or SAMPLE_VOLUME, result.evidence.answer_costs[model.id]
    cost = None if None in costs else volume * sum(filter(None, costs)) / NANO
    perfect, fix = result.card(model).perfect.value, result.fix_cost_nano
    failures = None if perfect is None else volume * (1 - perfect)
    return Month(
        cost, failures, None if cost is None or failures is None or fix is None else cost + failures * fix / NANO
    )
