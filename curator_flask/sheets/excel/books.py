"""What both kinds of workbook share: choosing the sheet, and turning its cells into rows of text."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, Protocol

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.datetime import WINDOWS_EPOCH

from curator_flask.errors import InputError, quoted
from curator_flask.i18n.translate import _
from curator_flask.names import fold
from curator_flask.sheets import damage, header_rows, rows
from curator_flask.sheets.cells import Unreadable
from curator_flask.sheets.column_mapping.columns import Headers
from curator_flask.sheets.excel import format_codes, sheet_choice
from curator_flask.sheets.excel.display_text import Viewer
from curator_flask.sheets.excel.values import NumberCell
from curator_flask.sheets.locales import LOCALISED_FORMATS, REGIONS
from curator_flask.sheets.tables import ReadOptions, Row, Table


class Cell(NamedTuple):
    """`column` starts at 0. `format_code` is None for a built-in format that is not known."""

    column: int
    value: str | float
    format_id: int = 0
    format_code: str | None = "General"


class SheetRow(NamedTuple):
    number: int
    cells: list[Cell]
    is_hidden: bool


class Merge(NamedTuple):
    column: int
    first_row: int
    last_row: int


class Book(Protocol):
    """`sheets` says whether each is visible. `merges` is that of the last sheet whose rows were all read."""

    sheets: dict[str, bool]
    merges: list[Merge]

    def viewer(self, locale: str) -> Viewer: ...
    def rows(self, sheet: str) -> Iterator[SheetRow]: ...


def error_cell(text: str) -> Unreadable:
    return Unreadable(text, damage.excel_error(text))


def read(book: Book, headers: Headers, options: ReadOptions) -> Table:
    if options.sheet and options.sheet not in book.sheets:
        raise InputError(
            _(
                "There is no sheet %(name)s. There are %(names)s.",
                name=quoted([options.sheet]),
                names=quoted(book.sheets),
            )
        )
    name, left_out = (options.sheet, []) if options.sheet else _find_sheet(book, headers, options.locale)
    sheet = _Sheet(book, options.locale)
    found = rows.within_limits(sheet.rows(name))
    if not found:
        raise InputError(_("The sheet %(name)s is empty.", name=quoted([name])))
    _fill_merged(found, book.merges)
    table = header_rows.to_table(found, headers, options.header_row)
    table.sheet = name
    table.notes += sheet.notes(table.header.number)
    if left_out:
        table.notes.append(
            _("Only the sheet %(name)s is imported, and not %(others)s.", name=quoted([name]), others=quoted(left_out))
        )
    return table


def _find_sheet(book: Book, headers: Headers, locale: str) -> tuple[str, list[str]]:
    """Return the sheet that holds the cases, and the names of the workbook's other tables."""
    first_rows = {}
    for name, is_visible in book.sheets.items():
        if is_visible or fold(name) in sheet_choice.CASES_SHEETS:
            top = list(islice(_Sheet(book, locale).rows(name), header_rows.HEADER_SEARCH_ROWS + 1))
            if top:
                first_rows[name] = top
    if not first_rows:
        raise InputError(_("The workbook is empty."))
    return sheet_choice.choose(first_rows, headers)


class _Sheet:
    def __init__(self, book: Book, locale: str) -> None:
        self._book, self._locale, self._viewer = book, locale, book.viewer(locale)
        self._other_viewer = book.viewer("en" if locale == "pt_BR" else "pt_BR")
        self._hidden: list[int] = []
        self._localised: tuple[int, str] | None = None

    def rows(self, name: str) -> Iterator[Row]:
        for number, cells, is_hidden in self._book.rows(name):
            shown = {cell.column: self._show(cell, number) for cell in cells if cell.value != ""}
            if row := rows.sparse_row(number, shown):
                self._hidden += [number] if is_hidden else []
                yield row

    def notes(self, header_row: int) -> Iterator[str]:
        if hidden := [str(number) for number in self._hidden if number > header_row]:
            yield _(
                "Hidden or filtered rows are imported too: %(rows)s. Delete them from the file to leave them out.",
                rows=", ".join(hidden[:5]) + (", …" if len(hidden) > 5 else ""),
            )
        if self._localised:
            values = {"row": self._localised[0], "text": quoted(self._localised[1:]), "locale": self._locale}
            yield _(
                "Excel shows some cells by the viewer's language. They are read for %(locale)s (%(sample)s), "
                "as %(text)s in row %(row)s. "
                "If your Excel shows them otherwise, import the file with another locale.",
                sample=REGIONS[self._locale].sample,
                **values,
            )

    def _show(self, cell: Cell, row: int) -> str:
        def by(viewer: Viewer) -> str:
            return viewer.show(cell.value, viewer.format_code(cell.format_id, cell.format_code))

        if isinstance(cell.value, Unreadable):
            return cell.value
        text = by(self._viewer)
        if isinstance(cell.value, str) or isinstance(text, Unreadable):
            return text
        if not self._localised and text != by(self._other_viewer):
            self._localised = row, text
        return self._number_cell(text, cell.value, cell)

    def _number_cell(self, text: str, number: float, cell: Cell) -> NumberCell:
        """Give a cell the number and the format that would show this text in any workbook."""
        if cell.format_id in LOCALISED_FORMATS:
            code = BUILTIN_FORMATS[cell.format_id]
        else:
            code = self._viewer.format_code(cell.format_id, cell.format_code) or "General"
        if self._viewer.epoch != WINDOWS_EPOCH and format_codes.section_for(number, code)[0].is_date:
            number += (self._viewer.epoch - WINDOWS_EPOCH).days
        return NumberCell(text, number, code, self._locale)


def _fill_merged(found: list[Row], merges: list[Merge]) -> None:
    """A cell that is merged down several rows is stored in the first, and seen in all."""
    numbers = [row.number for row in found]
    filled_to: dict[int, int] = {}
    for column, first, last in sorted(merges):
        start, end = bisect_left(numbers, first), bisect_left(numbers, last + 1)
        if start < end and numbers[start] == first > filled_to.get(column, 0) and column < len(found[start].values):
            filled_to[column] = last
            for row in found[start + 1 : end] if found[start].values[column] else ():
                row.values.extend([""] * (column + 1 - len(row.values)))
                row.values[column] = found[start].values[column]
