"""Finds the rows of a delimited file that a stray separator or line break has put out of shape.

A spreadsheet program quotes every text that needs it. People and simple scripts do not, and their files still parse,
but into other rows or columns than were meant.
"""

from itertools import pairwise

from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.sheets.tables import Row, Table
from graders.support.text import trim

SAMPLED_ROWS = 200


def check_broken_lines(table: Table) -> None:
    """Refuse two short rows that make one whole row between them, in a file whose other rows are mostly whole."""
    width = table.header.written
    short = sum(row.written < width for row in table.rows)
    halves = [
        first
        for first, second in pairwise(table.rows)
        if max(first.written, second.written) < width and first.written + second.written - 1 == width
    ]
    # A file that leaves out blank last cells has short rows that pair up with no other.
    if halves and short <= 2 * len(halves) and 2 * short <= len(table.rows) and _is_cut_text(table, halves[0]):
        raise InputError(
            _(
                "Row %(row)s ends early and seems to go on in the next row. Put quotes around a text that has a "
                "line break, or give each row all of its separators.",
                row=halves[0].number,
            )
        )


def _is_cut_text(table: Table, first: Row) -> bool:
    """Whether the next row's last cell fits the table's last column better than the column that it is in."""
    second = table.rows[table.rows.index(first) + 1]
    return _fits_better(table, second, second.written - 1, table.header.written - 1)


def has_shifted(table: Table, row: Row, separator: str) -> bool:
    """Whether a row with a spare separator has it inside a value, so that the values after it are a column late."""
    if separator == "," and any(one[-1:].isdigit() and other.isdigit() for one, other in pairwise(row.values)):
        return True
    return any(_fits_better(table, row, index, index - 1) for index in range(1, len(row.values)))


def _fits_better(table: Table, row: Row, index: int, other_index: int) -> bool:
    """Whether one of a row's values is more like the other rows' values in another column than those in its own."""
    value = table.cell(row, index)
    sample = [other for other in table.rows[:SAMPLED_ROWS] if other is not row]

    def likeness(column: int) -> int:
        values = [table.cell(other, column) for other in sample]
        return 2 if value in values else int(shape_of(value) in map(shape_of, values))

    return bool(trim(value)) and likeness(other_index) > likeness(index)


def shape_of(value: str) -> tuple[bool, bool, bool, bool]:
    """Whether a value is blank, has several words, is in capitals, and has a digit."""
    start = trim(value[:100])
    return not start, " " in start, start.isupper(), any(character.isdigit() for character in start)
