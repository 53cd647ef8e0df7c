"""One model's counts, cost and state in a job."""

from dataclasses import dataclass

from curator_flask.connections import causes
from curator_flask.db.tables import Lane, Purpose
from curator_flask.i18n import lane_names
from curator_flask.providers.catalogue import DEMO
from curator_flask.providers.price_list import is_release_of
from curator_flask.providers.prices import to_usd
from curator_flask.results.job_counts import CallCounts, ErrorCount, JobCounts, StepCounts
from curator_flask.scoring.grids import Share
from curator_flask.scoring.ranking import Score
from curator_flask.scoring.states import UNENDED, LaneState


@dataclass(frozen=True, kw_only=True)
class ModelResult(Score):
    """While `is_pending`, the counts rest partly on pre-marks, and no accuracy is given."""

    id: int
    name: str
    is_pending: bool
    cost_nano: int | None  # As billed, with an estimate for the answers that came without token counts.
    by_step: dict[str, Share]
    position: int  # In the order that the models joined the job, which gives each its colour.
    is_demo: bool
    has_price: bool
    unpriced_model_id: int | None  # A stored model whose price can be entered.
    price_sources: list[str]
    other_served_models: list[str]
    concurrency: int
    round: int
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
    def can_be_retried(self) -> bool:
        """Whether it has stopped with steps that Retry would make."""
        has_gaps = self.steps.errors or self.steps.awaiting_grade or self.state != LaneState.COMPLETED
        return self.state not in UNENDED and bool(has_gaps)

    @property
    def cost_usd(self) -> float | None:
        return to_usd(self.cost_nano)


def of_lane(position: int, lane: Lane, counts: JobCounts, addresses: list[str], is_pending: bool) -> ModelResult:
    steps, calls, sources = counts.steps[lane.id], counts.calls[lane.id, Purpose.ANSWER], counts.sources[lane.id]
    unpriced = [step for step in lane.steps if step.price is None]
    # With no price at the start, each answer may still have come with its charge, or from a model that is listed.
    is_priced_by_answers = any(source.price_source for source in sources)
    has_price = (not unpriced or is_priced_by_answers) and not calls.answers_without_price
    estimated = counts.unmetered_nano.get(lane.id) if calls.unmetered else 0
    served = {(source.served_model, lane.steps[source.step_position - 1].model) for source in sources}
    return ModelResult(
        name=lane_names.display_name(lane.name),
        position=position,
        state=lane.state,
        correct=steps.correct,
        graded=steps.graded,
        gradable=counts.gradable + steps.graded_without_reference,
        trials=counts.trials,
        unfinished_trials=counts.unfinished_trials.get(lane.id, 0),
        cost_nano=calls.cost_nano + estimated if has_price and estimated is not None else None,
        duration_s=lane.running_s or None,
        is_demo=any(step.provider == DEMO for step in lane.steps),
        has_price=has_price,
        unpriced_model_id=None if has_price else (unpriced or lane.steps)[0].model_id,
        price_sources=sorted({source.price_source for source in sources if source.price_source}),
        other_served_models=sorted({name for name, asked in served if name and not is_release_of(name, asked)}),
        concurrency=lane.concurrency,
        round=lane.round,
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
