"""One model's counts, cost and state in a job."""

from dataclasses import dataclass

from curator_flask.core import causes, lane_names
from curator_flask.core.counting import CallCounts, Counts, ErrorCount, StepCounts
from curator_flask.core.tables import Lane, Purpose
from curator_flask.providers.catalogue import DEMO
from curator_flask.providers.price_list import is_release_of
from curator_flask.providers.prices import to_usd
from curator_flask.scoring.grids import Share
from curator_flask.scoring.ranking import Score


@dataclass(frozen=True, kw_only=True)
class ModelResult(Score):
    """While `is_pending`, the counts rest partly on pre-marks, and no accuracy is given."""

    id: int
    name: str
    is_pending: bool
    by_step: dict[str, Share]
    position: int  # In the order that the models joined the job, which gives each its colour.
    is_demo: bool
    has_price: bool
    unpriced_model_id: int | None  # A stored model whose price can be entered for later jobs.
    price_sources: list[str]
    other_served_models: list[str]
    concurrency: int
    cause: str | None
    finished_steps: int
    steps: StepCounts
    calls: CallCounts
    errors: list[ErrorCount]
    a_grader_failure: str | None

    @property
    def stated_accuracy(self) -> float | None:
        return None if self.is_pending else self.accuracy

    @property
    def cost_usd(self) -> float | None:
        return to_usd(self.cost_nano)


def of_lane(position: int, lane: Lane, counts: Counts, addresses: list[str], is_pending: bool) -> ModelResult:
    steps, calls, sources = counts.steps[lane.id], counts.calls[lane.id, Purpose.ANSWER], counts.sources[lane.id]
    unpriced = [step for step in lane.steps if step.price is None]
    # With no price at the start, each answer may still have come with its charge, or from a model that is listed.
    is_priced_by_answers = bool(sources) and not calls.answers_without_cost
    has_price = (not unpriced or is_priced_by_answers) and not calls.answers_without_price
    served = {(source.served_model, lane.steps[source.step_position - 1].model) for source in sources}
    return ModelResult(
        name=lane_names.shown(lane.name),
        position=position,
        state=lane.state,
        correct=steps.correct,
        graded=steps.graded,
        gradable=counts.gradable + steps.graded_without_reference,
        cost_nano=calls.cost_nano if has_price and not calls.answers_without_cost else None,
        duration_s=lane.running_s or None,
        is_demo=any(step.provider == DEMO for step in lane.steps),
        has_price=has_price,
        unpriced_model_id=None if has_price else (unpriced or lane.steps)[0].model_id,
        price_sources=sorted({source.price_source for source in sources if source.price_source}),
        other_served_models=sorted({name for name, asked in served if name and not is_release_of(name, asked)}),
        concurrency=lane.concurrency,
        cause=lane.cause and causes.describe(lane.cause, lane.cause_detail),
        finished_steps=lane.finished_steps,
        steps=steps,
        calls=calls,
        errors=counts.errors[lane.id],
        a_grader_failure=counts.grader_failures.get(lane.id),
        id=lane.id,
        is_pending=is_pending,
        by_step={address: counts.by_step.get((lane.id, at), Share()) for at, address in enumerate(addresses, 1)},
    )
