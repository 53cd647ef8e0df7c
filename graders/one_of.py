"""The grader `one_of`, for a reference that lists several right answers, as in `TRT | TST`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from curator_flask.messages import code_of, coded
from graders import Example, Flag, Grade, Probe, Submission
from graders.contract import NONSENSE
from graders.support.json import strict_json
from graders.support.json.answer_fields import IN_ANOTHER_FIELD
from graders.support.text import trim
from graders.support.unwrapping import unwrap
from graders.support.words_around import WORDS_AROUND_REASON
from graders.tolerant import Tolerant

# A bar that has no backslash before it.
SEPARATOR = re.compile(r"(?<!\\)\|")


def join_alternatives(answers: Iterable[str]) -> str:
    """Return the reference under which each of these answers is right."""
    distinct_answers = dict.fromkeys(filter(None, map(trim, answers)))
    return " | ".join(answer.replace("|", "\\|") for answer in distinct_answers)


class OneOf(Tolerant):
    """Grades the answer against each alternative as `tolerant` would, and keeps the best grade."""

    name = "one_of"
    version = "2"
    summary = coded(
        "one_of_summary", "The reference lists several right answers, separated by |. The answer must be one of them."
    )
    passing = Example("TRT | Tribunal Regional do Trabalho", "trt")
    failing = Example("TRT | TST", "TRF")

    def grade(self, submission: Submission) -> Grade:
        choices = [choice for choice in self.alternatives(submission.reference) if unwrap(choice)]
        if not choices:
            return Grade(
                None, coded("reference_has_no_alternative", "All the alternatives in the reference are blank.")
            )
        grades = [self.grade_against(choice, submission.answer, choices) for choice in choices]
        best = max(grades, key=_rank_grade)
        # A result finds these two reasons by their codes, so they must not be wrapped in another message.
        if best.correct is None or code_of(best.reason) in (WORDS_AROUND_REASON.code, IN_ANOTHER_FIELD):
            return best
        if best.correct or best.flag or best.checks:
            reason = coded(
                "alternative",
                "Alternative %(number)s of %(count)s: %(cause)s",
                number=grades.index(best) + 1,
                count=len(choices),
                cause=best.reason,
            )
            return replace(best, reason=reason)
        return Grade(False, coded("no_alternative_equal", "The answer equals none of the alternatives."))

    def alternatives(self, reference: str) -> list[str]:
        r"""Split a reference at its bars. `\|` separates nothing, nor does a bar in a reference that is all JSON."""
        if strict_json.parse_container(trim(reference)) is not None:
            return [reference]
        parts = (trim(part).replace("\\|", "|") for part in SEPARATOR.split(reference))
        return list(filter(None, parts))

    def list_fields(self, reference: str) -> list[str]:
        return []  # A reference has alternatives, and not fields.

    def probes(self, reference: str) -> Iterator[Probe]:
        for choice in self.alternatives(reference) or [reference]:
            # The first of an alternative's probes is its right answer.
            yield next(super().probes(choice))
        yield Probe(NONSENSE, False)

    def reference_from(self, submission: Submission) -> str | None:
        reference = super().reference_from(submission)
        return None if reference is None else reference.replace("|", "\\|")


class _Merit(NamedTuple):
    """A sort key that orders grades from a plain miss, through a near miss and no grade, up to a clean pass."""

    is_right: bool
    is_undecided: bool
    # A pass without a flag, or a near miss.
    is_promising: bool
    # Only an answer that has more to it than an alternative has words around it.
    has_no_words_around: bool
    share_of_checks_passed: float


def _rank_grade(grade: Grade) -> _Merit:
    passed_checks = [check for check in grade.checks if check.passed]
    return _Merit(
        is_right=bool(grade.correct),
        is_undecided=grade.correct is None,
        is_promising=not grade.flag if grade.correct else grade.flag == Flag.NEAR_MISS,
        has_no_words_around=grade.reason != WORDS_AROUND_REASON,
        share_of_checks_passed=len(passed_checks) / len(grade.checks) if grade.checks else 0,
    )
