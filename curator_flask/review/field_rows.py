"""Lays one answer beside its reference, field by field."""

from typing import NamedTuple

from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.reference_values import is_agreed
from curator_flask.db.tables import StepResult
from curator_flask.grading import step_fields
from graders.support.json import field_values, strict_json


class FieldRow(NamedTuple):
    """One field of one answer."""

    name: str
    reference: str  # Blank if the field has none.
    obtained: str | None  # None if the answer lacks the field.
    correct: bool | None  # The grader's grade.
    is_agreed: bool


def list_rows(choice: GraderChoice, reference: str, step: StepResult) -> list[FieldRow]:
    """Return a row for each of the step's fields. There are none if it has no fields, or its answer is not JSON."""
    answer = field_values.find_object(step.answer or "")
    if answer is None:
        return []
    grades = step.field_grades or {}
    names = list(step_fields.list_comparisons(choice))
    if names:
        references = step_fields.make_splitter(choice)(reference)
        values = field_values.pick(answer, names)
    else:  # The keys of a JSON reference are fields, and must be spelt just so.
        expected = (field_values.find_object(reference) or {}) if grades else {}
        names = list(expected)
        references = {name: strict_json.as_text(value) for name, value in expected.items()}
        values = answer
    return [
        FieldRow(
            name=name,
            reference=references.get(name, ""),
            obtained=strict_json.as_text(values[name]) if name in values else None,
            correct=grades.get(name),
            is_agreed=is_agreed(reference, name),
        )
        for name in names
    ]
