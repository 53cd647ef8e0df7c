"""Makes a table of a sheet's or a CSV file's rows, leaving out a title and any repeats of the header."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.names import fold
from curator_flask.sheets import cells
from curator_flask.sheets.column_mapping.columns import Column, KnownHeaders
from curator_flask.sheets.header_choice import (
    HEADER_SEARCH_ROWS,
    LONGEST_USUAL_HEADER,
    choose_header,
    count_known_columns,
    has_captions,
)
from curator_flask.sheets.tables import Row, Table
from graders.support.text import trim

# A line drawn under a header, such as :---:, or a hint such as (R$).
UNDERLINE_OR_UNIT = re.compile(r":?[-–—_]+:?|\([^\d()]{1,12}\)")


def build_table(rows: list[Row], headers: KnownHeaders, header_row: int | None) -> Table:
    """Split rows into a header and the rows below it. `header_row` is the user's choice, or None to work it out."""
    header = choose_header(rows, headers) if header_row is None else _get_chosen_header(rows, header_row)
    names = [
        cells.clean(value, partial(cells.describe_place, header.number, column))
        for column, value in enumerate(header.values)
    ]
    rows_below = (row for row in rows if row.number > header.number)
    table = Table(header._replace(values=names), list(_skip_repeated_headers(header, rows_below, headers)))

    if table.rows and _is_underline_or_units(table.rows[0]):
        skipped = table.rows.pop(0)
        table.notes.append(_("Row %(row)s is treated as part of the header, and is not imported.", row=skipped.number))
    if header_row is None:
        _check_no_cases_above_header(rows[: rows.index(header)], table, headers)
    if _has_full_row_above(header, rows, headers):
        table.notes.append(
            _("Row %(row)s is used as the header, so the rows above it are not imported.", row=header.number)
        )
    return table


def _get_chosen_header(rows: list[Row], header_row: int) -> Row:
    for row in rows:
        if row.number == header_row:
            return row
    raise InputError(_("Row %(row)s is empty, so it cannot be the header.", row=header_row))


def _is_underline_or_units(row: Row) -> bool:
    return all(UNDERLINE_OR_UNIT.fullmatch(value) for value in map(trim, row.values) if value)


def _has_full_row_above(header: Row, rows: list[Row], headers: KnownHeaders) -> bool:
    """Return whether a row above the header has enough values for the user to be told that it is left out."""
    min_filled = max(2, header.filled_count) if count_known_columns(header, headers) else 2
    return any(row.number < header.number and row.filled_count >= min_filled for row in rows[:HEADER_SEARCH_ROWS])


def _check_no_cases_above_header(rows_above: Sequence[Row], table: Table, headers: KnownHeaders) -> None:
    """Refuse rows above the header that are cases, as when a sheet was sorted together with its header."""
    header_columns = table.header.filled_columns
    min_filled = max(2, len(header_columns) - 1)
    full_rows = [row for row in rows_above if len(header_columns & row.filled_columns) >= min_filled]
    suspects = [row for row in full_rows if not has_captions(row) and not count_known_columns(row, headers)]

    # A suspect is a case if one of its values is also in that column below the header.
    table_cells = {cell for row in table.rows[:HEADER_SEARCH_ROWS] for cell in row.filled_cells}
    cases = [row for row in suspects if table_cells & row.filled_cells]
    if not cases and len(header_columns) > 2:
        # So are several that fill exactly the header's columns.
        same_shape = [row for row in suspects if row.filled_columns == header_columns]
        if len(same_shape) > 1:
            cases = same_shape
    if cases:
        raise InputError(
            _(
                "Row %(row)s looks like a case, but is above the header in row %(header)s. "
                "Move the header to the top, or choose the header row to leave out the rows above it.",
                row=cases[0].number,
                header=table.header.number,
            )
        )


def _skip_repeated_headers(header: Row, rows_below: Iterable[Row], headers: KnownHeaders) -> Iterator[Row]:
    """Yield the rows that are not the header again. Refuse a second header whose columns differ from the first's.

    Files that were joined end to end repeat their header, perhaps spelt otherwise.
    """
    # A text longer than this is no header, so it is not worth folding.
    max_length = max(4 * max(map(len, header.values)), LONGEST_USUAL_HEADER)

    def read_as_header(value: str) -> Column | str:
        if len(value) > max_length:
            return value
        return headers.recognise(value) or fold(value)

    header_meanings = [read_as_header(value) for value in header.values]
    header_names = set(header_meanings) - {""}
    header_spellings = {fold(value[:max_length]) for value in header.values if value}

    def is_second_header(row: Row) -> bool:
        if read_as_header(row.values[0]) not in header_meanings:
            return False
        row_names = {read_as_header(value) for value in row.values} - {""}
        shares_names = len(row_names & header_names) > 1
        one_includes_the_other = row_names <= header_names or header_names <= row_names
        if not (shares_names and one_includes_the_other):
            return False
        return any(fold(value[:max_length]) in header_spellings for value in row.values)

    for row in rows_below:
        if row.values == header.values:
            continue
        if not is_second_header(row):
            yield row
        elif [read_as_header(value) for value in row.values] != header_meanings[: len(row.values)]:
            raise InputError(
                _(
                    "Row %(row)s is a second header, with other columns than row %(header)s. "
                    "Put the rows below it in the first header's columns, and remove it.",
                    row=row.number,
                    header=header.number,
                )
            )
