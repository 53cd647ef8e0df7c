"""The mapping that the screen starts from. It guesses, since a person checks it beside the preview."""

from difflib import get_close_matches

from curator_flask.core.names import fold
from curator_flask.sheets.columns import Headers
from curator_flask.sheets.mapping import Mapping, column_names
from curator_flask.sheets.tables import Table

SAMPLED_ROWS = 50


def suggest(table: Table, headers: Headers) -> Mapping:
    """By header, then by a near spelling. Failing both, the longest texts are taken for the first input."""
    definition = headers.definition
    mapping = Mapping.of(table.columns or headers.columns(column_names(table), first_wins=True))
    for names, mapped in ((definition.input_names, mapping.inputs), (definition.addresses, mapping.references)):
        for name in names:
            spare = {fold(extra): extra for extra in mapping.extras}
            if name not in mapped and (close := get_close_matches(fold(name), spare, 1, cutoff=0.8)):
                mapped[name] = mapping.extras.pop(spare[close[0]])
    if mapping.extras and not mapping.inputs:
        sample = table.rows[:SAMPLED_ROWS]
        longest = max(
            mapping.extras, key=lambda name: sum(len(table.cell(row, mapping.extras[name])) for row in sample)
        )
        mapping.inputs[definition.input_names[0]] = mapping.extras.pop(longest)
    return mapping
