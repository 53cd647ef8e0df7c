"""Reads a suite's `[[variants]]`, and pairs them with its models."""

from dataclasses import replace

from curator_flask.db.records.interpreters import Tool
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.lane_names import AS_CONFIGURED
from curator_flask.interpreters import wordings
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.interpreters.wordings import Variant
from curator_flask.jobs.planning.lane_drafts import Candidate
from curator_flask.names import first_repeat, fold
from curator_flask.providers.catalogue import RECORDED
from curator_flask.suites.schema import SuiteFile, VariantEntry, VariantStepEntry


def check(file: SuiteFile, definition: Definition) -> None:
    """Refuse a variant that names an unknown step or model, or changes nothing."""
    if repeat := first_repeat(entry.name for entry in file.variants):
        raise InputError(f'Two variants are named "{repeat}". Give each its own name.')
    model_names = [*(entry.name for entry in file.models), *([AS_CONFIGURED] if file.as_configured else [])]
    recorded_names = {fold(entry.name) for entry in file.models if entry.provider == RECORDED}
    for entry in file.variants:
        try:
            _check_models(entry, model_names)
            if recorded := [name for name in entry.models or () if fold(name) in recorded_names]:
                raise InputError(f"{quote_names(recorded)} has recorded answers, so it cannot run a variant.")
            wordings.reword(definition, load_variant(entry, definition).wordings).check()
        except InputError as problem:
            raise InputError(f"In the variant {quote_names([entry.name])}: {problem}") from None


def add_variants(file: SuiteFile, definition: Definition, candidate: Candidate) -> list[Candidate]:
    """Return a candidate that asks the suite's own steps, and then the same with each variant that applies to it."""
    own_wordings = candidate.variant.wordings if candidate.variant else {}
    entries = [entry for entry in file.variants if applies_to(entry, candidate.model_name) and not candidate.recording]
    variants = [Variant(entry.name, {**own_wordings, **load_variant(entry, definition).wordings}) for entry in entries]
    return [candidate, *(replace(candidate, variant=variant) for variant in variants)]


def applies_to(entry: VariantEntry, model_name: str) -> bool:
    return entry.models is None or fold(model_name) in map(fold, entry.models)


def load_variant(entry: VariantEntry, definition: Definition) -> Variant:
    positions = {fold(name): position for position, name in enumerate(definition.step_names, 1)}
    if unknown := [name for name in entry.steps if fold(name) not in positions]:
        known = quote_names(definition.step_names, len(positions))
        raise InputError(f"The suite has no step {quote_names(unknown)}, and a variant cannot add one. It has {known}.")
    if repeat := first_repeat(entry.steps):
        raise InputError(f"It names the step {quote_names([repeat])} twice.")
    if not any(changes.model_fields_set for changes in entry.steps.values()):
        raise InputError('It changes no step. Under "steps", give one another "instruction", for example.')
    return Variant(
        entry.name,
        {
            positions[fold(name)]: wordings.wording_of(
                _change_step(definition.steps[positions[fold(name)] - 1], changes)
            )
            for name, changes in entry.steps.items()
        },
    )


def _change_step(step: StepDefinition, changes: VariantStepEntry) -> StepDefinition:
    return replace(
        step,
        instruction=changes.instruction or step.instruction,
        system=step.system if changes.system is None else changes.system or None,
        placed_only=step.placed_only if changes.placed_only is None else changes.placed_only,
        parameters=step.parameters | changes.parameters(),
        tools=step.tools if changes.tools is None else [Tool(**tool.model_dump()) for tool in changes.tools],
        max_turns=changes.max_turns or step.max_turns,
    )


def _check_models(entry: VariantEntry, model_names: list[str]) -> None:
    if entry.models == []:
        raise InputError('Its "models" is empty. Name some, or leave the key out to run it on all.')
    if unknown := [name for name in entry.models or () if fold(name) not in map(fold, model_names)]:
        raise InputError(f"The suite has no model {quote_names(unknown)}. It has {quote_names(model_names) or 'none'}.")
