"""Finds the fields of a batch's steps: those that are declared, and the keys of references that are JSON objects."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches.revisions import is_in_batch
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.step_conditions import MAY_HAVE_FIELDS
from curator_flask.db.tables import Batch, Case, CaseRevision, ReferenceAnswer
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.grading import step_fields, step_grader
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import full_field_name
from graders import registry
from graders.fields import MAX_FIELDS

# The names of each step's fields, by step name. A step without fields is left out.
FieldNames = dict[str, list[str]]


def list_declared(batch: Batch | None, definition: Definition) -> FieldNames:
    """Return the fields that the batch grades one by one, each against its own column."""
    choices = batch.graders if batch else {}
    names = {
        step_name: list(step_fields.list_comparisons(choices.get(key, GraderChoice())))
        for step_name, key in definition.step_keys_by_name.items()
    }
    return {step_name: fields for step_name, fields in names.items() if fields}


def find_example(session: Session, interpreter_id: int, batch: Batch | None, definition: Definition) -> Batch | None:
    """Return the batch whose fields a file of cases is likely to have.

    That is its own batch, unless that is still empty. Then it is the interpreter's newest one that has fields.
    """
    if batch and (batch.tally.cases or list_declared(batch, definition)):
        return batch
    others = session.scalars(select(Batch).filter_by(interpreter_id=interpreter_id).order_by(Batch.id.desc())).all()
    return next((other for other in others if list_declared(other, definition)), None)


def list_expected(example: Batch | None, definition: Definition) -> FieldNames:
    """Return the fields that a file is likely to have columns for: the example's, or else those in the JSON schemas."""
    if example:
        return list_declared(example, definition)
    properties = (step.parameters.get("json_schema", {}).get("properties") for step in definition.steps)
    return {
        step_name: list(names)
        for step_name, names in zip(definition.step_names, properties, strict=True)
        if isinstance(names, dict) and 1 < len(names) <= MAX_FIELDS
    }


def list_steps_without_schema(session: Session, batch: Batch) -> dict[str, str]:
    """Return the key of each step that has fields and could be given a JSON schema, by its name."""
    definition = versions.load_batch_definition(session, batch)
    declared = list_declared(batch, definition)
    return {
        step_name: step.key
        for step_name, step in zip(definition.step_names, definition.steps, strict=True)
        if step_name in declared and "json_schema" not in step.parameters and not batch.pinned_version_id
    }


def list_full_names(session: Session, batch: Batch) -> list[str]:
    """Return every field that a rule can set a condition on, each with its step, as in `Dados.data`."""
    definition = versions.load_batch_definition(session, batch)
    declared = list_declared(batch, definition)
    return [
        full_field_name(step_name, name)
        for step_name, key in definition.step_keys_by_name.items()
        for name in declared.get(step_name) or _list_reference_keys(session, batch, key)
    ]


def _list_reference_keys(session: Session, batch: Batch, step_key: str) -> list[str]:
    choice = batch.graders.get(step_key, GraderChoice())
    if choice.name != registry.DEFAULT:
        return []
    grader = step_grader.create_grader(choice).grader
    references = select(ReferenceAnswer.text).where(
        is_in_batch(batch),
        IS_PRESENT_REVISION,
        ReferenceAnswer.revision_id == CaseRevision.id,
        ReferenceAnswer.step_key == step_key,
        MAY_HAVE_FIELDS,
    )
    texts = session.scalars(references.order_by(Case.position))
    return list(dict.fromkeys(name for text in texts for name in step_grader.list_fields(grader, text)))[:MAX_FIELDS]
