"""Stores batches. A batch's version rises with each change."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.core import cases, interpreters, prompts
from curator_flask.core.cases import CaseContent
from curator_flask.core.grading import GraderChoice
from curator_flask.core.tables import Batch, Version


def save_by_name(
    session: Session,
    name: str,
    version: Version,
    contents: Sequence[CaseContent],
    graders: Sequence[GraderChoice],
    sent_extras: Sequence[str] = (),
) -> Batch:
    """Make the interpreter's batch of that name hold exactly these cases, with a grader for each of its steps."""
    definition = interpreters.definition_of(version)
    prompts.check_placeholders(definition, {name for content in contents for name in content.inputs})
    keys = [step.key for step in version.steps]
    chosen = {key: vars(grader) for key, grader in zip(keys, graders, strict=True)}

    batch = session.scalar(select(Batch).filter_by(interpreter_id=version.interpreter_id, name=name))
    if batch is None:
        batch = Batch(interpreter_id=version.interpreter_id, name=name, version=0, graders={}, sent_extras=[])
        session.add(batch)
        session.flush()
    changed = cases.replace_all(session, batch.id, contents, dict(zip(definition.addresses, keys, strict=True)))
    if changed or (batch.graders, batch.sent_extras) != (chosen, list(sent_extras)):
        batch.version += 1
        batch.graders, batch.sent_extras = chosen, list(sent_extras)
    return batch


def instructions_of(session: Session, batch: Batch) -> Version:
    """The version that a job started now would run."""
    if batch.pinned_version_id is not None:
        return session.get_one(Version, batch.pinned_version_id)
    return interpreters.latest_version(session, batch.interpreter_id)
