"""Loads what the live page shows of one lane. It reads a few rows, whatever the size of the job."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from curator_flask.db.final_grade import FINAL_GRADE
from curator_flask.db.tables import Call, StepResult
from curator_flask.jobs.progress import LaneProgress
from curator_flask.scoring.states import UNENDED

LOG_STEPS = 15
EXCERPT_CHARACTERS = 160


def load_latest_steps(session: Session, lane: LaneProgress) -> Sequence[Any]:
    """Return a row for each of the last steps up to where the lane has got, newest first."""
    place = (StepResult.case_position, StepResult.trial, StepResult.step_position)
    outcome = (
        StepResult.status,
        StepResult.error,
        StepResult.error_detail,
        StepResult.awaiting_grade,
    )
    excerpt = func.substr(StepResult.answer, 1, EXCERPT_CHARACTERS).label("excerpt")
    seconds = (Call.duration_s + func.coalesce(StepResult.earlier_s, 0)).label("duration_s")
    steps = select(StepResult.id, *place, *outcome, FINAL_GRADE.label("verdict"), excerpt, seconds)
    steps = steps.outerjoin(Call, Call.id == StepResult.call_id).where(StepResult.lane_id == lane.id)
    if lane.state in UNENDED and lane.furthest_case:  # A Retry starts over, among steps that are already there.
        steps = steps.where(StepResult.case_position <= lane.furthest_case)
    return session.execute(steps.order_by(*(column.desc() for column in place)).limit(LOG_STEPS)).all()
