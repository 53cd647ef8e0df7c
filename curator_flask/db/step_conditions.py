"""The SQL conditions on a step's result and its reference that must mean the same everywhere.

They say whether it breaks a hard gate, where it is in the review queue, and whether a lane has to run it again.
"""

from enum import IntEnum

from sqlalchemy import ColumnElement, Text, and_, exists, func, or_, type_coerce

from curator_flask.db.final_grade import FINAL_GRADE
from curator_flask.db.reference_values import AGREED, FIELDS, PACKED_PREFIX
from curator_flask.db.tables import Mark, ReferenceAnswer, StepResult, StepStatus
from curator_flask.providers.types import Ending

# The step has no usable answer and no grade: an error, a skip, or the model's own failure where there is no reference.
BREAKS_THE_CHAIN = and_(
    or_(StepResult.status != StepStatus.ANSWERED, StepResult.ending.in_([Ending.FAILED, Ending.REFUSED])),
    FINAL_GRADE.is_(None),
)
# The failure label by which a person says that the grader, and not the model, is at fault.
GRADER_DEFECT = "grader defect"
# The step broke a hard gate. That stands, whatever its grade, until the mark in force has the label `GRADER_DEFECT`.
BREAKS_A_GATE = and_(
    func.json_array_length(StepResult.broken_gates) > 0,
    ~exists().where(Mark.id == StepResult.mark_id, Mark.failure_label == GRADER_DEFECT).correlate(StepResult),
)
# Joins a step's result to its present mark, leaving out those that were replaced or undone.
MARK_IS_IN_FORCE = and_(StepResult.id == Mark.step_result_id, StepResult.mark_id == Mark.id)
# No Retry replaces this result, because it has an answer or a person's mark.
IS_PERMANENT = or_(StepResult.status == StepStatus.ANSWERED, StepResult.marked.is_not(None))
_earlier = StepResult.__table__.alias()
# An earlier step of the same trial is an error or a skip that a person has marked. That one is permanent, so this one
# can never be run.
IS_BLOCKED = (
    exists()
    .where(
        _earlier.c.lane_id == StepResult.lane_id,
        _earlier.c.case_position == StepResult.case_position,
        _earlier.c.trial == StepResult.trial,
        _earlier.c.step_position < StepResult.step_position,
        _earlier.c.answer.is_(None),
        _earlier.c.marked.is_not(None),
    )
    .correlate(StepResult)
)


_REFERENCE = type_coerce(ReferenceAnswer.text, Text)
# These two spare reading the references that surely have no fields, or that surely are all people's.
MAY_HAVE_FIELDS = _REFERENCE.contains("{") | _REFERENCE.startswith(f'{PACKED_PREFIX}["{FIELDS}"')
MAY_BE_AGREED = _REFERENCE.startswith(PACKED_PREFIX) & _REFERENCE.contains(AGREED)


class Tier(IntEnum):
    """A part of the review queue. Lower numbers are reviewed first."""

    DOUBTFUL = 1
    PASSED = 2


def choose_tier(correct: bool | None, flag: str | None) -> Tier:
    """Return the tier for a grader's grade. Only an answer that is right and has no flag counts as passed."""
    return Tier.PASSED if correct and not flag else Tier.DOUBTFUL


def is_settled(round_number: int | ColumnElement[int]) -> ColumnElement[bool]:
    """Return the SQL condition that a lane in this round need not run a step again.

    An error or a skip stands only for the round that it happened in.
    """
    return or_(StepResult.round == round_number, IS_PERMANENT)
