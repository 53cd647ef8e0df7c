"""A lane's answers that are saved, and wait for their grade."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, func, select, true

from curator_flask.db.tables import (
    CaseRevision,
    JobCase,
    ReferenceAnswer,
    StepResult,
)
from curator_flask.grading import judges, submissions
from curator_flask.grading.judge_loop import JudgeReplies
from curator_flask.grading.submissions import StepPlace
from curator_flask.interpreters import tools
from curator_flask.lanes.plans import ROWS_AT_ONCE, Plan
from graders import Submission


class UngradedAnswer(NamedTuple):
    place: StepPlace
    submission: Submission
    replies: JudgeReplies = JudgeReplies()


def load_ungraded(
    connection: Connection,
    plan: Plan,
    steps: Collection[int],
    in_hand: Collection[StepPlace] = (),
    limit: int = ROWS_AT_ONCE,
) -> list[UngradedAnswer]:
    """A few of the saved answers to these steps that have no grade yet, oldest first."""
    places = select(StepResult.id, StepResult.case_position, StepResult.trial, StepResult.step_position)
    waiting = (
        StepResult.lane_id == plan.lane_id,
        StepResult.awaiting_grade == true(),
        StepResult.step_position.in_(steps),
    )
    rows = connection.execute(places.where(*waiting).order_by(StepResult.id).limit(limit + len(in_hand))).all()
    return [
        _ungraded(connection, plan, row.id, place) for row in rows if (place := StepPlace(*row[1:])) not in in_hand
    ][:limit]


def _ungraded(connection: Connection, plan: Plan, step_id: int, place: StepPlace) -> UngradedAnswer:
    step, its_case = plan.step_at(place), (JobCase.job_id == plan.job_id, JobCase.position == place.case_position)
    answer = select(func.coalesce(StepResult.raw_answer, StepResult.answer), StepResult.turns, StepResult.ending)
    raw_answer, turns, ending = connection.execute(answer.where(StepResult.id == step_id)).one()
    references = select(ReferenceAnswer.text).where(
        *its_case, ReferenceAnswer.revision_id == JobCase.graded_revision_id
    )
    reference = connection.scalar(references.where(ReferenceAnswer.step_key == step.key))
    submission = tools.submission(reference or "", raw_answer or "", turns, ending)
    if not step.is_graded_later:
        return UngradedAnswer(place, submission)
    stored = select(CaseRevision.inputs, CaseRevision.extras).where(
        *its_case, CaseRevision.id == JobCase.run_revision_id
    )
    inputs = plan.definition.named_inputs(*connection.execute(stored).one())
    submission = submissions.with_case(
        connection, submission, plan.definition, plan.sent_extras, inputs, plan.lane_id, place
    )
    replies = judges.saved_replies(connection, step.judge, plan.lane_id, place) if step.judge else {}
    return UngradedAnswer(place, submission, JudgeReplies(replies))
