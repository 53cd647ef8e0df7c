"""What differs between two versions of an interpreter."""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from curator_flask.db.records.interpreters import Input
from curator_flask.i18n.translate import _
from curator_flask.interpreters import setting_labels
from curator_flask.interpreters.definitions import Definition, StepDefinition


class VersionChange(NamedTuple):
    heading: str
    before: str
    after: str


def find_changes(old: Definition, new: Definition, model_names: Mapping[int, str]) -> Iterator[VersionChange]:
    if old.inputs != new.inputs:
        yield VersionChange(_("Inputs"), *("\n".join(map(_input, each.inputs)) for each in (old, new)))
    was = {step.key: step for step in old.steps}
    now = {step.key: step for step in new.steps}
    if [key for key in was if key in now] != [key for key in now if key in was]:
        yield VersionChange(_("Order of the steps"), " → ".join(old.step_names), " → ".join(new.step_names))
    for address, step in zip(new.step_names, new.steps, strict=True):
        if step.key not in was:
            yield VersionChange(_('Added the step "%(step)s"', step=address), "", step.instruction)
            continue
        before = _parts(was[step.key], model_names)
        for part, text in _parts(step, model_names).items():
            if text != before[part]:
                yield VersionChange(f"{address}: {part}", before[part], text)
    for address, step in zip(old.step_names, old.steps, strict=True):
        if step.key not in now:
            yield VersionChange(_('Removed the step "%(step)s"', step=address), step.instruction, "")


def _input(variable: Input) -> str:
    return variable.name if variable.required else _("%(name)s (optional)", name=variable.name)


def _parts(step: StepDefinition, model_names: Mapping[int, str]) -> dict[str, str]:
    tools = [json.dumps(tool.to_json(), ensure_ascii=False) for tool in step.tools]
    return {
        _("name"): step.name,
        _("instruction"): step.instruction,
        _("system text"): step.system or "",
        _("what it receives"): _("Only what it places") if step.placed_only else _("All inputs and earlier answers"),
        _("model"): model_names.get(step.model_id or 0, ""),
        _("parameters"): "\n".join(setting_labels.parameters(step.parameters)),
        _("tools"): "\n".join(tools and [*tools, *setting_labels.parameters({"max_turns": step.max_turns})]),
    }
