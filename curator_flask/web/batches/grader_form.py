"""The form for a step's grader and hard gates. The grader declares its options, and they become fields here."""

import json
from collections.abc import Mapping
from itertools import zip_longest
from typing import Any, cast

from wtforms import BooleanField, HiddenField, SelectChoice, SelectField

from curator_flask.db.records.graders import GraderChoice, StoredGate
from curator_flask.errors import FieldError, InputError
from curator_flask.grading import step_fields
from curator_flask.grading.step_fields import Comparison
from curator_flask.grading.step_grader import MAX_GATES, create_grader
from curator_flask.i18n.translate import _, translate_message
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.interpreters import setting_labels
from curator_flask.names import first_repeat
from curator_flask.sheets.locales import REGIONS
from curator_flask.web.forms.base import NO_AUTOFILL, Form, Line, Text, build_form, normalize_newlines, parse_json
from curator_flask.web.forms.comparison_field import ComparisonField
from curator_flask.web.forms.number_fields import Number
from graders import Grader, Option, ToolCall
from graders.fields import FIELDS, Fields
from graders.gates import GATE_KINDS
from graders.support.text import trim

MAX_OPTION_VALUE = 10**12
BLANK_FIELD_ROWS = 3


class GraderForm(Form):
    """The fields that do not depend on the grader, most of them for trying it on one answer."""

    based_on = HiddenField()  # A digest of the saved grader when the form was opened.
    rows = HiddenField()  # How many rows of gates the page has.
    prompt = Text(_l("What the model was asked"))
    reference = Text(_l("Reference"))
    answer = Text(_l("Answer"))
    calls = Text(_l("Tool calls"))

    def tool_calls(self) -> tuple[ToolCall, ...]:
        """Parse one tool call from each line: `refund`, `refund {"id": 7}` or `refund({"id": 7})`."""
        calls = []
        for line in (self.calls.data or "").splitlines():
            if trim(line):
                name, _space, arguments = trim(line).replace("(", " (", 1).partition(" ")
                arguments = trim(arguments).removeprefix("(").removesuffix(")")
                calls.append(ToolCall(name, arguments or "{}"))
        return tuple(calls)


class GraderEditor:
    """Builds the form for one grader, and reads the user's choice back from it.

    The grader on show need not be the `saved` one yet. `options` maps each field's name to its option,
    and `gates` and `field_rows` hold the prefix of each row for a hard gate, and for a field of the step.
    """

    def __init__(
        self,
        saved: GraderChoice,
        grader_name: str,
        grader_class: type[Grader],
        model_names: Mapping[int, str],
        posted_rows: int,
        data: dict[str, Any],
    ) -> None:
        self._saved = saved
        self._grader_name = grader_name
        self._grader_class = grader_class
        self._model_names = model_names
        self.options = {
            f"option-{option.name}": option for option in grader_class.all_options() if option is not FIELDS
        }
        self._saved_fields = list(step_fields.list_comparisons(saved).items())
        field_count = len(self._saved_fields) + BLANK_FIELD_ROWS if grader_class is Fields else 0
        self.field_rows = [f"field-{number}" for number in range(field_count)]
        # A submitted form keeps its rows. A new one has the saved gates, and a blank row for one more.
        row_count = min(posted_rows, MAX_GATES + 1) or len(saved.gates) + 1
        self.gates = [f"gate-{number}" for number in range(row_count)]
        fields = {field_name: self._build_option_field(option) for field_name, option in self.options.items()}
        fields |= self._build_gate_fields() | self._build_field_rows()
        data = data | self._saved_option_data() | self._saved_gate_data() | {"rows": row_count}
        self.form = build_form(GraderForm, fields, data=data)

    def read_choice(self) -> GraderChoice:
        """Return the submitted grader, without the options left at their defaults. Raise FieldError if invalid."""
        options = {}
        for field_name, option in self.options.items():
            value = self._read_option(field_name, option)
            if value not in (None, option.default):
                options[option.name] = value
        if self.field_rows:
            options[FIELDS.name] = self._read_field_rows()
        judge_id = int(options["model"]) if self._grader_class.asks_a_model and "model" in options else None
        if judge_id:
            # The field holds the judge's id, but the option is stored as its name.
            is_same_judge = judge_id == self._saved.judge_id and "model" in self._saved.options
            options["model"] = self._saved.options["model"] if is_same_judge else self._model_names[judge_id]
        create_grader(GraderChoice(self._grader_name, options))  # Only to check the options.
        return GraderChoice(self._grader_name, options, gates=self._read_gates(), judge_id=judge_id)

    def read_renamed_fields(self) -> dict[str, str]:
        """Return the new name of each field whose row has one, by its old name. One that only moved keeps its name."""
        names = [self.form[f"{row}-name"].text for row in self.field_rows]
        old_names = [name for name, _comparison in self._saved_fields]
        return {
            old: new
            for old, new in zip(old_names, names, strict=False)
            if new and new not in old_names and old not in names
        }

    def _build_option_field(self, option: Option) -> Any:
        title = translate_message(option.label)
        hint = translate_message(option.help)
        if self._grader_class.asks_a_model and option.name == "model":
            names_by_value = {str(model_id): name for model_id, name in self._model_names.items()}
        elif option.kind in (int, float):
            return Number(
                title, minimum=0, maximum=MAX_OPTION_VALUE, whole=option.kind is int, signed=True, description=hint
            )
        elif option.choices:
            names_by_value = {choice: choice for choice in option.choices}
        elif option.kind is bool:
            return BooleanField(title, description=hint)
        else:
            return Text(title, description=hint)
        blank = SelectChoice("", _("Choose one") if option.required else _("Not set"))
        choices = [_build_choice(option, value, name) for value, name in names_by_value.items()]
        return SelectField(title, choices=[blank, *choices], description=hint)

    def _build_gate_fields(self) -> dict[str, Any]:
        kind_names = setting_labels.gate_kinds()
        fields: dict[str, Any] = {}
        for row in self.gates:
            kinds = [SelectChoice(kind, name) for kind, name in kind_names.items()]
            fields[f"{row}-name"] = Line(_("Gate's name"), render_kw=NO_AUTOFILL)
            fields[f"{row}-kind"] = SelectField(_("The answer"), choices=kinds, default="forbid")
            fields[f"{row}-value"] = Text(_("Pattern, action or schema"))
        return fields

    def _build_field_rows(self) -> dict[str, Any]:
        """Return a name and a comparison for each of the step's fields, and for a few more."""
        fields: dict[str, Any] = {}
        for row, saved in zip_longest(self.field_rows, self._saved_fields if self.field_rows else ()):
            name, comparison = saved or ("", {})
            fields[f"{row}-name"] = Line(_("Field"), default=name, render_kw=NO_AUTOFILL)
            fields[f"{row}-comparison"] = ComparisonField(_("Compared as"), comparison)
        return fields

    def _read_field_rows(self) -> dict[str, Comparison]:
        rows = [row for row in self.field_rows if self.form[f"{row}-name"].text]
        if not rows:
            raise FieldError(f"{self.field_rows[0]}-name", _("Name at least one field."))
        comparisons: dict[str, Comparison] = {}
        for row in rows:
            name = self.form[f"{row}-name"].text
            if first_repeat([*comparisons, name]):
                raise FieldError(f"{row}-name", _("This field is already in the list above."))
            comparisons[name] = self.form[f"{row}-comparison"].comparison
        return comparisons

    def _saved_option_data(self) -> dict[str, Any]:
        """Return each option field's first value: the saved one, or else the option's default."""
        data = {}
        for field_name, option in self.options.items():
            value = self._saved.options.get(option.name)
            # Another grader's option of the same name carries over only if it has the right type.
            is_usable = self._grader_name == self._saved.name or type(value) is option.kind
            if value is None or not is_usable:
                value = option.default
            is_shown_as_is = value is None or option.kind in (bool, int, float)
            data[field_name] = value if is_shown_as_is else _as_text(value)
        if self._grader_class.asks_a_model:
            data["option-model"] = str(self._saved.judge_id or "")
        return data

    def _saved_gate_data(self) -> dict[str, Any]:
        data = {}
        for row, gate in zip(self.gates, self._saved.gates, strict=False):
            [kind] = gate.keys() & GATE_KINDS.keys()
            data[f"{row}-name"] = gate["name"]
            data[f"{row}-kind"] = kind
            data[f"{row}-value"] = _as_text(gate.get(kind))
        return data

    def _read_option(self, field_name: str, option: Option) -> Any:
        """Return an option's submitted value in the option's own type, or None if it is blank."""
        submitted = self.form[field_name].data
        if submitted in ("", None):
            if option.required:
                raise FieldError(field_name, _("This cannot be blank for this grader."))
            return None
        if option.kind is bool:
            return submitted
        if option.kind in (int, float):
            return option.kind(submitted)
        if option.kind is str:
            return _keep_if_unchanged(self._saved.options.get(option.name), submitted)
        value = parse_json(field_name, submitted)
        if option.kind is dict and not isinstance(value, dict):
            raise FieldError(field_name, _('Enter one JSON object, such as {"type": "object"}.'))
        return value

    def _read_gates(self) -> list[StoredGate]:
        gates: list[StoredGate] = []
        for number, row in enumerate(self.gates):
            name = self.form[f"{row}-name"].data
            kind = self.form[f"{row}-kind"].data
            text = self.form[f"{row}-value"].data
            if not name and not text:
                continue
            if not name or not text:
                blank_field = f"{row}-value" if name else f"{row}-name"
                raise FieldError(blank_field, _("A gate needs a name, and what it checks. Clear both to remove it."))
            saved_value = self._saved.gates[number].get(kind) if number < len(self._saved.gates) else None
            value = parse_json(f"{row}-value", text) if kind == "json_schema" else _keep_if_unchanged(saved_value, text)
            gates.append(cast(StoredGate, {"name": name, kind: value}))
            try:
                create_grader(GraderChoice(gates=gates))  # Checked after each row, so that a refusal is this row's.
            except InputError as problem:
                raise FieldError(f"{row}-value", str(problem)) from None
        return gates


def _build_choice(option: Option, value: str, name: str) -> SelectChoice:
    if option.name == "locale" and value in REGIONS:
        label = f"{REGIONS[value].sample} ({setting_labels.name_locale(value)})"
        return SelectChoice(value, label, render_kw={"translate": "no"})
    return SelectChoice(value, name)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


def _keep_if_unchanged(saved: Any, submitted: str) -> str:
    """Return the saved text if the user did not change it, and otherwise the submitted one.

    A suite's pattern may begin or end with a space, which a form trims.
    """
    if isinstance(saved, str) and trim(normalize_newlines(saved)) == submitted:
        return saved
    return submitted
