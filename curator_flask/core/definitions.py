"""An interpreter's version as plain values: its inputs and its chain of steps."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from curator_flask.core.errors import InputError
from curator_flask.core.language import _
from curator_flask.core.names import first_repeat, fold
from curator_flask.core.settings import settings


@dataclass(frozen=True)
class Input:
    name: str
    required: bool = True


@dataclass(frozen=True)
class StepDefinition:
    """`parameters` holds those of a provider `Request` that are set. `model_id` is the step's own model."""

    name: str
    instruction: str
    system: str | None = None
    placed_only: bool = False
    parameters: dict[str, Any] = field(default_factory=dict)
    model_id: int | None = None


@dataclass(frozen=True)
class Definition:
    inputs: tuple[Input, ...]
    steps: tuple[StepDefinition, ...]

    @cached_property
    def addresses(self) -> list[str]:
        """What each step is called in placeholders and headers: a second `Name` is `Name (2)`."""
        taken: dict[str, str] = {}
        for step in self.steps:
            address, number = step.name, 1
            while fold(address) in taken:
                number += 1
                address = f"{step.name} ({number})"
            taken[fold(address)] = address
        return list(taken.values())

    @cached_property
    def input_names(self) -> list[str]:
        return [variable.name for variable in self.inputs]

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
        names = [*self.input_names, *self.addresses]
        if repeat := first_repeat(names):
            raise InputError(_('The name "%(name)s" is already that of an input. Rename one of them.', name=repeat))
        for name in names:
            if "{" in name or "}" in name:
                raise InputError(_('The name "%(name)s" has braces, so no instruction could place it.', name=name))
