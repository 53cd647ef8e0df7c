"""Counts the cases that have each input and reference, and says what follows for those that lack one."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from curator_flask.batches.cases import CaseContent
from curator_flask.db.records.batches import CaseCounts
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.i18n.translate import _, ngettext
from curator_flask.interpreters.definitions import Definition
from graders import GraderError, registry


def count_cases(cases: list[tuple[CaseContent, int]], definition: Definition) -> CaseCounts:
    """Count what the cases have and lack. Each case stands for the number beside it."""
    filled = Counter[str]()
    references = Counter[str]()
    for case, number in cases:
        filled.update({name: number for name, value in case.inputs.items() if value})
        references.update(dict.fromkeys(case.references, number))
    inputs = {name: filled.pop(name, 0) for name in definition.input_names}
    return CaseCounts(
        cases=sum(number for _case, number in cases),
        with_reference=sum(number for case, number in cases if case.references),
        missing_input=sum(number for case, number in cases if definition.missing_inputs(case.inputs)),
        incomplete=sum(number for case, number in cases if is_incomplete(case, definition)),
        inputs=inputs,
        extras=dict(sorted(filled.items())),
        references={step_name: references[step_name] for step_name in definition.step_names},
    )


def is_incomplete(case: CaseContent, definition: Definition) -> bool:
    """Return whether the case lacks a required input, or a reference for any step."""
    return bool(definition.missing_inputs(case.inputs)) or len(case.references) < len(definition.steps)


def steps_needing_no_reference(definition: Definition, mode: str, graders: Sequence[GraderChoice]) -> list[str]:
    """Return the names of the steps that people grade, or whose grader needs no reference."""

    def needs_none(choice: GraderChoice) -> bool:
        with suppress(GraderError):
            return not registry.find(choice.name).needs_reference
        return False

    steps = zip(definition.step_names, graders, strict=True)
    return [step_name for step_name, choice in steps if mode == GradingMode.MANUAL or needs_none(choice)]


def warn_of_missing_references(tally: CaseCounts, steps_needing_none: Collection[str]) -> Iterator[str]:
    """Yield a warning for each step that needs references and lacks some."""
    for step_name, count in tally.references.items():
        if step_name in steps_needing_none:
            continue
        if not count:
            yield _(
                'No case has a reference for "%(step)s". To grade that step, import a column of that name, '
                "or run two models and build the references from their answers.",
                step=step_name,
            )
        elif count < tally.cases:
            yield ngettext(
                '%(num)s case has no reference for "%(step)s". In that case, the step does not count in accuracy.',
                '%(num)s cases have no reference for "%(step)s". In those cases, the step does not count in accuracy.',
                tally.cases - count,
                step=step_name,
            )
