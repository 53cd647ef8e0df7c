"""Grades an answer against a reference that was a date or a number in its file, whichever grader the step has."""

import re
from dataclasses import replace

from curator_flask.db.cell_values import CellText
from curator_flask.messages import coded
from graders import Grade, Grader, Submission
from graders.support.locales import write_in_locale

# These read a reference as a value, so they are given the cell's value.
VALUE_GRADERS = ("number", "date")
# These compare text, and accept any spelling of the cell's value.
FORGIVING_GRADERS = ("tolerant", "one_of", "contains")
# Matches "-1.234,50", but not "R$ 50" or "50%".
BARE_NUMBER = re.compile(r"-?[\d.,]+")


def reference_for(grader: Grader, reference: str) -> str:
    """Write a reference so that this grader reads it as the value that its cell held."""
    if not isinstance(reference, CellText):
        return reference
    if reference.cell.values and (grader.name in VALUE_GRADERS or grader.asks_a_model):
        return write_in_locale(reference.cell.values[0], grader.settings.get("locale"))
    return str(reference)


def grade(grader: Grader, submission: Submission) -> Grade:
    """Call the grader. A cell's reference is tried in each of the forms that stand for its value."""
    reference = submission.reference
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
            "The answer is the reference's date or amount in one locale, and another in others. "
            'Choose the grader "date" or "number", and set its locale.',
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
