"""The interpreter editor's form, and that of *Try one case*."""

import json
from collections.abc import Collection
from typing import Any

import wtforms
from wtforms import BooleanField, FieldList, FormField, HiddenField, SelectChoice, SelectField
from wtforms.validators import ValidationError

from curator_flask.db.records.interpreters import Input, Tool
from curator_flask.errors import FieldError
from curator_flask.i18n.translate import _
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.interpreters.tools import DEFAULT_MAX_TURNS, DEFAULT_RESULT, MAX_TOOLS, MAX_TURNS, NO_ARGUMENTS
from curator_flask.interpreters.tools import check as check_tools
from curator_flask.names import fold
from curator_flask.providers.text import one_line
from curator_flask.web.forms.base import NO_FILL, Form, Line, Text, json_of
from curator_flask.web.forms.number_fields import Number
from curator_flask.web.forms.parameter_fields import ParameterFields


class InputForm(wtforms.Form):
    identity = HiddenField(filters=[lambda value: one_line(value or "")])
    title = Line(_l("Input name"), needed=_l("Enter a name for this input, or remove it."), render_kw=NO_FILL)
    is_optional = BooleanField(_l("Optional"))


class JsonObject(Text):
    def pre_validate(self, form: Any) -> None:
        super().pre_validate(form)
        try:
            if self.data and not isinstance(json_of("", self.data), dict):
                raise ValidationError(_('Enter one JSON object, such as {"type": "object"}.'))
        except FieldError as problem:
            raise ValidationError(str(problem)) from None


class ToolForm(wtforms.Form):
    title = Line(_l("Tool name"), needed=_l("Enter a name for this tool, or remove it."), render_kw=NO_FILL)
    purpose = Text(_l("What it does"))
    json_schema = JsonObject(_l("JSON schema of its arguments"))
    result = Text(_l("Its result"))

    def tool(self) -> Tool:
        schema = json.loads(self.json_schema.data) if self.json_schema.data else NO_ARGUMENTS
        return Tool(
            name=self.title.text,
            description=self.purpose.data or None,
            json_schema=schema,
            result=self.result.data or DEFAULT_RESULT,
        )


class StepForm(ParameterFields, wtforms.Form):
    identity = HiddenField(filters=[lambda value: one_line(value or "")])
    title = Line(_l("Step name"), needed=_l("Enter a name for this step."), render_kw=NO_FILL)
    model = SelectField(_l("Its own model"), default="")
    instruction = Text(_l("Instruction"), needed=_l("Enter what this step should do."))
    system = Text(_l("System text"))
    placed_only = BooleanField(_l("Send only what the instruction places"))
    json_schema = JsonObject(_l("JSON schema of the answer"))
    max_turns = Number(_l("Limit of turns"), least=1, most=MAX_TURNS, whole=True, default=DEFAULT_MAX_TURNS)
    tools: Any = FieldList(FormField(ToolForm), max_entries=MAX_TOOLS + 1)

    def validate_tools(self, field: Any) -> None:
        """Each refusal goes to the field at fault."""
        for count, row in enumerate([] if any(row.errors for row in field) else field, 1):
            try:
                check_tools([each.form.tool() for each in field.entries[:count]])
            except FieldError as problem:
                (row.title if problem.field == "name" else row.json_schema).errors.append(str(problem))
                field.errors.append(row.errors)
                return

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
            tools=[row.form.tool() for row in self.tools],
            max_turns=int(self.max_turns.data or DEFAULT_MAX_TURNS),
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
            own: dict[str, Any] = {"identity": step.key, "title": step.name, "model": str(step.model_id or "")}
            own["json_schema"] = "" if schema is None else json.dumps(schema, indent=2, ensure_ascii=False)
            own["tools"] = [
                {
                    "title": tool.name,
                    "purpose": tool.description,
                    "json_schema": json.dumps(tool.json_schema, indent=2, ensure_ascii=False),
                    "result": tool.result,
                }
                for tool in step.tools
            ]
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
            (*self.inputs, *self.steps), (*definition.input_names, *definition.step_names), strict=True
        ):
            if fold(name) in seen:
                row.title.errors.append(_("An input already has this name. Rename one of them."))
            elif "{" in name or "}" in name:
                row.title.errors.append(_("Write the name without braces. They are only for the instruction."))
            seen.add(fold(name))
        for index, row in enumerate(self.steps):
            if problem := prompts.find_unknown_placeholder(definition, index, extras):
                row.instruction.errors.append(problem)
        for rows in (self.inputs, self.steps):
            rows.errors = [row.errors for row in rows if row.errors]
        return not self.errors


class TryForm(Form):
    token = HiddenField()
    model = SelectField(_l("Model"))
