"""Lists the wordings that people can race against an interpreter's own, and stores those that they type."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.db.tables import Job, SavedWording, Version
from curator_flask.errors import FieldError, InputError
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts, versions, wordings
from curator_flask.interpreters.definitions import Definition
from curator_flask.interpreters.wordings import Variant
from curator_flask.names import fold

# How many of an interpreter's latest versions are looked through.
MAX_VERSIONS = 20


@dataclass(frozen=True)
class VariantChoice:
    """One entry in a form's list of wordings."""

    value: str
    variant: Variant
    step_names: list[str]  # Of the steps that it changes.
    saved_id: int | None = None  # For one that was typed.
    version_number: int | None = None  # For another version of the interpreter.


def list_for_new_job(session: Session, version: Version, earlier_job: Job | None = None) -> list[VariantChoice]:
    """Return the typed wordings, and then the other versions of the same shape, that differ from this one.

    For running an earlier job again, they include those of its variants that are neither, as a suite's are not.
    """
    definition = versions.load_definition(version)
    choices = []
    for saved in _list_saved(session, version.interpreter_id):
        variant = wordings.make_variant(saved.name, definition, load_reworded(saved, definition))
        choices.append(VariantChoice(f"w{saved.id}", variant, _name_steps(definition, variant), saved_id=saved.id))
    for other in versions.list_versions(session, version.interpreter_id, MAX_VERSIONS):
        source = versions.load_definition(other)
        if wordings.has_same_shape(definition, source):
            reworded = wordings.borrow(definition, source, {step.key for step in source.steps})
            variant = wordings.make_variant(f"v{other.number}", definition, reworded)
            step_names = _name_steps(definition, variant)
            choices.append(VariantChoice(f"v{other.number}", variant, step_names, version_number=other.number))
    if earlier_job and wordings.has_same_shape(definition, versions.load_definition(earlier_job.version)):
        names = {fold(choice.variant.name) for choice in choices}
        missing = [choice for choice in list_for_job(earlier_job) if fold(choice.variant.name) not in names]
        choices += [_carry_over(choice, earlier_job, definition) for choice in missing]
    return [choice for choice in choices if choice.variant.wordings]


def _carry_over(choice: VariantChoice, job: Job, definition: Definition) -> VariantChoice:
    """Return one of a job's variants as it applies to another version of the same shape."""
    source = wordings.reword(versions.load_definition(job.version), choice.variant.wordings)
    keys = {source.steps[position - 1].key for position in choice.variant.wordings}
    variant = wordings.make_variant(choice.variant.name, definition, wordings.borrow(definition, source, keys))
    return VariantChoice(choice.value, variant, _name_steps(definition, variant))


def list_for_job(job: Job) -> list[VariantChoice]:
    """Return the variants that a job runs, for a model that is added to it. A mix of several is not one."""
    definition = versions.load_definition(job.version)
    choices: dict[str, VariantChoice] = {}
    for lane in job.lanes:
        if lane.variant and lane.base_name and lane.variant not in choices:
            variant = Variant(lane.variant, wordings.of_lane(lane))
            choices[lane.variant] = VariantChoice(f"l{lane.id}", variant, _name_steps(definition, variant))
    return list(choices.values())


def load_reworded(saved: SavedWording, definition: Definition) -> Definition:
    """Return a definition with a saved wording's instructions, under its own names for the inputs and steps."""
    typed_for = _with_instructions(versions.load_definition(saved.version), saved.instructions)
    borrowed = wordings.borrow(definition, typed_for, set(saved.instructions))
    return _with_instructions(definition, {step.key: step.instruction for step in borrowed.steps})


def save(
    session: Session,
    saved: SavedWording | None,
    version: Version,
    name: str,
    instructions: Mapping[str, str],
    extras: Collection[str],
) -> SavedWording:
    """Store a wording, or change one. `instructions` is by step key, and `extras` names the batch's extra inputs."""
    others = [other for other in _list_saved(session, version.interpreter_id) if other is not saved]
    if any(fold(other.name) == fold(name) for other in others):
        raise FieldError("name", _("Another wording has this name. Choose a different one."))
    definition = versions.load_definition(version)
    changed = {
        step.key: instructions[step.key]
        for step in definition.steps
        if instructions[step.key].strip() != step.instruction.strip()
    }
    if not changed:
        raise InputError(_("These are the interpreter's own instructions. Change at least one of them."))
    prompts.check_placeholders(_with_instructions(definition, changed), extras)
    saved = saved or SavedWording()
    saved.version = version
    saved.name = name
    saved.instructions = changed
    session.add(saved)
    session.flush()
    return saved


def _list_saved(session: Session, interpreter_id: int) -> list[SavedWording]:
    saved = select(SavedWording).join(Version).where(Version.interpreter_id == interpreter_id)
    return list(session.scalars(saved.order_by(SavedWording.id)))


def _with_instructions(definition: Definition, instructions: Mapping[str, str]) -> Definition:
    steps = [replace(step, instruction=instructions.get(step.key, step.instruction)) for step in definition.steps]
    return Definition(definition.inputs, tuple(steps))


def _name_steps(definition: Definition, variant: Variant) -> list[str]:
    return [definition.step_names[position - 1] for position in sorted(variant.wordings)]
