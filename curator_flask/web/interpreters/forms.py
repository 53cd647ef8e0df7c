"""The interpreter editor's form, and that of *Try one case*."""

import json
from collections.abc import Collection
from typing import Any

import wtforms
from flask_babel import lazy_gettext as _l
from wtforms import BooleanField, FieldList, FormField, HiddenField, SelectChoice, SelectField
from wtforms.validators import ValidationError

from curator_flask.core import prompts
from curator_flask.core.definitions import Definition, Input, StepDefinition
from curator_flask.core.language import _
from curator_flask.core.names import fold
from curator_flask.core.settings import settings
from curator_flask.providers.text import first_unstorable, one_line
from curator_flask.web.forms import NO_FILL, Form, Line, Text
from curator_flask.web.parameters import ParameterFields
from graders import strict_json


class InputForm(wtforms.Form):
    identity = HiddenField(filters=[lambda value: one_line(value or "")])
    title = Line(_l("Input name"), needed=_l("Enter a name for this input, or remove it."), render_kw=NO_FILL)
    is_optional = BooleanField(_l("Optional"))


class StepForm(ParameterFields, wtforms.Form):
    identity = HiddenField(filters=[lambda value: one_line(value or "")])
    title = Line(_l("Step name"), needed=_l("Enter a name for this step."), render_kw=NO_FILL)
    model = SelectField(_l("Its own model"), default="")
    instruction = Text(_l("Instruction"), needed=_l("Enter what this step should do."))
    system = Text(_l("System text"))
    placed_only = BooleanField(_l("Send only what the instruction places"))
    json_schema = Text(_l("JSON schema of the answer"))

    def validate_json_schema(self, field: Text) -> None:
        try:
            is_object = not field.data or isinstance(strict_json.parse(field.data, settings().max_json_depth), dict)
            written = json.dumps(json.loads(field.data or "{}"), allow_nan=False, ensure_ascii=False)
        except ValueError as problem:
            raise ValidationError(_("This is not JSON: %(cause)s.", cause=problem)) from None
        if not is_object or first_unstorable(written):
            raise ValidationError(_('Enter one JSON object, such as {"type": "object"}.'))

    def step(self) -> StepDefinition:
        schema = {"json_schema": json.loads(self.json_schema.data)} if self.json_schema.data else {}
        return StepDefinition(
            name=self.title.text,
            instruction=self.instruction.data or "",
            system=self.system.data or None,
            placed_only=self.placed_only.data,
            parameters=self.parameters() | schema,
            model_id=int(self.model.data) if self.model.data else None,
            key=self.identity.data or "",
        )


class InterpreterForm(Form):
    opened = HiddenField()
    based_on = HiddenField()  # Rises once the user has been told of a newer version.
    name = Line(_l("Name"), needed=_l("Enter a name for this interpreter."), render_kw=NO_FILL)
    inputs: Any = FieldList(FormField(InputForm), max_entries=1000)
    steps: Any = FieldList(FormField(StepForm), max_entries=1000)

    @staticmethod
    def data_of(definition: Definition) -> dict[str, Any]:
        inputs = [
            {"identity": each.key, "title": each.name, "is_optional": not each.required} for each in definition.inputs
        ]
        steps = []
        for step in definition.steps:
            schema = step.parameters.get("json_schema")
            own = {"identity": step.key, "title": step.name, "model": str(step.model_id or "")}
            own["json_schema"] = "" if schema is None else json.dumps(schema, indent=2, ensure_ascii=False)
            steps.append(vars(step) | step.parameters | own)
        return {"inputs": inputs, "steps": steps}

    def offer_models(self, names: dict[int, str]) -> None:
        for entry in self.steps:
            entry.form.model.choices = [
                SelectChoice("", _("None")),
                *(SelectChoice(str(model_id), name) for model_id, name in names.items()),
            ]

    def definition(self) -> Definition:
        inputs = [Input(row.title.text, not row.is_optional.data, row.identity.data) for row in self.inputs]
        return Definition(tuple(inputs), tuple(entry.form.step() for entry in self.steps))

    def accepts(self, definition: Definition, extras: Collection[str]) -> bool:
        """Shows each fault of the whole at the field that can mend it."""
        seen = set()
        for row, name in zip(
            (*self.inputs, *self.steps), (*definition.input_names, *definition.addresses), strict=True
        ):
            if fold(name) in seen:
                row.title.errors.append(_("An input already has this name. Rename one of them."))
            elif "{" in name or "}" in name:
                row.title.errors.append(_("Write the name without braces. They are only for the instruction."))
            seen.add(fold(name))
        for index, row in enumerate(self.steps):
            if problem := prompts.misplaced(definition, index, extras):
                row.instruction.errors.append(problem)
        for rows in (self.inputs, self.steps):
            rows.errors = [row.errors for row in rows if row.errors]
        return not self.errors


class TryForm(Form):
    token = HiddenField()
    model = SelectField(_l("Model"))
