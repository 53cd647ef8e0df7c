"""All that is known about one step of one trial."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from curator_flask.batches.cases import CaseContent
from curator_flask.db.step_conditions import FINAL_GRADE
from curator_flask.db.tables import Call, Job, LaneStep, Mark, Purpose, StepResult
from curator_flask.interpreters import prompts, versions
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import fold


@dataclass(frozen=True)
class StepDetail:
    """`prompt` is rebuilt from the frozen job, and `is_verified` says that it matches the hash of what was sent."""

    verdict: bool | None
    frozen: LaneStep
    prompt: prompts.Prompt | None
    is_verified: bool
    calls: Sequence[Call]
    marks: Sequence[Mark]
    siblings: Sequence[Any]


def load_detail(session: Session, job: Job, step: StepResult, case: CaseContent) -> StepDetail:
    trial = {"lane_id": step.lane_id, "case_position": step.case_position, "trial": step.trial}
    calls = session.scalars(select(Call).filter_by(**trial, step_position=step.step_position).order_by(Call.id)).all()
    frozen = session.get_one(LaneStep, (step.lane_id, step.step_position))
    answers = _earlier_answers(session, step)
    asked = [call for call in calls if call.purpose == Purpose.ANSWER and call.turn == 1]
    asked = asked if step.turns else [call for call in asked if call.id == (step.call_id or call.id)]
    prompt, is_verified, definition = None, False, versions.definition_of(job.version)
    if asked and len(answers) == step.step_position - 1:
        prompt = prompts.build(definition, case.inputs, answers, job.sent_extras)
        first = prompts.start_tool_loop(
            definition.steps[len(answers)], prompt, frozen.model, frozen.parameters
        ).request()
        is_verified = asked[-1].request_hash == first.digest()
    siblings = session.execute(
        select(StepResult.id, StepResult.lane_id, StepResult.trial, StepResult.status, FINAL_GRADE.label("verdict"))
        .add_columns(func.substr(StepResult.answer, 1, 120).label("excerpt"))
        .where(StepResult.lane_id.in_(job.lane_ids))
        .where(StepResult.case_position == step.case_position, StepResult.step_position == step.step_position)
        .order_by(StepResult.lane_id, StepResult.trial)
    ).all()
    marks = session.scalars(select(Mark).filter_by(step_result_id=step.id).order_by(Mark.id.desc())).all()
    verdict = next(row.verdict for row in siblings if row.id == step.id)
    return StepDetail(verdict, frozen, prompt, is_verified, calls, marks, siblings)


def received(session: Session, definition: Definition, step: StepResult) -> dict[str, str]:
    """The earlier answers of its trial that went into its prompt, by their steps' addresses."""
    asked = definition.steps[step.step_position - 1]
    placed = prompts.placed_names([asked])
    answers = zip(definition.step_names, _earlier_answers(session, step), strict=False)
    return {address: answer for address, answer in answers if not asked.placed_only or fold(address) in placed}


def _earlier_answers(session: Session, step: StepResult) -> list[str]:
    earlier = select(StepResult.answer).filter_by(
        lane_id=step.lane_id, case_position=step.case_position, trial=step.trial
    )
    earlier = earlier.where(StepResult.step_position < step.step_position).order_by(StepResult.step_position)
    return [answer for answer in session.scalars(earlier) if answer is not None]
