"""A job's review as a whole: where it stands, and finishing it."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import case, func, select, update
from sqlalchemy.orm import Session

from curator_flask.db.step_conditions import Tier
from curator_flask.db.tables import Closing, Job, Mark, StepResult, StepStatus
from curator_flask.db.tables.base import utc_now
from curator_flask.review.marks import BLIND_MARK_COUNTS


@dataclass(frozen=True)
class Standing:
    """Counts of steps. `passing` and `others` are what *Finish review* would close."""

    answered: int
    marked_correct: int
    marked_incorrect: int
    doubtful: int
    passing: int
    others: int
    accepted: int
    closed_as_wrong: int
    left_ungraded: int


@dataclass(frozen=True)
class SpotChecks:
    checked: int
    lenient: int
    strict: int


def load_status(session: Session, job: Job) -> Standing:
    is_open, is_unmarked = StepResult.tier.is_not(None), StepResult.marked.is_(None)
    conditions = (
        StepResult.status == StepStatus.ANSWERED,
        StepResult.marked.is_(True),
        StepResult.marked.is_(False),
        StepResult.tier == Tier.DOUBTFUL,
        is_open & StepResult.correct.is_(True),
        is_open & StepResult.correct.is_not(True),
        *(
            is_unmarked & (StepResult.closing == closing)
            for closing in (Closing.ACCEPTED, Closing.WRONG, Closing.UNGRADED)
        ),
    )
    counts = select(*(func.count().filter(each) for each in conditions))
    row: Any = session.execute(counts.where(StepResult.lane_id.in_(job.lane_ids))).one()
    return Standing(*row)


def spot_checks(session: Session, job: Job) -> SpotChecks:
    """Blind marks against the grader: lenient where it passed what a person did not, and strict the other way."""
    disagrees = [
        func.count().filter(StepResult.correct.is_(grade), Mark.correct.is_(not grade)) for grade in (True, False)
    ]
    blind = (Mark.job_id == job.id, BLIND_MARK_COUNTS)
    row: Any = session.execute(select(func.count(StepResult.correct), *disagrees).where(*blind)).one()
    return SpotChecks(*row)


def finish(session: Session, job: Job, others: Closing, who: str) -> None:
    """Accepts the passing pre-marks. This makes no marks, so that a regrade can reopen what it changes."""
    closing = case((StepResult.correct.is_(True), Closing.ACCEPTED.value), else_=others.value)
    unmarked = update(StepResult).where(StepResult.lane_id.in_(job.lane_ids), StepResult.tier.is_not(None))
    if session.connection().execute(unmarked.values(closing=closing, tier=None)).rowcount:
        job.review_finished_at, job.review_finished_by = utc_now(), who
        job.changes += 1
