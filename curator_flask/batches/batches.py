"""Creates, configures and duplicates batches. A batch's version rises with each change."""

from dataclasses import replace
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import case_counts, case_editing, case_search, revisions
from curator_flask.db.records.batches import CaseCounts
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.records.open_ended import JsonSchema
from curator_flask.db.tables import Batch, Interpreter, Version
from curator_flask.errors import FieldError, InputError
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import copy_name, fold


def list_batches(session: Session, interpreter_id: int) -> list[Batch]:
    """Return the interpreter's batches, newest first."""
    return list(session.scalars(select(Batch).filter_by(interpreter_id=interpreter_id).order_by(Batch.id.desc())))


def check_name(session: Session, interpreter_id: int, name: str, batch: Batch | None = None) -> None:
    """Refuse a name that one of the interpreter's batches has, other than `batch` itself."""
    if find_by_name(session, interpreter_id, name) not in (None, batch):
        raise FieldError("name", _("This interpreter already has a batch with this name. Choose a different one."))


def create(session: Session, interpreter_id: int, name: str, **settings: Any) -> Batch:
    """Create an empty batch with these settings. It is at version 0, so that its first cases make version 1."""
    check_name(session, interpreter_id, name)
    batch = Batch(
        interpreter_id=interpreter_id, name=name, version=0, tally=CaseCounts(), graders={}, sent_extras=[], rule=[]
    )
    session.add(batch)
    session.flush()
    configure(session, batch, **settings)
    case_counts.refresh(session, batch, versions.load_batch_definition(session, batch))
    batch.version = 0
    return batch


def configure(session: Session, batch: Batch, **settings: Any) -> None:
    """Set any of `name`, `grading_mode`, `pinned_version_id`, `graders`, `sent_extras` and `rule`."""
    check_name(session, batch.interpreter_id, settings.get("name", batch.name), batch)
    changes = {name: value for name, value in settings.items() if getattr(batch, name) != value}
    for name, value in changes.items():
        setattr(batch, name, value)
    if changes:
        batch.version += 1
    if changes.keys() & {"pinned_version_id", "sent_extras"}:
        case_counts.refresh(session, batch, versions.load_batch_definition(session, batch))


def save_interpreter(session: Session, interpreter: Interpreter | None, name: str, definition: Definition) -> Version:
    """Save an interpreter, and count the cases again in each batch that follows its latest version."""
    previous = versions.latest_version(session, interpreter.id) if interpreter else None
    version = versions.save(session, interpreter, name, definition)
    if version is not previous:
        for batch in list_batches(session, version.interpreter_id):
            if batch.pinned_version_id is None:
                case_counts.refresh(session, batch, versions.load_definition(version))
    return version


def set_json_schema(session: Session, batch: Batch, step_key: str, schema: JsonSchema) -> Version:
    """Save a version of the batch's interpreter in which this step has this schema."""
    if batch.pinned_version_id is not None:
        raise InputError(
            _('This batch is frozen at an earlier version. First choose "Use current instructions" in its settings.')
        )
    definition = versions.load_batch_definition(session, batch)
    steps = [
        replace(step, parameters=step.parameters | {"json_schema": schema}) if step.key == step_key else step
        for step in definition.steps
    ]
    return save_interpreter(session, batch.interpreter, batch.interpreter.name, replace(definition, steps=tuple(steps)))


def get_grader(batch: Batch, step_key: str) -> GraderChoice:
    """Return the grader that the batch has for a step, or the default one."""
    return batch.graders.get(step_key, GraderChoice())


def grading_settings(batch: Batch) -> dict[str, Any]:
    """Return the settings under which another batch would run and grade a case just as this one does."""
    return {key: getattr(batch, key) for key in ("grading_mode", "pinned_version_id", "graders", "sent_extras")}


def name_for_copy(session: Session, batch: Batch) -> str:
    return copy_name(batch.name, [other.name for other in list_batches(session, batch.interpreter_id)])


def duplicate(session: Session, batch: Batch, name: str) -> Batch:
    """Copy a batch with its cases and settings, and none of its jobs.

    Asking again for the same name gives the same copy.
    """
    if existing := find_by_name(session, batch.interpreter_id, name):
        return existing
    copy = create(session, batch.interpreter_id, name, **grading_settings(batch), rule=batch.rule)
    copy.monthly_volume = batch.monthly_volume
    copy.fix_cost_nano = batch.fix_cost_nano
    copy.has_built_references = batch.has_built_references
    copy.holdout_runs = batch.holdout_runs  # They are the same cases, and have been seen as often.
    case_ids = case_search.case_ids_in_order(session, batch)
    cases = [revision.stored for revision in revisions.load_latest(session, case_ids)]
    case_editing.append_stored(session, copy, cases)
    copy.version = 1
    return copy


def find_by_name(session: Session, interpreter_id: int, name: str) -> Batch | None:
    return next((batch for batch in list_batches(session, interpreter_id) if fold(batch.name) == fold(name)), None)
