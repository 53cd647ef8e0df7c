"""Finds references that are in the file, but in a column that was not taken for them."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches

from curator_flask.batches.cases import CaseContent
from curator_flask.errors import InputError, quote_names
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import fold
from curator_flask.sheets.column_mapping.columns import NEAR_SPELLING, REFERENCE_PRECEDENCE, REFERENCE_PREFIXES
from curator_flask.sheets.column_mapping.mapping import ParsedCases
from curator_flask.sheets.column_mapping.suggestions import name_field


def check_references(
    definition: Definition, cases: Sequence[CaseContent], free_steps: Collection[str], sent_extras: Collection[str]
) -> None:
    """Refuse a suite's cases if a step would go ungraded while a column that nothing uses may hold its references.

    `free_steps` are the steps that need no reference. `sent_extras` are the extra inputs that models receive.
    """
    with_references = {step_name for case in cases for step_name in case.references}
    ungraded_steps = [
        step_name for step_name in definition.step_names if step_name not in {*with_references, *free_steps}
    ]
    if not ungraded_steps:
        return
    unused = _find_unused_columns(definition, cases, sent_extras)
    grades_nothing = len(ungraded_steps) == len(definition.steps)

    for step_name in reversed(ungraded_steps):
        suspects = [name for name in unused if _may_hold_references(step_name, name)]
        if suspects:
            raise _make_ungraded_step_error(step_name, suspects)
    if grades_nothing and unused:
        raise _make_ungraded_step_error(ungraded_steps[-1], unused)
    # Published data sets often keep the right class under "label".
    if grades_nothing and len({case.label for case in cases}) < len(cases):
        step = quote_names(ungraded_steps[-1:])
        raise InputError(
            f"No case has a reference for {step}, so nothing would be graded, and the cases' labels "
            f'repeat. If they are the references, add columns = {{ "label" = {step} }} to the suite. '
            "Otherwise give each case its own label."
        )


def check_ambiguous_header(definition: Definition, parsed: ParsedCases, sent_extras: Collection[str]) -> None:
    """Refuse a suite's cases if their references were chosen by an ambiguous header, and another column is unused."""
    if parsed.ambiguous_header is None:
        return
    unused = _find_unused_columns(definition, parsed.cases, sent_extras)
    if unused:
        step = quote_names(definition.step_names[-1:])
        header = quote_names([parsed.ambiguous_header])
        raise InputError(
            f"The references for {step} may be in {header}, or in {quote_names(unused)}, which nothing uses. "
            f"To name the column of references, add columns = {{ {header} = {step} }} "
            f"or columns = {{ {quote_names(unused[-1:])} = {step} }} to the suite."
        )


def describe_doubtful_lists(parsed: ParsedCases, steps_with_own_grader: Collection[str]) -> list[str]:
    """Return a message for each step whose references are lists, unless the suite says how the step is graded."""
    return [
        f"The references under {quote_names([header])} are lists. If any one item is right, give the step "
        f'{quote_names([step_name])} grader = "one_of". If the answer is the whole list, give it grader = "tolerant".'
        for step_name, header in parsed.doubtful_lists.items()
        if step_name not in steps_with_own_grader
    ]


def _find_unused_columns(
    definition: Definition, cases: Sequence[CaseContent], sent_extras: Collection[str]
) -> list[str]:
    """List the extra inputs that have a value in some case, but that no model receives."""
    sent_names = prompts.sent_names(definition, sent_extras)
    filled_names = dict.fromkeys(name for case in cases for name, text in case.inputs.items() if text)
    return [name for name in filled_names if name not in definition.input_names and fold(name) not in sent_names]


def _may_hold_references(step_name: str, header: str) -> bool:
    """Return whether a header is a usual one for references, names a field, or nearly spells the step's name."""
    name = fold(header)
    if name_field(header, step_name) != header:
        return True
    if name in REFERENCE_PRECEDENCE or any(word in name for word in REFERENCE_PREFIXES):
        return True
    return bool(get_close_matches(name, [fold(step_name)], cutoff=NEAR_SPELLING))


def _make_ungraded_step_error(step_name: str, columns: list[str]) -> InputError:
    step = quote_names([step_name])
    if fields := [name_field(name, step_name) for name in columns if name_field(name, step_name) != name]:
        return InputError(
            f"No case has a reference for {step}, but the case file has columns for its fields. Name each under the "
            f"step's [steps.fields], as in {quote_names(fields[:1])} = {{}}."
        )
    return InputError(
        f"No case has a reference for {step}, so that step would not be graded, and nothing uses "
        f"{quote_names(columns)} in the case file. To name the column of references, "
        f"add columns = {{ {quote_names(columns[-1:])} = {step} }} "
        'to the suite. List any column that holds none in "ignore_columns".'
    )
