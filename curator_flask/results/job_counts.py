"""The counts behind a job's result, added up in SQL."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from threading import Lock

from cachetools import LRUCache, cached
from sqlalchemy import ColumnElement, and_, func, select, true
from sqlalchemy.orm import Session

from curator_flask.db.step_conditions import BREAKS_THE_CHAIN, FINAL_GRADE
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
from curator_flask.grading.step_grader import GRADER_FAILED
from curator_flask.jobs import copies
from curator_flask.providers.types import Ending
from curator_flask.results import breakdowns, gradable
from curator_flask.results.costs import step_costs
from curator_flask.scoring.grids import Share
from graders import Flag


@dataclass(frozen=True)
class StepCounts:
    correct: int = 0
    graded: int = 0
    graded_without_reference: int = 0
    answered: int = 0
    errors: int = 0
    skipped: int = 0
    cut_off: int = 0
    refused: int = 0
    own_failures: int = 0
    out_of_turns: int = 0
    acted_then_errored: int = 0
    near_misses: int = 0
    among_several: int = 0
    grader_failures: int = 0
    awaiting_grade: int = 0
    empty: int = 0
    marked: int = 0
    overruled: int = 0
    unreviewed: int = 0
    left_ungraded: int = 0
    closed_as_wrong: int = 0


@dataclass(frozen=True)
class CallCounts:
    """`cost_nano` sums the calls whose cost is known."""

    cost_nano: int = 0
    answers_without_cost: int = 0
    unmetered: int = 0
    lost: int = 0
    in_flight: int = 0
    timed_out: int = 0
    possibly_billed: int = 0
    undercounted: int = 0
    answers_without_price: int = 0
    billed_failures: int = 0


@dataclass(frozen=True)
class ErrorCount:
    cause: str
    example_detail: str | None
    count: int
    details_differ: bool


@dataclass(frozen=True)
class Source:
    """Which model answered some of a step's calls, and where their price came from."""

    step_position: int
    served_model: str | None
    price_source: str | None


@dataclass(frozen=True)
class JobCounts:
    """A job's counts. `gradable` and `trials` are for each lane, and the dictionaries are by lane id first."""

    needing_a_reference: list[str]
    gradable: int
    trials: int
    unfinished_trials: dict[int, int]
    unmetered_nano: dict[int, int | None]
    steps: defaultdict[int, StepCounts]
    calls: defaultdict[tuple[int, Purpose], CallCounts]
    errors: defaultdict[int, list[ErrorCount]]
    sources: defaultdict[int, list[Source]]
    by_step: dict[tuple[int, int], Share]
    labels: breakdowns.LabelCounts
    reported_references: int
    grader_failures: dict[int, str | None]


_remembered: LRUCache[str, JobCounts] = LRUCache(maxsize=200)


def fingerprint(session: Session, job: Job) -> str:
    """Return a digest that differs whenever the job's results may, also while only grading is left."""
    awaiting = select(func.count()).where(StepResult.lane_id == Lane.id, StepResult.awaiting_grade == true())
    progress = (Lane.running_s, Lane.finished_steps, Lane.spent_nano, awaiting.scalar_subquery())
    columns = select(Lane.id, Lane.state, Lane.epoch, Lane.round, *progress)
    lanes = session.execute(columns.where(Lane.job_id == job.id).order_by(Lane.id)).all()
    return hashlib.sha256(repr((job.launch_token, job.created_at, job.changes, lanes)).encode()).hexdigest()


@cached(_remembered, key=fingerprint, lock=Lock())
def load_counts(session: Session, job: Job) -> JobCounts:
    """Remembered, since the list of jobs shows twenty results and is polled."""
    reported = select(ReferenceReport.case_position, ReferenceReport.step_position).filter_by(job_id=job.id).distinct()
    failures = select(StepResult.lane_id, func.min(StepResult.reason)).where(
        StepResult.lane_id.in_(job.lane_ids), StepResult.flag == GRADER_FAILED, FINAL_GRADE.is_(None)
    )
    needing = gradable.keys_needing_a_reference(session, job)
    calls = calls_by_lane(session, job)
    return JobCounts(
        needing_a_reference=needing,
        gradable=gradable.planned(session, job, needing),
        trials=job.case_count * job.repeats,
        unfinished_trials=_unfinished_trials(session, job),
        unmetered_nano=_unmetered_nano(session, job, calls),
        steps=steps_by_lane(session, job, needing),
        calls=calls,
        errors=errors_by_lane(session, job),
        sources=sources_by_lane(session, job),
        by_step=breakdowns.by_step(session, job),
        labels=breakdowns.failure_labels(session, job),
        reported_references=len(session.execute(reported).all()),
        grader_failures=dict(session.execute(failures.group_by(StepResult.lane_id)).all()),
    )


def _unfinished_trials(session: Session, job: Job) -> dict[int, int]:
    trials = select(StepResult.lane_id, StepResult.case_position, StepResult.trial).distinct()
    broken = trials.where(StepResult.lane_id.in_(job.lane_ids), BREAKS_THE_CHAIN).subquery()
    return dict(session.execute(select(broken.c.lane_id, func.count()).group_by(broken.c.lane_id)).all())


def _unmetered_nano(
    session: Session, job: Job, calls: Mapping[tuple[int, Purpose], CallCounts]
) -> dict[int, int | None]:
    """Estimate, for each lane, what its answers without token counts cost."""
    if not any(each.unmetered > each.answers_without_price for each in calls.values()):
        return {}
    by_lane = step_costs.of_job(session, job, copies.clusters(session, job))
    return {lane_id: costs.unmetered_nano for lane_id, costs in by_lane.items()}


def steps_by_lane(session: Session, job: Job, needing: list[str]) -> defaultdict[int, StepCounts]:
    conditions = {
        "correct": FINAL_GRADE.is_(True),
        "graded": FINAL_GRADE.is_not(None),
        "graded_without_reference": gradable.is_graded_without_reference(job, needing),
        "answered": StepResult.status == StepStatus.ANSWERED,
        "errors": StepResult.status == StepStatus.ERROR,
        "skipped": StepResult.status == StepStatus.SKIPPED,
        "awaiting_grade": StepResult.awaiting_grade.is_(True),
        "empty": and_(
            StepResult.correct.is_not(True),
            StepResult.ending == Ending.NORMAL,
            StepResult.answer == "",
            StepResult.earlier_s.is_(None),
        ),
        "marked": StepResult.marked.is_not(None),
        "overruled": and_(StepResult.correct.is_not(None), FINAL_GRADE.is_distinct_from(StepResult.correct)),
        "unreviewed": StepResult.tier.is_not(None),
        "left_ungraded": and_(StepResult.marked.is_(None), StepResult.closing == Closing.UNGRADED),
        "closed_as_wrong": and_(StepResult.marked.is_(None), StepResult.closing == Closing.WRONG),
        "cut_off": StepResult.ending == Ending.CUT_OFF,
        "refused": StepResult.ending == Ending.REFUSED,
        "own_failures": StepResult.ending == Ending.FAILED,
        "out_of_turns": StepResult.ending == Ending.OUT_OF_TURNS,
        "acted_then_errored": and_(StepResult.status == StepStatus.ERROR, StepResult.earlier_s.is_not(None)),
        "near_misses": and_(StepResult.flag == Flag.NEAR_MISS, FINAL_GRADE.is_(False)),
        "among_several": and_(StepResult.flag == Flag.AMONG_SEVERAL, FINAL_GRADE.is_(True)),
        "grader_failures": and_(StepResult.flag == GRADER_FAILED, FINAL_GRADE.is_(None)),
    }
    counts = select(StepResult.lane_id, *map(_count, conditions.values())).where(StepResult.lane_id.in_(job.lane_ids))
    rows = session.execute(counts.group_by(StepResult.lane_id))
    return defaultdict(StepCounts, {row[0]: StepCounts(**dict(zip(conditions, row[1:], strict=True))) for row in rows})


def calls_by_lane(session: Session, job: Job) -> defaultdict[tuple[int, Purpose], CallCounts]:
    cost_is_unknown = Call.cost_nano.is_(None)
    is_answer = Call.outcome == Outcome.ANSWERED
    conditions = {
        "answers_without_cost": and_(is_answer, cost_is_unknown),
        "answers_without_price": and_(is_answer, cost_is_unknown, Call.output_tokens.is_not(None)),
        "unmetered": step_costs.IS_UNMETERED,
        "lost": Call.outcome == Outcome.LOST,
        "in_flight": Call.outcome == Outcome.IN_FLIGHT,
        "timed_out": Call.outcome == Outcome.TIMED_OUT,
        "possibly_billed": and_(Call.outcome.in_([Outcome.LOST, Outcome.TIMED_OUT, Outcome.BROKEN]), cost_is_unknown),
        "billed_failures": and_(Call.outcome == Outcome.BROKEN, Call.cost_nano > 0),
        "undercounted": and_(is_answer, Call.cost_nano > 0, Call.output_tokens == 0),
    }
    sums = select(
        Call.lane_id, Call.purpose, func.coalesce(func.sum(Call.cost_nano), 0), *map(_count, conditions.values())
    )
    found: defaultdict[tuple[int, Purpose], CallCounts] = defaultdict(CallCounts)
    for row in session.execute(sums.where(Call.lane_id.in_(job.lane_ids)).group_by(Call.lane_id, Call.purpose)):
        found[row.lane_id, row.purpose] = CallCounts(int(row[2]), **dict(zip(conditions, row[3:], strict=True)))
    return found


def errors_by_lane(session: Session, job: Job) -> defaultdict[int, list[ErrorCount]]:
    """Commonest first."""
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
    found = defaultdict(list)
    for lane_id, cause, detail, count, details in rows:
        found[lane_id].append(ErrorCount(str(cause), detail, count, details > 1))
    return found


def sources_by_lane(session: Session, job: Job) -> defaultdict[int, list[Source]]:
    columns = (Call.lane_id, Call.step_position, Call.served_model, Call.price_source)
    answers = (Call.lane_id.in_(job.lane_ids), Call.outcome == Outcome.ANSWERED, Call.purpose == Purpose.ANSWER)
    found = defaultdict(list)
    for row in session.execute(select(*columns).where(*answers).distinct().order_by(*columns)):
        found[row.lane_id].append(Source(*row[1:]))
    return found


def _count(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count().filter(condition)
