"""Builds a step's prompt. References never come near this module, so no model can receive one."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters import tools
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.names import fold
from curator_flask.providers.types import Request

PLACEHOLDER = re.compile(r"\{\{([^{}]*)\}\}")


@dataclass(frozen=True)
class Prompt:
    """`tool_results` is what each tool gives back, by its name."""

    text: str
    system: str | None
    tool_results: dict[str, str]

    @property
    def whole(self) -> str:
        return "\n\n".join(filter(None, (self.system, self.text)))


def build(
    definition: Definition, inputs: Mapping[str, str], answers: Sequence[str], sent_extras: Sequence[str] = ()
) -> Prompt:
    """The prompt of the step that follows `answers`. What the step does not place is appended under its name."""
    step = definition.steps[len(answers)]
    earlier = dict(zip(definition.step_names, answers, strict=False))
    values = {fold(name): value for name, value in [*inputs.items(), *earlier.items()]}

    def fill(template: str) -> str:
        # One pass with a function: what it returns is neither scanned again nor read for escapes.
        return PLACEHOLDER.sub(lambda match: values.get(fold(match[1]), ""), template)

    parts = [fill(step.instruction)]
    if not step.placed_only:
        placed = placed_names([step])
        filled = [name for name in (*definition.input_names, *sent_extras) if values.get(fold(name))]
        parts += [f"{name}:\n{values[fold(name)]}" for name in (*filled, *earlier) if fold(name) not in placed]
    results = {tool.name: fill(tool.result) for tool in step.tools}
    return Prompt("\n\n".join(parts), step.system and fill(step.system), results)


def start_tool_loop(step: StepDefinition, prompt: Prompt, model: str, parameters: RequestParameters) -> tools.ToolLoop:
    request = Request(model, prompt.text, prompt.system, tools=tools.offered(step.tools), **parameters)
    return tools.ToolLoop(request, prompt.tool_results, step.max_turns)


def placeholders(step: StepDefinition) -> list[str]:
    """An input that a tool gives back counts as placed, so the model has to ask for it."""
    return [name.strip() for template in _templates(step) for name in PLACEHOLDER.findall(template)]


def _templates(step: StepDefinition) -> list[str]:
    return [step.system or "", step.instruction, *(tool.result for tool in step.tools)]


def placed_names(steps: Iterable[StepDefinition]) -> set[str]:
    """Folded, for comparing."""
    return {fold(name) for step in steps for name in placeholders(step)}


def sent_names(definition: Definition, sent_extras: Iterable[str]) -> set[str]:
    """The inputs and extra inputs that can reach a model, folded."""
    return placed_names(definition.steps) | set(map(fold, (*definition.input_names, *sent_extras)))


def sent_extra_names(definition: Definition, sent_extras: Iterable[str]) -> set[str]:
    """Return the extra inputs that can reach a model, folded."""
    declared = set(map(fold, (*definition.input_names, *definition.step_names)))
    return sent_names(definition, sent_extras) - declared


def check_placeholders(definition: Definition, extras: Collection[str]) -> None:
    """Refuses a placeholder that names no input, extra input or earlier step."""
    for index in range(len(definition.steps)):
        if problem := find_unknown_placeholder(definition, index, extras):
            raise InputError(problem)


def find_unknown_placeholder(definition: Definition, index: int, extras: Collection[str]) -> str | None:
    later = {fold(address) for address in definition.step_names[index:]}
    available = list(dict.fromkeys([*definition.input_names, *definition.step_names[:index], *extras]))
    for name in placeholders(definition.steps[index]):
        values = {
            "step": definition.step_names[index],
            "name": quote_names([name])[1:-1],
            "known": quote_names(available),
        }
        if fold(name) in later:
            message = _('The step "%(step)s" places {{%(name)s}}, which has no answer yet at that point.', **values)
        elif fold(name) not in map(fold, available):
            message = _('The step "%(step)s" places {{%(name)s}}, which is no input or earlier step.', **values)
        else:
            continue
        return f"{message} " + _("It can place %(known)s.", **values)
    return None


def following_renames(old: Definition, new: Definition) -> Definition:
    """Placeholders take the new name of what they placed. In an edited text, a name that is still in use stays."""

    def names(definition: Definition) -> dict[tuple[bool, str], str]:
        inputs = {(False, variable.key): variable.name for variable in definition.inputs}
        return inputs | {(True, key): address for address, key in definition.step_keys_by_name.items()}

    now, in_use = names(new), set(map(fold, (*new.input_names, *new.step_names)))
    renamed = {fold(name): now[key] for key, name in names(old).items() if key in now and fold(name) != fold(now[key])}
    unedited = {(step.key, text) for step in old.steps for text in _templates(step)}

    def rewrite(key: str, template: str) -> str:
        def placeholder(found: re.Match[str]) -> str:
            follows = fold(found[1]) in renamed and ((key, template) in unedited or fold(found[1]) not in in_use)
            return "{{" + renamed[fold(found[1])] + "}}" if follows else found[0]

        return PLACEHOLDER.sub(placeholder, template)

    steps = [
        replace(
            step,
            instruction=rewrite(step.key, step.instruction),
            system=step.system and rewrite(step.key, step.system),
            tools=[replace(tool, result=rewrite(step.key, tool.result)) for tool in step.tools],
        )
        for step in new.steps
    ]
    return Definition(new.inputs, tuple(steps))
