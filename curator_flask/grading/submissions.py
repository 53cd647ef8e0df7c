"""Rebuilds a step's inputs and prompt from stored rows, for a grader that reads the case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

from sqlalchemy import Connection, select

from curator_flask.db.records.documents import InputValue
from curator_flask.db.tables import StepResult
from curator_flask.documents import store
from curator_flask.documents.store import LoadedInputs
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition
from curator_flask.providers.catalogue import SendDocuments
from curator_flask.providers.types import Attachment
from graders import Submission


class StepPlace(NamedTuple):
    """A step of a trial of a case, within a lane."""

    case_position: int
    trial: int
    step_position: int


@dataclass(frozen=True)
class CaseSubmission(Submission):
    """A submission that has its case. The further fields are those of the `Prompt`, for the grader's judge."""

    attachments: tuple[Attachment, ...] = ()
    scans: tuple[str, ...] = ()


def with_case(submission: Submission, inputs: LoadedInputs, prompt: prompts.Prompt) -> CaseSubmission:
    """Return the submission with its case's inputs, and a prompt that was built from them for its grader."""
    values = {field.name: getattr(submission, field.name) for field in fields(Submission)}
    values |= {"inputs": store.extract_texts(inputs), "prompt": prompt.whole}
    return CaseSubmission(**values, attachments=prompt.attachments, scans=prompt.scans)


def add_case(
    connection: Connection,
    submission: Submission,
    definition: Definition,
    sent_extras: Sequence[str],
    inputs: Mapping[str, InputValue],
    lane_id: int,
    place: StepPlace,
    send_documents: SendDocuments,
) -> Submission:
    """Return the submission with its case's inputs and its prompt. Prompts are not stored, so it is built again.

    `send_documents` is the setting of the grader's judge, or TEXT if it has none.
    """
    earlier_answers = (
        select(StepResult.answer)
        .filter_by(lane_id=lane_id, case_position=place.case_position, trial=place.trial)
        .where(StepResult.step_position < place.step_position)
        .order_by(StepResult.step_position)
    )
    answers = [answer or "" for answer in connection.scalars(earlier_answers)]
    loaded = store.load_inputs(connection, inputs)
    return with_case(submission, loaded, prompts.build(definition, loaded, answers, sent_extras, send_documents))
