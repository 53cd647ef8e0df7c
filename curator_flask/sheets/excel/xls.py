"""Reads .xls, the format of Excel 97 to 2003, with xlrd."""

import io
from collections.abc import Iterator

import xlrd
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from curator_flask.i18n.translate import _
from curator_flask.sheets.cells import Unreadable
from curator_flask.sheets.excel.books import Cell, Merge, SheetRow, error_cell
from curator_flask.sheets.excel.display_text import Viewer

FORMULA_RECORD, END_RECORD = 0x06, 0x0A
# By the name that a program signs with, what it stores in place of a formula's result: LibreOffice, 0 for many a text,
# and xlwt, which signs no name that can be read, an empty text for all.
STAND_INS = {"Calc": bytes(8), "": b"\x03\x00\x00\x00\x00\x00\xff\xff"}


class Xls:
    def __init__(self, raw: bytes) -> None:
        self._book = xlrd.open_workbook(
            file_contents=raw, formatting_info=True, ragged_rows=True, on_demand=True, logfile=io.StringIO()
        )
        self.sheets = {sheet.name: not sheet.visibility for sheet in self._book.sheets()}
        self.merges: list[Merge] = []

    def viewer(self, locale: str) -> Viewer:
        return Viewer(locale, MAC_EPOCH if self._book.datemode else WINDOWS_EPOCH)

    def rows(self, sheet: str) -> Iterator[SheetRow]:
        found = self._book.sheet_by_name(sheet)
        doubtful = set(self._formulas_without_a_result(found.number))
        unknown = Unreadable("=", _("has a formula whose result this .xls file may not hold. Save the file as .xlsx."))
        for index in range(found.nrows):
            cells = [
                Cell(column, unknown) if (index, column) in doubtful else self._cell(column, cell)
                for column, cell in enumerate(found.row(index))
            ]
            yield SheetRow(index + 1, cells, index in found.rowinfo_map and bool(found.rowinfo_map[index].hidden))
        self.merges = [Merge(left, top + 1, bottom) for top, bottom, left, _right in found.merged_cells]

    def _cell(self, column: int, cell: xlrd.sheet.Cell) -> Cell:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return Cell(column, error_cell(xlrd.error_text_from_code.get(cell.value, "#N/A")))
        if cell.value == "":
            return Cell(column, "")
        format_id = self._book.xf_list[cell.xf_index].format_key
        value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
        return Cell(column, value, format_id, self._book.format_map[format_id].format_str)

    def _formulas_without_a_result(self, sheet: int) -> Iterator[tuple[int, int]]:
        """xlrd gives a formula's result as if it had been typed, so the sheet's records are gone through again."""
        stand_in, kind = STAND_INS.get(self._book.user_name), None
        self._book._position = self._book._sh_abs_posn[sheet]
        while stand_in and kind != END_RECORD:
            kind, _length, record = self._book.get_record_parts()
            if kind == FORMULA_RECORD and record[6:14] == stand_in:
                yield int.from_bytes(record[:2], "little"), int.from_bytes(record[2:4], "little")
