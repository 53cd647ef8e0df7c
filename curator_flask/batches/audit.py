"""Tests a batch's references against their own graders, before anything is spent. It asks no model."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from curator_flask.batches.cases import CaseContent
from curator_flask.db.records.graders import GraderChoice
from curator_flask.errors import quote_names
from curator_flask.grading import cell_grading
from curator_flask.grading.step_grader import StepGrader, create_grader
from curator_flask.i18n.translate import _, ngettext, translate_message
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.providers.text import one_line
from curator_flask.system.timeouts import run_with_timeout
from graders import Probe, Submission
from graders.support.step_context import StepContext

SECONDS_FOR_A_REFERENCE, SECONDS_BEFORE_A_START = 5, 2


class Problem(NamedTuple):
    """`case` counts from 0, in the order given."""

    case: int
    label: str
    step: str
    reference: str
    text: str


@dataclass
class Audit:
    """`tested` counts references. `untested` are the steps whose grader offers no free test."""

    cases: int = 0
    tested: int = 0
    problems: list[Problem] = field(default_factory=list)
    untested: list[str] = field(default_factory=list)


def audit_cases(
    definition: Definition,
    choices: Sequence[GraderChoice],
    cases: Iterable[CaseContent],
    seconds: float = float("inf"),
    most_problems: float = float("inf"),
) -> Audit:
    """It stops after the case in which time or room runs out."""
    found, deadline = Audit(), time.monotonic() + seconds
    # A probe gives one value, so the step's other references cannot bear on its grade.
    graders = [
        create_grader(choice, StepContext(step.name)) for choice, step in zip(choices, definition.steps, strict=True)
    ]
    steps = list(zip(definition.step_names, definition.steps, graders, strict=True))
    known: dict[tuple[str, str], list[str] | None] = {}
    for case in cases:
        for address, step, grader in steps:
            reference = case.references.get(address, "")
            if grader.grader.asks_a_model or (not reference and (grader.grader.needs_reference or found.cases)):
                continue
            if (address, reference) not in known or grader.grader.reads_the_case:
                known[address, reference] = _in_time(step, grader, reference, case)
            if (faults := known[address, reference]) is not None:
                found.tested += 1
                found.problems += (Problem(found.cases, case.label, address, reference, text) for text in faults)
        found.cases += 1
        if time.monotonic() > deadline or len(found.problems) >= most_problems:
            break
    probed = {address for (address, _reference), faults in known.items() if faults is not None}
    found.untested = [address for address in definition.step_names if address not in probed]
    return found


def warnings(definition: Definition, choices: Sequence[GraderChoice], cases: Iterable[CaseContent]) -> list[str]:
    """From a quick look before a start. The default grader, left as it is, passes any reference."""
    if all(choice == GraderChoice() for choice in choices):
        return []
    if not (problems := audit_cases(definition, choices, cases, SECONDS_BEFORE_A_START).problems):
        return []
    count = len({(each.case, each.step) for each in problems})
    opening = ngettext(
        "The audit finds %(num)s reference faulty.", "The audit finds at least %(num)s references faulty.", count
    )
    return [f"{opening} {one_line(problems[0].label, 60)}, {problems[0].step}: {problems[0].text}"]


def _in_time(step: StepDefinition, grader: StepGrader, reference: str, case: CaseContent) -> list[str] | None:
    try:
        return run_with_timeout(partial(_faults, step, grader, reference, case), SECONDS_FOR_A_REFERENCE)
    except TimeoutError:
        return [_("The grader took more than %(seconds)s seconds over it.", seconds=SECONDS_FOR_A_REFERENCE)]
    except (Exception, SystemExit) as problem:
        return [_("The grader failed on it: %(cause)s", cause=one_line(str(problem)))]


def _faults(step: StepDefinition, grader: StepGrader, reference: str, case: CaseContent) -> list[str] | None:
    """The first probe to go wrong says it all. None when there is none to try."""
    reference = cell_grading.reference_for(grader.grader, reference)
    probes = list(grader.grader.probes(reference))
    for probe in probes:
        submission = Submission(reference, probe.answer, probe.tool_calls, case.inputs)
        if faults := list(_of_probe(step, grader, probe, submission)):
            return faults
    return [] if probes else None


def _of_probe(step: StepDefinition, grader: StepGrader, probe: Probe, submission: Submission) -> Iterator[str]:
    grade, answer = grader.grader.grade(submission), quote_names([probe.answer])
    if grade.correct is None:
        yield _("No answer can be graded against it. %(reason)s", reason=one_line(translate_message(grade.reason)))
    elif probe.is_right and not grade.correct:
        yield _("It fails its own grader. %(reason)s", reason=one_line(translate_message(grade.reason)))
    elif not probe.is_right and grade.correct:
        yield _("A wrong answer passes: %(answer)s.", answer=answer)
    elif probe.breaks and probe.breaks not in [check.name for check in grade.checks if not check.passed]:
        yield _("An answer that is wrong in %(check)s passes that check.", check=quote_names([probe.breaks]))
    if probe.is_right:
        # A reference may be only part of an answer, so no schema is asked of it.
        broken = [gate.name for gate in grader.gates if gate.kind != "json_schema" and gate.is_broken_by(submission)]
        if broken:
            yield _("The right answer breaks the hard gate %(names)s.", names=quote_names(broken))
        if missing := {call.name for call in probe.tool_calls} - {tool.name for tool in step.tools}:
            yield _(
                "It expects a call of %(names)s, which the step does not offer.", names=quote_names(sorted(missing))
            )
