"""Finds the rows of a CSV file that two quotes, which were only text, have joined into one cell.

Such a file is also valid CSV with a cell of several lines. It is read as that, unless the text between the quotes
holds values that belong in the table's columns.
"""

import re
from collections import Counter, defaultdict
from enum import IntEnum, auto

from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.sheets import rows
from curator_flask.sheets.csv_files import parsing
from curator_flask.sheets.csv_files.misshapen_rows import describe_shape
from curator_flask.sheets.tables import Row, Table
from graders.support.text import trim

# A comma or a semicolon as prose has it: before a space, at the end of a line, or as a decimal mark.
PUNCTUATION = re.compile(r"[,;](?=\s|$)|(?<=\d),(?=\d)")
# A line feed with no carriage return before it, and more text after it.
BARE_LINE_FEED = re.compile(r"(?<!\r)\n.")
# So many lines of a text seldom resemble the table's rows by chance.
MANY_LINES = 5
# So few rows cannot show what a column usually holds.
FEW_ROWS = 5

# The cells of each line that one row would make if its quotes were only text.
Lines = list[list[str]]


class Evidence(IntEnum):
    """How strongly the values between two quotes suggest that its lines are rows of the table."""

    NONE = auto()  # The row stays as it is.
    WEAK = auto()  # The row stays, usually with a note.
    DOUBTFUL = auto()  # The file is refused.
    STRONG = auto()  # The row is split, if nothing else speaks against that.


class ColumnValues:
    """The values that each column holds when the file is read as written, and their shapes."""

    def __init__(self, table: Table) -> None:
        self._row_count = len(table.rows)
        self._cells = {cell for row in table.rows for cell in row.filled_cells}
        self._shapes = {(column, describe_shape(value)) for column, value in self._cells}

    def weigh(self, row: Row, lines: Lines) -> Evidence:
        """Compare the values inside a row's quotes with the columns that they would fall in."""
        # The row's cells outside the quotes are in their columns under either reading, so they show nothing.
        quoted_cells = Counter(cell for line in lines for cell in enumerate(line)) - Counter(enumerate(row.values))
        values_by_column = defaultdict(list)
        for column, value in quoted_cells.elements():
            if trim(value) and '"' not in value:
                values_by_column[column].append(value)
        weights = [self._weigh_column(column, values) for column, values in values_by_column.items()]
        return max(weights, default=Evidence.NONE)

    def _weigh_column(self, column: int, values: list[str]) -> Evidence:
        known_values = [value for value in values if (column, value) in self._cells]
        if 2 * len(known_values) > len(values):
            return Evidence.STRONG if len(known_values) > 1 else Evidence.DOUBTFUL
        similar_values = [value for value in values if (column, describe_shape(value)) in self._shapes]
        if 2 * len(similar_values) <= len(values):
            return Evidence.NONE
        # In a short file, or one that is mostly inside the quotes, too few rows show what the column usually holds.
        has_few_rows = self._row_count <= max(FEW_ROWS, len(values))
        repeated_count = sum(count for count in Counter(similar_values).values() if count > 1)
        if has_few_rows and 4 * repeated_count > 3 * len(values):
            return Evidence.STRONG
        return Evidence.DOUBTFUL if len(similar_values) >= MANY_LINES else Evidence.WEAK


def split_joined_rows(table: Table, text: str, separator: str) -> None:
    """Split the rows that a quote which was only text has joined into one cell. Refuse where that is not certain."""
    width = table.header.written
    if width < 2:
        return
    lines_by_row = _find_suspect_rows(table, text, separator)
    if not lines_by_row:
        return
    other_rows = (row for row in table.rows if row.number not in lines_by_row)
    has_real_line_breaks = any("\n" in value for row in other_rows for value in row.values)

    column_values = ColumnValues(table)
    new_rows: list[Row] = []
    split_rows: list[int] = []
    kept_rows: list[int] = []
    added_count = 0
    for row in table.rows:
        number = row.number + added_count
        lines = lines_by_row.get(row.number, [])
        evidence = column_values.weigh(row, lines) if lines else Evidence.NONE
        if lines and row.written < width and not has_real_line_breaks:  # No program writes a row that is short.
            evidence = max(evidence, Evidence.DOUBTFUL)

        if evidence < Evidence.DOUBTFUL:
            new_rows.append(row._replace(number=number))
            if evidence == Evidence.WEAK and not has_real_line_breaks:
                kept_rows.append(number)
        elif evidence == Evidence.STRONG and not has_real_line_breaks and _are_whole_rows(lines, width):
            new_rows += [line._replace(number=number + line.number - 1) for line in rows.number_filled_rows(lines)]
            split_rows.append(number)
            added_count += len(lines) - 1
        else:
            raise _make_doubtful_quote_error(number)
    table.rows = new_rows
    table.notes += _write_notes(split_rows, kept_rows)


def _find_suspect_rows(table: Table, text: str, separator: str) -> dict[int, Lines]:
    """Return, by row number, the lines of each row that may be several rows joined by stray quotes."""
    width = table.header.written
    has_spaced_header = parsing.has_spaced_header(table.header, separator, text)
    trusts_whole_rows = _marks_breaks_in_cells(text)
    lines_by_row = {}
    for row in table.rows:
        if trusts_whole_rows and row.written >= width:
            continue
        if lines := _read_quotes_as_text(row, separator, width, has_spaced_header):
            lines_by_row[row.number] = lines
    return lines_by_row


def _marks_breaks_in_cells(text: str) -> bool:
    """Return whether rows end in CR LF and a cell's lines in LF alone, as Excel and most CSV libraries write them."""
    first_line_end = text.find("\n")
    return text[first_line_end - 1 : first_line_end] == "\r" and bool(BARE_LINE_FEED.search(text))


def _read_quotes_as_text(row: Row, separator: str, width: int, has_spaced_header: bool) -> Lines:
    """Read a row as if its quotes were text. Return its lines if most of them then make whole rows of the table."""
    is_short = row.written < width
    suspects = [value for value in row.values if separator in value and (is_short or "\n" in value)]
    # A quote inside a quoted cell was doubled, so whoever wrote the file knew the rules.
    if not suspects or any('"' in value for value in suspects):
        return []
    lines = _split_suspect_values(row, suspects, separator)
    widths = _measure_filled_lines(lines)
    are_rows = widths[0] == width and max(widths) == width and 2 * widths.count(width) > len(widths)
    is_prose = not has_spaced_header and _is_mostly_prose(suspects, separator)
    return lines if are_rows and not is_prose else []


def _split_suspect_values(row: Row, suspects: list[str], separator: str) -> Lines:
    """Put the quotes back around the suspect values, and cut those at their line breaks and separators."""
    blank_last_cells = [""] * (row.written - len(row.values))
    lines: Lines = [[]]
    for value in row.values + blank_last_cells:
        if value not in suspects:
            lines[-1].append(value)
            continue
        first_line, *later_lines = f'"{value}"'.split("\n")
        lines[-1] += first_line.split(separator)
        lines += [line.split(separator) for line in later_lines]
    return lines


def _is_mostly_prose(values: list[str], separator: str) -> bool:
    """Return whether at least half of the lines that have the separator use it only as punctuation."""
    lines = [line for value in values for line in value.split("\n") if separator in line]
    prose_count = sum(1 for line in lines if separator not in PUNCTUATION.sub("", line))
    return 2 * prose_count >= len(lines)


def _are_whole_rows(lines: Lines, width: int) -> bool:
    widths = _measure_filled_lines(lines)
    return len(widths) > 1 and all(line_width == width for line_width in widths)


def _measure_filled_lines(lines: Lines) -> list[int]:
    """Return the number of cells in each line that is not blank."""
    return [len(line) for line in lines if any(map(trim, line))]


def _write_notes(split_rows: list[int], kept_rows: list[int]) -> list[str]:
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


def _make_doubtful_quote_error(row_number: int) -> InputError:
    return InputError(
        _(
            'Row %(row)s opens a quote (") that seems to include other cells or rows. If the quote is part of the '
            'text, put quotes around that cell and write it twice (""). If it is all one cell, save the file as '
            ".xlsx.",
            row=row_number,
        )
    )
