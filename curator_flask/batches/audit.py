"""Audits a batch's references against their own graders, before anything is spent. It asks no model.

A grader offers *probes* for a reference: made-up answers that it should pass or fail. Where it does not, the reference
or the grader's settings are at fault.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import NamedTuple

from curator_flask.batches.cases import CaseContent
from curator_flask.db.records.documents import list_documents, to_texts
from curator_flask.db.records.graders import GraderChoice
from curator_flask.errors import quote_names
from curator_flask.grading import cell_grading
from curator_flask.grading.step_grader import StepGrader, create_grader
from curator_flask.i18n.translate import _, ngettext, translate_message
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.providers.text import one_line
from curator_flask.system.timeouts import run_each_with_timeout
from graders import Probe, Submission
from graders.support.step_context import StepContext

REFERENCE_TIMEOUT_S = 5
CASES_AT_ONCE = 200
QUICK_AUDIT_S = 2  # How long the audit before a job's start may take.


class Problem(NamedTuple):
    """One fault in one reference."""

    case: int  # Counts from 0, in the order given.
    label: str
    step: str
    reference: str
    text: str


class _Step(NamedTuple):
    name: str
    definition: StepDefinition
    grader: StepGrader


class _Test(NamedTuple):
    """One reference at one step. It has the case's index only if the step's grader reads the case."""

    step_name: str
    reference: str
    case_index: int | None


@dataclass
class Audit:
    """What an audit found."""

    cases: int = 0
    tested: int = 0  # How many references were tested.
    problems: list[Problem] = field(default_factory=list)
    untested: list[str] = field(default_factory=list)  # The steps whose grader offers no free test.


def audit_cases(
    definition: Definition,
    choices: Sequence[GraderChoice],
    cases: Iterable[CaseContent],
    seconds: float = float("inf"),
    max_problems: float = float("inf"),
) -> Audit:
    """Test each reference of these cases. Stop after the case in which `seconds` or `max_problems` is reached."""
    audit = Audit()
    deadline = time.monotonic() + seconds
    # A probe gives one value, so the step's other references cannot bear on its grade.
    graders = [
        create_grader(choice, StepContext(step.name)) for choice, step in zip(choices, definition.steps, strict=True)
    ]
    steps = [_Step(*parts) for parts in zip(definition.step_names, definition.steps, graders, strict=True)]
    tested_steps = set()
    for index, (case, faults_by_step) in enumerate(_test_cases(steps, cases)):
        for step_name, faults in faults_by_step.items():
            tested_steps.add(step_name)
            audit.tested += 1
            reference = case.references.get(step_name, "")
            audit.problems += (Problem(index, case.label, step_name, reference, text) for text in faults)
        audit.cases += 1
        if time.monotonic() > deadline or len(audit.problems) >= max_problems:
            break
    audit.untested = [step_name for step_name in definition.step_names if step_name not in tested_steps]
    return audit


def _test_cases(steps: list[_Step], cases: Iterable[CaseContent]) -> Iterator[tuple[CaseContent, dict[str, list[str]]]]:
    """Yield each case, with the faults of each step that has a test. A repeated reference is tested once."""
    known_faults: dict[_Test, list[str] | None] = {}
    numbered_cases = enumerate(cases)
    while chunk := list(islice(numbered_cases, CASES_AT_ONCE)):
        tests_by_case = [(case, _list_tests(steps, case, index)) for index, case in chunk]
        new_works = {
            test: partial(_find_faults, step.definition, step.grader, test.reference, case)
            for case, tests in tests_by_case
            for test, step in tests.items()
            if test not in known_faults
        }
        futures = run_each_with_timeout(list(new_works.values()), REFERENCE_TIMEOUT_S)
        for case, tests in tests_by_case:
            for test in tests:
                if test not in known_faults:  # The futures come in this same order.
                    known_faults[test] = _read_faults(next(futures))
            yield case, {test.step_name: faults for test in tests if (faults := known_faults[test]) is not None}


def _list_tests(steps: list[_Step], case: CaseContent, index: int) -> dict[_Test, _Step]:
    tests = {}
    for step in steps:
        grader = step.grader.grader
        reference = case.references.get(step.name, "")
        if grader.reads_the_case and list_documents(case.inputs):
            continue  # The audit opens no file.
        # A grader that needs no reference is tried without one, on the first case only.
        if not grader.asks_a_model and (reference or (index == 0 and not grader.needs_reference)):
            tests[_Test(step.name, reference, index if grader.reads_the_case else None)] = step
    return tests


def list_warnings(definition: Definition, choices: Sequence[GraderChoice], cases: Iterable[CaseContent]) -> list[str]:
    """Audit the cases quickly before a job starts, and return one warning if any reference is faulty."""
    # The default grader, left as it is, passes any reference.
    if all(choice == GraderChoice() for choice in choices):
        return []
    problems = audit_cases(definition, choices, cases, QUICK_AUDIT_S).problems
    if not problems:
        return []
    count = len({(problem.case, problem.step) for problem in problems})
    opening = ngettext(
        "The audit found a problem in %(num)s reference.",
        "The audit found problems in at least %(num)s references.",
        count,
    )
    first = problems[0]
    return [f"{opening} {one_line(first.label, 60)}, {first.step}: {first.text}"]


def _read_faults(test: Future[list[str] | None]) -> list[str] | None:
    """Return the faults that a test found. A grader that is too slow or that raises is a fault too."""
    try:
        return test.result()
    except TimeoutError:
        return [_("The grader took more than %(seconds)s seconds on this reference.", seconds=REFERENCE_TIMEOUT_S)]
    except (Exception, SystemExit) as problem:
        return [_("The grader failed on this reference: %(cause)s", cause=one_line(str(problem)))]


def _find_faults(step: StepDefinition, grader: StepGrader, reference: str, case: CaseContent) -> list[str] | None:
    """Return the faults that the first probe to go wrong shows. Return None if the grader has no probe."""
    reference = cell_grading.reference_for(grader.grader, reference)
    probes = list(grader.grader.probes(reference))
    for probe in probes:
        submission = Submission(reference, probe.answer, probe.tool_calls, to_texts(case.inputs))
        if faults := list(_try_probe(step, grader, probe, submission)):
            return faults
    return [] if probes else None


def _try_probe(step: StepDefinition, grader: StepGrader, probe: Probe, submission: Submission) -> Iterator[str]:
    """Grade one probe, and describe each way in which the result is not what it should be."""
    grade = grader.grader.grade(submission)
    if grade.correct is None:
        yield _("No answer can be graded against it. %(reason)s", reason=one_line(translate_message(grade.reason)))
    elif probe.is_right and not grade.correct:
        yield _(
            "The grader rejects the reference itself as an answer. %(reason)s",
            reason=one_line(translate_message(grade.reason)),
        )
    elif not probe.is_right and grade.correct:
        yield _("The grader accepts this wrong answer: %(answer)s.", answer=quote_names([probe.answer]))
    elif probe.breaks and probe.breaks not in [check.name for check in grade.checks if not check.passed]:
        yield _("The grader does not notice when %(check)s is wrong in an answer.", check=quote_names([probe.breaks]))
    if probe.is_right:
        # A reference may be only part of an answer, so no schema is asked of it.
        broken = [gate.name for gate in grader.gates if gate.kind != "json_schema" and gate.is_broken_by(submission)]
        if broken:
            yield _("The right answer breaks the hard gate %(names)s.", names=quote_names(broken))
        if missing := {call.name for call in probe.tool_calls} - {tool.name for tool in step.tools}:
            yield _(
                "The reference expects a call to %(names)s, but the step has no such tool.",
                names=quote_names(sorted(missing)),
            )
