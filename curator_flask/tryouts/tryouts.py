"""Queues and reads *Try one case*, a pass through the steps outside any job. `tasks/tryout.py` makes the calls."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from curator_flask import messages
from curator_flask.db import reference_values
from curator_flask.db.records.base import Record
from curator_flask.db.records.documents import InputValue, inputs_from_json, inputs_to_json, list_documents
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.db.records.turns import TranscriptEntry
from curator_flask.db.tables import Model, Task, TaskKind, TriedFile, Version
from curator_flask.documents import store
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts, versions
from curator_flask.jobs.planning import endpoint_checks
from curator_flask.jobs.planning.model_choices import ModelChoice
from curator_flask.lanes import tasks
from curator_flask.providers.catalogue import SendDocuments

# For each interpreter. Older tries are deleted once they have ended.
MAX_KEPT_TRIES = 50
# The fields of `TriedStep` that may hold a coded message, which is translated when it is read.
MESSAGE_FIELDS = ("reason", "error_detail")


@dataclass(frozen=True)
class Tryout(Record):
    """A request to try one case, as its task stores it.

    `references` and `graders` are keyed by step name, and come from the batch's case that the try started from.
    """

    version_id: int
    model_name: str
    model_ids: list[int | None]
    inputs: dict[str, InputValue]
    sent_extras: list[str] = field(default_factory=list)
    references: dict[str, str] = field(default_factory=dict)
    graders: dict[str, GraderChoice] = field(default_factory=dict)
    # The user who typed the inputs, if they are not those of a batch's case.
    typed_by: int | None = None

    def __post_init__(self) -> None:
        # A task's request is JSON, so it holds the references packed, and each document as an object.
        references = {step_name: reference_values.unpack(text) for step_name, text in self.references.items()}
        object.__setattr__(self, "references", references)
        object.__setattr__(self, "inputs", inputs_from_json(self.inputs))


@dataclass(kw_only=True)
class TriedStep:
    """What has happened so far at one step of a try, as its task stores it."""

    # None when a call failed, or while the model is calling tools.
    answer: str | None = None
    raw_answer: str | None = None
    duration_s: float = 0
    cost_nano: int | None = 0
    # The tokens sent, and the tokens received.
    tokens: tuple[int, int] | None = None
    is_demo: bool
    send_documents: str = SendDocuments.AUTO
    # An endpoint's parameters as they were, from which the body that it was sent is rebuilt.
    endpoint_parameters: RequestParameters = field(default_factory=dict)
    ending: str | None = None
    error: str | None = None
    error_detail: str | None = None
    correct: bool | None = None
    reason: str | None = None
    broken_gates: list[str] | None = None
    turns: list[TranscriptEntry] | None = None
    is_judged: bool = False
    judge_cost_nano: int | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {name: messages.to_json(getattr(self, name)) for name in MESSAGE_FIELDS}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        decoded = {name: messages.from_json(stored[name]) for name in MESSAGE_FIELDS}
        return cls(**(stored | decoded))


def queue(
    session: Session,
    version: Version,
    choice: ModelChoice,
    inputs: dict[str, InputValue],
    token: str,
    batch_id: int | None,
    **tryout_fields: Any,
) -> Task:
    """Check a try's inputs, and queue its task. `tryout_fields` are the optional fields of `Tryout`."""
    definition = versions.load_definition(version)
    if choice.blocked:
        raise InputError(f"{choice.name}: {choice.blocked}")
    prompts.check_placeholders(definition, inputs)
    if missing := definition.missing_inputs(inputs):
        raise InputError(_('Fill in the required input "%(name)s".', name=missing[0]))
    model_ids = [choice.model.id if choice.model else step.model_id for step in definition.steps]
    tryout = Tryout(version.id, choice.name, model_ids, inputs, **tryout_fields)
    step_models = [session.get(Model, model_id) for model_id in model_ids]
    parameters_by_step = [model.parameters if model else {} for model in step_models]
    endpoint_checks.check_bodies(choice.name, definition, tryout.sent_extras, parameters_by_step)
    request = tryout.to_json()
    request["references"] = {
        step_name: reference_values.pack(text) for step_name, text in request["references"].items()
    }
    request["inputs"] = inputs_to_json(inputs)
    hashes = {document.sha256 for document in list_documents(inputs)}
    if not store.has_files(session.connection(), hashes):
        raise InputError(_("The document has been deleted meanwhile. Choose its file."))
    task = tasks.queue(
        session,
        TaskKind.TRYOUT,
        token,
        request,
        total=len(model_ids),
        interpreter_id=version.interpreter_id,
        batch_id=batch_id,
    )
    for sha256 in hashes:
        session.merge(TriedFile(task_id=task.id, sha256=sha256))
    session.flush()
    _delete_old_tries(session, version.interpreter_id)
    return task


def _delete_old_tries(session: Session, interpreter_id: int) -> None:
    old_tries = list_latest(session, interpreter_id, limit=None)[MAX_KEPT_TRIES:]
    ended_ids = [task.id for task in old_tries if task.state not in tasks.OPEN]
    session.execute(delete(Task).where(Task.id.in_(ended_ids)))
    store.delete_unused(session.connection())


def list_latest(session: Session, interpreter_id: int, limit: int | None) -> list[Task]:
    """Return the tasks of an interpreter's tries, newest first."""
    tries = select(Task).filter_by(interpreter_id=interpreter_id, kind=TaskKind.TRYOUT)
    return list(session.scalars(tries.order_by(Task.id.desc()).limit(limit)))


def load_tried_steps(task: Task) -> list[TriedStep]:
    """Return the steps that a try has saved so far."""
    return [TriedStep.from_json(step) for step in task.result or []]
