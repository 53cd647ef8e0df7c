"""Turns one sheet's stored cells into rows of the text that its user sees."""

from collections.abc import Iterator
from typing import NamedTuple

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.datetime import WINDOWS_EPOCH

from curator_flask.errors import quote_names
from curator_flask.i18n.translate import _
from curator_flask.sheets.cells import Unreadable
from curator_flask.sheets.excel import format_codes
from curator_flask.sheets.excel.display_text import CellFormatter
from curator_flask.sheets.excel.values import NumberCell
from curator_flask.sheets.excel.workbook import Cell, Workbook
from curator_flask.sheets.locales import LOCALISED_FORMAT_IDS, REGIONS
from curator_flask.sheets.rows import build_row
from curator_flask.sheets.tables import Row

MAX_LISTED_ROWS = 5


class LocalisedCell(NamedTuple):
    """A cell that would show another text in another locale."""

    row_number: int
    text: str


class SheetReader:
    """Reads one sheet in one locale, and remembers what the user should be warned of."""

    def __init__(self, book: Workbook, locale: str) -> None:
        self._book = book
        self._locale = locale
        self._formatter = book.make_formatter(locale)
        # Comparing with another locale's text shows whether the choice of locale matters.
        self._foreign_formatter = book.make_formatter("en" if locale == "pt_BR" else "pt_BR")
        self._hidden_rows: list[int] = []
        self._first_localised_cell: LocalisedCell | None = None

    def read_rows(self, sheet_name: str) -> Iterator[Row]:
        """Yield the rows that are not empty, hidden ones too."""
        for number, cells, is_hidden in self._book.read_rows(sheet_name):
            texts = {cell.column: self._read_cell(cell, number) for cell in cells if cell.value != ""}
            if row := build_row(number, texts):
                if is_hidden:
                    self._hidden_rows.append(number)
                yield row

    def write_notes(self, header_row: int) -> Iterator[str]:
        """Yield warnings about the rows read so far: hidden ones, and cells that depend on the locale."""
        if hidden_rows := [str(number) for number in self._hidden_rows if number > header_row]:
            row_list = ", ".join(hidden_rows[:MAX_LISTED_ROWS])
            if len(hidden_rows) > MAX_LISTED_ROWS:
                row_list += ", …"
            yield _(
                "Hidden or filtered rows are imported too: %(rows)s. Delete them from the file to leave them out.",
                rows=row_list,
            )
        if example := self._first_localised_cell:
            yield _(
                "Excel shows some dates and numbers differently in each country. Here they are read like %(sample)s, "
                "so row %(row)s has %(text)s. If your Excel shows something else, import the file with another date "
                "order.",
                sample=REGIONS[self._locale].sample,
                text=quote_names([example.text]),
                row=example.row_number,
            )

    def _read_cell(self, cell: Cell, row_number: int) -> str:
        if isinstance(cell.value, Unreadable):
            return cell.value
        text = _format_cell(cell, self._formatter)
        if isinstance(cell.value, str) or isinstance(text, Unreadable):
            return text
        if not self._first_localised_cell and text != _format_cell(cell, self._foreign_formatter):
            self._first_localised_cell = LocalisedCell(row_number, text)
        return self._make_number_cell(text, cell.value, cell)

    def _make_number_cell(self, text: str, number: float, cell: Cell) -> NumberCell:
        """Give a cell the number and the format that would show this text in any workbook."""
        if cell.format_id in LOCALISED_FORMAT_IDS:
            code = BUILTIN_FORMATS[cell.format_id]
        else:
            code = self._formatter.resolve_format_code(cell.format_id, cell.format_code) or "General"
        epoch = self._formatter.epoch
        if epoch != WINDOWS_EPOCH and format_codes.choose_section(number, code).section.is_date:
            number += (epoch - WINDOWS_EPOCH).days
        return NumberCell(text, number, code, self._locale)


def _format_cell(cell: Cell, formatter: CellFormatter) -> str:
    return formatter.format(cell.value, formatter.resolve_format_code(cell.format_id, cell.format_code))
