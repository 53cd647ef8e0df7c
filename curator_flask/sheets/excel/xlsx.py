"""Reads .xlsx and .xlsm with openpyxl's own parsers.

Its worksheets are not used, as they hide what matters here: a formula that has no result, merged cells, hidden rows,
and a date's stored number. They also trust the sheet's stated size, which some programs get wrong.
"""

import warnings
from collections.abc import Iterator
from datetime import date, time, timedelta
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import iterparse
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.datetime import to_excel
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.sheets.cells import Unreadable
from curator_flask.sheets.excel.books import Cell, Merge, SheetRow, error_cell
from curator_flask.sheets.excel.display_text import Viewer
from curator_flask.sheets.rows import check_unpacked

ITEM, INLINE, RUN, TEXT, FORMULA, VALUE = (f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("si", "is", "r", "t", "f", "v"))
YES = ("1", "true")

# They speak of styles and extensions that would be lost on saving, and nothing is saved.
warnings.filterwarnings("ignore", module=r"openpyxl\.(styles|reader|worksheet)")


class Xlsx:
    def __init__(self, file: BinaryIO) -> None:
        self._reader: Any = ExcelReader(file, read_only=True, keep_links=False)
        archive = self._reader.archive
        # zipfile gives no more of a member than the size that it states.
        check_unpacked(sum(member.file_size for member in archive.infolist()))
        if "mimetype" in archive.namelist():
            raise InputError(_("The file is an OpenDocument one under another name. Save it as .xlsx."))
        self._reader.read_manifest()
        self._reader.read_workbook()
        apply_stylesheet(archive, self._reader.wb)
        found = [(sheet, link) for sheet, link in self._reader.parser.find_sheets() if "chartsheet" not in link.Type]
        self._parts = {sheet.name: link.target for sheet, link in found}
        self.sheets = {sheet.name: sheet.state == "visible" for sheet, _link in found}
        if not found:
            raise InputError(_('The workbook has no sheet that can be read. Save it as "Excel Workbook (.xlsx)".'))
        self.merges: list[Merge] = []
        self._strings = self._shared_strings()

    def viewer(self, locale: str) -> Viewer:
        return Viewer(locale, self._reader.wb.epoch)

    def rows(self, sheet: str) -> Iterator[SheetRow]:
        book, custom = self._reader.wb, BUILTIN_FORMATS_MAX_SIZE
        ids = [style.numFmtId for style in book._cell_styles]
        formats = [(n, BUILTIN_FORMATS.get(n) if n < custom else book._number_formats[n - custom]) for n in ids]
        with self._reader.archive.open(self._parts[sheet]) as source:
            parser = _Parser(source, self._strings, self._awaits_calculation())
            for number, cells in parser.parse():
                is_hidden = parser.row_dimensions.pop(str(number), {}).get("hidden") in YES
                yield SheetRow(number, [self._cell(cell, formats) for cell in cells if cell], is_hidden)
        merged: Any = parser.merged_cells.mergeCell if parser.merged_cells else ()
        self.merges = [Merge(area.min_col - 1, area.min_row, area.max_row) for area in merged]

    def _cell(self, cell: dict[str, Any], formats: list[tuple[int, str | None]]) -> Cell:
        value, style = cell["value"], formats[cell["style_id"] or 0]
        if isinstance(value, date | time | timedelta):
            value = to_excel(value, self._reader.wb.epoch) if style[0] else str(value)  # type: ignore[no-untyped-call]
        return Cell(cell["column"] - 1, error_cell(value) if cell["data_type"] == "e" else value, *style)

    def _shared_strings(self) -> list[str]:
        """openpyxl's own table drops every "x005F_", after which an escape cannot be told from text."""
        strings = []
        if part := self._reader.package.find(SHARED_STRINGS):
            with self._reader.archive.open(part.PartName[1:]) as source:
                for _event, node in iterparse(source):
                    if node.tag == ITEM:
                        strings.append(_text(node))
                        node.clear()
        return strings

    def _awaits_calculation(self) -> bool:
        """A library that cannot calculate stores 0 for each formula, and asks for all to be calculated on opening."""
        with self._reader.archive.open(self._reader.parser.workbook_part_name) as source:
            return any(node.get("fullCalcOnLoad") in YES for _event, node in iterparse(source))


class _Parser(WorkSheetParser):
    def __init__(self, source: Any, strings: Any, awaits_calculation: bool) -> None:
        super().__init__(source, strings, data_only=True)
        self._awaits_calculation = awaits_calculation

    def parse_cell(self, element: Any) -> Any:
        """None for an empty cell."""
        kind, inline = element.get("t"), element.find(INLINE)
        if inline is not None:
            element.remove(inline)
        cell = super().parse_cell(element)
        if inline is not None:
            cell["value"] = _text(inline)
        elif element.find(FORMULA) is not None and self._is_uncalculated(element):
            advice = _("has a formula that was never calculated. Open the file in Excel, and save it again.")
            cell["value"], cell["data_type"] = Unreadable("=", advice), "s"
        elif kind == "str" and cell["value"]:
            cell["value"] = _unescaped(cell["value"])
        return None if cell["value"] is None else cell

    def _is_uncalculated(self, element: Element) -> bool:
        result = element.findtext(VALUE)
        is_empty_text = result == "" and element.get("t") == "str"
        return (not result and not is_empty_text) or (result == "0" and self._awaits_calculation)


def _text(item: Element) -> str:
    """Plain text, or that of its formatted runs. A phonetic guide is left out."""
    return _unescaped("".join(part.findtext(TEXT, "") for part in (item, *item.findall(RUN))))


def _unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    # Each half of a character beyond U+FFFF may have been escaped by itself.
    return unescape(text).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
