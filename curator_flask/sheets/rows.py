"""Collects a sheet's or a CSV file's rows, dropping the empty ones and enforcing the size limits."""

from collections.abc import Iterable, Iterator, Sequence

from curator_flask.config import settings
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.sheets.column_mapping.columns import check_column_count
from curator_flask.sheets.header_choice import HEADER_SEARCH_ROWS
from curator_flask.sheets.tables import Row
from graders.support.text import trim


def number_filled_rows(records: Iterable[Sequence[str]]) -> Iterator[Row]:
    """Yield a row for each record that has a value. Empty records still count in the numbering."""
    for number, values in enumerate(records, 1):
        width = len(values)
        while width and not trim(values[width - 1]):
            width -= 1
        if width:
            yield Row(number, list(values[:width]), written=len(values))


def build_row(number: int, values_by_column: dict[int, str]) -> Row | None:
    """Return a row with blanks in the columns that have no value, or None if all are blank."""
    width = max((column + 1 for column, value in values_by_column.items() if trim(value)), default=0)
    if not width:
        return None
    return Row(number, [values_by_column.get(column, "") for column in range(width)])


def collect_within_limits(rows: Iterable[Row]) -> list[Row]:
    """Return the rows as a list, or refuse the file at the first row past a limit."""
    collected: list[Row] = []
    characters = 0
    for row in rows:
        check_column_count(len(row.values), row.number)
        # The text is counted because a workbook stores a repeated cell only once.
        characters += sum(map(len, row.values))
        check_unpacked_size(characters)
        # The first rows may be a title and the header, not cases.
        check_case_count(len(collected) - HEADER_SEARCH_ROWS)
        collected.append(row)
    return collected


def check_unpacked_size(size: int) -> None:
    limit = settings().max_unpacked_mb
    if size > limit * 1_000_000:
        raise InputError(_("When it is unpacked, the file is larger than the limit of %(limit)s MB.", limit=limit))


def check_case_count(count: int) -> None:
    limit = settings().max_cases
    if count > limit:
        raise InputError(_("The file has more cases than the limit of %(limit)s.", limit=limit))
