"""Reads CSV and its relatives. The separator is the one under which the header makes the most sense."""

import csv
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from curator_flask.core.errors import InputError
from curator_flask.core.language import _
from curator_flask.core.settings import settings
from curator_flask.sheets import rows
from curator_flask.sheets.columns import Headers
from curator_flask.sheets.tables import Options, Row, Table

SEPARATORS = ",;\t"
EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)
LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")

csv.field_size_limit(sys.maxsize)  # The limit on a cell is checked where its row and column are known.


def read(text: str, headers: Headers, options: Options) -> Table:
    declared = EXCEL_SEPARATOR_LINE.match(text)
    text = text[declared.end() :] if declared else text
    separator = options.separator or (declared and declared[1])
    separator = separator or max(SEPARATORS, key=lambda candidate: _fit(text, candidate, headers))
    found = rows.within_limits(_rows(text, separator))
    if not found:
        raise InputError(_("The file is empty."))
    table = rows.to_table(found, headers, options.header_row)
    table.separator = separator
    return table


def _fit(text: str, separator: str, headers: Headers) -> tuple[int, bool, int]:
    """Higher is better: columns recognised, then no row wider than the header, then more columns."""
    top: list[Row] = []
    with suppress(InputError):  # The wrong separator often breaks the quoting, some rows below the header.
        for row in islice(_rows(text, separator), rows.HEADER_SEARCH_ROWS):
            top.append(Row(row.number, row.values[: settings().max_columns + 1]))
    if not top:
        return -1, False, 0
    header = rows.find_header(top, headers)
    score, width = rows.header_score(header, headers), len(header.values)
    if width > 1:
        return score, True, width
    # A header of one column shows no separator, so the rows must.
    try:
        below = islice(_rows(text, separator), settings().max_cases + rows.HEADER_SEARCH_ROWS)
        return score, all(len(row.values) == 1 for row in below if row.number > header.number), 1
    except InputError:
        return score, False, 1


def _rows(text: str, separator: str) -> Iterator[Row]:
    return rows.filled_rows(_records(text, separator))


def _records(text: str, separator: str) -> Iterator[list[str]]:
    lines = (f"{line[1]}\n" for line in LINE.finditer(text))
    read_so_far = 0
    try:
        for record in csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True):
            read_so_far += 1
            yield record
    except csv.Error:
        raise InputError(
            _(
                'Row %(row)s opens a quote (") that does not close at the end of its cell. '
                'Close it, and write any quote inside the cell twice ("").',
                row=read_so_far + 1,
            )
        ) from None
