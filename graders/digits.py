"""The grader `digits`, for identifiers such as a CPF, a CNPJ or a case number, however they are punctuated."""

import re

from curator_flask.messages import coded
from graders import Example, Flag, Grade, Grader, Submission
from graders.support.json import strict_json
from graders.support.text import normalise
from graders.support.unwrapping import unwrap

# A label that is joined to the number, as in "nº123" or "CPF:123".
LEADING_LABEL = re.compile(r"^(?:n[.º°o]+|[^\W\d]+:)")


class Digits(Grader):
    """Compares the digits, and any letters among them, which a CNPJ can have. Other words are ignored."""

    name = "digits"
    version = "1"
    summary = coded(
        "digits_summary", "The digits are the same, and punctuation is ignored. Use it for a CPF or a case number."
    )
    passing = Example("123.456.789-09", "CPF 12345678909")
    failing = Example("123.456.789-09", "123.456.789-90")
    reference_is_an_answer = True
    reads_the_case = False

    def grade(self, submission: Submission) -> Grade:
        reference = unwrap(submission.reference)
        answer = unwrap(submission.answer)
        expected = _keep_identifier(reference)
        actual = _keep_identifier(answer)
        if len(strict_json.parse_container(answer) or ()) > 1:
            return Grade(False, coded("several_values", "The answer has several values, and the reference has one."))
        if not expected:  # It says that there is no number, as "N/A" does.
            is_same = normalise(answer) == normalise(reference)
        else:
            # A spreadsheet drops the first zeros of a number that is typed without punctuation.
            is_same = actual == expected or (reference.isdecimal() and actual.lstrip("0") == expected)
        if is_same:
            return Grade(True, coded("digits_equal", "The digits are the same as in the reference."))
        if expected and actual.lstrip("0") == expected.lstrip("0"):
            reason = coded("near_miss_leading_zeros", "Near miss: the answer differs only in the zeros at its start.")
            return Grade(False, reason, Flag.NEAR_MISS)
        return Grade(False, coded("digits_differ", "The digits differ from the reference."))


def _keep_identifier(text: str) -> str:
    """Return the digits and letters of those words that have a digit."""
    words = (LEADING_LABEL.sub("", word) for word in normalise(text).split())
    return "".join(re.sub(r"[^0-9a-z]", "", word) for word in words if re.search("[0-9]", word))
