"""Chooses which of a sheet's or a CSV file's first rows is the header."""

import re
from collections import Counter
from collections.abc import Sequence

from curator_flask.sheets.column_mapping.columns import KnownHeaders
from curator_flask.sheets.tables import Row
from graders.support.text import trim

# The header is looked for among this many non-empty rows.
HEADER_SEARCH_ROWS = 30
LONGEST_USUAL_HEADER = 60
# Matches 42, 1.234,50 and 31/12/2026, but not 2026, which could be a column's name.
NUMBER_BUT_NO_YEAR = re.compile(r"(?!(?:19|20)\d\d$)\d[\d.,/-]*")


def choose_header(rows: Sequence[Row], headers: KnownHeaders) -> Row:
    """Return the first of the top rows that names the most known columns. Whatever is above it is a title."""
    top_rows = rows[:HEADER_SEARCH_ROWS]
    scores = [_score_as_header(top_rows, index, headers) for index in range(len(top_rows))]
    best_score = max(scores)
    if best_score == 0:
        return _guess_header_by_shape(top_rows)
    return top_rows[scores.index(best_score)]


def count_known_columns(row: Row, headers: KnownHeaders) -> int:
    """Count the different columns (the label, tags, inputs and references) that a row's values name."""
    return len({headers.recognise(value) for value in row.values} - {None})


def has_captions(row: Row) -> bool:
    """Return whether a row alternates captions and values, like the title `Setor:;Jurídico;Por:;Ana`."""
    return [trim(value).endswith(":") for value in row.values[:4]] == [True, False, True, False]


def _score_as_header(top_rows: Sequence[Row], index: int, headers: KnownHeaders) -> int:
    known_columns = count_known_columns(top_rows[index], headers)
    # One known word inside a table is a value, such as the class OFICIO in a file whose input is "oficio".
    if known_columns == 1 and _is_inside_a_table(top_rows, index):
        return 0
    return known_columns


def _is_inside_a_table(top_rows: Sequence[Row], index: int) -> bool:
    """Return whether the rows above this one look like the start of its table, rather than like a title."""
    row = top_rows[index]
    min_filled = max(2, row.filled_count)
    full_rows_above = [above for above in top_rows[:index] if above.filled_count >= min_filled]
    if len(full_rows_above) != 1:
        return bool(full_rows_above)
    is_directly_below = full_rows_above[0].number + 1 == row.number
    return is_directly_below or _has_value_repeated_below(row, top_rows[index + 1 :])


def _guess_header_by_shape(top_rows: Sequence[Row]) -> Row:
    """Choose a header when no row names a known column.

    It is the first of the widest rows, unless that is a case: one with a stray cell, or one under unnamed columns.
    """
    widest = max(top_rows, key=lambda row: 0 if has_captions(row) else row.filled_count)
    index = top_rows.index(widest)

    # A row that fills other columns than most rows do has a stray cell. The header is then a usual row above it.
    rows_per_shape = Counter(row.filled_columns for row in top_rows if row.filled_count > 1)
    if rows_per_shape and rows_per_shape[widest.filled_columns] < max(rows_per_shape.values()):
        usual_columns = max(rows_per_shape, key=lambda shape: rows_per_shape[shape])
        candidates = [
            row for row in top_rows[:index] if usual_columns <= row.filled_columns and not _is_a_title(row, top_rows)
        ]
        if candidates:
            index = top_rows.index(candidates[0])

    # A header that leaves some columns unnamed is narrower than its cases, so climb past those.
    while _has_table_row_directly_above(top_rows, index) and _looks_like_a_case(top_rows, index):
        index -= 1
    return top_rows[index]


def _has_table_row_directly_above(top_rows: Sequence[Row], index: int) -> bool:
    if index == 0:
        return False
    above = top_rows[index - 1]
    return above.number + 1 == top_rows[index].number and len(above.values) > 1


def _is_a_title(row: Row, top_rows: Sequence[Row]) -> bool:
    """Return whether a row starts with a caption, or has an empty row under it in a table that has few."""
    numbers_below = [below.number for below in top_rows if below.number > row.number]
    rows_spanned = numbers_below[-1] - numbers_below[0] + 1
    table_has_few_gaps = 3 * len(numbers_below) > 2 * rows_spanned
    has_gap_below = numbers_below[0] > row.number + 1
    return (has_gap_below and table_has_few_gaps) or trim(row.values[0]).endswith(":")


def _looks_like_a_case(top_rows: Sequence[Row], index: int) -> bool:
    """Return whether a row holds what a header would not: a value that recurs, a number, or a long text."""
    row = top_rows[index]
    rows_below = [below for below in top_rows[index + 1 :] if below.values != row.values]
    if _has_value_repeated_below(row, rows_below):
        return True
    if any(NUMBER_BUT_NO_YEAR.fullmatch(trim(value)) for value in row.values):
        return True
    if not rows_below:
        return False
    return any(
        len(value) > LONGEST_USUAL_HEADER and len(value_below) > LONGEST_USUAL_HEADER
        for value, value_below in zip(row.values, rows_below[0].values, strict=False)
    )


def _has_value_repeated_below(row: Row, rows_below: Sequence[Row]) -> bool:
    """Return whether one of a row's values comes again further down its column."""
    cells = {(column, value) for column, value in enumerate(row.values) if value}
    return any(not cells.isdisjoint(enumerate(below.values)) for below in rows_below)
