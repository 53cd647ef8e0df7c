"""Stores interpreters as numbered versions."""

import secrets

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.core.definitions import Definition, Input, StepDefinition
from curator_flask.core.names import fold
from curator_flask.core.tables import Interpreter, Step, Version


def save_by_name(session: Session, name: str, definition: Definition) -> Version:
    """The interpreter's present version: a new one only if the definition differs from the last."""
    definition.check()
    interpreter = session.scalar(select(Interpreter).filter_by(name=name))
    last = latest_version(session, interpreter.id) if interpreter else None
    if last and definition_of(last) == definition:
        return last
    keys = _keys(definition, last)
    version = Version(
        interpreter=interpreter or Interpreter(name=name),
        number=last.number + 1 if last else 1,
        inputs=[vars(variable) for variable in definition.inputs],
        steps=[Step(position=index + 1, key=keys[index], **vars(step)) for index, step in enumerate(definition.steps)],
    )
    session.add(version)
    session.flush()
    return version


def latest_version(session: Session, interpreter_id: int) -> Version:
    versions = select(Version).filter_by(interpreter_id=interpreter_id)
    return session.scalars(versions.order_by(Version.number.desc()).limit(1)).one()


def definition_of(version: Version) -> Definition:
    steps = [
        StepDefinition(step.name, step.instruction, step.system, step.placed_only, step.parameters, step.model_id)
        for step in version.steps
    ]
    return Definition(tuple(Input(**variable) for variable in version.inputs), tuple(steps))


def _keys(definition: Definition, last: Version | None) -> list[str]:
    """A step keeps the key of the last version's step with its name, or else with its instruction."""
    unclaimed = dict(zip(map(fold, definition_of(last).addresses), last.steps, strict=True)) if last else {}
    by_name = [unclaimed.pop(fold(address), None) for address in definition.addresses]
    by_instruction = {step.instruction: step for step in unclaimed.values()}
    matches = [
        named or by_instruction.pop(step.instruction, None)
        for named, step in zip(by_name, definition.steps, strict=True)
    ]
    return [match.key if match else secrets.token_hex(6) for match in matches]
