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
from curator_flask.providers.text import one_line
from curator_flask.providers.types import Request
from graders import Check, Flag, Grade, Grader, GraderError, Submission, registry
from graders.gates import Gate
from graders.support.step_context import StepContext
from graders.support.text import trim

GRADER_FAILED, GATE_BROKEN = "grader_failed", "gate_broken"
MAX_REASON_CHARACTERS = 2000
MAX_GATES = 20


class ReplyNeeded(BaseException):
    """A judge has yet to answer this request. It passes through a grader's own `except Exception`."""

    def __init__(self, request: Request) -> None:
        self.request = request


@dataclass(frozen=True)
class StepGrader:
    grader: Grader
    gates: list[Gate]

    @property
    def has_gates(self) -> bool:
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
        return StepGrader(grader, list(map(Gate, choice.gates)))
    except GraderError as problem:
        raise FieldError(f"option-{problem.option}", translate_message(problem)) from None


@dataclass(frozen=True)
class AutomaticGrade:
    """A grade as it is stored."""

    correct: bool | None
    reason: str
    flag: str | None = None
    checks_passed: int | None = None
    checks: int | None = None
    broken_gates: list[str] | None = None


def grade(step: StepGrader, submission: Submission) -> AutomaticGrade:
    """Gates apply with or without a reference, and leave the grade as it is."""
    broken: list[str] = []
    trouble = None
    for gate in step.gates:
        try:
            broken += [gate.name] * gate.is_broken_by(submission)
        except Exception as problem:
            trouble = _cause(problem)
    try:
        narrowed = step.grader.narrowed(submission)
        broken += (one_line(name, 200) for name in step.grader.violations(narrowed or submission))
    except ReplyNeeded:
        raise
    except BaseException as problem:
        narrowed, trouble = None, _cause(problem)
    if submission.failure and not _lacks_its_reference(step.grader, submission):
        result = _model_failed(step.grader, submission)
    elif trouble:
        result = grader_failed(trouble)
    else:
        result = _by_grader(step.grader, submission, narrowed)
    if broken:
        return replace(result, broken_gates=list(dict.fromkeys(broken)), flag=result.flag or GATE_BROKEN)
    return replace(result, broken_gates=[]) if step.has_gates and not trouble else result


def grader_failed(cause: str) -> AutomaticGrade:
    return AutomaticGrade(
        None,
        one_line(coded("grader_failed", "The grader failed. %(cause)s", cause=cause), MAX_REASON_CHARACTERS),
        GRADER_FAILED,
    )


def cause_of_failure(reason: str) -> str:
    """Return the reason of a grade without a verdict, less any opening "The grader failed"."""
    if isinstance(reason, Message) and reason.code == GRADER_FAILED:
        return str(reason.params["cause"])
    return reason


def _lacks_its_reference(grader: Grader, submission: Submission) -> bool:
    return grader.needs_reference and not trim(submission.reference)


def _by_grader(grader: Grader, whole: Submission, narrowed: Submission | None) -> AutomaticGrade:
    if _lacks_its_reference(grader, whole):
        return AutomaticGrade(None, coded("no_reference", "There is no reference answer."))
    try:
        return _stored(cell_grading.grade(grader, narrowed) if narrowed else _nothing_extracted(grader, whole))
    except ReplyNeeded:
        raise
    except BaseException as problem:
        return grader_failed(_cause(problem))


def _nothing_extracted(grader: Grader, whole: Submission) -> Grade:
    reason = coded("extract_not_found", 'The pattern of "extract" is not found in the answer.')
    return Grade(False, reason, checks=_all_checks_failed(grader, whole))


def _model_failed(grader: Grader, whole: Submission) -> AutomaticGrade:
    """Grade a model's own failure or refusal, which is wrong under every grader."""
    checks: tuple[Check, ...] = ()
    with suppress(Exception):
        checks = _all_checks_failed(grader, whole)
    return _stored(Grade(False, whole.failure, checks=checks))


def _all_checks_failed(grader: Grader, whole: Submission) -> tuple[Check, ...]:
    """Return the checks that an answer would have had, each one failed."""
    if grader.reads_the_case or grader.asks_a_model:
        return ()
    return tuple(Check(each.name, False) for each in grader.grade(replace(whole, extracted="")).checks)


def _cause(problem: BaseException) -> str:
    return str(problem) if isinstance(problem, GraderError) else f"{type(problem).__name__}: {problem}"


def _stored(result: Grade) -> AutomaticGrade:
    if not isinstance(result, Grade) or not (result.correct is None or type(result.correct) is bool):
        raise TypeError("it must return a Grade whose `correct` is True, False or None")
    reason, flag = one_line(result.reason, MAX_REASON_CHARACTERS), Flag(result.flag) if result.flag else None
    if result.correct is None:
        return AutomaticGrade(None, reason, flag or GRADER_FAILED)
    passes = [bool(check.passed) for check in result.checks] or [result.correct]
    return AutomaticGrade(result.correct, reason, flag, sum(passes), len(passes))
