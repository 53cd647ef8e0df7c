"""`one_of`: several answers are right."""

import re
from collections.abc import Iterator
from dataclasses import replace

from graders import Example, Flag, Grade, Probe, Submission, strict_json
from graders.contract import NONSENSE
from graders.phrases import phrase
from graders.text import trim
from graders.tolerant import Tolerant


class OneOf(Tolerant):
    name, version = "one_of", "1"
    summary = phrase("As tolerant, against any of the reference's alternatives, which are separated by |.")
    passing, failing = Example("TRT | Tribunal Regional do Trabalho", "trt"), Example("TRT | TST", "TRF")

    def grade(self, submission: Submission) -> Grade:
        choices = alternatives(submission.reference)
        grades = [Tolerant.grade(self, replace(submission, reference=choice)) for choice in choices]
        if not (graded := [(grade, at) for at, grade in enumerate(grades, 1) if grade.correct is not None]):
            return Grade(None, phrase("The reference has no alternative that is not blank."))
        best, number = max(graded, key=lambda each: _merit(each[0]))
        if best.correct or best.flag or best.checks:
            values = {"number": number, "count": len(choices), "cause": best.reason}
            return replace(best, reason=phrase("Alternative %(number)s of %(count)s: %(cause)s", **values))
        return Grade(False, phrase("The answer equals none of the alternatives."))

    def probes(self, reference: str) -> Iterator[Probe]:
        for choice in alternatives(reference) or [reference]:
            yield next(iter(Tolerant.probes(self, choice)))
        yield Probe(NONSENSE, False)

    def reference_from(self, submission: Submission) -> str | None:
        found = super().reference_from(submission)
        return found and found.replace("|", "\\|")


def alternatives(reference: str) -> list[str]:
    """`\\|` is a bar that separates nothing, and so is one inside a reference that is all one JSON value."""
    if strict_json.container(trim(reference)) is not None:
        return [reference]
    parts = (trim(part).replace("\\|", "|") for part in re.split(r"(?<!\\)\|", reference))
    return list(filter(None, parts))


def _merit(grade: Grade) -> tuple[bool, bool, float]:
    is_promising = not grade.flag if grade.correct else grade.flag == Flag.NEAR_MISS
    return bool(grade.correct), is_promising, sum(check.passed for check in grade.checks) / (len(grade.checks) or 1)
