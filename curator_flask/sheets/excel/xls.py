"""Reads .xls, the format of Excel 97 to 2003, with xlrd."""

import io
from collections.abc import Iterator

import xlrd
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from curator_flask.i18n.translate import _
from curator_flask.sheets.cells import Unreadable
from curator_flask.sheets.excel.display_text import CellFormatter
from curator_flask.sheets.excel.workbook import Cell, MergedCell, SheetRow, make_error_text

# An .xls sheet is a run of records. These are the types of a formula's record, and of the one that ends the sheet.
FORMULA_RECORD = 0x06
END_RECORD = 0x0A
# By the name that a program signs with, what it stores in place of a formula's result: LibreOffice, 0 for many a text,
# and xlwt, which signs no name that can be read, an empty text for all.
PLACEHOLDER_RESULTS = {"Calc": bytes(8), "": b"\x03\x00\x00\x00\x00\x00\xff\xff"}


class XlsWorkbook:
    """An open .xls file. It follows the `Workbook` protocol."""

    def __init__(self, raw: bytes) -> None:
        self._book = xlrd.open_workbook(
            file_contents=raw, formatting_info=True, ragged_rows=True, on_demand=True, logfile=io.StringIO()
        )
        self.is_visible_by_sheet = {sheet.name: not sheet.visibility for sheet in self._book.sheets()}
        self.merged_cells: list[MergedCell] = []

    def make_formatter(self, locale: str) -> CellFormatter:
        return CellFormatter(locale, MAC_EPOCH if self._book.datemode else WINDOWS_EPOCH)

    def read_rows(self, sheet_name: str) -> Iterator[SheetRow]:
        sheet = self._book.sheet_by_name(sheet_name)
        uncalculated = set(self._find_formulas_without_result(sheet.number))
        unknown = Unreadable(
            "=", _("has a formula whose result may be missing from this .xls file. Save the file as .xlsx.")
        )
        for index in range(sheet.nrows):
            cells = [
                Cell(column, unknown) if (index, column) in uncalculated else self._convert_cell(column, cell)
                for column, cell in enumerate(sheet.row(index))
            ]
            is_hidden = index in sheet.rowinfo_map and bool(sheet.rowinfo_map[index].hidden)
            yield SheetRow(index + 1, cells, is_hidden)
        self.merged_cells = [
            MergedCell(first_row=top + 1, last_row=bottom, first_column=left, last_column=right - 1)
            for top, bottom, left, right in sheet.merged_cells
        ]

    def _convert_cell(self, column: int, cell: xlrd.sheet.Cell) -> Cell:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return Cell(column, make_error_text(xlrd.error_text_from_code.get(cell.value, "#N/A")))
        if cell.value == "":
            return Cell(column, "")
        format_id = self._book.xf_list[cell.xf_index].format_key
        value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
        return Cell(column, value, format_id, self._book.format_map[format_id].format_str)

    def _find_formulas_without_result(self, sheet_index: int) -> Iterator[tuple[int, int]]:
        """Yield the row and column, from 0, of each formula whose stored result may be only a placeholder.

        xlrd gives a formula's result as if it had been typed, so the sheet's records are gone through again.
        """
        placeholder = PLACEHOLDER_RESULTS.get(self._book.user_name)
        self._book._position = self._book._sh_abs_posn[sheet_index]
        if placeholder is None:
            return
        record_type = None
        while record_type != END_RECORD:
            record_type, _length, record = self._book.get_record_parts()
            # A formula's record starts with its row, column and style, in two bytes each, and then its result.
            if record_type == FORMULA_RECORD and record[6:14] == placeholder:
                yield int.from_bytes(record[:2], "little"), int.from_bytes(record[2:4], "little")
