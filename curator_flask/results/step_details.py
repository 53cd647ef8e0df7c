"""Loads all that is known about one step of one trial."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from curator_flask.batches.cases import CaseContent
from curator_flask.db.final_grade import FINAL_GRADE
from curator_flask.db.tables import Call, Job, Lane, LaneStep, Mark, Purpose, StepResult
from curator_flask.documents import store
from curator_flask.interpreters import prompts, wordings
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import fold
from curator_flask.providers import attachments

EXCERPT_CHARACTERS = 120


@dataclass(frozen=True)
class StepDetail:
    """What the page of one step result shows beside the result itself."""

    verdict: bool | None  # Its final grade.
    frozen: LaneStep
    prompt: prompts.Prompt | None  # Rebuilt from the frozen job.
    is_verified: bool  # Whether that prompt matches the hash of what was sent.
    calls: Sequence[Call]
    marks: Sequence[Mark]  # Newest first.
    siblings: Sequence[Any]  # A row for this step of this case in every lane and trial, its own included.


def load_detail(session: Session, job: Job, step: StepResult, case: CaseContent) -> StepDetail:
    """Load a step result's calls, marks and siblings, and rebuild its prompt if it was sent."""
    calls = _load_calls(session, step)
    frozen = session.get_one(LaneStep, (step.lane_id, step.step_position))
    earlier_answers = _load_earlier_answers(session, step)
    opening_call = _find_opening_call(step, calls)
    definition = wordings.load_lane_definition(job, session.get_one(Lane, step.lane_id))
    prompt = None
    is_verified = False
    if opening_call is not None and len(earlier_answers) == step.step_position - 1:
        inputs = store.load_inputs(session.connection(), case.inputs)
        send_documents = attachments.find_setting(frozen.provider, frozen.parameters)
        prompt = prompts.build(definition, inputs, earlier_answers, job.sent_extras, send_documents)
        loop = prompts.start_tool_loop(
            definition.steps[step.step_position - 1], prompt, frozen.model, frozen.parameters
        )
        is_verified = opening_call.request_hash == loop.request().digest()
        prompt = prompts.as_sent(prompt, frozen.parameters)
    siblings = _load_siblings(session, job, step)
    marks = session.scalars(select(Mark).filter_by(step_result_id=step.id).order_by(Mark.id.desc())).all()
    return StepDetail(
        verdict=next(row.verdict for row in siblings if row.id == step.id),
        frozen=frozen,
        prompt=prompt,
        is_verified=is_verified,
        calls=calls,
        marks=marks,
        siblings=siblings,
    )


def load_received_answers(session: Session, definition: Definition, step: StepResult) -> dict[str, str]:
    """Return the earlier answers of a step's trial that went into its prompt, by step name."""
    step_definition = definition.steps[step.step_position - 1]
    placed_names = prompts.placed_names([step_definition])
    answers = zip(definition.step_names, _load_earlier_answers(session, step), strict=False)
    return {name: answer for name, answer in answers if not step_definition.placed_only or fold(name) in placed_names}


def _load_calls(session: Session, step: StepResult) -> Sequence[Call]:
    calls = select(Call).filter_by(
        lane_id=step.lane_id, case_position=step.case_position, trial=step.trial, step_position=step.step_position
    )
    return session.scalars(calls.order_by(Call.id)).all()


def _find_opening_call(step: StepResult, calls: Sequence[Call]) -> Call | None:
    """Return the call that sent the step's prompt: the last attempt at its first turn."""
    attempts = [call for call in calls if call.purpose == Purpose.ANSWER and call.turn == 1]
    if step.call_id and not step.turns:  # Without a tool loop, it is the very call that the result came from.
        attempts = [call for call in attempts if call.id == step.call_id]
    return attempts[-1] if attempts else None


def _load_siblings(session: Session, job: Job, step: StepResult) -> Sequence[Any]:
    return session.execute(
        select(StepResult.id, StepResult.lane_id, StepResult.trial, StepResult.status, FINAL_GRADE.label("verdict"))
        .add_columns(func.substr(StepResult.answer, 1, EXCERPT_CHARACTERS).label("excerpt"))
        .where(StepResult.lane_id.in_(job.lane_ids))
        .where(StepResult.case_position == step.case_position, StepResult.step_position == step.step_position)
        .order_by(StepResult.lane_id, StepResult.trial)
    ).all()


def _load_earlier_answers(session: Session, step: StepResult) -> list[str]:
    earlier = select(StepResult.answer).filter_by(
        lane_id=step.lane_id, case_position=step.case_position, trial=step.trial
    )
    earlier = earlier.where(StepResult.step_position < step.step_position).order_by(StepResult.step_position)
    return [answer for answer in session.scalars(earlier) if answer is not None]
