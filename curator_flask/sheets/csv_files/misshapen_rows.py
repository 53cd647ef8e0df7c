"""Finds the rows of a CSV file that a stray separator or line break has put out of shape.

A spreadsheet program quotes every text that needs it. People and simple scripts do not, and their files still parse,
but into other rows or columns than were meant.
"""

from itertools import pairwise
from typing import NamedTuple

from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.sheets import cells
from curator_flask.sheets.csv_files import parsing
from curator_flask.sheets.tables import Row, Table
from graders.support.text import trim

# How many rows show what each column usually holds.
SAMPLED_ROWS = 200


class ValueShape(NamedTuple):
    """A rough description of a value. The values of one column tend to share it."""

    is_blank: bool
    has_several_words: bool
    is_in_capitals: bool
    has_digit: bool


def describe_shape(value: str) -> ValueShape:
    start = trim(value[:100])
    return ValueShape(
        is_blank=not start,
        has_several_words=" " in start,
        is_in_capitals=start.isupper(),
        has_digit=any(character.isdigit() for character in start),
    )


def check_rows_past_header(table: Table, text: str, separator: str) -> None:
    """Refuse, or add a note about, rows with blank cells past the header's last.

    Such a row has a spare separator: at its end, which does no harm, or in a text that lacks quotes.
    """
    header = table.header
    wide_rows = [row for row in table.rows if row.written > header.written and len(row.values) <= len(header.values)]
    if not wide_rows:
        return
    prose_row_numbers = parsing.find_rows_with_spaced_separator(text, separator)
    if header.number in prose_row_numbers:  # A space after the separator is then no sign of prose.
        prose_row_numbers = set()
    has_several_rows = len(table.rows) > 1
    usual_width = min(row.written for row in table.rows) if has_several_rows else header.written

    for row in wide_rows:
        if row.written > usual_width and (row.number in prose_row_numbers or _has_shifted(table, row, separator)):
            raise InputError(
                _(
                    "Row %(row)s reaches column %(column)s, past the last header. Put quotes around a text that holds "
                    "the separator, or remove the separator at the row's end.",
                    row=row.number,
                    column=cells.column_letters(row.written - 1),
                )
            )
    doubtful_rows = [
        row for row in wide_rows if row.number in prose_row_numbers or (has_several_rows and row.written > usual_width)
    ]
    if doubtful_rows:
        table.notes.append(
            _(
                "Some rows have more separators than the header, starting with row %(row)s. If a text there contains "
                "the separator and has no quotes, the values after it are in the wrong columns.",
                row=doubtful_rows[0].number,
            )
        )


def check_broken_lines(table: Table) -> None:
    """Refuse two short rows that make one whole row between them, in a file whose other rows are mostly whole."""
    width = table.header.written
    broken_pairs = [(first, second) for first, second in pairwise(table.rows) if _make_one_row(first, second, width)]
    if not broken_pairs:
        return
    short_count = sum(1 for row in table.rows if row.written < width)
    # A file that leaves out blank last cells has short rows that pair up with no other.
    short_rows_pair_up = short_count <= 2 * len(broken_pairs)
    most_rows_are_whole = 2 * short_count <= len(table.rows)
    if not (short_rows_pair_up and most_rows_are_whole):
        return
    first, second = broken_pairs[0]
    if _fits_better_elsewhere(table, second, column=second.written - 1, other_column=width - 1):
        raise InputError(
            _(
                "Row %(row)s ends early and seems to continue in the next row. Put quotes around a text that has a "
                "line break, or give each row all of its separators.",
                row=first.number,
            )
        )


def _make_one_row(first: Row, second: Row, width: int) -> bool:
    """Return whether two short rows would be one whole row if the line break between them were inside a cell."""
    return max(first.written, second.written) < width and first.written + second.written - 1 == width


def _has_shifted(table: Table, row: Row, separator: str) -> bool:
    """Return whether a row's spare separator is inside a value, so that the values after it are a column late."""
    # A decimal comma cuts 12,50 into two cells.
    if separator == "," and any(left[-1:].isdigit() and right.isdigit() for left, right in pairwise(row.values)):
        return True
    return any(
        _fits_better_elsewhere(table, row, column, other_column=column - 1) for column in range(1, len(row.values))
    )


def _fits_better_elsewhere(table: Table, row: Row, column: int, other_column: int) -> bool:
    """Return whether a row's value is more like the other rows' values in another column than those in its own."""
    value = table.cell(row, column)
    if not trim(value):
        return False
    other_rows = [sampled for sampled in table.rows[:SAMPLED_ROWS] if sampled is not row]
    likeness_here = _rate_likeness(value, [table.cell(other_row, column) for other_row in other_rows])
    likeness_there = _rate_likeness(value, [table.cell(other_row, other_column) for other_row in other_rows])
    return likeness_there > likeness_here


def _rate_likeness(value: str, column_values: list[str]) -> int:
    """Return 2 if a column has this very value, 1 if it has one of the same shape, and otherwise 0."""
    if value in column_values:
        return 2
    return 1 if describe_shape(value) in map(describe_shape, column_values) else 0
