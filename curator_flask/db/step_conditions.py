"""The one definition of a step's final verdict, of its place in review, and of what a lane need not make again."""

from enum import IntEnum

from sqlalchemy import Boolean, ColumnElement, and_, case, exists, false, func, null, or_

from curator_flask.db.tables import Closing, Mark, StepResult, StepStatus
from curator_flask.providers.types import Ending

FINAL_GRADE = func.coalesce(
    StepResult.marked,
    case(
        (StepResult.closing == Closing.WRONG, false()),
        (StepResult.closing == Closing.UNGRADED, null()),
        else_=StepResult.correct,
    ),
    type_=Boolean,
)
# A step with no usable answer and no verdict: an error, a skip, or the model's own failure where there is no reference.
BREAKS_THE_CHAIN = and_(
    or_(StepResult.status != StepStatus.ANSWERED, StepResult.ending.in_([Ending.FAILED, Ending.REFUSED])),
    FINAL_GRADE.is_(None),
)
GRADER_DEFECT = "grader defect"
# A violation stands, whatever the verdict, until the mark in force has that label.
BREAKS_A_GATE = and_(
    func.json_array_length(StepResult.broken_gates) > 0,
    ~exists().where(Mark.id == StepResult.mark_id, Mark.failure_label == GRADER_DEFECT).correlate(StepResult),
)
MARK_IS_IN_FORCE = and_(StepResult.id == Mark.step_result_id, StepResult.mark_id == Mark.id)
# What no Retry replaces.
IS_PERMANENT = or_(StepResult.status == StepStatus.ANSWERED, StepResult.marked.is_not(None))
# A step behind an error or a skip that a person has marked. That one stands, so this one can never be made.
_earlier = StepResult.__table__.alias()
IS_BLOCKED = (
    exists()
    .where(*(_earlier.c[name] == getattr(StepResult, name) for name in ("lane_id", "case_position", "trial")))
    .where(
        _earlier.c.step_position < StepResult.step_position, _earlier.c.answer.is_(None), _earlier.c.marked.is_not(None)
    )
    .correlate(StepResult)
)


class Tier(IntEnum):
    """The review queue's order."""

    DOUBTFUL = 1
    PASSED = 2


def tier_of(correct: bool | None, flag: str | None) -> Tier:
    return Tier.PASSED if correct and not flag else Tier.DOUBTFUL


def is_settled(round_number: int | ColumnElement[int]) -> ColumnElement[bool]:
    """An error or a skip stands for the round that it happened in."""
    return or_(StepResult.round == round_number, IS_PERMANENT)
