"""The forms with which references are built: the one that names a step's fields, and the one that asks about a case."""

from collections.abc import Mapping, Sequence
from typing import Any

from wtforms import BooleanField, HiddenField, RadioField, SelectChoice

from curator_flask.errors import InputError
from curator_flask.grading.step_fields import Comparison
from curator_flask.i18n.translate import _
from curator_flask.references.agreement import Item
from curator_flask.references.building import Builder, Question
from curator_flask.review.corrections import hash_reference
from curator_flask.web.forms.base import Form, Text, build_form
from curator_flask.web.forms.comparison_field import ComparisonField


class FieldsEditor:
    """Asks which of the keys of a step's answers are to be its fields, and how each is compared."""

    def __init__(self, proposed: Mapping[str, Comparison]) -> None:
        self.names = {name.encode().hex(): name for name in proposed}
        fields: dict[str, Any] = {}
        for row, name in self.names.items():
            fields[f"use-{row}"] = BooleanField(name, default=True)
            fields[f"compare-{row}"] = ComparisonField(_("How to compare %(field)s", field=name), proposed[name])
        self.form = build_form(Form, fields)

    def read_comparisons(self) -> dict[str, Comparison]:
        ticked = {row: name for row, name in self.names.items() if self.form[f"use-{row}"].data}
        if not ticked:
            raise InputError(_("Tick at least one field."))
        return {name: self.form[f"compare-{row}"].comparison for row, name in ticked.items()}


class ChoiceForm(Form):
    case = HiddenField()  # The position of the case that the page showed.


class ChoiceEditor:
    """Asks for a reference for each of some items: one of the models' answers, or a typed one.

    A form field is named after its item, and a choice after its text, so a stale form can fill no other.
    """

    def __init__(self, questions: Sequence[Question]) -> None:
        self.questions = {name_item(question.item): question for question in questions}
        fields: dict[str, Any] = {}
        for row, question in self.questions.items():
            choices = [SelectChoice(hash_reference(text), text) for text in question.candidates]
            fields[f"choice-{row}"] = RadioField(question.title, choices=choices, validate_choice=False)
            fields[f"typed-{row}"] = Text(_("Another answer for %(name)s", name=question.title))
        self.form = build_form(ChoiceForm, fields, data={"case": questions[0].item.case})

    def read_choices(self, builder: Builder) -> dict[Item, str]:
        """Return the reference for each item that has one chosen. What is typed wins over what is ticked."""
        choices = {}
        for row, question in self.questions.items():
            ticked = (text for text in question.candidates if hash_reference(text) == self.form[f"choice-{row}"].data)
            if text := self.form[f"typed-{row}"].data or next(ticked, ""):
                builder.check_reference(question.item, text, f"typed-{row}")
                choices[question.item] = text
        if not choices:
            raise InputError(_("Choose an answer, or type the right one."))
        return choices


def name_item(item: Item) -> str:
    return f"{item.case}-{item.step}-{item.field.encode().hex()}"
