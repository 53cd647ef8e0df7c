"""Chooses the answer that a reviewer gets next.

Doubtful answers come first, a case's answers come together, and nobody gets a case that another reviewer is on.
"""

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
from curator_flask.interpreters.tools import list_tool_calls
from curator_flask.review import marks

# How long the case that a reviewer is on is kept from the others.
CLAIM_DURATION = timedelta(minutes=10)
MAX_RANDOM_DRAWS = 20
Item = TypeVar("Item")


def count_remaining(session: Session, job: Job) -> dict[Tier, int]:
    """Count the answers that are neither marked nor closed, in each tier of the queue."""
    count = _within_job(job, select(func.count()))
    return {tier: session.execute(count.where(StepResult.tier == tier)).scalar_one() for tier in Tier}


def take_next(session: Session, job: Job, user_id: int, after: StepResult | None = None) -> StepResult | None:
    """Claim and return the next answer to review, or None if there is none.

    It goes on from `after`, and at the end starts over, so that what was skipped comes round again.
    """
    is_free = _is_free(session, job, user_id)
    step = _find_following(session, job, after, is_free) if after else None
    if step is None:
        step = _find_first(session, job, is_free)
    if step and after and _was_just_skipped(step, after):
        step = None  # Starting over has only led back to the answer that was skipped.
    return claim(session, job, user_id, step)


def take_random(session: Session, job: Job, user_id: int, step_position: int | None = None) -> StepResult | None:
    """Claim and return an answer for a spot check. Every graded answer that is unmarked has the same chance."""
    graded = _within_job(job, select(StepResult)).where(
        StepResult.correct.is_not(None), StepResult.marked.is_(None), _is_free(session, job, user_id)
    )
    if step_position:
        graded = graded.filter_by(step_position=step_position)
    for _draw in range(MAX_RANDOM_DRAWS):  # Drawing a place reads one row, where shuffling reads them all.
        at_random_place = graded.filter_by(
            lane_id=random.choice(job.lanes).id,
            case_position=random.randint(1, job.case_count),
            trial=random.randint(1, job.repeats),
            step_position=step_position or random.randint(1, len(job.graders)),
        )
        if step := session.scalar(at_random_place):
            return claim(session, job, user_id, step)
    return claim(session, job, user_id, session.scalar(graded.order_by(func.random()).limit(1)))


def claim(session: Session, job: Job, user_id: int, step: StepResult | None) -> StepResult | None:
    """Keep this step's case for the reviewer, in place of any other, and return the step. None gives the claim up."""
    if step:
        until = utc_now() + CLAIM_DURATION
        session.merge(ReviewClaim(job_id=job.id, user_id=user_id, case_position=step.case_position, until=until))
    else:
        session.execute(delete(ReviewClaim).filter_by(job_id=job.id, user_id=user_id))
    return step


def list_cases_claimed_by_others(session: Session, job: Job, user_id: int) -> Sequence[int]:
    """Return the positions of the cases that other reviewers are on."""
    claims = select(ReviewClaim.case_position).filter_by(job_id=job.id)
    return session.scalars(claims.where(ReviewClaim.user_id != user_id, ReviewClaim.until > utc_now())).all()


def _find_following(session: Session, job: Job, last: StepResult, is_free: ColumnElement[bool]) -> StepResult | None:
    """Return the answer that follows `last`: in its case, or else in a later case, or else in the next tier."""
    tier = marks.queue_tier(session, last)
    for step in _list_in_case(session, job, tier, last.case_position, is_free):
        if _order_in_case(step) >= _order_in_case(last) and not _was_just_skipped(step, last):
            return step
    if step_in_later_case := _find_first_in_tier(
        session, job, tier, is_free & (StepResult.case_position > last.case_position)
    ):
        return step_in_later_case
    if tier == Tier.DOUBTFUL:
        return _find_first_in_tier(session, job, Tier.PASSED, is_free)
    return None


def _was_just_skipped(step: StepResult, last: StepResult) -> bool:
    """Return whether the reviewer left `last` in the queue, and `step` is that answer or an identical one."""
    if last.tier is None:
        return False
    return step.case_position == last.case_position and _order_in_case(step) == _order_in_case(last)


def _find_first(session: Session, job: Job, condition: ColumnElement[bool]) -> StepResult | None:
    for tier in Tier:
        if step := _find_first_in_tier(session, job, tier, condition):
            return step
    return None


def _find_first_in_tier(session: Session, job: Job, tier: Tier, condition: ColumnElement[bool]) -> StepResult | None:
    waiting = _within_job(job, select(StepResult.case_position)).where(StepResult.tier == tier, condition)
    case_position = session.scalar(waiting.order_by(StepResult.case_position).limit(1))
    if case_position is None:
        return None
    return _list_in_case(session, job, tier, case_position, condition)[0]


def _list_in_case(
    session: Session, job: Job, tier: Tier, case_position: int, condition: ColumnElement[bool]
) -> list[StepResult]:
    waiting = _within_job(job, select(StepResult)).where(
        StepResult.tier == tier, StepResult.case_position == case_position, condition
    )
    return sorted(session.scalars(waiting), key=_order_in_case)


def _order_in_case(step: StepResult) -> tuple[int, bytes]:
    """Return a sort key that is stable, and gives away nothing about the models.

    Identical answers share a key, so skipping one skips them all.
    """
    content = f"{step.case_position} {step.answer} {list_tool_calls(step.turns)}"
    return step.step_position, hashlib.sha256(content.encode()).digest()


def _is_free(session: Session, job: Job, user_id: int) -> ColumnElement[bool]:
    """Return the condition that no other reviewer is on an answer's case."""
    return StepResult.case_position.not_in(list_cases_claimed_by_others(session, job, user_id))


def _within_job(job: Job, query: Select[Item]) -> Select[Item]:
    return query.where(StepResult.lane_id.in_(job.lane_ids))
