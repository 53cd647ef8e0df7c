"""Describes an interpreter's version as plain values: its inputs and its chain of steps."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from curator_flask.config import settings
from curator_flask.db.records.documents import CaseDocument, InputValue
from curator_flask.db.records.interpreters import Input, Tool
from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.interpreters.tools import DEFAULT_MAX_TURNS
from curator_flask.interpreters.tools import check as check_tools
from curator_flask.names import first_repeat, fold, make_distinct


@dataclass(frozen=True)
class StepDefinition:
    """One step as plain values. Each field means what the column of `Step` with its name does."""

    name: str
    instruction: str
    system: str | None = None
    placed_only: bool = False
    parameters: RequestParameters = field(default_factory=dict)
    model_id: int | None = None
    # Blank for a new step, until it is given its step key.
    key: str = ""
    tools: list[Tool] = field(default_factory=list)
    max_turns: int = DEFAULT_MAX_TURNS


@dataclass(frozen=True)
class Definition:
    """The inputs and steps of one version, saved or not."""

    inputs: tuple[Input, ...]
    steps: tuple[StepDefinition, ...]

    @cached_property
    def step_names(self) -> list[str]:
        """What each step is called in placeholders and headers: a second `Name` is `Name (2)`."""
        return make_distinct(step.name for step in self.steps)

    @cached_property
    def step_keys_by_name(self) -> dict[str, str]:
        return {step_name: step.key for step_name, step in zip(self.step_names, self.steps, strict=True)}

    @cached_property
    def input_names(self) -> list[str]:
        return [variable.name for variable in self.inputs]

    @cached_property
    def document_names(self) -> list[str]:
        """The names of the inputs that are documents."""
        return [variable.name for variable in self.inputs if variable.is_document]

    def named_inputs(self, stored: Mapping[str, InputValue], extras: Mapping[str, InputValue]) -> dict[str, InputValue]:
        """Return a case's values by their present names, without blanks.

        `stored` has its inputs by key, and `extras` its extra inputs by name. An input that is newer than the case
        takes the extra input of its name. One that was removed becomes an extra. So does a value from before its
        input changed between text and document, or a file's name could be sent in place of the file.
        """
        unclaimed_inputs = dict(stored)
        unclaimed_extras = {fold(name): (name, value) for name, value in extras.items()}
        values = {}
        misfits = []
        for variable in self.inputs:
            if variable.key in unclaimed_inputs:
                value = unclaimed_inputs.pop(variable.key)
            else:
                extra = unclaimed_extras.pop(fold(variable.name), None) or unclaimed_extras.pop(
                    fold(variable.key), None
                )
                _extra_name, value = extra or ("", "")
            if isinstance(value, CaseDocument) == variable.is_document:
                values[variable.name] = value
            elif value:
                misfits.append((variable.name, value))
        values |= self._name_extras([*unclaimed_extras.values(), *unclaimed_inputs.items(), *misfits])
        return {name: value for name, value in values.items() if value}

    def _name_extras(self, extras: list[tuple[str, InputValue]]) -> dict[str, InputValue]:
        """Turn pairs of a name and a value into a dict, numbering any name that an input, step or extra has already."""
        if not extras:
            return {}
        declared_names = [*self.input_names, *self.step_names]
        distinct_names = make_distinct([*declared_names, *(name for name, _value in extras)])[len(declared_names) :]
        return {name: value for name, (_old_name, value) in zip(distinct_names, extras, strict=True)}

    def missing_inputs(self, inputs: Mapping[str, object]) -> list[str]:
        """Return the names of the required inputs that are absent or blank in `inputs`."""
        filled = {fold(name) for name, value in inputs.items() if value}
        return [variable.name for variable in self.inputs if variable.required and fold(variable.name) not in filled]

    def check(self) -> None:
        """Raise an `InputError` if the definition is empty or too large, or has an unusable name or tool."""
        self._check_size()
        self._check_names()
        self._check_tools()

    def _check_size(self) -> None:
        if not self.inputs or not self.steps:
            raise InputError(_("An interpreter needs at least one input and one step."))
        if len(self.steps) > (limit := settings().max_steps):
            raise InputError(
                _("There are %(count)s steps. The limit is %(limit)s.", count=len(self.steps), limit=limit)
            )
        # A file of its cases has a column for each input and step, and two more for the label and the tags.
        if len(self.inputs) + len(self.steps) + 2 > (limit := settings().max_columns):
            raise InputError(_("There are too many inputs for the limit of %(limit)s columns.", limit=limit))

    def _check_names(self) -> None:
        names = [*self.input_names, *self.step_names]
        if repeat := first_repeat(names):
            raise InputError(_('The name "%(name)s" is already that of an input. Rename one of them.', name=repeat))
        for name in names:
            if "{" in name or "}" in name:
                raise InputError(
                    _('The name "%(name)s" has { or }, so an instruction cannot use it. Remove those signs.', name=name)
                )

    def _check_tools(self) -> None:
        for step_name, step in zip(self.step_names, self.steps, strict=True):
            try:
                check_tools(step.tools)
            except InputError as problem:
                raise InputError(_('In the step "%(step)s": %(cause)s', step=step_name, cause=problem)) from None
