"""Counts how far a job's review has got, and finishes it."""

from dataclasses import dataclass

from sqlalchemy import case, func, select, update
from sqlalchemy.orm import Session

from curator_flask.db.step_conditions import Tier
from curator_flask.db.tables import Closing, Job, Mark, StepResult, StepStatus
from curator_flask.db.tables.base import utc_now
from curator_flask.review.marks import BLIND_MARK_STILL_COUNTS


@dataclass(frozen=True)
class ReviewStatus:
    """How many of a job's steps are at each stage of review."""

    answered: int
    marked_correct: int
    marked_incorrect: int
    doubtful: int
    # What *Finish review* would close: the answers that their grader passed, and all the others in the queue.
    passing: int
    others: int
    # What *Finish review* has closed, and nobody has marked since.
    accepted: int
    closed_as_wrong: int
    left_ungraded: int


@dataclass(frozen=True)
class SpotChecks:
    """How the graders compare with people's blind marks."""

    checked: int
    lenient: int  # The grader passed the answer, and the person did not.
    strict: int  # The person passed it, and the grader did not.


def load_status(session: Session, job: Job) -> ReviewStatus:
    is_in_queue = StepResult.tier.is_not(None)
    is_unmarked = StepResult.marked.is_(None)
    conditions = {
        "answered": StepResult.status == StepStatus.ANSWERED,
        "marked_correct": StepResult.marked.is_(True),
        "marked_incorrect": StepResult.marked.is_(False),
        "doubtful": StepResult.tier == Tier.DOUBTFUL,
        "passing": is_in_queue & StepResult.correct.is_(True),
        "others": is_in_queue & StepResult.correct.is_not(True),
        "accepted": is_unmarked & (StepResult.closing == Closing.ACCEPTED),
        "closed_as_wrong": is_unmarked & (StepResult.closing == Closing.WRONG),
        "left_ungraded": is_unmarked & (StepResult.closing == Closing.UNGRADED),
    }
    counts = [func.count().filter(condition).label(name) for name, condition in conditions.items()]
    row = session.execute(select(*counts).where(StepResult.lane_id.in_(job.lane_ids))).one()
    return ReviewStatus(**row._asdict())


def count_spot_checks(session: Session, job: Job) -> SpotChecks:
    """Compare the job's blind marks with the automatic grades of the same answers."""
    counts = select(
        func.count(StepResult.correct),
        func.count().filter(StepResult.correct.is_(True), Mark.correct.is_(False)),
        func.count().filter(StepResult.correct.is_(False), Mark.correct.is_(True)),
    )
    checked, lenient, strict = session.execute(counts.where(Mark.job_id == job.id, BLIND_MARK_STILL_COUNTS)).one()
    return SpotChecks(checked, lenient, strict)


def finish(session: Session, job: Job, others: Closing, who: str) -> None:
    """Empty the review queue: accept the answers that their grader passed, and close the rest as `others` says.

    This makes no marks, so that a regrade can reopen what it changes.
    """
    closing = case((StepResult.correct.is_(True), Closing.ACCEPTED.value), else_=others.value)
    in_queue = update(StepResult).where(StepResult.lane_id.in_(job.lane_ids), StepResult.tier.is_not(None))
    if session.connection().execute(in_queue.values(closing=closing, tier=None)).rowcount:
        job.review_finished_at = utc_now()
        job.review_finished_by = who
        job.changes += 1
