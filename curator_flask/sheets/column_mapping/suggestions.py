"""The mapping that the screen starts from. It guesses, since a person checks it beside the preview."""

from collections.abc import Collection
from difflib import get_close_matches

from curator_flask.interpreters import prompts
from curator_flask.names import fold
from curator_flask.sheets.column_mapping.columns import REFERENCE_PRECEDENCE, Headers
from curator_flask.sheets.column_mapping.mapping import ColumnMapping, column_names, find_ambiguous_header
from curator_flask.sheets.tables import Table

SAMPLED_ROWS = 50


def suggest(table: Table, headers: Headers, known_extras: Collection[str]) -> tuple[ColumnMapping, set[int]]:
    """By header, then by a near spelling; failing a header, the longest texts are the first input.

    Also returns the columns that are guesses. The batch's `known_extras`, folded, are never taken for an input.
    """
    definition, sample = headers.definition, table.rows[:SAMPLED_ROWS]
    mapping = ColumnMapping.of(table.columns or headers.columns(column_names(table), first_wins=True))
    certain, needs_an_input = mapping.in_blocks, not mapping.inputs
    for names, mapped in (
        (definition.step_names, mapping.references),
        (definition.input_names[needs_an_input:], mapping.inputs),
    ):
        for name in names:
            spare = {fold(extra): extra for extra in mapping.extras}
            if name not in mapped and (close := get_close_matches(fold(name), spare, 1, cutoff=0.8)):
                mapped[name] = mapping.extras.pop(spare[close[0]])
    # In a chain of several steps, a column such as "expected" does not say which it is for. The last is likeliest.
    last_step = definition.step_names[-1]
    taken = {*known_extras, *prompts.placed_names(definition.steps)}
    usual = [name for name in mapping.extras if fold(name) in REFERENCE_PRECEDENCE.keys() - taken]
    if usual and last_step not in mapping.references:
        mapping.references[last_step] = mapping.extras.pop(usual[0])
    unknown = {name: index for name, index in mapping.extras.items() if fold(name) not in known_extras}
    if unknown and find_ambiguous_header(mapping, table, headers):
        certain -= set(mapping.references.values())
    if unknown and needs_an_input:
        lengths = {name: sum(len(table.cell(row, index)) for row in sample) for name, index in unknown.items()}
        mapping.inputs[definition.input_names[0]] = mapping.extras.pop(max(lengths, key=lengths.__getitem__))
    return mapping, mapping.in_blocks - certain
