"""Reads CSV and its relatives. The separator is the one under which the file makes the best table."""

import csv
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise

from curator_flask.config import settings
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.sheets import cells, header_rows, rows
from curator_flask.sheets.column_mapping.columns import Headers
from curator_flask.sheets.csv_files import stray_marks, stray_quotes
from curator_flask.sheets.tables import SEPARATORS, ReadOptions, Row, Table

EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)
LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
# Any text can be read as one column. A separator is better if over half of the rows agree on their columns.
ONE_COLUMN_FIT = 0.5
# A row that is wider than its header will be refused by name, which is better than reading it as one cell.
WIDE_ROW_FIT = 0.6
# Programs write ="00123" or '00123 so that Excel keeps a text as it is.
FORMULA_GUARD = re.compile(r'="((?:[^"]|"")*)"')
APOSTROPHE_GUARD = re.compile(r"'([-+]?\d[\d.,/ -]{2,}|=[^']+)")
CODE_FENCE = re.compile(r"```\w*")

csv.field_size_limit(sys.maxsize)  # The limit on a cell is checked where its row and column are known.


def read(text: str, headers: Headers, options: ReadOptions) -> Table:
    declared = EXCEL_SEPARATOR_LINE.match(text)
    text = text[declared.end() :] if declared else text
    separator = options.separator or (declared and declared[1])
    separator = separator or max(SEPARATORS, key=lambda candidate: _fit(text, candidate, headers))
    found = rows.within_limits(_rows(text, separator))
    if not found:
        raise InputError(_("The file is empty."))
    table = header_rows.to_table(found, headers, options.header_row)
    table.separator = separator
    _check_blank_ends(text, separator, table)
    stray_quotes.free_swallowed_rows(table, text, separator, _is_spaced(table.header.values[:4], separator, text))
    stray_marks.check_broken_lines(table)
    return table


def _fit(text: str, separator: str, headers: Headers) -> tuple[int, float, int]:
    """Higher is better: columns recognised, then the share of rows that suit the header, then more columns."""
    top: list[Row] = []
    with suppress(InputError):  # The wrong separator often breaks the quoting, some rows below the header.
        for row in islice(_rows(text, separator), header_rows.HEADER_SEARCH_ROWS):
            top.append(row._replace(values=row.values[: settings().max_columns + 1]))
    if not top:
        return -1, 0, 0
    header = header_rows.find_header(top, headers)
    score, width = header_rows.header_score(header, headers), len(header.values)
    if header.written > 1:
        # Rows may leave out their last cells, unless the header may be prose that was cut at its commas.
        may_be_prose = not score and _is_spaced(header.values[:4], separator, text)
        least = header.written if may_be_prose else 1 if header is top[0] else 2
        below = top[top.index(header) :]
        fitting = sum(row.written >= least and len(row.values) <= header.written for row in below)
        wide = 0 if may_be_prose else sum(len(row.values) > header.written for row in below)
        return score, (fitting + WIDE_ROW_FIT * wide) / len(top), width
    # A header of one column shows no separator, so the rows must.
    try:
        every = islice(_rows(text, separator), settings().max_cases + header_rows.HEADER_SEARCH_ROWS)
        return score, ONE_COLUMN_FIT * all(len(row.values) == 1 for row in every if row.number > header.number), 1
    except InputError:
        return score, 0, 1


def _check_blank_ends(text: str, separator: str, table: Table) -> None:
    """A row with blank cells past the header has a spare separator: at its end, or in a text that lacks quotes."""
    header = table.header
    wide = [row for row in table.rows if row.written > header.written and len(row.values) <= len(header.values)]
    if not wide:
        return
    spaced = _spaced_rows(text, separator)
    if header.number in spaced:  # A space after the separator is then no sign of prose.
        spaced = set()
    usual = min(row.written for row in table.rows) if table.rows[1:] else header.written
    unusual = [row for row in wide if row.written > usual]
    shifted = (row for row in unusual if row.number in spaced or stray_marks.has_shifted(table, row, separator))
    if cut := next(shifted, None):
        raise InputError(
            _(
                "Row %(row)s goes on to column %(column)s, past the last header. "
                "Put quotes around a text that holds the separator, or remove the separator at the row's end.",
                row=cut.number,
                column=cells.column_letters(cut.written - 1),
            )
        )
    if odd := [row for row in wide if row.number in spaced or (table.rows[1:] and row.written > usual)]:
        table.notes.append(
            _(
                "Some rows have more separators than the header, the first being row %(row)s. "
                "If a text there holds one and lacks quotes, its columns have shifted.",
                row=odd[0].number,
            )
        )


def _spaced_rows(text: str, separator: str) -> set[int]:
    lines, found, start = list(_lines(text)), set(), 0
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for number, record in enumerate(reader, 1):
        if _is_spaced(record, separator, "".join(lines[start : reader.line_num])):
            found.add(number)
        start = reader.line_num
    return found


def _is_spaced(values: list[str], separator: str, text: str) -> bool:
    """Whether the text has two of these cells with no quotes, and a space after the separator, as in prose."""
    return any(f"{one}{separator} {other}" in text for one, other in pairwise(values) if one and other)


def _rows(text: str, separator: str) -> Iterator[Row]:
    return rows.filled_rows(_records(text, separator))


def _lines(text: str) -> Iterator[str]:
    """Files that were joined end to end keep their byte order marks."""
    return (line[1].removeprefix("\ufeff") + "\n" for line in LINE.finditer(text))


def _without_guard(value: str) -> str:
    if not value.startswith(("=", "'")):
        return value
    if guarded := FORMULA_GUARD.fullmatch(value.rstrip()):
        return guarded[1].replace('""', '"')
    guarded = APOSTROPHE_GUARD.fullmatch(value)
    return guarded[1] if guarded else value


def _records(text: str, separator: str) -> Iterator[list[str]]:
    read_so_far = 0
    try:
        for record in csv.reader(_lines(text), delimiter=separator, strict=True, skipinitialspace=True):
            read_so_far += 1
            is_fence = len(record) == 1 and CODE_FENCE.fullmatch(record[0])
            yield [] if is_fence else [_without_guard(value) for value in record]
    except csv.Error:
        raise InputError(
            _(
                'Row %(row)s opens a quote (") that does not close at the end of its cell. '
                'Close it, and write any quote inside the cell twice ("").',
                row=read_so_far + 1,
            )
        ) from None
