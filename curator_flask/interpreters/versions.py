"""Stores interpreters as numbered versions."""

import secrets
from dataclasses import fields, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.db.records.interpreters import Input
from curator_flask.db.tables import Batch, Interpreter, Step, Version
from curator_flask.errors import FieldError
from curator_flask.i18n.translate import _
from curator_flask.interpreters import step_identity
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.names import copy_name, fold, make_distinct

STEP_FIELDS = [each.name for each in fields(StepDefinition)]


def list_interpreters(session: Session) -> list[Interpreter]:
    return sorted(session.scalars(select(Interpreter)), key=lambda interpreter: fold(interpreter.name))


def find_interpreter(session: Session, name: str) -> Interpreter | None:
    return next((each for each in list_interpreters(session) if fold(each.name) == fold(name)), None)


def save(session: Session, interpreter: Interpreter | None, name: str, definition: Definition) -> Version:
    """Store a definition as a new version, unless it equals the last, and return the interpreter's present version.

    To change an interpreter that may have batches, call `batches.save_interpreter`, which also updates their counts.
    """
    definition.check()
    if find_interpreter(session, name) not in (None, interpreter):
        raise FieldError("name", _("Another interpreter has this name. Choose a different one."))
    history = list_versions(session, interpreter.id) if interpreter else []
    interpreter = interpreter or Interpreter()
    interpreter.name = name
    steps = tuple(step if step.key else replace(step, key=new_step_key()) for step in definition.steps)
    definition = Definition(_keyed_inputs(definition.inputs, history), steps)
    if history and definition_of(history[0]) == definition:
        return history[0]
    version = Version(
        interpreter=interpreter,
        number=history[0].number + 1 if history else 1,
        inputs=list(definition.inputs),
        steps=[Step(position=position, **vars(step)) for position, step in enumerate(steps, 1)],
    )
    session.add(version)
    session.flush()
    return version


def with_inherited_keys(session: Session, interpreter: Interpreter, definition: Definition) -> Definition:
    """Give each of a suite's steps the key of the last version's step that has its words or its name."""
    last = definition_of(latest_version(session, interpreter.id))
    keys = step_identity.inherited_keys(last, definition)
    steps = [replace(step, key=keys.get(index, step.key)) for index, step in enumerate(definition.steps)]
    return Definition(definition.inputs, tuple(steps))


def name_for_copy(session: Session, interpreter: Interpreter) -> str:
    return copy_name(interpreter.name, [other.name for other in list_interpreters(session)])


def duplicate(session: Session, interpreter: Interpreter, name: str) -> Version:
    """Its present version alone, without its batches. Asking again for the same name gives the same copy."""
    if made := find_interpreter(session, name):
        return latest_version(session, made.id)
    return save(session, None, name, definition_of(latest_version(session, interpreter.id)))


def new_step_key() -> str:
    return secrets.token_hex(6)


def list_versions(session: Session, interpreter_id: int, limit: int | None = None) -> list[Version]:
    """Newest first."""
    versions = select(Version).filter_by(interpreter_id=interpreter_id)
    return list(session.scalars(versions.order_by(Version.number.desc()).limit(limit)))


def latest_version(session: Session, interpreter_id: int) -> Version:
    return list_versions(session, interpreter_id, 1)[0]


def version_for(session: Session, batch: Batch) -> Version:
    """The one that a job started now would run."""
    if batch.pinned_version_id is not None:
        return session.get_one(Version, batch.pinned_version_id)
    return latest_version(session, batch.interpreter_id)


def definition_for(session: Session, batch: Batch) -> Definition:
    return definition_of(version_for(session, batch))


def definition_of(version: Version) -> Definition:
    steps = [StepDefinition(**{name: getattr(step, name) for name in STEP_FIELDS}) for step in version.steps]
    return Definition(tuple(version.inputs), tuple(steps))


def _keyed_inputs(inputs: tuple[Input, ...], history: list[Version]) -> tuple[Input, ...]:
    """An input with no key takes that of the latest one with its name, and so gets back its values."""
    earlier = [variable for version in history for variable in version.inputs]
    claimed, keyed = {variable.key for variable in inputs if variable.key}, []
    for variable in inputs:
        same = (old.key for old in earlier if fold(old.name) == fold(variable.name) and old.key not in claimed)
        key = (
            variable.key
            or next(same, "")
            or make_distinct([*claimed, *{old.key for old in earlier}, variable.name])[-1]
        )
        claimed.add(key)
        keyed.append(replace(variable, key=key))
    return tuple(keyed)
