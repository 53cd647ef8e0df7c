"""The list in which a person chooses, in plain words, how one field is compared."""

import json
from typing import Any

from wtforms import SelectChoice, SelectField

from curator_flask.grading.step_fields import Comparison, make_comparison
from curator_flask.i18n.translate import _
from curator_flask.interpreters import setting_labels
from graders import registry
from graders.date import Date
from graders.digits import Digits
from graders.list import AnyOrder
from graders.number import NumberGrader


class ComparisonField(SelectField):
    """The usual comparisons, and the present one too if a suite gave it another grader or more options."""

    def __init__(self, label: str, present: Comparison, **options: Any) -> None:
        titles = {_to_value(comparison): title for comparison, title in _list_usual()}
        titles.setdefault(_to_value(present), setting_labels.describe_comparison(present))
        choices = [SelectChoice(value, title) for value, title in titles.items()]
        super().__init__(label, choices=choices, default=_to_value(present), **options)

    @property
    def comparison(self) -> Comparison:
        comparison: Comparison = json.loads(str(self.default if self.errors else self.data))
        return comparison


def _to_value(comparison: Comparison) -> str:
    return json.dumps(comparison, sort_keys=True)


def _list_usual() -> list[tuple[Comparison, str]]:
    return [
        (make_comparison(registry.DEFAULT, {}), _("Text")),
        (make_comparison(Date.name, {"locale": "pt_BR"}), _("Date, as in %(example)s", example="31/12/2026")),
        (make_comparison(Date.name, {"locale": "en"}), _("Date, as in %(example)s", example="12/31/2026")),
        (make_comparison(Date.name, {}), _("Date, in any clear format")),
        (make_comparison(NumberGrader.name, {"locale": "pt_BR"}), _("Amount, as in %(example)s", example="1.234,50")),
        (make_comparison(NumberGrader.name, {"locale": "en"}), _("Amount, as in %(example)s", example="1,234.50")),
        (make_comparison(NumberGrader.name, {}), _("Amount, in any clear format")),
        (make_comparison(Digits.name, {}), _("Digits only (CPF, CNPJ, case number)")),
        (make_comparison(AnyOrder.name, {}), _("List in any order")),
    ]
