"""Adds up, in SQL, the counts behind a job's result.

To add a count, give `StepCounts` or `CallCounts` a field with `_count_where`. The queries are built from those fields.
"""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from threading import Lock

from cachetools import LRUCache, cached
from sqlalchemy import ColumnElement, Label, and_, func, select, true
from sqlalchemy.orm import Session

from curator_flask.db.final_grade import FINAL_GRADE
from curator_flask.db.step_conditions import BREAKS_THE_CHAIN
from curator_flask.db.tables import (
    Call,
    Closing,
    Job,
    Lane,
    Outcome,
    Purpose,
    ReferenceReport,
    StepResult,
    StepStatus,
)
from curator_flask.db.tables.base import has_code
from curator_flask.grading.step_grader import GRADER_FAILED
from curator_flask.jobs import copies
from curator_flask.providers.types import Ending
from curator_flask.results import breakdowns, gradable
from curator_flask.results.costs import step_costs
from curator_flask.scoring.grids import Share
from graders import Flag
from graders.support.json.answer_fields import FIELD_UNCLEAR


def _count_where(*conditions: ColumnElement[bool]) -> int:
    """Declare a dataclass field that counts the rows that meet all of these SQL conditions."""
    return field(default=0, metadata={"condition": and_(*conditions)})


_GRADER_HAS_FAILED = and_(StepResult.flag == GRADER_FAILED, FINAL_GRADE.is_(None))
_IS_ANSWER = Call.outcome == Outcome.ANSWERED
_COST_IS_UNKNOWN = Call.cost_nano.is_(None)
_WAS_SENT = Call.reused_from_id.is_(None)


@dataclass(frozen=True)
class StepCounts:
    """How many of one lane's step results are of each kind."""

    # What became of the step. `earlier_s` is set only on a step that has called tools.
    answered: int = _count_where(StepResult.status == StepStatus.ANSWERED)
    errors: int = _count_where(StepResult.status == StepStatus.ERROR)
    skipped: int = _count_where(StepResult.status == StepStatus.SKIPPED)
    acted_then_errored: int = _count_where(StepResult.status == StepStatus.ERROR, StepResult.earlier_s.is_not(None))

    # How the answer ended.
    cut_off: int = _count_where(StepResult.ending == Ending.CUT_OFF)
    refused: int = _count_where(StepResult.ending == Ending.REFUSED)
    own_failures: int = _count_where(StepResult.ending == Ending.FAILED)
    out_of_turns: int = _count_where(StepResult.ending == Ending.OUT_OF_TURNS)
    empty: int = _count_where(
        StepResult.correct.is_not(True),
        StepResult.ending == Ending.NORMAL,
        StepResult.answer == "",
        StepResult.earlier_s.is_(None),
    )

    # Its grade.
    correct: int = _count_where(FINAL_GRADE.is_(True))
    graded: int = _count_where(FINAL_GRADE.is_not(None))
    graded_without_reference: int = 0  # Its condition depends on the job: see `_count_steps`.
    awaiting_grade: int = _count_where(StepResult.awaiting_grade.is_(True))
    near_misses: int = _count_where(StepResult.flag == Flag.NEAR_MISS, FINAL_GRADE.is_(False))
    among_several: int = _count_where(StepResult.flag == Flag.AMONG_SEVERAL, FINAL_GRADE.is_(True))
    grader_failures: int = _count_where(_GRADER_HAS_FAILED)

    # Its review by people.
    marked: int = _count_where(StepResult.marked.is_not(None))
    overruled: int = _count_where(StepResult.correct.is_not(None), FINAL_GRADE.is_distinct_from(StepResult.correct))
    unreviewed: int = _count_where(StepResult.tier.is_not(None))
    left_ungraded: int = _count_where(StepResult.marked.is_(None), StepResult.closing == Closing.UNGRADED)
    closed_as_wrong: int = _count_where(StepResult.marked.is_(None), StepResult.closing == Closing.WRONG)


@dataclass(frozen=True)
class CallCounts:
    """What one lane's calls for one purpose cost, and how many of them are of each kind."""

    cost_nano: int = 0  # The sum over the calls whose cost is known.
    paid_nano: int = 0  # The same, without the calls that were reused.
    # The last call of a step is the one that has no reply to go on from.
    reused_answers: int = _count_where(_IS_ANSWER, Call.reused_from_id.is_not(None), Call.reply.is_(None))
    paid_without_cost: int = _count_where(_IS_ANSWER, _COST_IS_UNKNOWN, _WAS_SENT)
    paid_unmetered: int = _count_where(step_costs.IS_UNMETERED, _WAS_SENT)
    answers_without_cost: int = _count_where(_IS_ANSWER, _COST_IS_UNKNOWN)
    answers_without_price: int = _count_where(_IS_ANSWER, _COST_IS_UNKNOWN, Call.output_tokens.is_not(None))
    unmetered: int = _count_where(step_costs.IS_UNMETERED)
    undercounted: int = _count_where(_IS_ANSWER, Call.cost_nano > 0, Call.output_tokens == 0)
    in_flight: int = _count_where(Call.outcome == Outcome.IN_FLIGHT)
    lost: int = _count_where(Call.outcome == Outcome.LOST)
    timed_out: int = _count_where(Call.outcome == Outcome.TIMED_OUT)
    possibly_billed: int = _count_where(
        Call.outcome.in_([Outcome.LOST, Outcome.TIMED_OUT, Outcome.BROKEN]), _COST_IS_UNKNOWN, _WAS_SENT
    )
    billed_failures: int = _count_where(Call.outcome == Outcome.BROKEN, Call.cost_nano > 0)


@dataclass(frozen=True)
class ErrorCount:
    """How many of a lane's steps ended in one kind of error."""

    cause: str
    example_detail: str | None
    count: int
    details_differ: bool


@dataclass(frozen=True)
class AnswerSource:
    """Which model answered some of a step's calls, and where their price came from."""

    step_position: int
    served_model: str | None
    price_source: str | None


@dataclass(frozen=True)
class JobCounts:
    """A job's counts. The dictionaries are by lane id first."""

    keys_needing_a_reference: list[str]
    gradable: int  # The steps of one lane that have a reference, or need none.
    trials: int  # For each lane.
    unfinished_trials: dict[int, int]
    unmetered_nano: dict[int, int | None]  # The estimated cost of the answers that came without token counts.
    steps: defaultdict[int, StepCounts]
    calls: defaultdict[tuple[int, Purpose], CallCounts]
    errors: defaultdict[int, list[ErrorCount]]
    sources: defaultdict[int, list[AnswerSource]]
    by_step: dict[tuple[int, int], Share]  # By lane id and step position.
    labels: breakdowns.LabelCounts
    reported_references: int
    example_grader_failures: dict[int, str | None]  # The reason that one failed grading gave.


def fingerprint(session: Session, job: Job) -> str:
    """Return a digest that differs whenever the job's results may, also while only grading is left."""
    awaiting = select(func.count()).where(StepResult.lane_id == Lane.id, StepResult.awaiting_grade == true())
    progress = (Lane.running_s, Lane.finished_steps, Lane.spent_nano, awaiting.scalar_subquery())
    columns = select(Lane.id, Lane.state, Lane.epoch, Lane.round, *progress)
    lanes = session.execute(columns.where(Lane.job_id == job.id).order_by(Lane.id)).all()
    return hashlib.sha256(repr((job.launch_token, job.created_at, job.changes, lanes)).encode()).hexdigest()


@cached(LRUCache(maxsize=200), key=fingerprint, lock=Lock())
def load_counts(session: Session, job: Job) -> JobCounts:
    """Return a job's counts. They are cached, since the list of jobs shows twenty results and is polled."""
    keys_needing_a_reference = gradable.find_keys_needing_a_reference(session, job)
    calls = _count_calls(session, job)
    return JobCounts(
        keys_needing_a_reference=keys_needing_a_reference,
        gradable=gradable.count_gradable_steps(session, job, keys_needing_a_reference),
        trials=job.case_count * job.repeats,
        unfinished_trials=_count_unfinished_trials(session, job),
        unmetered_nano=_estimate_unmetered_nano(session, job, calls),
        steps=_count_steps(session, job, keys_needing_a_reference),
        calls=calls,
        errors=_count_errors(session, job),
        sources=_load_answer_sources(session, job),
        by_step=breakdowns.count_by_step(session, job),
        labels=breakdowns.count_failure_labels(session, job),
        reported_references=_count_reported_references(session, job),
        example_grader_failures=_load_example_grader_failures(session, job),
    )


def _count_unfinished_trials(session: Session, job: Job) -> dict[int, int]:
    trials = select(StepResult.lane_id, StepResult.case_position, StepResult.trial).distinct()
    broken = trials.where(StepResult.lane_id.in_(job.lane_ids), BREAKS_THE_CHAIN).subquery()
    return dict(session.execute(select(broken.c.lane_id, func.count()).group_by(broken.c.lane_id)).all())


def _estimate_unmetered_nano(
    session: Session, job: Job, calls: Mapping[tuple[int, Purpose], CallCounts]
) -> dict[int, int | None]:
    """Estimate, for each lane, what its answers without token counts cost."""
    if not any(counts.unmetered > counts.answers_without_price for counts in calls.values()):
        return {}
    by_lane = step_costs.load_lane_costs(session, job, copies.load_clusters(session, job))
    return {lane_id: costs.unmetered_nano for lane_id, costs in by_lane.items()}


def _make_count_columns(counts_class: type[StepCounts | CallCounts]) -> list[Label[int]]:
    """Return a SQL count for each field that was declared with `_count_where`, labelled with the field's name."""
    return [
        func.count().filter(count.metadata["condition"]).label(count.name)
        for count in fields(counts_class)
        if "condition" in count.metadata
    ]


def _count_steps(session: Session, job: Job, keys_needing_a_reference: list[str]) -> defaultdict[int, StepCounts]:
    has_no_reference = gradable.is_graded_without_reference(job, keys_needing_a_reference)
    query = (
        select(StepResult.lane_id, *_make_count_columns(StepCounts))
        .add_columns(func.count().filter(has_no_reference).label("graded_without_reference"))
        .where(StepResult.lane_id.in_(job.lane_ids))
        .group_by(StepResult.lane_id)
    )
    counts_by_lane: defaultdict[int, StepCounts] = defaultdict(StepCounts)
    for row in session.execute(query):
        counts = {count.name: getattr(row, count.name) for count in fields(StepCounts)}
        counts_by_lane[row.lane_id] = StepCounts(**counts)
    return counts_by_lane


def _count_calls(session: Session, job: Job) -> defaultdict[tuple[int, Purpose], CallCounts]:
    query = (
        select(Call.lane_id, Call.purpose, *_make_count_columns(CallCounts))
        .add_columns(func.coalesce(func.sum(Call.cost_nano), 0).label("cost_nano"))
        .add_columns(func.coalesce(func.sum(Call.cost_nano).filter(_WAS_SENT), 0).label("paid_nano"))
        .where(Call.lane_id.in_(job.lane_ids))
        .group_by(Call.lane_id, Call.purpose)
    )
    counts_by_lane: defaultdict[tuple[int, Purpose], CallCounts] = defaultdict(CallCounts)
    for row in session.execute(query):
        # PostgreSQL returns the sum as a Decimal.
        counts = {count.name: int(getattr(row, count.name)) for count in fields(CallCounts)}
        counts_by_lane[row.lane_id, row.purpose] = CallCounts(**counts)
    return counts_by_lane


def _count_errors(session: Session, job: Job) -> defaultdict[int, list[ErrorCount]]:
    """Count each lane's errors by their kind, commonest first."""
    rows = session.execute(
        select(
            StepResult.lane_id,
            StepResult.error,
            func.min(StepResult.error_detail),
            func.count(),
            func.count(StepResult.error_detail.distinct()),
        )
        .where(StepResult.lane_id.in_(job.lane_ids), StepResult.status == StepStatus.ERROR)
        .group_by(StepResult.lane_id, StepResult.error)
        .order_by(func.count().desc(), StepResult.error)
    )
    errors_by_lane = defaultdict(list)
    for lane_id, cause, example_detail, count, detail_count in rows:
        errors_by_lane[lane_id].append(ErrorCount(str(cause), example_detail, count, details_differ=detail_count > 1))
    return errors_by_lane


def _load_answer_sources(session: Session, job: Job) -> defaultdict[int, list[AnswerSource]]:
    columns = (Call.lane_id, Call.step_position, Call.served_model, Call.price_source)
    query = select(*columns).where(Call.lane_id.in_(job.lane_ids), _IS_ANSWER, Call.purpose == Purpose.ANSWER)
    sources_by_lane = defaultdict(list)
    for row in session.execute(query.distinct().order_by(*columns)):
        sources_by_lane[row.lane_id].append(AnswerSource(row.step_position, row.served_model, row.price_source))
    return sources_by_lane


def _count_reported_references(session: Session, job: Job) -> int:
    places = select(ReferenceReport.case_position, ReferenceReport.step_position).filter_by(job_id=job.id).distinct()
    return len(session.execute(places).all())


def _load_example_grader_failures(session: Session, job: Job) -> dict[int, str | None]:
    """Return one reason for each lane. An unclear field comes first, because the user can put that right."""
    unclear_field = func.min(StepResult.reason).filter(has_code(StepResult.reason, FIELD_UNCLEAR))
    query = select(StepResult.lane_id, func.coalesce(unclear_field, func.min(StepResult.reason))).where(
        StepResult.lane_id.in_(job.lane_ids), _GRADER_HAS_FAILED
    )
    return dict(session.execute(query.group_by(StepResult.lane_id)).all())
