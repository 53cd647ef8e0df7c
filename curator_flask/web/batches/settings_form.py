"""A batch's settings. Each step's grader declares its own options, and they become fields here."""

import json
from typing import Any

from wtforms import BooleanField, HiddenField, SelectChoice, SelectField

from curator_flask.core import batches, tallies
from curator_flask.core.definitions import Definition
from curator_flask.core.errors import FieldError, InputError
from curator_flask.core.grading import GraderChoice
from curator_flask.core.language import _
from curator_flask.core.names import fold
from curator_flask.core.tables import Batch, GradingMode, Version
from curator_flask.web.batches.forms import CURRENT, FROZEN, GradingForm, InstructionsForm, NameFields
from curator_flask.web.forms import Line, Text, form_with
from graders import Option, registry
from graders.text import trim

KEEP_FROZEN = "keep"


class SettingsForm(NameFields, GradingForm, InstructionsForm):
    based_on = HiddenField()


class Settings:
    """`options` holds, by step key, the fields of the step's present grader. `gates` has its rows, and a blank one."""

    def __init__(self, batch: Batch, version: Version, definition: Definition) -> None:
        self._batch, self._graders = (
            batch,
            {key: batches.grader_of(batch, key) for key in definition.step_keys.values()},
        )
        self.extras = {f"send-{name.encode().hex()}": name for name in tallies.of(batch).extras}
        self.options = {
            key: {f"option-{key}-{option.name}": option for option in _options_of(grader.name)}
            for key, grader in self._graders.items()
        }
        self.gates = {
            key: [f"gate-{key}-{number}" for number in range(len(grader.gates) + 1)]
            for key, grader in self._graders.items()
        }
        sent = set(map(fold, batch.sent_extras))
        fields: dict[str, Any] = {key: BooleanField(name) for key, name in self.extras.items()}
        data: dict[str, Any] = {key: fold(name) in sent for key, name in self.extras.items()}
        installed = registry.names()
        for key, grader in self._graders.items():
            choices = [SelectChoice(name, name) for name in sorted({*installed, grader.name})]
            fields[f"grader-{key}"] = SelectField(_("Grader"), choices=choices, default=grader.name)
            for name, option in self.options[key].items():
                title, value = (
                    option.name.replace("_", " ").capitalize(),
                    grader.options.get(option.name, option.default),
                )
                fields[name] = (BooleanField if option.kind is bool else Text)(title, description=option.help)
                data[name] = value if value is None or option.kind in (bool, str) else json.dumps(value)
            for number, gate in zip(self.gates[key], [*grader.gates, {}], strict=True):
                fields |= {
                    f"{number}-name": Line(_("Hard gate's name")),
                    f"{number}-forbid": Text(_("Forbidden pattern")),
                }
                data |= {f"{number}-{part}": text for part, text in gate.items()}
        data |= {"name": batch.name, "grading_mode": batch.grading_mode.value, "based_on": batch.version}
        data["instructions"] = KEEP_FROZEN if batch.pinned_version_id else CURRENT
        self.form = form_with(SettingsForm, fields, data=data)
        if batch.pinned_version_id:
            keep = SelectChoice(KEEP_FROZEN, _("Stay frozen at version %(number)s", number=version.number))
            self.form.instructions.choices = [keep, *self.form.instructions.choices]

    def chosen(self, latest: Version) -> dict[str, Any]:
        form = self.form
        pinned = {CURRENT: None, FROZEN: latest.id, KEEP_FROZEN: self._batch.pinned_version_id}
        graders = {key: self._grader(key) for key in self._graders}
        return {
            "name": form.name.text,
            "grading_mode": GradingMode(form.grading_mode.data),
            "pinned_version_id": pinned[form.instructions.data],
            "graders": self._batch.graders
            | {key: vars(new) for key, new in graders.items() if new != self._graders[key]},
            "sent_extras": sorted(name for key, name in self.extras.items() if form[key].data),
        }

    def _grader(self, key: str) -> GraderChoice:
        name, options = self.form[f"grader-{key}"].data, {}
        for field, option in self.options[key].items() if name == self._graders[key].name else ():
            if (value := _value(field, self.form[field].data, option)) not in (None, option.default):
                options[option.name] = value
        try:
            GraderChoice(name, options).create()
        except InputError as problem:
            at_fault = (field for field, option in self.options[key].items() if f'"{option.name}"' in str(problem))
            raise FieldError(next(at_fault, f"grader-{key}"), str(problem)) from None
        return GraderChoice(name, options, self._gates(key))

    def _gates(self, key: str) -> list[dict[str, Any]]:
        gates: list[dict[str, Any]] = []
        for row, old in zip(self.gates[key], [*self._graders[key].gates, {"forbid": ""}], strict=True):
            name, pattern = self.form[f"{row}-name"].text, self.form[f"{row}-forbid"].data
            if bool(name) != bool(pattern):
                raise FieldError(
                    f"{row}-{'forbid' if name else 'name'}",
                    _("A gate needs a name and a pattern. Clear both to remove it."),
                )
            if name:
                # A suite's pattern may begin or end with a space, which a form trims.
                gates.append({"name": name, "forbid": old["forbid"] if trim(old["forbid"]) == pattern else pattern})
                try:
                    GraderChoice(gates=gates).create()
                except InputError as problem:
                    raise FieldError(f"{row}-forbid", str(problem)) from None
        return gates


def _options_of(grader: str) -> tuple[Option, ...]:
    try:
        return registry.find(grader).options
    except Exception:  # A plugin that does not load says why when the form is saved.
        return ()


def _value(field: str, typed: str | bool, option: Option) -> Any:
    if isinstance(typed, bool) or not typed or option.kind is str:
        return None if typed == "" else typed
    try:
        return json.loads(typed, parse_constant=int)
    except (ValueError, RecursionError):
        raise FieldError(field, _('Write this as JSON would, such as 0.5 or ["a", "b"].')) from None
