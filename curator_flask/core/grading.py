"""Runs a grader on an answer. Whatever goes wrong in the grader leaves the step ungraded, with the cause."""

from dataclasses import dataclass, field, replace
from typing import Any

from curator_flask.core.errors import InputError
from curator_flask.core.language import _
from curator_flask.core.names import first_repeat
from curator_flask.providers.text import one_line
from graders import Flag, Grade, Grader, GraderError, Submission, registry
from graders.gates import Gate
from graders.text import trim

GRADER_FAILED, GATE_BROKEN = "grader_failed", "gate_broken"
MAX_REASON_CHARACTERS = 2000
MAX_GATES = 20


@dataclass(frozen=True)
class StepGrader:
    grader: Grader
    gates: list[Gate]


@dataclass(frozen=True)
class GraderChoice:
    """A step's grader and hard gates, as a batch stores them."""

    name: str = registry.DEFAULT
    options: dict[str, Any] = field(default_factory=dict)
    gates: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def of_frozen(cls, frozen: dict[str, Any]) -> "GraderChoice":
        return cls(frozen["name"], frozen["options"], frozen["gates"])

    def create(self) -> StepGrader:
        if len(self.gates) > MAX_GATES:
            raise InputError(_("A step has at most %(limit)s hard gates.", limit=MAX_GATES))
        if repeat := first_repeat(gate["name"] for gate in self.gates):
            raise InputError(_('Two gates are named "%(name)s". Give each its own name.', name=repeat))
        try:
            return StepGrader(registry.create(self.name, self.options), list(map(Gate, self.gates)))
        except GraderError as problem:
            raise InputError(str(problem)) from None

    def frozen(self) -> dict[str, Any]:
        """As a job records it."""
        grader = self.create().grader
        return {**vars(self), "version": grader.version, "needs_reference": grader.needs_reference}


@dataclass(frozen=True)
class AutomaticGrade:
    """A grade as it is stored."""

    correct: bool | None
    reason: str
    flag: str | None = None
    checks_passed: int | None = None
    checks: int | None = None
    broken_gates: list[str] | None = None


def grade(step: StepGrader, reference: str, raw_answer: str) -> AutomaticGrade:
    """Gates apply with or without a reference, and leave the grade as it is."""
    submission, broken, trouble = Submission(reference, raw_answer), [], None
    for gate in step.gates:
        try:
            broken += [gate.name] * gate.is_broken_by(submission)
        except GraderError as problem:
            trouble = str(problem)
    result = grader_failed(trouble) if trouble else _by_grader(step.grader, submission)
    if broken:
        return replace(result, broken_gates=broken, flag=result.flag or GATE_BROKEN)
    return replace(result, broken_gates=[]) if step.gates and not trouble else result


def _by_grader(grader: Grader, submission: Submission) -> AutomaticGrade:
    if grader.needs_reference and not trim(submission.reference):
        return AutomaticGrade(None, "There is no reference answer.")
    try:
        return _stored(grader.grade(submission))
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
