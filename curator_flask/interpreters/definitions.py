"""An interpreter's version as plain values: its inputs and its chain of steps."""

from dataclasses import dataclass, field
from functools import cached_property

from curator_flask.config import settings
from curator_flask.db.records.interpreters import Input, Tool
from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.interpreters.tools import DEFAULT_MAX_TURNS
from curator_flask.interpreters.tools import check as check_tools
from curator_flask.names import first_repeat, fold, make_distinct


@dataclass(frozen=True)
class StepDefinition:
    """`parameters` holds those of a provider `Request` that are set. `model_id` is the step's own model."""

    name: str
    instruction: str
    system: str | None = None
    placed_only: bool = False
    parameters: RequestParameters = field(default_factory=dict)
    model_id: int | None = None
    key: str = ""
    tools: list[Tool] = field(default_factory=list)
    max_turns: int = DEFAULT_MAX_TURNS


@dataclass(frozen=True)
class Definition:
    inputs: tuple[Input, ...]
    steps: tuple[StepDefinition, ...]

    @cached_property
    def step_names(self) -> list[str]:
        """What each step is called in placeholders and headers: a second `Name` is `Name (2)`."""
        return make_distinct(step.name for step in self.steps)

    @cached_property
    def step_keys_by_name(self) -> dict[str, str]:
        """By address."""
        return {address: step.key for address, step in zip(self.step_names, self.steps, strict=True)}

    @cached_property
    def input_names(self) -> list[str]:
        return [variable.name for variable in self.inputs]

    def named_inputs(self, stored: dict[str, str], extras: dict[str, str]) -> dict[str, str]:
        """A case's values by their present names, without blanks.

        An input that is newer than the case takes the extra input of its name. One that was removed becomes an extra.
        """
        stored, spare, named = dict(stored), {fold(name): (name, text) for name, text in extras.items()}, {}
        for variable in self.inputs:
            if variable.key in stored:
                named[variable.name] = stored.pop(variable.key)
            elif twin := spare.pop(fold(variable.name), None) or spare.pop(fold(variable.key), None):
                named[variable.name] = twin[1]
        if rest := [*spare.values(), *stored.items()]:
            names = make_distinct([*self.input_names, *self.step_names, *(name for name, _text in rest)])[-len(rest) :]
            named |= {name: text for name, (_old, text) in zip(names, rest, strict=True)}
        return {name: text for name, text in named.items() if text}

    def missing_inputs(self, inputs: dict[str, str]) -> list[str]:
        filled = {fold(name) for name, value in inputs.items() if value}
        return [variable.name for variable in self.inputs if variable.required and fold(variable.name) not in filled]

    def check(self) -> None:
        if not self.inputs or not self.steps:
            raise InputError(_("An interpreter needs at least one input and one step."))
        if len(self.steps) > (limit := settings().max_steps):
            raise InputError(
                _("There are %(count)s steps. The limit is %(limit)s.", count=len(self.steps), limit=limit)
            )
        if len(self.inputs) + len(self.steps) + 2 > (limit := settings().max_columns):
            raise InputError(_("There are too many inputs for the limit of %(limit)s columns.", limit=limit))
        names = [*self.input_names, *self.step_names]
        if repeat := first_repeat(names):
            raise InputError(_('The name "%(name)s" is already that of an input. Rename one of them.', name=repeat))
        for name in names:
            if "{" in name or "}" in name:
                raise InputError(_('The name "%(name)s" has braces, so no instruction could place it.', name=name))
        for address, step in zip(self.step_names, self.steps, strict=True):
            try:
                check_tools(step.tools)
            except InputError as problem:
                raise InputError(_('In the step "%(step)s": %(cause)s', step=address, cause=problem)) from None
