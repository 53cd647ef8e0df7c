"""`one_of`: several answers are right."""

import re
from collections.abc import Iterator
from dataclasses import replace

from curator_flask.messages import code_of, coded
from graders import Example, Flag, Grade, Probe, Submission
from graders.contract import NONSENSE
from graders.support.json import strict_json
from graders.support.json.answer_fields import IN_ANOTHER_FIELD
from graders.support.text import trim
from graders.support.unwrapping import unwrap
from graders.support.words_around import NEAR_MISS_REASON
from graders.tolerant import Tolerant


class OneOf(Tolerant):
    name, version = "one_of", "2"
    summary = coded(
        "one_of_summary", "As tolerant, against any of the reference's alternatives, which are separated by |."
    )
    passing, failing = Example("TRT | Tribunal Regional do Trabalho", "trt"), Example("TRT | TST", "TRF")

    def grade(self, submission: Submission) -> Grade:
        choices = [choice for choice in self.alternatives(submission.reference) if unwrap(choice)]
        if not choices:
            return Grade(
                None, coded("reference_has_no_alternative", "The reference has no alternative that is not blank.")
            )
        grades = [self.grade_against(choice, submission.answer, choices) for choice in choices]
        best = max(grades, key=_merit)
        if best.correct is None or code_of(best.reason) in (NEAR_MISS_REASON.code, IN_ANOTHER_FIELD):
            return best
        if best.correct or best.flag or best.checks:
            values = {"number": grades.index(best) + 1, "count": len(choices), "cause": best.reason}
            return replace(
                best, reason=coded("alternative", "Alternative %(number)s of %(count)s: %(cause)s", **values)
            )
        return Grade(False, coded("no_alternative_equal", "The answer equals none of the alternatives."))

    def alternatives(self, reference: str) -> list[str]:
        """`\\|` is a bar that separates nothing, and so is one inside a reference that is all one JSON value."""
        if strict_json.container(trim(reference)) is not None:
            return [reference]
        parts = (trim(part).replace("\\|", "|") for part in re.split(r"(?<!\\)\|", reference))
        return list(filter(None, parts))

    def probes(self, reference: str) -> Iterator[Probe]:
        for choice in self.alternatives(reference) or [reference]:
            yield next(iter(Tolerant.probes(self, choice)))
        yield Probe(NONSENSE, False)

    def reference_from(self, submission: Submission) -> str | None:
        found = super().reference_from(submission)
        return found and found.replace("|", "\\|")


def _merit(grade: Grade) -> tuple[bool, bool, bool, bool, float]:
    """Order grades from a plain miss up through a near miss and no verdict to a clean pass."""
    is_promising = not grade.flag if grade.correct else grade.flag == Flag.NEAR_MISS
    share_passed = sum(check.passed for check in grade.checks) / (len(grade.checks) or 1)
    # Only an answer that has more to it than an alternative has words around it.
    return bool(grade.correct), grade.correct is None, is_promising, grade.reason != NEAR_MISS_REASON, share_passed
