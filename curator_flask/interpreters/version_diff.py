"""Lists what differs between two versions of an interpreter."""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from curator_flask.i18n.translate import _
from curator_flask.interpreters import setting_labels
from curator_flask.interpreters.definitions import Definition, StepDefinition


class VersionChange(NamedTuple):
    """One difference, as texts to show side by side. A side is blank where the thing did not exist."""

    heading: str
    before: str
    after: str


def find_changes(old: Definition, new: Definition, model_names: Mapping[int, str]) -> Iterator[VersionChange]:
    """Yield each difference in the inputs and the steps. Steps are matched by key, and `model_names` is by id."""
    if old.inputs != new.inputs:
        yield VersionChange(_("Inputs"), _describe_inputs(old), _describe_inputs(new))

    old_steps = {step.key: step for step in old.steps}
    new_steps = {step.key: step for step in new.steps}
    old_order = [key for key in old_steps if key in new_steps]
    new_order = [key for key in new_steps if key in old_steps]
    if old_order != new_order:
        yield VersionChange(_("Order of the steps"), " → ".join(old.step_names), " → ".join(new.step_names))

    for step_name, step in zip(new.step_names, new.steps, strict=True):
        if step.key not in old_steps:
            yield VersionChange(_('Added the step "%(step)s"', step=step_name), before="", after=step.instruction)
            continue
        old_texts = _describe_step(old_steps[step.key], model_names)
        for title, new_text in _describe_step(step, model_names).items():
            if new_text != old_texts[title]:
                yield VersionChange(f"{step_name}: {title}", old_texts[title], new_text)

    for step_name, step in zip(old.step_names, old.steps, strict=True):
        if step.key not in new_steps:
            yield VersionChange(_('Removed the step "%(step)s"', step=step_name), before=step.instruction, after="")


def _describe_inputs(definition: Definition) -> str:
    lines = []
    for variable in definition.inputs:
        name = _("%(name)s, a document", name=variable.name) if variable.is_document else variable.name
        lines.append(name if variable.required else _("%(name)s (optional)", name=name))
    return "\n".join(lines)


def _describe_step(step: StepDefinition, model_names: Mapping[int, str]) -> dict[str, str]:
    """Return each part of a step as text, by the part's title."""
    tool_lines = [json.dumps(tool.to_json(), ensure_ascii=False) for tool in step.tools]
    if step.tools:  # The limit of turns means nothing without tools.
        tool_lines += setting_labels.describe_parameters({"max_turns": step.max_turns})
    return {
        _("name"): step.name,
        _("instruction"): step.instruction,
        _("system text"): step.system or "",
        _("what it receives"): _("Only what the instruction names")
        if step.placed_only
        else _("All inputs and earlier answers"),
        _("model"): model_names.get(step.model_id or 0, ""),
        _("parameters"): "\n".join(setting_labels.describe_parameters(step.parameters)),
        _("tools"): "\n".join(tool_lines),
    }
