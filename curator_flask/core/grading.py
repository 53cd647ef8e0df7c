"""Runs a grader on an answer. Whatever goes wrong in the grader leaves the step ungraded, with the cause."""

from dataclasses import dataclass, field
from typing import Any

from curator_flask.core.errors import InputError
from curator_flask.providers.text import one_line
from graders import Flag, Grade, Grader, GraderError, Submission, registry
from graders.text import trim

GRADER_FAILED = "grader_failed"
MAX_REASON_CHARACTERS = 2000


@dataclass(frozen=True)
class GraderChoice:
    name: str = registry.DEFAULT
    options: dict[str, Any] = field(default_factory=dict)

    def create(self) -> Grader:
        try:
            return registry.create(self.name, self.options)
        except GraderError as problem:
            raise InputError(str(problem)) from None

    def frozen(self) -> dict[str, Any]:
        """As a job records it."""
        grader = self.create()
        return {**vars(self), "version": grader.version, "needs_reference": grader.needs_reference}


@dataclass(frozen=True)
class AutomaticGrade:
    """A grade as it is stored."""

    correct: bool | None
    reason: str
    flag: str | None = None
    checks_passed: int | None = None
    checks: int | None = None


def grade(grader: Grader, reference: str, raw_answer: str) -> AutomaticGrade:
    if grader.needs_reference and not trim(reference):
        return AutomaticGrade(None, "There is no reference answer.")
    try:
        return _stored(grader.grade(Submission(reference, raw_answer)))
    except (Exception, SystemExit) as problem:
        return grader_failed(f"{type(problem).__name__}: {problem}")


def grader_failed(cause: str) -> AutomaticGrade:
    return AutomaticGrade(None, one_line(f"The grader failed. {cause}", MAX_REASON_CHARACTERS), GRADER_FAILED)


def _stored(result: Grade) -> AutomaticGrade:
    if not isinstance(result, Grade) or not (result.correct is None or type(result.correct) is bool):
        raise TypeError("it must return a Grade whose `correct` is True, False or None")
    reason, flag = one_line(result.reason, MAX_REASON_CHARACTERS), Flag(result.flag) if result.flag else None
    if result.correct is None:
        return AutomaticGrade(None, reason, flag)
    passes = [bool(check.passed) for check in result.checks] or [result.correct]
    return AutomaticGrade(result.correct, reason, flag, sum(passes), len(passes))
