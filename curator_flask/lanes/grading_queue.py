"""Loads a lane's answers that are saved, and wait for their grade.

The queue is the column `awaiting_grade`. So an answer whose process died before grading it is graded by the next one.
"""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, func, select, true

from curator_flask.db.tables import CaseRevision, JobCase, ReferenceAnswer, StepResult
from curator_flask.grading import judges, submissions
from curator_flask.grading.judge_loop import JudgeReplies
from curator_flask.grading.submissions import StepPlace
from curator_flask.interpreters import tools
from curator_flask.lanes.plans import ROWS_AT_ONCE, Plan
from graders import Submission


class UngradedAnswer(NamedTuple):
    """An answer as its grader needs it, with the replies that its judge has given so far."""

    place: StepPlace
    submission: Submission
    replies: JudgeReplies = JudgeReplies()


def load_ungraded(
    connection: Connection,
    plan: Plan,
    step_positions: Collection[int],
    in_hand: Collection[StepPlace] = (),
    limit: int = ROWS_AT_ONCE,
) -> list[UngradedAnswer]:
    """Return the oldest ungraded answers to these steps, leaving out those `in_hand`, which are being graded."""
    waiting = (
        select(StepResult.id, StepResult.case_position, StepResult.trial, StepResult.step_position)
        .where(
            StepResult.lane_id == plan.lane_id,
            StepResult.awaiting_grade == true(),
            StepResult.step_position.in_(step_positions),
        )
        .order_by(StepResult.id)
        .limit(limit + len(in_hand))
    )
    answers = []
    for row in connection.execute(waiting).all():
        place = StepPlace(row.case_position, row.trial, row.step_position)
        if place not in in_hand:
            answers.append(_load_answer(connection, plan, row.id, place))
    return answers[:limit]


def _load_answer(connection: Connection, plan: Plan, step_result_id: int, place: StepPlace) -> UngradedAnswer:
    step = plan.step_at(place)
    is_its_case = (JobCase.job_id == plan.job_id, JobCase.position == place.case_position)
    answer = select(func.coalesce(StepResult.raw_answer, StepResult.answer), StepResult.turns, StepResult.ending)
    raw_answer, turns, ending = connection.execute(answer.where(StepResult.id == step_result_id)).one()
    reference = connection.scalar(
        select(ReferenceAnswer.text).where(
            *is_its_case,
            ReferenceAnswer.revision_id == JobCase.graded_revision_id,
            ReferenceAnswer.step_key == step.key,
        )
    )
    submission = tools.build_submission(reference or "", raw_answer or "", turns, ending)
    if step.has_quick_grader:
        return UngradedAnswer(place, submission)

    revision = select(CaseRevision.inputs, CaseRevision.extras).where(
        *is_its_case, CaseRevision.id == JobCase.run_revision_id
    )
    inputs = plan.definition.named_inputs(*connection.execute(revision).one())
    send_documents = judges.documents_form_for(step.judge)
    submission = submissions.add_case(
        connection, submission, plan.definition, plan.sent_extras, inputs, plan.lane_id, place, send_documents
    )
    replies = judges.load_saved_replies(connection, step.judge, plan.lane_id, place) if step.judge else {}
    return UngradedAnswer(place, submission, JudgeReplies(replies))
