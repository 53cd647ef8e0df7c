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
from curator_flask.web.forms.base import NO_AUTOFILL, Form, Line, Text, parse_json
from curator_flask.web.forms.number_fields import Number
from curator_flask.web.forms.parameter_fields import ParameterFields
from curator_flask.web.forms.remembering_fields import Name

# The kinds of input.
TEXT = "text"
DOCUMENT = "document"


class InputForm(wtforms.Form):
    """One input's row in the editor. `identity` is the input's key."""

    identity = HiddenField(filters=[lambda value: one_line(value or "")])
    title = Line(
        _l("Input name"), required_message=_l("Enter a name for this input, or remove it."), render_kw=NO_AUTOFILL
    )
    kind = SelectField(
        _l("Kind"), choices=[SelectChoice(TEXT, _l("Text")), SelectChoice(DOCUMENT, _l("Document"))], default=TEXT
    )
    is_optional = BooleanField(_l("Optional"))


class JsonObject(Text):
    """A field that holds one JSON object, or nothing."""

    def pre_validate(self, form: Any) -> None:
        super().pre_validate(form)
        try:
            if self.data and not isinstance(parse_json("", self.data), dict):
                raise ValidationError(_('Enter one JSON object, such as {"type": "object"}.'))
        except FieldError as problem:
            raise ValidationError(str(problem)) from None


class ToolForm(wtforms.Form):
    """One tool's row, inside a step."""

    title = Line(
        _l("Tool name"), required_message=_l("Enter a name for this tool, or remove it."), render_kw=NO_AUTOFILL
    )
    purpose = Text(_l("What it does"))
    json_schema = JsonObject(_l("JSON schema of its arguments"))
    result = Text(_l("Its result"))

    def to_tool(self) -> Tool:
        schema = json.loads(self.json_schema.data) if self.json_schema.data else NO_ARGUMENTS
        return Tool(
            name=self.title.text,
            description=self.purpose.data or None,
            json_schema=schema,
            result=self.result.data or DEFAULT_RESULT,
        )


class StepForm(ParameterFields, wtforms.Form):
    """One step's row in the editor. `identity` is the step key."""

    identity = HiddenField(filters=[lambda value: one_line(value or "")])
    title = Line(_l("Step name"), required_message=_l("Enter a name for this step."), render_kw=NO_AUTOFILL)
    model = SelectField(_l("Model for this step"), default="")
    instruction = Text(_l("Instruction"), required_message=_l("Enter what this step should do."))
    system = Text(_l("System text"))
    placed_only = BooleanField(_l("Send only the inputs and answers that the instruction names"))
    json_schema = JsonObject(_l("JSON schema of the answer"))
    max_turns = Number(_l("Limit of turns"), minimum=1, maximum=MAX_TURNS, whole=True, default=DEFAULT_MAX_TURNS)
    tools: Any = FieldList(FormField(ToolForm), max_entries=MAX_TOOLS + 1)

    def validate_tools(self, field: Any) -> None:
        """Check the tools together, adding one at a time so that a refusal goes to the row at fault."""
        if any(row.errors for row in field):
            return
        for count, row in enumerate(field, 1):
            try:
                check_tools([entry.form.to_tool() for entry in field.entries[:count]])
            except FieldError as problem:
                faulty_field = row.title if problem.field == "name" else row.json_schema
                faulty_field.errors.append(str(problem))
                field.errors.append(row.errors)
                return

    def to_step(self) -> StepDefinition:
        schema = {"json_schema": json.loads(self.json_schema.data)} if self.json_schema.data else {}
        return StepDefinition(
            name=self.title.text,
            instruction=self.instruction.data or "",
            system=self.system.data or None,
            placed_only=self.placed_only.data,
            parameters=self.parameters() | schema,
            model_id=int(self.model.data) if self.model.data else None,
            key=self.identity.data or "",
            tools=[row.form.to_tool() for row in self.tools],
            max_turns=int(self.max_turns.data or DEFAULT_MAX_TURNS),
        )


class InterpreterForm(Form):
    """The whole editor: an interpreter's name, inputs and steps."""

    opened = HiddenField()  # The number of the version that the form was opened with.
    based_on = HiddenField()  # The same at first. Rises once the user has been told of a newer version.
    name = Name(_l("Name"), required_message=_l("Enter a name for this interpreter."), render_kw=NO_AUTOFILL)
    inputs: Any = FieldList(FormField(InputForm), max_entries=1000)
    steps: Any = FieldList(FormField(StepForm), max_entries=1000)

    @staticmethod
    def data_from_definition(definition: Definition) -> dict[str, Any]:
        """Return the form data that shows this definition."""
        inputs = [
            {
                "identity": variable.key,
                "title": variable.name,
                "is_optional": not variable.required,
                "kind": DOCUMENT if variable.is_document else TEXT,
            }
            for variable in definition.inputs
        ]
        return {"inputs": inputs, "steps": [_step_data(step) for step in definition.steps]}

    def offer_models(self, names: dict[int, str]) -> None:
        """Fill each step's list of models, from their names by id."""
        for entry in self.steps:
            entry.form.model.choices = [
                SelectChoice("", _("None")),
                *(SelectChoice(str(model_id), name) for model_id, name in names.items()),
            ]

    def to_definition(self) -> Definition:
        inputs = [
            Input(
                name=row.title.text,
                required=not row.is_optional.data,
                key=row.identity.data,
                is_document=row.kind.data == DOCUMENT,
            )
            for row in self.inputs
        ]
        return Definition(tuple(inputs), tuple(row.form.to_step() for row in self.steps))

    def check_names(self, definition: Definition, extras: Collection[str]) -> bool:
        """Check the names and the placeholders, and return whether the form is free of errors.

        Each fault is shown at the field that can mend it.
        """
        used_names = set()
        names = (*definition.input_names, *definition.step_names)
        for row, name in zip((*self.inputs, *self.steps), names, strict=True):
            if fold(name) in used_names:
                row.title.errors.append(_("An input already has this name. Rename one of them."))
            elif "{" in name or "}" in name:
                row.title.errors.append(_("Write the name without { and }. They are only for the instruction."))
            used_names.add(fold(name))
        for index, row in enumerate(self.steps):
            if problem := prompts.find_unknown_placeholder(definition, index, extras):
                row.instruction.errors.append(problem)
        for rows in (self.inputs, self.steps):
            rows.errors = [row.errors for row in rows if row.errors]
        return not self.errors


class TryForm(Form):
    """The fixed fields of *Try one case*. The view adds one for each input."""

    token = HiddenField()  # Makes a second click find the first one's try, instead of paying again.
    model = SelectField(_l("Model"))


def _step_data(step: StepDefinition) -> dict[str, Any]:
    """Return the data of one step's row. Fields that are named as the step's own take its values as they are."""
    schema = step.parameters.get("json_schema")
    tools = [
        {
            "title": tool.name,
            "purpose": tool.description,
            "json_schema": json.dumps(tool.json_schema, indent=2, ensure_ascii=False),
            "result": tool.result,
        }
        for tool in step.tools
    ]
    return {
        **vars(step),
        **step.parameters,
        "identity": step.key,
        "title": step.name,
        "model": str(step.model_id or ""),
        "json_schema": "" if schema is None else json.dumps(schema, indent=2, ensure_ascii=False),
        "tools": tools,
    }
