"""Grades an answer against a reference that was a date or a number in its file, whichever grader the step has."""

import re
from dataclasses import replace

from curator_flask.db.reference_values import AgreedText, CellText, FieldTexts, is_agreed, join_fields, keep_value
from curator_flask.messages import coded
from curator_flask.providers.text import make_storable
from graders import Grade, Grader, Submission
from graders.fields import Fields
from graders.support.json import field_values
from graders.support.locales import write_in_locale

# These read a reference as a value, so they are given the cell's value.
VALUE_GRADERS = ("number", "date")
# These compare text, and accept any spelling of the cell's value.
FORGIVING_GRADERS = ("tolerant", "one_of", "contains")
# Matches "-1.234,50", but not "R$ 50" or "50%".
BARE_NUMBER = re.compile(r"-?[\d.,]+")


def reference_for(grader: Grader, reference: str) -> str:
    """Write a reference so that this grader reads it as the value that its cell held."""
    if isinstance(grader, Fields) and isinstance(reference, FieldTexts):
        by_field = split_fields(grader, reference)
        return str(FieldTexts({name: reference_for(grader.graders[name], text) for name, text in by_field.items()}))
    if not isinstance(reference, CellText):
        return reference
    if reference.cell.values and (grader.name in VALUE_GRADERS or grader.asks_a_model):
        return write_in_locale(reference.cell.values[0], grader.settings.get("locale"))
    return str(reference)


def split_fields(grader: Fields, reference: str) -> dict[str, str]:
    """Return the reference of each of the grader's fields that has one, with its cell's value and who made it."""
    if isinstance(reference, FieldTexts):
        own_names = field_values.pick({name: name for name in reference.by_field}, grader.graders)
        return {name: reference.by_field[str(own_name)] for name, own_name in own_names.items()}
    by_field = grader.split(reference)
    return {name: AgreedText(text) for name, text in by_field.items()} if is_agreed(reference) else by_field


def reference_from(grader: Grader, submission: Submission) -> str:
    """Return a reference under which the answer would be right, or "". Fields that are right keep all they carry."""
    if not isinstance(grader, Fields):
        return make_storable(grader.reference_from(submission) or "")
    by_field = grader.correct_fields(split_fields(grader, submission.reference), submission.answer, run=grade)
    return join_fields({name: keep_value(make_storable(text), text) for name, text in by_field.items()})


def grade(grader: Grader, submission: Submission) -> Grade:
    """Call the grader. A cell's reference is tried in each of the forms that stand for its value."""
    reference = submission.reference
    if isinstance(grader, Fields):
        return grader.grade_fields(split_fields(grader, reference), submission.answer, run=grade)
    if isinstance(reference, FieldTexts) and grader.reference_is_an_answer:
        # It would take the cells' texts for exact JSON, and fail every date and amount.
        reason = coded(
            "reference_has_fields",
            'The reference has a text for each field. Choose the grader "Field by field" (fields).',
        )
        return Grade(None, reason)
    if not isinstance(reference, CellText):
        return grader.grade(submission)

    def grade_against(form: str) -> Grade:
        return grader.grade(replace(submission, reference=form))

    first_grade = grade_against(reference_for(grader, reference))
    if first_grade.correct:
        return first_grade
    other_grades = [grade_against(form) for form in _list_other_forms(grader, reference, first_grade)]
    # A form that makes the answer right is best. Failing that, a form that leaves it in doubt.
    for correct in (True, None):
        for other_grade in other_grades:
            if other_grade.correct is correct:
                return other_grade
    ambiguous_forms = reference.cell.ambiguous_spellings
    if grader.name in FORGIVING_GRADERS and any(grade_against(form).correct for form in ambiguous_forms):
        reason = coded(
            "cell_value_ambiguous",
            "The answer could be right or wrong, depending on how dates and numbers are written. Choose the grader "
            '"Date" or "Number", and set its regional format.',
        )
        return Grade(None, reason)
    return first_grade


def _list_other_forms(grader: Grader, reference: CellText, first_grade: Grade) -> list[str]:
    """Return the other ways to write the reference that this grader should accept."""
    if grader.name == "contains" and not BARE_NUMBER.fullmatch(reference):
        # Among other words, 50 may be 50 days, and not R$ 50.00.
        return [form for form in reference.cell.spellings if not BARE_NUMBER.fullmatch(form)]
    if grader.name in FORGIVING_GRADERS:
        return list(reference.cell.spellings)
    if grader.name not in VALUE_GRADERS:
        return []
    locale = grader.settings["locale"]
    forms = [write_in_locale(value, locale) for value in reference.cell.values[1:]]
    if locale is None and first_grade.correct is None:
        # The answer could be read in two ways. It is right if it is written just as the cell was shown.
        forms.append(str(reference))
    return forms
