"""A sheet's or a CSV file's rows, without the empty ones and within the limits."""

from collections.abc import Iterable, Iterator, Sequence

from curator_flask.config import settings
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.sheets.column_mapping.columns import check_width
from curator_flask.sheets.header_rows import HEADER_SEARCH_ROWS
from curator_flask.sheets.tables import Row
from graders.support.text import trim


def filled_rows(rows: Iterable[Sequence[str]]) -> Iterator[Row]:
    for number, values in enumerate(rows, 1):
        width = len(values)
        while width and not trim(values[width - 1]):
            width -= 1
        if width:
            yield Row(number, list(values[:width]), len(values))


def sparse_row(number: int, values: dict[int, str]) -> Row | None:
    width = max((column + 1 for column, value in values.items() if trim(value)), default=0)
    return Row(number, [values.get(column, "") for column in range(width)]) if width else None


def within_limits(rows: Iterable[Row]) -> list[Row]:
    """Stops at the first row past a limit. The text is counted since a workbook stores a repeated cell only once."""
    found: list[Row] = []
    characters = 0
    for row in rows:
        check_width(len(row.values), row.number)
        characters += sum(map(len, row.values))
        check_unpacked(characters)
        check_length(len(found) - HEADER_SEARCH_ROWS)
        found.append(row)
    return found


def check_unpacked(size: int) -> None:
    if size > (limit := settings().max_unpacked_mb) * 1_000_000:
        raise InputError(_("Unpacked, the file is larger than the limit of %(limit)s MB.", limit=limit))


def check_length(count: int) -> None:
    if count > (limit := settings().max_cases):
        raise InputError(_("The file has more cases than the limit of %(limit)s.", limit=limit))
