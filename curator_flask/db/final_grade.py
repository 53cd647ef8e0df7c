"""Defines a step's final grade. This is where a person's mark overrides the grader's grade."""

from sqlalchemy import Boolean, case, false, func, null

from curator_flask.db.tables import Closing, StepResult

# The grade that counts: true for right, false for wrong, and NULL for none. The first of these that applies decides:
#   1. A person's mark (`marked`).
#   2. What *Finish review* made of an unmarked answer (`closing`), if that is "wrong" or "ungraded".
#   3. The grader's grade (`correct`).
FINAL_GRADE = func.coalesce(
    StepResult.marked,
    case(
        (StepResult.closing == Closing.WRONG, false()),
        (StepResult.closing == Closing.UNGRADED, null()),
        else_=StepResult.correct,
    ),
    type_=Boolean,
)
