"""Finds references that are in the file, but in a column that was not taken for them."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches

from curator_flask.batches.cases import CaseContent
from curator_flask.errors import InputError, quoted
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import fold
from curator_flask.sheets.column_mapping.columns import REFERENCE_PRECEDENCE, REFERENCE_PREFIXES
from curator_flask.sheets.column_mapping.mapping import ParsedCases

NEAR_SPELLING = 0.8


def check_references(
    definition: Definition, cases: Sequence[CaseContent], free_steps: Collection[str], sent_extras: Collection[str]
) -> None:
    """Refuse a suite's cases if a step would go ungraded while a column that nothing uses may hold its references."""
    with_references = {address for case in cases for address in case.references}
    lacking = [address for address in definition.step_names if address not in {*with_references, *free_steps}]
    if not lacking:
        return
    unused = _unused_columns(definition, cases, sent_extras)
    grades_nothing = len(lacking) == len(definition.steps)

    for address in reversed(lacking):
        suspects = [name for name in unused if _may_be_for(address, name)]
        if suspects:
            raise _refusal(address, suspects)
    if grades_nothing and unused:
        raise _refusal(lacking[-1], unused)
    # Published data sets often keep the right class under "label".
    if grades_nothing and len({case.label for case in cases}) < len(cases):
        raise InputError(
            f"No case has a reference for {quoted(lacking[-1:])}, so nothing would be graded, and the cases' labels "
            f'repeat. If they are the references, add columns = {{ "label" = {quoted(lacking[-1:])} }} to the suite. '
            "Otherwise give each case its own label."
        )


def check_ambiguous_header(definition: Definition, found: ParsedCases, sent_extras: Collection[str]) -> None:
    """Refuse a suite's cases if their references were chosen by an ambiguous header, and another column is unused."""
    if found.ambiguous_header is None:
        return
    unused = _unused_columns(definition, found.cases, sent_extras)
    if unused:
        step = quoted(definition.step_names[-1:])
        header = quoted([found.ambiguous_header])
        raise InputError(
            f"The references for {step} may be in {header}, or in {quoted(unused)}, which nothing uses. "
            f"To name the column of references, add columns = {{ {header} = {step} }} "
            f"or columns = {{ {quoted(unused[-1:])} = {step} }} to the suite."
        )


def _unused_columns(definition: Definition, cases: Sequence[CaseContent], sent_extras: Collection[str]) -> list[str]:
    for_models = prompts.sent_names(definition, sent_extras)
    filled = dict.fromkeys(name for case in cases for name, text in case.inputs.items() if text)
    return [name for name in filled if name not in definition.input_names and fold(name) not in for_models]


def _may_be_for(address: str, header: str) -> bool:
    name = fold(header)
    if REFERENCE_PRECEDENCE.get(name) or any(word in name for word in REFERENCE_PREFIXES):
        return True
    return bool(get_close_matches(name, [fold(address)], cutoff=NEAR_SPELLING))


def _refusal(address: str, columns: list[str]) -> InputError:
    step = quoted([address])
    return InputError(
        f"No case has a reference for {step}, so that step would not be graded, and nothing uses {quoted(columns)} "
        f"in the case file. To name the column of references, add columns = {{ {quoted(columns[-1:])} = {step} }} "
        'to the suite. List any column that holds none in "ignore_columns".'
    )
