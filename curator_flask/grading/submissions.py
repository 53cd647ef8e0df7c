"""Rebuilds a step's inputs and prompt from stored rows, for a grader that reads the case."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection, select

from curator_flask.db.tables import StepResult
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition
from graders import Submission


class StepPlace(NamedTuple):
    """A step of a trial of a case, within a lane."""

    case_position: int
    trial: int
    step_position: int


def add_case(
    connection: Connection,
    submission: Submission,
    definition: Definition,
    sent_extras: Sequence[str],
    inputs: Mapping[str, str],
    lane_id: int,
    place: StepPlace,
) -> Submission:
    """Return the submission with its case's inputs and its prompt. Prompts are not stored, so it is built again."""
    earlier_answers = (
        select(StepResult.answer)
        .filter_by(lane_id=lane_id, case_position=place.case_position, trial=place.trial)
        .where(StepResult.step_position < place.step_position)
        .order_by(StepResult.step_position)
    )
    answers = [answer or "" for answer in connection.scalars(earlier_answers)]
    return replace(submission, inputs=inputs, prompt=prompts.build(definition, inputs, answers, sent_extras).whole)
