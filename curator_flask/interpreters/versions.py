"""Stores interpreters as numbered versions."""

import json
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

# The columns of `Step` that make up a `StepDefinition`.
STEP_FIELDS = [field.name for field in fields(StepDefinition)]


def list_interpreters(session: Session) -> list[Interpreter]:
    return sorted(session.scalars(select(Interpreter)), key=lambda interpreter: fold(interpreter.name))


def find_interpreter(session: Session, name: str) -> Interpreter | None:
    """Return the interpreter with this name, ignoring case, accents and spacing, or None."""
    for interpreter in list_interpreters(session):
        if fold(interpreter.name) == fold(name):
            return interpreter
    return None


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
    definition = Definition(_assign_input_keys(definition.inputs, history), steps)
    if history and _is_same(load_definition(history[0]), definition):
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
    last = load_definition(latest_version(session, interpreter.id))
    keys = step_identity.inherited_keys(last, definition)
    steps = [replace(step, key=keys.get(index, step.key)) for index, step in enumerate(definition.steps)]
    return Definition(definition.inputs, tuple(steps))


def name_for_copy(session: Session, interpreter: Interpreter) -> str:
    return copy_name(interpreter.name, [other.name for other in list_interpreters(session)])


def duplicate(session: Session, interpreter: Interpreter, name: str) -> Version:
    """Copy an interpreter's present version, without its batches, to a new interpreter, and return the copy.

    Asking again for the same name gives the same copy.
    """
    if existing := find_interpreter(session, name):
        return latest_version(session, existing.id)
    return save(session, None, name, load_definition(latest_version(session, interpreter.id)))


def new_step_key() -> str:
    return secrets.token_hex(6)


def list_versions(session: Session, interpreter_id: int, limit: int | None = None) -> list[Version]:
    """Return an interpreter's versions, newest first."""
    versions = select(Version).filter_by(interpreter_id=interpreter_id)
    return list(session.scalars(versions.order_by(Version.number.desc()).limit(limit)))


def latest_version(session: Session, interpreter_id: int) -> Version:
    return list_versions(session, interpreter_id, 1)[0]


def load_batch_version(session: Session, batch: Batch) -> Version:
    """Return the version that a job of this batch would run if it started now: the pinned one, or else the latest."""
    if batch.pinned_version_id is not None:
        return session.get_one(Version, batch.pinned_version_id)
    return latest_version(session, batch.interpreter_id)


def load_batch_definition(session: Session, batch: Batch) -> Definition:
    """Return the definition that a job of this batch would run if it started now."""
    return load_definition(load_batch_version(session, batch))


def load_definition(version: Version) -> Definition:
    """Return a stored version as plain values."""
    steps = [StepDefinition(**{name: getattr(step, name) for name in STEP_FIELDS}) for step in version.steps]
    return Definition(tuple(version.inputs), tuple(steps))


def _is_same(old: Definition, new: Definition) -> bool:
    """Compare two definitions. The order of a schema's keys counts, as a model writes its answer in that order."""

    def write_schemas(definition: Definition) -> str:
        steps = definition.steps
        return json.dumps(
            [[step.parameters.get("json_schema"), [tool.json_schema for tool in step.tools]] for step in steps]
        )

    return old == new and write_schemas(old) == write_schemas(new)


def _assign_input_keys(inputs: tuple[Input, ...], history: list[Version]) -> tuple[Input, ...]:
    """Return the inputs with a key for each that has none. `history` is the earlier versions, newest first."""
    earlier_inputs = [variable for version in history for variable in version.inputs]
    claimed_keys = {variable.key for variable in inputs if variable.key}
    keyed_inputs = []
    for variable in inputs:
        key = variable.key or _choose_input_key(variable.name, earlier_inputs, claimed_keys)
        claimed_keys.add(key)
        keyed_inputs.append(replace(variable, key=key))
    return tuple(keyed_inputs)


def _choose_input_key(name: str, earlier_inputs: list[Input], claimed_keys: set[str]) -> str:
    """Return the unclaimed key of the latest input with this name, so that the new input gets back its values.

    Without one, the key is the name itself, numbered if any input has ever had that key.
    """
    reusable_keys = (old.key for old in earlier_inputs if fold(old.name) == fold(name) and old.key not in claimed_keys)
    if key := next(reusable_keys, ""):
        return key
    earlier_keys = {old.key for old in earlier_inputs}
    return make_distinct([*claimed_keys, *earlier_keys, name])[-1]
