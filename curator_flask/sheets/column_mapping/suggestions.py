"""Suggests the column mapping that the import screen starts from.

It guesses, since a person checks it beside the preview.
"""

from collections.abc import Collection, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import fold
from curator_flask.sheets.column_mapping.columns import NEAR_SPELLING, REFERENCE_PRECEDENCE, KnownHeaders
from curator_flask.sheets.column_mapping.mapping import ColumnMapping, column_names, find_ambiguous_header
from curator_flask.sheets.tables import Table

# How many rows are measured to find the column with the longest texts.
SAMPLED_ROWS = 50


class Suggestion(NamedTuple):
    """A suggested mapping, and which of its columns are only guesses."""

    mapping: ColumnMapping
    guessed_columns: set[int]


def suggest_mapping(table: Table, headers: KnownHeaders, known_extras: Collection[str]) -> Suggestion:
    """Map columns by header, then by a near spelling. If no header names an input, the longest texts are the first.

    `known_extras` are the folded names of the batch's extra inputs. They are not guessed to be the first input.
    """
    definition = headers.definition
    mapping = ColumnMapping.from_columns(headers.columns(column_names(table), table.declared_columns, first_wins=True))
    certain_columns = mapping.main_columns
    needs_first_input = not mapping.inputs

    _map_near_spellings(definition.step_names, mapping.references, mapping.extras)
    input_names = definition.input_names[1:] if needs_first_input else definition.input_names
    _map_near_spellings(input_names, mapping.inputs, mapping.extras)
    _map_usual_reference_header(mapping, definition, known_extras)

    new_extras = {name: index for name, index in mapping.extras.items() if fold(name) not in known_extras}
    if new_extras and find_ambiguous_header(mapping, table, headers):
        certain_columns -= set(mapping.references.values())
    if new_extras and needs_first_input:
        longest = max(new_extras, key=lambda name: _measure_column(table, new_extras[name]))
        mapping.inputs[definition.input_names[0]] = mapping.extras.pop(longest)
    return Suggestion(mapping, guessed_columns=mapping.main_columns - certain_columns)


def _map_near_spellings(names: Sequence[str], mapped: dict[str, int], extras: dict[str, int]) -> None:
    """Move a column from `extras` to `mapped` for each unmapped name that its header nearly spells."""
    for name in names:
        if name in mapped:
            continue
        extras_by_folded_name = {fold(extra): extra for extra in extras}
        if matches := get_close_matches(fold(name), extras_by_folded_name, n=1, cutoff=NEAR_SPELLING):
            mapped[name] = extras.pop(extras_by_folded_name[matches[0]])


def _map_usual_reference_header(mapping: ColumnMapping, definition: Definition, known_extras: Collection[str]) -> None:
    """Take a column such as "expected" for the last step's references, if that step has none.

    In a chain of several steps, such a header does not say which step it is for. The last is likeliest.
    """
    last_step = definition.step_names[-1]
    names_in_use = {*known_extras, *prompts.placed_names(definition.steps)}
    usual_headers = REFERENCE_PRECEDENCE.keys() - names_in_use
    candidates = [name for name in mapping.extras if fold(name) in usual_headers]
    if candidates and last_step not in mapping.references:
        mapping.references[last_step] = mapping.extras.pop(candidates[0])


def _measure_column(table: Table, index: int) -> int:
    """Count the characters in a column's first rows."""
    return sum(len(table.cell(row, index)) for row in table.rows[:SAMPLED_ROWS])
