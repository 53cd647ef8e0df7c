"""One model's counts, cost and state in a job."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy.orm import Session

from curator_flask.connections import causes, outlook
from curator_flask.connections.outlook import PriceRise, Retirement
from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.db.records.recordings import LoggedTask
from curator_flask.db.tables import Job, Lane, Purpose, Recording
from curator_flask.i18n import lane_names
from curator_flask.interpreters import versions
from curator_flask.jobs.colours import load_colours
from curator_flask.jobs.planning import lane_drafts
from curator_flask.providers.catalogue import DEMO, HTTP
from curator_flask.providers.price_list import is_release_of
from curator_flask.providers.prices import to_usd
from curator_flask.results import job_counts
from curator_flask.results.job_counts import AnswerSource, CallCounts, ErrorCount, JobCounts, StepCounts
from curator_flask.scoring.grids import Share
from curator_flask.scoring.looks import Size
from curator_flask.scoring.ranking import Score
from curator_flask.scoring.states import UNENDED, LaneState


class StepModel(NamedTuple):
    """The names of one step of a mix, and of the model that answers it."""

    step: str
    model: str


@dataclass(frozen=True, kw_only=True)
class ModelResult(Score):
    """One model's part of a job's result.

    While `is_pending`, a review is open: the counts rest partly on pre-marks, and no accuracy is given.
    """

    id: int  # Its lane's id.
    name: str
    model_name: str  # Without its variant and its settings.
    variant: str | None
    settings: RequestParameters  # Those that were chosen for this lane alone.
    reworded_steps: list[str]
    step_models: list[StepModel]  # Empty if its name says which model it runs.
    size: Size  # How much of the job it runs, which is less than all if it was dropped.
    is_pending: bool
    cost_nano: int | None  # As billed, with an estimate for the answers that came without token counts.
    paid_nano: int | None  # The part of that which this job bought. The rest was reused.
    by_step: dict[str, Share]  # By step name.
    position: int  # In the order that the models joined the job.
    colour: int
    is_demo: bool
    has_endpoint: bool  # A team's own endpoint answers some step.
    is_recorded: bool  # Its answers were given elsewhere, and the job called no model for it.
    logs: list[LoggedTask]  # The logs of another tool that those answers came from.
    has_price: bool
    unpriced_model_id: int | None  # A stored model whose price can be entered.
    price_sources: list[str]
    other_served_models: list[str]  # Models that the provider says answered, and that were not asked for.
    concurrency: int
    round: int
    cause: str | None  # Why its lane stopped, in words.
    fault: str | None  # The same in a word or two, if that was a fault.
    finished_steps: int
    steps: StepCounts
    calls: CallCounts
    errors: list[ErrorCount]
    example_grader_failure: str | None
    retirement: Retirement | None
    price_rise: PriceRise | None

    @property
    def stated_accuracy(self) -> float | None:
        """The accuracy that may be shown: none while a review is open."""
        return None if self.is_pending else self.accuracy

    @property
    def can_be_retried(self) -> bool:
        """Whether it has stopped with steps that Retry would make."""
        has_errors = self.steps.errors and not self.is_recorded
        has_gaps = has_errors or self.steps.awaiting_grade or self.state != LaneState.COMPLETED
        return self.state not in UNENDED and bool(has_gaps)

    @property
    def cost_usd(self) -> float | None:
        return to_usd(self.cost_nano)

    @property
    def paid_usd(self) -> float | None:
        return to_usd(self.paid_nano)


def build_model_results(session: Session, job: Job, is_pending: bool) -> list[ModelResult]:
    """Return each lane's result, in the order that they joined the job."""
    counts = job_counts.load_counts(session, job)
    step_names = versions.load_definition(job.version).step_names
    colours = load_colours(session, job)
    return [
        _build_model_result(
            session, lane, counts, step_names, position=position, colour=colours[lane.id], is_pending=is_pending
        )
        for position, lane in enumerate(job.lanes, 1)
    ]


def _build_model_result(
    session: Session,
    lane: Lane,
    counts: JobCounts,
    step_names: list[str],
    *,
    position: int,
    colour: int,
    is_pending: bool,
) -> ModelResult:
    """Pick one lane's figures out of the job's counts."""
    steps = counts.steps[lane.id]
    calls = counts.calls[lane.id, Purpose.ANSWER]
    sources = counts.sources[lane.id]
    unpriced_steps = [step for step in lane.steps if step.price is None]
    # With no price at the start, each answer may still have come with its charge, or from a model that is listed.
    is_priced_by_answers = any(source.price_source for source in sources)
    has_price = (not unpriced_steps or is_priced_by_answers) and not calls.answers_without_price
    # An endpoint's answer has no tokens from which to estimate a cost that it did not report.
    if calls.answers_without_cost and any(step.provider == HTTP for step in unpriced_steps):
        has_price = False
    recording = session.get(Recording, lane.steps[0].recording_id) if lane.steps[0].recording_id else None
    if lane.is_recorded:  # It has no rates, so a cost that was not recorded cannot be estimated.
        has_price = is_priced_by_answers and not calls.answers_without_cost
    estimated_nano = counts.unmetered_nano.get(lane.id) if calls.unmetered else 0
    job = session.get_one(Job, lane.job_id)
    return ModelResult(
        id=lane.id,
        name=lane_names.display_name(lane.name),
        model_name=lane_names.display_name(lane.model_name),
        variant=lane.variant,
        settings=lane.settings or {},
        reworded_steps=[step_names[step.position - 1] for step in lane.steps if step.wording],
        step_models=_list_step_models(session, lane, step_names),
        size=job.size_of(lane),
        is_dropped=lane.dropped is not None,
        position=position,
        colour=colour,
        state=lane.state,
        is_pending=is_pending,
        correct=steps.correct,
        graded=steps.graded,
        gradable=counts.gradable + steps.graded_without_reference,
        by_step={name: counts.by_step.get((lane.id, step), Share()) for step, name in enumerate(step_names, 1)},
        trials=counts.trials,
        unfinished_trials=counts.unfinished_trials.get(lane.id, 0),
        cost_nano=calls.cost_nano + estimated_nano if has_price and estimated_nano is not None else None,
        paid_nano=0 if lane.is_recorded else _sum_paid_nano(calls, has_price, estimated_nano),
        duration_s=None if lane.is_recorded else lane.running_s or None,
        is_demo=any(step.provider == DEMO for step in lane.steps),
        has_endpoint=any(step.provider == HTTP for step in lane.steps),
        is_recorded=lane.is_recorded,
        logs=recording.logs if recording else [],
        has_price=has_price,
        unpriced_model_id=None if has_price else (unpriced_steps or lane.steps)[0].model_id,
        price_sources=sorted({source.price_source for source in sources if source.price_source}),
        other_served_models=[] if lane.is_recorded else _list_other_served_models(lane, sources),
        concurrency=lane.concurrency,
        round=lane.round,
        cause=causes.describe(lane.cause, lane.cause_detail) if lane.cause else None,
        fault=causes.name_fault(lane.cause),
        finished_steps=lane.finished_steps,
        steps=steps,
        calls=calls,
        errors=counts.errors[lane.id],
        example_grader_failure=counts.example_grader_failures.get(lane.id),
        retirement=outlook.find_retirement(session, lane.steps),
        price_rise=outlook.find_price_rise(session, lane.steps, job.created_at.date()),
    )


def _list_step_models(session: Session, lane: Lane, step_names: list[str]) -> list[StepModel]:
    """Return the model of each step, unless the lane's own name says which model it runs."""
    has_one_model = len({(step.model_id, step.model) for step in lane.steps}) == 1
    if has_one_model and not lane_names.is_mix_name(lane.model_name):
        return []
    step_models = []
    for step_name, step in zip(step_names, lane.steps, strict=True):
        stored = lane_drafts.find_stored_model(session, step)
        step_models.append(StepModel(step_name, stored.name if stored else step.model))
    return step_models


def _sum_paid_nano(calls: CallCounts, has_price: bool, estimated_nano: int | None) -> int | None:
    """Return what the calls that were really sent cost. Those without token counts get their share of the estimate."""
    if not calls.paid_unmetered:
        return calls.paid_nano
    if not has_price or estimated_nano is None:
        return None
    return calls.paid_nano + estimated_nano * calls.paid_unmetered // calls.unmetered


def _list_other_served_models(lane: Lane, sources: list[AnswerSource]) -> list[str]:
    """Return the models that answered a step without being a release of the model that it asked for."""
    names = set()
    for source in sources:
        requested_model = lane.steps[source.step_position - 1].model
        if source.served_model and not is_release_of(source.served_model, requested_model):
            names.add(source.served_model)
    return sorted(names)
