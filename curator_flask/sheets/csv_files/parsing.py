"""Parses CSV text into rows, given its separator."""

import csv
import re
import sys
from collections.abc import Iterator
from itertools import pairwise

from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.sheets.rows import number_filled_rows
from curator_flask.sheets.tables import Row

# One line, with its ending outside the group. Unlike `str.splitlines`, it ends only at CR or LF.
LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
# Programs write ="00123" or '00123 so that Excel keeps a text as it is.
FORMULA_GUARD = re.compile(r'="((?:[^"]|"")*)"')
APOSTROPHE_GUARD = re.compile(r"'([-+]?\d[\d.,/ -]{2,}|=[^']+)")
# The ```csv and ``` lines around a table that was copied from Markdown.
CODE_FENCE = re.compile(r"```\w*")

csv.field_size_limit(sys.maxsize)  # The limit on a cell is checked where its row and column are known.


class QuotingError(InputError):
    """A file's quotes do not follow the standard, from this row on."""

    def __init__(self, message: str, row_number: int) -> None:
        super().__init__(message)
        self.row_number = row_number


def parse_rows(text: str, separator: str) -> Iterator[Row]:
    """Yield the rows that are not empty. Refuse the file on reaching a quote that does not close."""
    return number_filled_rows(_parse_records(text, separator))


def has_spaced_header(header: Row, separator: str, text: str) -> bool:
    """Return whether the header's first cells are written with a space after the separator, as in `a, b`."""
    return _has_spaced_separator(header.values[:4], separator, text)


def find_rows_with_spaced_separator(text: str, separator: str) -> set[int]:
    """Return the numbers of the rows that have a space after an unquoted separator, as prose does."""
    lines = list(_split_lines(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    row_numbers = set()
    first_line = 0
    for number, record in enumerate(reader, 1):
        record_text = "".join(lines[first_line : reader.line_num])
        if _has_spaced_separator(record, separator, record_text):
            row_numbers.add(number)
        first_line = reader.line_num
    return row_numbers


def _has_spaced_separator(values: list[str], separator: str, text: str) -> bool:
    """Return whether the text has two of these cells with no quotes, and a space after the separator."""
    return any(f"{left}{separator} {right}" in text for left, right in pairwise(values) if left and right)


def _parse_records(text: str, separator: str) -> Iterator[list[str]]:
    records_read = 0
    try:
        for record in csv.reader(_split_lines(text), delimiter=separator, strict=True, skipinitialspace=True):
            records_read += 1
            is_fence = len(record) == 1 and CODE_FENCE.fullmatch(record[0])
            yield [] if is_fence else [_remove_excel_guard(value) for value in record]
    except csv.Error:
        raise QuotingError(
            _(
                'Row %(row)s opens a quote (") that does not close at the end of its cell. '
                'Close it, and write any quote inside the cell twice ("").',
                row=records_read + 1,
            ),
            row_number=records_read + 1,
        ) from None


def _split_lines(text: str) -> Iterator[str]:
    """Yield each line, ending in a line feed."""
    # Files that were joined end to end keep their byte order marks.
    return (line[1].removeprefix("\ufeff") + "\n" for line in LINE.finditer(text))


def _remove_excel_guard(value: str) -> str:
    """Turn ="00123" and '00123 into 00123."""
    if not value.startswith(("=", "'")):
        return value
    if guarded := FORMULA_GUARD.fullmatch(value.rstrip()):
        return guarded[1].replace('""', '"')
    guarded = APOSTROPHE_GUARD.fullmatch(value)
    return guarded[1] if guarded else value
