"""A step's grader and hard gates. The grader declares its own options, and they become fields here."""

import json
from collections.abc import Mapping
from typing import Any, cast

from wtforms import BooleanField, HiddenField, SelectChoice, SelectField

from curator_flask.db.records.graders import GraderChoice, StoredGate
from curator_flask.errors import FieldError, InputError
from curator_flask.grading.step_grader import MAX_GATES, create_grader
from curator_flask.i18n.translate import _, translate_message
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.interpreters import setting_labels
from curator_flask.sheets.locales import REGIONS
from curator_flask.web.forms.base import NO_FILL, Form, Line, Text, form_with, json_of, one_break
from curator_flask.web.forms.number_fields import Number
from graders import Grader, Option, ToolCall
from graders.gates import GATE_KINDS
from graders.support.text import trim

MOST = 10**12


class GraderForm(Form):
    based_on = HiddenField()
    rows = HiddenField()
    prompt = Text(_l("What the model was asked"))
    reference = Text(_l("Reference"))
    answer = Text(_l("Answer"))
    calls = Text(_l("Tool calls"))

    def tool_calls(self) -> tuple[ToolCall, ...]:
        """One a line: its name, and then any arguments."""
        lines = (
            trim(line).replace("(", " (", 1).partition(" ")
            for line in (self.calls.data or "").splitlines()
            if trim(line)
        )
        return tuple(
            ToolCall(name, trim(rest).removeprefix("(").removesuffix(")") or "{}") for name, _gap, rest in lines
        )


class Editor:
    """`kind` is the grader on show, which need not be the `saved` one yet. `models` are names by id."""

    def __init__(
        self,
        saved: GraderChoice,
        name: str,
        kind: type[Grader],
        models: Mapping[int, str],
        rows: int,
        data: dict[str, Any],
    ) -> None:
        self._saved, self._name, self._kind, self._models = saved, name, kind, models
        self.options = {f"option-{option.name}": option for option in kind.all_options()}
        self.gates = [f"gate-{number}" for number in range(min(rows, MAX_GATES + 1) or len(saved.gates) + 1)]
        fields: dict[str, Any] = {key: self._field(option) for key, option in self.options.items()}
        for key, option in self.options.items():
            value = saved.options.get(option.name)
            value = value if type(value) is option.kind or name == saved.name else None
            data[key] = _shown(option, option.default if value is None else value)
        if kind.asks_a_model:
            data["option-model"] = str(saved.judge_id or "")
        kinds = setting_labels.gate_kinds()
        for row in self.gates:
            fields[f"{row}-name"] = Line(_("Gate's name"), render_kw=NO_FILL)
            fields[f"{row}-kind"] = SelectField(
                _("The answer"), choices=[SelectChoice(*each) for each in kinds.items()], default="forbid"
            )
            fields[f"{row}-value"] = Text(_("Pattern, action or schema"))
        for row, gate in zip(self.gates, saved.gates, strict=False):
            [its_kind] = gate.keys() & GATE_KINDS.keys()
            data |= {f"{row}-name": gate["name"], f"{row}-kind": its_kind, f"{row}-value": _as_text(gate.get(its_kind))}
        self.form = form_with(GraderForm, fields, data=data | {"rows": len(self.gates)})

    def chosen(self) -> GraderChoice:
        """Raises FieldError."""
        typed = {option.name: self._value(key, option) for key, option in self.options.items()}
        options = {
            option.name: typed[option.name]
            for option in self.options.values()
            if typed[option.name] not in (None, option.default)
        }
        judge_id = int(options["model"]) if self._kind.asks_a_model and "model" in options else None
        if judge_id:
            is_same = judge_id == self._saved.judge_id and "model" in self._saved.options
            options["model"] = self._saved.options["model"] if is_same else self._models[judge_id]
        create_grader(GraderChoice(self._name, options))
        return GraderChoice(self._name, options, self._gates(), judge_id)

    def _field(self, option: Option) -> Any:
        title, hint = translate_message(option.label), translate_message(option.help)
        choices = {choice: choice for choice in option.choices}
        if self._kind.asks_a_model and option.name == "model":
            choices = {str(model_id): name for model_id, name in self._models.items()}
        elif option.kind in (int, float):
            return Number(title, least=0, most=MOST, whole=option.kind is int, signed=True, description=hint)
        elif not choices:
            return (BooleanField if option.kind is bool else Text)(title, description=hint)
        blank = SelectChoice("", _("Choose one") if option.required else _("Not set"))
        return SelectField(
            title, choices=[blank, *(_choice(option, *each) for each in choices.items())], description=hint
        )

    def _value(self, key: str, option: Option) -> Any:
        typed = self.form[key].data
        if option.kind is bool or typed in ("", None):
            return None if typed == "" else typed
        if option.kind in (int, float):
            return option.kind(typed)
        return _as_saved(self._saved.options.get(option.name), typed) if option.kind is str else json_of(key, typed)

    def _gates(self) -> list[StoredGate]:
        gates: list[StoredGate] = []
        for number, row in enumerate(self.gates):
            name, kind, typed = (self.form[f"{row}-{part}"].data for part in ("name", "kind", "value"))
            if bool(name) != bool(typed):
                message = _("A gate needs a name, and what it checks. Clear both to remove it.")
                raise FieldError(f"{row}-{'value' if name else 'name'}", message)
            if name:
                old = self._saved.gates[number].get(kind) if number < len(self._saved.gates) else None
                value = json_of(f"{row}-value", typed) if kind == "json_schema" else _as_saved(old, typed)
                gates.append(cast(StoredGate, {"name": name, kind: value}))
                try:
                    create_grader(GraderChoice(gates=gates))
                except InputError as problem:
                    raise FieldError(f"{row}-value", str(problem)) from None
        return gates


def _choice(option: Option, value: str, name: str) -> SelectChoice:
    if option.name == "locale" and value in REGIONS:
        return SelectChoice(value, f"{value} ({REGIONS[value].sample})", render_kw={"translate": "no"})
    return SelectChoice(value, name)


def _shown(option: Option, value: Any) -> Any:
    return value if value is None or option.kind in (bool, int, float) else _as_text(value)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


def _as_saved(old: Any, typed: str) -> str:
    """A suite's pattern may begin or end with a space, which a form trims."""
    return old if isinstance(old, str) and trim(one_break(old)) == typed else typed
