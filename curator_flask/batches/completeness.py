"""How many cases have each input and reference, and what follows for those that lack one."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from curator_flask.batches.cases import CaseContent
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.i18n.translate import _, ngettext
from curator_flask.interpreters.definitions import Definition
from graders import GraderError, registry


@dataclass
class CaseCounts:
    """The dictionaries count the cases that have each input, extra input, step's reference and commonest tag."""

    cases: int = 0
    with_reference: int = 0
    missing_input: int = 0
    incomplete: int = 0
    duplicates: int = 0
    holdout: int = 0
    inputs: dict[str, int] = field(default_factory=dict)
    extras: dict[str, int] = field(default_factory=dict)
    references: dict[str, int] = field(default_factory=dict)
    tags: dict[str, int] = field(default_factory=dict)

    @property
    def empty_references(self) -> int:
        return self.cases * len(self.references) - sum(self.references.values())


def count_cases(cases: list[tuple[CaseContent, int]], definition: Definition) -> CaseCounts:
    """Each case stands for the number beside it."""
    filled, references, tally = Counter[str](), Counter[str](), CaseCounts()
    for case, number in cases:
        tally.cases += number
        tally.with_reference += number * bool(case.references)
        tally.missing_input += number * bool(definition.missing_inputs(case.inputs))
        tally.incomplete += number * is_incomplete(case, definition)
        filled.update({name: number for name, value in case.inputs.items() if value})
        references.update(dict.fromkeys(case.references, number))
    tally.inputs = {name: filled.pop(name, 0) for name in definition.input_names}
    tally.extras = dict(sorted(filled.items()))
    tally.references = {address: references[address] for address in definition.step_names}
    return tally


def is_incomplete(case: CaseContent, definition: Definition) -> bool:
    return bool(definition.missing_inputs(case.inputs)) or len(case.references) < len(definition.steps)


def steps_needing_no_reference(definition: Definition, mode: str, graders: Sequence[GraderChoice]) -> list[str]:
    """The addresses of the steps that can be graded without a reference: by people, or by a grader that needs none."""

    def needs_none(choice: GraderChoice) -> bool:
        with suppress(GraderError):
            return not registry.find(choice.name).needs_reference
        return False

    steps = zip(definition.step_names, graders, strict=True)
    return [address for address, choice in steps if mode == GradingMode.MANUAL or needs_none(choice)]


def missing_references(tally: CaseCounts, free: Collection[str]) -> Iterator[str]:
    for address, count in tally.references.items():
        if address in free:
            continue
        if not count:
            yield _(
                'No case has a reference for "%(step)s". To grade that step, import a column of that name.',
                step=address,
            )
        elif count < tally.cases:
            yield ngettext(
                '%(num)s case has no reference for "%(step)s". That step is left out of accuracy there.',
                '%(num)s cases have no reference for "%(step)s". That step is left out of accuracy there.',
                tally.cases - count,
                step=address,
            )
