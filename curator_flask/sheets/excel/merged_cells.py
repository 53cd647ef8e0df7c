"""Gives a merged cell's value to every cell under it. It is stored in the first, and seen in all."""

from bisect import bisect_left
from collections.abc import Iterator

from curator_flask.i18n.translate import _
from curator_flask.sheets.excel.workbook import MergedCell
from curator_flask.sheets.tables import Row, Table


def fill_down(rows: list[Row], areas: list[MergedCell]) -> None:
    """Copy each area's value into all of its rows. This comes before the header is chosen, which may span two."""
    row_numbers = [row.number for row in rows]
    for area in _without_overlaps(areas):
        covered = _find_covered_rows(rows, row_numbers, area)
        if covered and covered[0].number == area.first_row and (value := _get_value(covered[0], area.first_column)):
            for row in covered[1:]:
                _set_value(row, area.first_column, value)


def fill_across(table: Table, areas: list[MergedCell]) -> None:
    """Copy each area's value into those of its columns that have a header, and leave out the rows that are headings."""
    named_columns = table.header.filled_columns
    row_numbers = [row.number for row in table.rows]
    headings = set()
    filled = set()
    for area in _without_overlaps(areas):
        columns = [column for column in named_columns if area.first_column <= column <= area.last_column]
        for row in _find_covered_rows(table.rows, row_numbers, area):
            value = _get_value(row, area.first_column)
            if value and len(columns) > 1 and row.filled_count == 1 and min(named_columns) in columns:
                headings.add(row.number)
            elif value:
                for column in columns:
                    _set_value(row, column, value)
                if len(columns) > 1:
                    filled.add(row.number)
    table.rows = [row for row in table.rows if row.number not in headings]
    if headings:
        rows = table.row_kind.name_rows(headings)
        table.notes.append(
            _("%(rows)s: a merged cell alone in its row is treated as a heading, and is not imported.", rows=rows)
        )
    if filled:
        rows = table.row_kind.name_rows(filled)
        table.notes.append(_("%(rows)s: a merged cell counts for each of the columns under it.", rows=rows))


def _without_overlaps(areas: list[MergedCell]) -> Iterator[MergedCell]:
    """Yield the areas, but for any that overlaps an earlier one in its first column, as only a damaged file has."""
    last_row_by_column: dict[int, int] = {}
    for area in sorted(areas):
        if area.first_row > last_row_by_column.get(area.first_column, 0):
            last_row_by_column[area.first_column] = area.last_row
            yield area


def _find_covered_rows(rows: list[Row], row_numbers: list[int], area: MergedCell) -> list[Row]:
    return rows[bisect_left(row_numbers, area.first_row) : bisect_left(row_numbers, area.last_row + 1)]


def _get_value(row: Row, column: int) -> str:
    return row.values[column] if column < len(row.values) else ""


def _set_value(row: Row, column: int, value: str) -> None:
    row.values.extend([""] * (column + 1 - len(row.values)))
    row.values[column] = value
