"""Reads .xls, the format of Excel 97 to 2003, with xlrd."""

import io
from collections.abc import Iterator

import xlrd
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from curator_flask.sheets.excel.books import Cell, Merge, SheetRow, error_cell
from curator_flask.sheets.excel.viewer import Viewer


class Xls:
    def __init__(self, raw: bytes) -> None:
        self._book = xlrd.open_workbook(
            file_contents=raw, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
        self.sheets = {sheet.name: not sheet.visibility for sheet in self._book.sheets()}
        self.merges: list[Merge] = []

    def viewer(self, locale: str) -> Viewer:
        return Viewer(locale, MAC_EPOCH if self._book.datemode else WINDOWS_EPOCH)

    def rows(self, sheet: str) -> Iterator[SheetRow]:
        found = self._book.sheet_by_name(sheet)
        for index in range(found.nrows):
            cells = [self._cell(column, cell) for column, cell in enumerate(found.row(index)) if cell.value != ""]
            yield SheetRow(index + 1, cells, index in found.rowinfo_map and bool(found.rowinfo_map[index].hidden))
        self.merges = [Merge(left, top + 1, bottom) for top, bottom, left, _right in found.merged_cells]

    def _cell(self, column: int, cell: xlrd.sheet.Cell) -> Cell:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return Cell(column, error_cell(xlrd.error_text_from_code.get(cell.value, "#N/A")))
        format_id = self._book.xf_list[cell.xf_index].format_key
        value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
        return Cell(column, value, format_id, self._book.format_map[format_id].format_str)
