"""Which step a reviewer gets next: doubtful ones first, a case's steps together, and no case that another is on."""

import hashlib
import random
from collections.abc import Sequence
from datetime import timedelta
from typing import TypeVar

from sqlalchemy import ColumnElement, Select, delete, func, select
from sqlalchemy.orm import Session

from curator_flask.db.step_conditions import Tier
from curator_flask.db.tables import Job, ReviewClaim, StepResult
from curator_flask.db.tables.base import utc_now
from curator_flask.interpreters.tools import calls_in
from curator_flask.review import marks

CLAIM = timedelta(minutes=10)
SPOT_DRAWS = 20
Item = TypeVar("Item")


def remaining(session: Session, job: Job) -> dict[Tier, int]:
    """Answers that are neither marked nor closed."""
    return {
        tier: session.execute(_in(job, select(func.count())).where(StepResult.tier == tier)).scalar_one()
        for tier in Tier
    }


def take_next(session: Session, job: Job, user_id: int, after: StepResult | None = None) -> StepResult | None:
    """Goes on from `after`, and at the end starts over, so that what was skipped comes round again."""
    free = _free(session, job, user_id)
    found = after and _following(session, job, after, free)
    for tier in [] if found else Tier:
        if found := _first(session, job, tier, free):
            break
    return claim(session, job, user_id, None if found and after and _was_skipped(found, after) else found)


def take_random(session: Session, job: Job, user_id: int, step: int | None = None) -> StepResult | None:
    """For a spot check: every graded answer that is unmarked has the same chance."""
    graded = _in(job, select(StepResult)).where(
        StepResult.correct.is_not(None), StepResult.marked.is_(None), _free(session, job, user_id)
    )
    graded = graded.filter_by(step_position=step) if step else graded
    for _draw in range(SPOT_DRAWS):  # Drawing a place reads one row, where shuffling reads them all.
        place = {
            "lane_id": random.choice(job.lanes).id,
            "case_position": random.randint(1, job.case_count),
            "trial": random.randint(1, job.repeats),
            "step_position": step or random.randint(1, len(job.graders)),
        }
        if found := session.scalar(graded.filter_by(**place)):
            return claim(session, job, user_id, found)
    return claim(session, job, user_id, session.scalar(graded.order_by(func.random()).limit(1)))


def others_at_work(session: Session, job: Job, user_id: int) -> Sequence[int]:
    """The cases that they are on."""
    claims = select(ReviewClaim.case_position).filter_by(job_id=job.id)
    return session.scalars(claims.where(ReviewClaim.user_id != user_id, ReviewClaim.until > utc_now())).all()


def _following(session: Session, job: Job, step: StepResult, free: ColumnElement[bool]) -> StepResult | None:
    tier = marks.queue_tier(session, step)
    in_case = _of_case(session, job, tier, step.case_position, free)
    rest = [other for other in in_case if _order(other) >= _order(step) and not _was_skipped(other, step)]
    if rest:
        return rest[0]
    later = _first(session, job, tier, free & (StepResult.case_position > step.case_position))
    return later or (_first(session, job, Tier.PASSED, free) if tier == Tier.DOUBTFUL else None)


def _was_skipped(step: StepResult, last: StepResult) -> bool:
    return last.tier is not None and (step.case_position, _order(step)) == (last.case_position, _order(last))


def _first(session: Session, job: Job, tier: Tier, condition: ColumnElement[bool]) -> StepResult | None:
    waiting = _in(job, select(StepResult.case_position)).where(StepResult.tier == tier, condition)
    position = session.scalar(waiting.order_by(StepResult.case_position).limit(1))
    return None if position is None else _of_case(session, job, tier, position, condition)[0]


def _of_case(session: Session, job: Job, tier: Tier, position: int, free: ColumnElement[bool]) -> list[StepResult]:
    waiting = _in(job, select(StepResult)).where(StepResult.tier == tier, StepResult.case_position == position, free)
    return sorted(session.scalars(waiting), key=_order)


def _order(step: StepResult) -> tuple[int, bytes]:
    """Stable, and unrelated to the models. Identical answers share a place, so skipping one skips them all."""
    return step.step_position, hashlib.sha256(
        f"{step.case_position} {step.answer} {calls_in(step.turns)}".encode()
    ).digest()


def _free(session: Session, job: Job, user_id: int) -> ColumnElement[bool]:
    return StepResult.case_position.not_in(others_at_work(session, job, user_id))


def claim(session: Session, job: Job, user_id: int, step: StepResult | None) -> StepResult | None:
    if step:
        session.merge(
            ReviewClaim(job_id=job.id, user_id=user_id, case_position=step.case_position, until=utc_now() + CLAIM)
        )
    else:
        session.execute(delete(ReviewClaim).filter_by(job_id=job.id, user_id=user_id))
    return step


def _in(job: Job, query: Select[Item]) -> Select[Item]:
    return query.where(StepResult.lane_id.in_(job.lane_ids))
