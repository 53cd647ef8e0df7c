"""Reads .xlsx and .xlsm with openpyxl's own parsers.

Its worksheets are not used, as they hide what matters here: a formula that has no result, merged cells, hidden rows,
and a date's stored number. They also trust the sheet's stated size, which some programs get wrong. Neither is
its stylesheet, which refuses a whole workbook for a fault in a fill or a font.
"""

import re
import warnings
from collections.abc import Iterator
from datetime import date, time, timedelta
from typing import Any, BinaryIO, NamedTuple
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import iterparse, parse
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_REVERSE
from openpyxl.utils.datetime import to_excel
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.sheets.cells import Unreadable
from curator_flask.sheets.excel.display_text import CellFormatter
from curator_flask.sheets.excel.workbook import Cell, MergedCell, SheetRow, make_error_text
from curator_flask.sheets.rows import check_unpacked_size

SHARED_STRING_TAG = f"{{{SHEET_MAIN_NS}}}si"
INLINE_STRING_TAG = f"{{{SHEET_MAIN_NS}}}is"
RUN_TAG = f"{{{SHEET_MAIN_NS}}}r"
TEXT_TAG = f"{{{SHEET_MAIN_NS}}}t"
FORMULA_TAG = f"{{{SHEET_MAIN_NS}}}f"
VALUE_TAG = f"{{{SHEET_MAIN_NS}}}v"
XML_TRUE = ("1", "true")
# A numbered row whose cells have at most a style. Formatting whole columns can leave a million of them.
EMPTY_ROW = re.compile(rb'<row r="\d+"[^<>]*?(?:/>|>(?:\s*+<c\b[^<>]*?(?:/>|></c>))*+\s*+</row>)')
CHUNK_BYTES = 1_000_000

# openpyxl's warnings speak of styles and extensions that would be lost on saving, and nothing is saved.
warnings.filterwarnings("ignore", module=r"openpyxl\.(styles|reader|worksheet)")


class NumberFormat(NamedTuple):
    """A cell style's number format. `code` is None for a built-in format that is not known."""

    id: int
    code: str | None


GENERAL = NumberFormat(0, "General")
# Stands for any format that is not built in.
OWN_FORMAT_ID = -1


class XlsxWorkbook:
    """An open .xlsx or .xlsm file. It follows the `Workbook` protocol."""

    def __init__(self, file: BinaryIO) -> None:
        self._reader: Any = ExcelReader(file, read_only=True, keep_links=False)
        archive = self._reader.archive
        # zipfile gives no more of a member than the size that it states.
        check_unpacked_size(sum(member.file_size for member in archive.infolist()))
        self._reader.read_manifest()
        self._reader.read_workbook()
        self._formats_by_style = self._read_number_formats()
        self._part_names: dict[str, str] = {}  # Each sheet's file inside the archive.
        self.is_visible_by_sheet: dict[str, bool] = {}
        for sheet, link in self._reader.parser.find_sheets():
            if "chartsheet" not in link.Type:
                self._part_names[sheet.name] = link.target
                self.is_visible_by_sheet[sheet.name] = sheet.state == "visible"
        if not self._part_names:
            raise InputError(_('The workbook has no sheet that can be read. Save it as "Excel Workbook (.xlsx)".'))
        self.merged_cells: list[MergedCell] = []
        self._strings = self._read_shared_strings()

    def make_formatter(self, locale: str) -> CellFormatter:
        return CellFormatter(locale, self._reader.wb.epoch)

    def read_rows(self, sheet_name: str) -> Iterator[SheetRow]:
        with self._reader.archive.open(self._part_names[sheet_name]) as source:
            parser = _SheetParser(_WithoutEmptyRows(source), self._strings, self._awaits_calculation())
            for number, cells in parser.parse():
                is_hidden = parser.row_dimensions.pop(str(number), {}).get("hidden") in XML_TRUE
                yield SheetRow(number, [self._convert_cell(cell) for cell in cells if cell], is_hidden)
        areas: Any = parser.merged_cells.mergeCell if parser.merged_cells else ()
        self.merged_cells = [
            MergedCell(area.min_row, area.max_row, first_column=area.min_col - 1, last_column=area.max_col - 1)
            for area in areas
        ]

    def _read_number_formats(self) -> dict[int, NumberFormat]:
        """Read the number format of each cell style, by the style's index."""
        archive = self._reader.archive
        links: Any = get_dependents(archive, get_rels_path(self._reader.parser.workbook_part_name))  # type: ignore[no-untyped-call]
        part_name = next((link.target for link in links if link.Type.endswith("/styles")), "xl/styles.xml")
        if part_name not in archive.namelist():
            return {}
        with archive.open(part_name) as source:
            styles = parse(source)
        own_codes = {node.get("numFmtId"): node.get("formatCode", "") for node in styles.iterfind("{*}numFmts/*")}
        formats = {}
        for index, style in enumerate(styles.iterfind("{*}cellXfs/*")):
            format_id = style.get("numFmtId", "0")
            if format_id in own_codes:
                code = own_codes[format_id]
                formats[index] = NumberFormat(BUILTIN_FORMATS_REVERSE.get(code, OWN_FORMAT_ID), code)
            else:
                formats[index] = NumberFormat(int(format_id), BUILTIN_FORMATS.get(int(format_id)))
        return formats

    def _convert_cell(self, cell: dict[str, Any]) -> Cell:
        value = cell["value"]
        number_format = self._formats_by_style.get(cell["style_id"] or 0, GENERAL)
        if isinstance(value, date | time | timedelta):
            is_general = number_format.id == 0
            value = str(value) if is_general else to_excel(value, self._reader.wb.epoch)  # type: ignore[no-untyped-call]
        if cell["data_type"] == "e":
            value = make_error_text(value)
        return Cell(cell["column"] - 1, value, number_format.id, number_format.code)

    def _read_shared_strings(self) -> list[str]:
        """Read the texts that cells refer to by index."""
        # openpyxl's own table drops every "x005F_", after which an escape cannot be told from text.
        strings = []
        if part := self._reader.package.find(SHARED_STRINGS):
            with self._reader.archive.open(part.PartName[1:]) as source:
                for _event, node in iterparse(source):
                    if node.tag == SHARED_STRING_TAG:
                        strings.append(_read_string(node))
                        node.clear()
        return strings

    def _awaits_calculation(self) -> bool:
        """Return whether the workbook asks for all formulas to be calculated on opening.

        A library that cannot calculate asks for that, and stores 0 for each formula.
        """
        with self._reader.archive.open(self._reader.parser.workbook_part_name) as source:
            return any(node.get("fullCalcOnLoad") in XML_TRUE for _event, node in iterparse(source))


class _WithoutEmptyRows:
    """A sheet's XML with its empty rows taken out, which is many times quicker than parsing them."""

    def __init__(self, source: BinaryIO) -> None:
        self._source = source

    def read(self, _size: int) -> bytes:
        """Return the next part of the XML, which is empty only at its end. A row that spans two parts is kept."""
        while chunk := self._source.read(CHUNK_BYTES):
            if kept := EMPTY_ROW.sub(b"", chunk):
                return kept
        return b""


class _SheetParser(WorkSheetParser):
    """openpyxl's sheet parser, changed to undo Excel's escapes and to flag formulas that have no result."""

    def __init__(self, source: Any, strings: Any, awaits_calculation: bool) -> None:
        super().__init__(source, strings, data_only=True)
        self._awaits_calculation = awaits_calculation

    def parse_cell(self, element: Any) -> Any:
        """Return a cell as openpyxl's dict, or None if it is empty."""
        cell_type = element.get("t")
        inline = element.find(INLINE_STRING_TAG)
        if inline is not None:
            element.remove(inline)
        cell = super().parse_cell(element)
        if inline is not None:
            cell["value"] = _read_string(inline)
        elif element.find(FORMULA_TAG) is not None and self._is_uncalculated(element):
            advice = _("has a formula that was never calculated. Open the file in Excel, and save it again.")
            cell["value"] = Unreadable("=", advice)
            cell["data_type"] = "s"
        elif cell_type == "str" and cell["value"]:
            cell["value"] = _undo_escapes(cell["value"])
        return None if cell["value"] is None else cell

    def _is_uncalculated(self, element: Element) -> bool:
        result = element.findtext(VALUE_TAG)
        is_empty_text = result == "" and element.get("t") == "str"
        return (not result and not is_empty_text) or (result == "0" and self._awaits_calculation)


def _read_string(item: Element) -> str:
    """Return a string's plain text, or that of its formatted runs. A phonetic guide is left out."""
    return _undo_escapes("".join(part.findtext(TEXT_TAG, "") for part in (item, *item.findall(RUN_TAG))))


def _undo_escapes(text: str) -> str:
    """Turn Excel's escapes, such as _x000D_, into their characters."""
    if "_x" not in text:
        return text
    # Each half of a character beyond U+FFFF may have been escaped by itself.
    return unescape(text).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
