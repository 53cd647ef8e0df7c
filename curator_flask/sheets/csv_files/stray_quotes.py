"""Finds the rows of a delimited file that two quotes, which were only text, have joined into one cell.

Such a file is also valid CSV with a cell of several lines. It is read as that, unless the text between the quotes
holds values that belong in the table's columns.
"""

import re
from collections import Counter, defaultdict
from enum import IntEnum, auto

from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.sheets import rows
from curator_flask.sheets.csv_files.stray_marks import shape_of
from curator_flask.sheets.tables import Row, Table
from graders.support.text import trim

# A comma or a semicolon as prose has it: before a space, at the end of a line, or as a decimal mark.
PUNCTUATION = re.compile(r"[,;](?=\s|$)|(?<=\d),(?=\d)")
BARE_LINE_FEED = re.compile(r"(?<!\r)\n.")
# So many lines of a text seldom resemble the table's rows by chance.
MANY_LINES = 5
FEW_ROWS = 5

Lines = list[list[str]]


class Evidence(IntEnum):
    """How strongly the values between two quotes suggest that its lines are rows of the table."""

    NONE = auto()
    WEAK = auto()
    DOUBTFUL = auto()
    STRONG = auto()


class ColumnValues:
    """The values that each column holds when the file is read as written, and their shapes."""

    def __init__(self, table: Table) -> None:
        self._row_count = len(table.rows)
        self._cells = {cell for row in table.rows for cell in enumerate(row.values) if trim(cell[1])}
        self._shapes = {(column, shape_of(value)) for column, value in self._cells}

    def weigh(self, row: Row, lines: Lines) -> Evidence:
        """Compare the values inside a row's quotes with the columns that they would fall in."""
        # The row's cells outside the quotes are in their columns under either reading, so they show nothing.
        values = Counter(cell for line in lines for cell in enumerate(line)) - Counter(enumerate(row.values))
        by_column = defaultdict(list)
        for column, value in values.elements():
            if trim(value) and '"' not in value:
                by_column[column].append(value)
        return max((self._weigh_column(*entry) for entry in by_column.items()), default=Evidence.NONE)

    def _weigh_column(self, column: int, values: list[str]) -> Evidence:
        known = [value for value in values if (column, value) in self._cells]
        if 2 * len(known) > len(values):
            return Evidence.STRONG if len(known) > 1 else Evidence.DOUBTFUL
        alike = [value for value in values if (column, shape_of(value)) in self._shapes]
        if 2 * len(alike) <= len(values):
            return Evidence.NONE
        # In a short file, or one that is mostly inside the quotes, too few rows show what the column usually holds.
        repeated = sum(count for count in Counter(alike).values() if count > 1)
        if self._row_count <= max(FEW_ROWS, len(values)) and 4 * repeated > 3 * len(values):
            return Evidence.STRONG
        return Evidence.DOUBTFUL if len(alike) >= MANY_LINES else Evidence.WEAK


def free_swallowed_rows(table: Table, text: str, separator: str, has_spaced_header: bool) -> None:
    """Split the rows that a quote which was only text has joined into one cell. Refuse where that is not certain."""
    width = table.header.written
    if width < 2:
        return
    marks_breaks = _marks_breaks_in_cells(text)
    swallowed: dict[int, Lines] = {}
    has_real_line_breaks = False
    for row in table.rows:
        is_sound = marks_breaks and row.written >= width
        lines = [] if is_sound else _swallowed_lines(row, separator, width, has_spaced_header)
        if lines:
            swallowed[row.number] = lines
        elif any("\n" in value for value in row.values):
            has_real_line_breaks = True
    if not swallowed:
        return

    columns = ColumnValues(table)
    freed: list[Row] = []
    split_rows: list[int] = []
    kept_rows: list[int] = []
    added = 0
    for row in table.rows:
        number = row.number + added
        lines = swallowed.get(row.number, [])
        filled = [line for line in lines if any(map(trim, line))]
        evidence = columns.weigh(row, lines) if lines else Evidence.NONE
        if lines and row.written < width and not has_real_line_breaks:  # No program writes a row that is short.
            evidence = max(evidence, Evidence.DOUBTFUL)
        if evidence < Evidence.DOUBTFUL:
            freed.append(row._replace(number=number))
            if evidence == Evidence.WEAK and not has_real_line_breaks:
                kept_rows.append(number)
            continue
        are_whole = len(filled) > 1 and all(len(line) == width for line in filled)
        if evidence == Evidence.DOUBTFUL or has_real_line_breaks or not are_whole:
            raise _doubtful_quote(number)
        freed += [line._replace(number=number + line.number - 1) for line in rows.filled_rows(lines)]
        split_rows.append(number)
        added += len(lines) - 1
    table.rows = freed
    table.notes += _notes(split_rows, kept_rows)


def _marks_breaks_in_cells(text: str) -> bool:
    """Whether rows end in CR LF and the lines of a cell in LF alone, as Excel and most CSV libraries write them."""
    first_line_end = text.find("\n")
    return text[first_line_end - 1 : first_line_end] == "\r" and bool(BARE_LINE_FEED.search(text))


def _swallowed_lines(row: Row, separator: str, width: int, has_spaced_header: bool) -> Lines:
    """Read a row as if its quotes were text. Return its lines if most of them then make whole rows of the table."""
    is_short = row.written < width
    suspects = [value for value in row.values if separator in value and (is_short or "\n" in value)]
    # A quote inside a quoted cell was doubled, so whoever wrote the file knew the rules.
    if not suspects or any('"' in value for value in suspects):
        return []
    cells = row.values + [""] * (row.written - len(row.values))
    lines: Lines = [[]]
    for value in cells:
        if value not in suspects:
            lines[-1].append(value)
            continue
        first, *others = f'"{value}"'.split("\n")
        lines[-1] += first.split(separator)
        lines += [line.split(separator) for line in others]

    texts = [line for value in suspects for line in value.split("\n") if separator in line]
    prose = 0 if has_spaced_header else sum(separator not in PUNCTUATION.sub("", line) for line in texts)
    widths = [len(line) for line in lines if any(map(trim, line))]
    are_rows = widths[0] == width and max(widths) == width and 2 * widths.count(width) > len(widths)
    return lines if are_rows and 2 * prose < len(texts) else []


def _notes(split_rows: list[int], kept_rows: list[int]) -> list[str]:
    notes = []
    if split_rows:
        notes.append(
            _(
                'The quote (") that opens in row %(row)s is read as part of the text, so the rows below it stay apart.',
                row=split_rows[0],
            )
        )
    if kept_rows:
        notes.append(
            _(
                "Row %(row)s has a quoted text of several lines, which is read as one cell. If those lines are "
                'separate cases, put quotes around each text that has a quote ("), and write that quote twice ("").',
                row=kept_rows[0],
            )
        )
    return notes


def _doubtful_quote(row: int) -> InputError:
    return InputError(
        _(
            'Row %(row)s opens a quote (") that takes in what look like other cells or rows. If the quote is part of '
            'the text, put quotes around that cell and write it twice (""). If it is all one cell, '
            "save the file as .xlsx.",
            row=row,
        )
    )
