"""The one definition of a step's final verdict, and of the steps that a lane need not make again."""

from sqlalchemy import Boolean, ColumnElement, func, or_, select

from curator_flask.core.tables import Mark, StepResult, StepStatus

MANUAL_VERDICT = (
    select(Mark.correct)
    .where(Mark.step_result_id == StepResult.id)
    .order_by(Mark.id.desc())
    .limit(1)
    .correlate(StepResult)
    .scalar_subquery()
)
FINAL_VERDICT = func.coalesce(MANUAL_VERDICT, StepResult.correct, type_=Boolean)
# What no Retry replaces.
IS_PERMANENT = or_(StepResult.status == StepStatus.ANSWERED, MANUAL_VERDICT.is_not(None))


def is_settled(round_number: int) -> ColumnElement[bool]:
    """An error or a skip stands for the round that it happened in."""
    return or_(StepResult.round == round_number, IS_PERMANENT)
