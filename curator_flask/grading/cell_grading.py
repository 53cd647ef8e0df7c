"""Grades an answer against a reference that was a date or a number in its file, whichever grader the step has."""

import re
from dataclasses import replace

from curator_flask.db.cell_values import CellText
from curator_flask.messages import coded
from graders import Grade, Grader, Submission
from graders.support.locales import write_in_locale

VALUE_GRADERS = ("number", "date")
FORGIVING_GRADERS = ("tolerant", "one_of", "contains")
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

    def against(text: str) -> Grade:
        return grader.grade(replace(submission, reference=text))

    first = against(reference_for(grader, reference))
    if first.correct:
        return first
    others = [against(form) for form in _other_forms(grader, reference, first)]
    for verdict in (True, None):
        for other in others:
            if other.correct is verdict:
                return other
    if grader.name in FORGIVING_GRADERS and any(against(form).correct for form in reference.cell.ambiguous_spellings):
        reason = coded(
            "cell_value_ambiguous",
            "The answer is the reference's date or amount in one locale, and another in others. "
            'Choose the grader "date" or "number", and set its locale.',
        )
        return Grade(None, reason)
    return first


def _other_forms(grader: Grader, reference: CellText, first: Grade) -> list[str]:
    if grader.name == "contains" and not BARE_NUMBER.fullmatch(reference):
        # Among other words, 50 may be 50 days, and not R$ 50.00.
        return [form for form in reference.cell.spellings if not BARE_NUMBER.fullmatch(form)]
    if grader.name in FORGIVING_GRADERS:
        return list(reference.cell.spellings)
    if grader.name not in VALUE_GRADERS:
        return []
    locale = grader.settings["locale"]
    forms = [write_in_locale(value, locale) for value in reference.cell.values[1:]]
    if locale is None and first.correct is None:
        # The answer could be read in two ways. It is right if it is written just as the cell was shown.
        forms.append(str(reference))
    return forms
