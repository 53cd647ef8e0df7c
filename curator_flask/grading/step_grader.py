"""Runs a grader on an answer. Whatever goes wrong in the grader leaves the step ungraded, with the cause."""

from contextlib import suppress
from dataclasses import dataclass, replace

from curator_flask.config import settings
from curator_flask.db.records.graders import GraderChoice
from curator_flask.errors import FieldError, InputError
from curator_flask.grading import cell_grading
from curator_flask.i18n.translate import _, translate_message
from curator_flask.messages import Message, coded
from curator_flask.names import first_repeat
from curator_flask.providers.text import first_unstorable, one_line
from curator_flask.providers.types import Request
from graders import Check, Flag, Grade, Grader, GraderError, Submission, registry
from graders.fields import MAX_FIELDS
from graders.gates import Gate
from graders.support.step_context import StepContext
from graders.support.text import trim

# Flags that are stored with a grade, beside those that graders set themselves.
GRADER_FAILED = "grader_failed"
GATE_BROKEN = "gate_broken"

MAX_REASON_CHARACTERS = 2000
MAX_GATE_NAME_CHARACTERS = 200
MAX_GATES = 20


class ReplyNeeded(BaseException):
    """A judge has yet to answer this request. It passes through a grader's own `except Exception`."""

    def __init__(self, request: Request) -> None:
        self.request = request


@dataclass(frozen=True)
class StepGrader:
    """A step's grader with its hard gates."""

    grader: Grader
    gates: list[Gate]

    @property
    def has_gates(self) -> bool:
        """Whether the step has hard gates, counting those that a grader brings by overriding `violations`."""
        return bool(self.gates) or type(self.grader).violations is not Grader.violations


def create_grader(choice: GraderChoice, step: StepContext | None = None) -> StepGrader:
    """Make the grader and its gates. Whoever grades a step's answers with them must give that step's context."""
    if len(choice.gates) > MAX_GATES:
        raise InputError(_("A step has at most %(limit)s hard gates.", limit=MAX_GATES))
    if repeat := first_repeat(gate["name"] for gate in choice.gates):
        raise InputError(_('Two gates are named "%(name)s". Give each its own name.', name=repeat))
    try:
        grader = registry.create(choice.name, choice.options, settings().max_grading_s)
        if step:
            references = tuple(cell_grading.reference_for(grader, reference) for reference in step.references)
            grader.step = replace(step, references=references)
        return StepGrader(grader, [Gate(gate) for gate in choice.gates])
    except GraderError as problem:
        raise FieldError(f"option-{problem.option}", translate_message(problem)) from None


@dataclass(frozen=True)
class AutomaticGrade:
    """A grader's grade as it is stored. The fields are columns of `step_results`."""

    correct: bool | None
    reason: str
    flag: str | None = None
    checks_passed: int | None = None
    checks: int | None = None
    # None when the step has no hard gates, or they could not all be checked.
    broken_gates: list[str] | None = None
    # By name, for those of the reference's fields that could be graded. None when it has no fields.
    field_grades: dict[str, bool] | None = None


def grade(step: StepGrader, submission: Submission) -> AutomaticGrade:
    """Grade an answer, and check its hard gates. Gates apply with or without a reference, and change no grade."""
    broken_gates: list[str] = []
    error = None
    for gate in step.gates:
        try:
            if gate.is_broken_by(submission):
                broken_gates.append(gate.name)
        except Exception as problem:
            error = _describe_error(problem)
    try:
        # This applies the option "extract". It gives None if the pattern is not found.
        narrowed = step.grader.narrowed(submission)
        for name in step.grader.violations(narrowed or submission):
            broken_gates.append(one_line(name, MAX_GATE_NAME_CHARACTERS))
    except ReplyNeeded:
        raise
    except BaseException as problem:
        narrowed = None
        error = _describe_error(problem)

    if submission.failure and not _lacks_its_reference(step.grader, submission):
        result = _grade_model_failure(step.grader, submission)
    elif error:
        result = grader_failed(error)
    else:
        result = _run_grader(step.grader, submission, narrowed)

    if broken_gates:
        return replace(result, broken_gates=list(dict.fromkeys(broken_gates)), flag=result.flag or GATE_BROKEN)
    if step.has_gates and not error:
        return replace(result, broken_gates=[])
    return result


def grader_failed(cause: str) -> AutomaticGrade:
    """Return the grade of an answer whose grader failed, which is neither right nor wrong."""
    reason = coded("grader_failed", "The grader failed. %(cause)s", cause=cause)
    return AutomaticGrade(None, one_line(reason, MAX_REASON_CHARACTERS), GRADER_FAILED)


def cause_of_failure(reason: str) -> str:
    """Return the reason why an answer has no grade, less any opening "The grader failed"."""
    if isinstance(reason, Message) and reason.code == GRADER_FAILED:
        return str(reason.params["cause"])
    return reason


def _lacks_its_reference(grader: Grader, submission: Submission) -> bool:
    return grader.needs_reference and not trim(submission.reference)


def _run_grader(grader: Grader, submission: Submission, narrowed: Submission | None) -> AutomaticGrade:
    if _lacks_its_reference(grader, submission):
        return AutomaticGrade(None, coded("no_reference", "There is no reference answer."))
    try:
        result = cell_grading.grade(grader, narrowed) if narrowed else _grade_nothing_extracted(grader, submission)
        return _to_automatic_grade(result, grader, submission)
    except ReplyNeeded:
        raise
    except BaseException as problem:
        return grader_failed(_describe_error(problem))


def _grade_nothing_extracted(grader: Grader, submission: Submission) -> Grade:
    reason = coded("extract_not_found", 'The pattern of the option "extract" was not found in the answer.')
    return Grade(False, reason, checks=_fail_all_checks(grader, submission))


def _grade_model_failure(grader: Grader, submission: Submission) -> AutomaticGrade:
    """Grade a model's own failure or refusal, which is wrong under every grader."""
    checks: tuple[Check, ...] = ()
    with suppress(Exception):
        checks = _fail_all_checks(grader, submission)
    return _to_automatic_grade(Grade(False, submission.failure, checks=checks), grader, submission)


def _fail_all_checks(grader: Grader, submission: Submission) -> tuple[Check, ...]:
    """Return the checks that an answer would have had, each one failed."""
    if grader.reads_the_case or grader.asks_a_model:
        return ()
    empty_answer = replace(submission, extracted="")
    return tuple(Check(check.name, False) for check in grader.grade(empty_answer).checks)


def _describe_error(problem: BaseException) -> str:
    return str(problem) if isinstance(problem, GraderError) else f"{type(problem).__name__}: {problem}"


def _to_automatic_grade(result: Grade, grader: Grader, submission: Submission) -> AutomaticGrade:
    """Check what a grader returned, and convert it for storing. A grade without checks counts as one check."""
    if not isinstance(result, Grade) or not isinstance(result.correct, bool | None):
        raise TypeError("it must return a Grade whose `correct` is True, False or None")
    reason = one_line(result.reason, MAX_REASON_CHARACTERS)
    flag = Flag(result.flag) if result.flag else None
    fields = set(list_fields(grader, submission.reference)) if result.checks else set()
    field_grades = {check.name: check.passed for check in result.checks if check.name in fields} or None
    if result.correct is None:
        return AutomaticGrade(None, reason, flag or GRADER_FAILED, field_grades=field_grades)
    passes = [bool(check.passed) for check in result.checks] or [result.correct]
    return AutomaticGrade(
        result.correct, reason, flag, checks_passed=passes.count(True), checks=len(passes), field_grades=field_grades
    )


def list_fields(grader: Grader, reference: str) -> list[str]:
    """Return the fields of a reference that results count apart. An object with very many keys is data, not fields."""
    names = grader.list_fields(reference)
    return names if len(names) <= MAX_FIELDS and not first_unstorable("".join(names)) else []
