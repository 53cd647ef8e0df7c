"""Chooses a CSV file's separator (its delimiter): a comma, a semicolon, a tab or a vertical bar."""

import re
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from curator_flask.config import settings
from curator_flask.errors import InputError
from curator_flask.sheets.column_mapping.columns import KnownHeaders
from curator_flask.sheets.csv_files.parsing import has_spaced_header, parse_rows
from curator_flask.sheets.csv_files.quoting import standardise_quotes
from curator_flask.sheets.header_choice import HEADER_SEARCH_ROWS, choose_header, count_known_columns
from curator_flask.sheets.tables import SEPARATORS, Row

# A first line such as sep=; by which a file tells Excel its separator.
EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)
# Any text can be read as one column. A separator is better if over half of the rows agree on their columns.
ONE_COLUMN_FIT = 0.5
# A row that is wider than its header will be refused by name, which is better than reading it as one cell.
WIDE_ROW_FIT = 0.6
HEADER_SEARCH_CHARACTERS = 100_000


class SeparatorScore(NamedTuple):
    """How good a table one separator makes. Higher is better, and the fields are compared in this order."""

    # How many of the header's names are known, such as an input's or a step's.
    known_columns: int
    # The share of the first rows that suit the header, from 0 to 1.
    row_fit: float
    column_count: int


def choose_separator(text: str, headers: KnownHeaders, users_choice: str | None) -> str:
    """Return the user's choice, else what the file's `sep=` line says, else the separator that makes the best table.

    A tie goes to the earliest in SEPARATORS.
    """
    if users_choice:
        return users_choice
    if separator_line := EXCEL_SEPARATOR_LINE.match(text):
        return separator_line[1]
    return max(SEPARATORS, key=lambda separator: _score_separator(text, separator, headers))


def remove_separator_line(text: str) -> str:
    """Return the text without its `sep=` line, if it starts with one."""
    separator_line = EXCEL_SEPARATOR_LINE.match(text)
    return text[separator_line.end() :] if separator_line else text


def _score_separator(text: str, separator: str, headers: KnownHeaders) -> SeparatorScore:
    top_rows = _parse_top_rows(text, separator)
    if not top_rows:  # The header's own quotes may be what is not standard.
        top_rows = _parse_top_rows(standardise_quotes(text[:HEADER_SEARCH_CHARACTERS], separator), separator)
    if not top_rows:
        return SeparatorScore(known_columns=-1, row_fit=0, column_count=0)
    header = choose_header(top_rows, headers)
    known_columns = count_known_columns(header, headers)
    if header.written > 1:
        may_be_prose = known_columns == 0 and has_spaced_header(header, separator, text)
        row_fit = _measure_row_fit(top_rows, header, may_be_prose)
        return SeparatorScore(known_columns, row_fit, column_count=len(header.values))
    # A header of one column shows no separator, so the rows must.
    row_fit = ONE_COLUMN_FIT if _has_one_column_throughout(text, separator, header) else 0
    return SeparatorScore(known_columns, row_fit, column_count=1)


def _parse_top_rows(text: str, separator: str) -> list[Row]:
    """Return the file's first rows, as far as they can be parsed with this separator."""
    top_rows: list[Row] = []
    with suppress(InputError):  # The wrong separator often breaks the quoting, some rows below the header.
        for row in islice(parse_rows(text, separator), HEADER_SEARCH_ROWS):
            top_rows.append(row._replace(values=row.values[: settings().max_columns + 1]))
    return top_rows


def _measure_row_fit(top_rows: list[Row], header: Row, may_be_prose: bool) -> float:
    """Return the share of the top rows that suit the header. A row that is too wide counts in part."""
    # Rows may leave out their last cells, unless the header may be prose that was cut at its commas.
    if may_be_prose:
        min_cells = header.written
    elif header is top_rows[0]:
        min_cells = 1
    else:
        min_cells = 2

    fitting_count = 0
    wide_count = 0
    for row in top_rows[top_rows.index(header) :]:
        if len(row.values) > header.written:
            if not may_be_prose:
                wide_count += 1
        elif row.written >= min_cells:
            fitting_count += 1
    return (fitting_count + WIDE_ROW_FIT * wide_count) / len(top_rows)


def _has_one_column_throughout(text: str, separator: str, header: Row) -> bool:
    rows = islice(parse_rows(text, separator), settings().max_cases + HEADER_SEARCH_ROWS)
    try:
        return all(len(row.values) == 1 for row in rows if row.number > header.number)
    except InputError:
        return False
