"""*Try one case*: one pass down the chain, outside any job. A task makes the calls, and saves each answer."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from curator_flask import messages
from curator_flask.db import cell_values
from curator_flask.db.records.base import Record
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.records.turns import TranscriptEntry
from curator_flask.db.tables import Task, TaskKind, Version
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts, versions
from curator_flask.jobs.planning.model_choices import ModelChoice
from curator_flask.lanes import tasks

KEPT = 50
MESSAGE_FIELDS = ("reason", "error_detail")


@dataclass(frozen=True)
class Tryout(Record):
    """`references` and `graders` are keyed by step address, and come from the batch's case that it started from."""

    version_id: int
    model_name: str
    model_ids: list[int | None]
    inputs: dict[str, str]
    sent_extras: list[str] = field(default_factory=list)
    references: dict[str, str] = field(default_factory=dict)
    graders: dict[str, GraderChoice] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # A task's request is JSON, so it holds the references packed.
        references = {address: cell_values.unpack(text) for address, text in self.references.items()}
        object.__setattr__(self, "references", references)


@dataclass
class TriedStep:
    """`answer` is None when a call failed, or while it is calling tools."""

    answer: str | None
    raw_answer: str | None
    duration_s: float
    cost_nano: int | None
    tokens: tuple[int, int] | None
    is_demo: bool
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
        return cls(**stored | {name: messages.from_json(stored[name]) for name in MESSAGE_FIELDS})


def queue(
    session: Session,
    version: Version,
    choice: ModelChoice,
    inputs: dict[str, str],
    token: str,
    batch_id: int | None,
    **rest: Any,
) -> Task:
    definition = versions.definition_of(version)
    if choice.blocked:
        raise InputError(f"{choice.name}: {choice.blocked}")
    prompts.check_placeholders(definition, inputs)
    if missing := definition.missing_inputs(inputs):
        raise InputError(_('Fill in the required input "%(name)s".', name=missing[0]))
    model_ids = [choice.model.id if choice.model else step.model_id for step in definition.steps]
    request = Tryout(version.id, choice.name, model_ids, inputs, **rest).to_json()
    request["references"] = {address: cell_values.pack(text) for address, text in request["references"].items()}
    owners = {"interpreter_id": version.interpreter_id, "batch_id": batch_id}
    task = tasks.queue(session, TaskKind.TRYOUT, token, request, len(model_ids), **owners)
    oldest = [
        old.id for old in list_latest(session, version.interpreter_id, None)[KEPT:] if old.state not in tasks.OPEN
    ]
    session.execute(delete(Task).where(Task.id.in_(oldest)))
    return task


def list_latest(session: Session, interpreter_id: int, limit: int | None) -> list[Task]:
    found = select(Task).filter_by(interpreter_id=interpreter_id, kind=TaskKind.TRYOUT)
    return list(session.scalars(found.order_by(Task.id.desc()).limit(limit)))


def steps_of(task: Task) -> list[TriedStep]:
    return [TriedStep.from_json(step) for step in task.result or []]
