"""Reads .ods, the format of LibreOffice. It stores each cell's text as it was shown, beside its value."""

import re
import zipfile
from collections.abc import Iterator
from datetime import datetime
from typing import BinaryIO
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import iterparse
from openpyxl.utils.datetime import WINDOWS_EPOCH

from curator_flask.config import settings
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.sheets.cells import Unreadable
from curator_flask.sheets.column_mapping.columns import check_column_count
from curator_flask.sheets.excel import shown_values
from curator_flask.sheets.excel.display_text import KEPT_DIGITS, CellFormatter
from curator_flask.sheets.excel.workbook import Cell, MergedCell, SheetRow, make_error_text
from curator_flask.sheets.file_types import OPEN_DOCUMENT_MANIFEST, make_password_error
from curator_flask.sheets.rows import check_unpacked_size
from graders.support.text import trim

OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
LIBREOFFICE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
# XML would fold these characters into one space, so a paragraph has an element for each.
WHITESPACE = {f"{TEXT}s": " ", f"{TEXT}tab": "\t", f"{TEXT}line-break": "\n"}
SIGN = re.compile(r"[-−(]")
SCIENTIFIC = re.compile(r"-?\d([.,]\d+)?E\+\d+")


class OdsWorkbook:
    """An open .ods file. It follows the `Workbook` protocol."""

    def __init__(self, file: BinaryIO) -> None:
        self._archive = zipfile.ZipFile(file)
        check_unpacked_size(sum(member.file_size for member in self._archive.infolist()))
        if b"encryption-data" in self._archive.read(OPEN_DOCUMENT_MANIFEST.decode()):
            raise make_password_error()
        self.is_visible_by_sheet = self._list_sheets()
        if not self.is_visible_by_sheet:
            raise InputError(_("The workbook is empty."))
        self.merged_cells: list[MergedCell] = []

    def make_formatter(self, locale: str) -> CellFormatter:
        return CellFormatter(locale, WINDOWS_EPOCH)

    def read_rows(self, sheet_name: str) -> Iterator[SheetRow]:
        merged_cells: list[MergedCell] = []
        number = 1
        for row in self._iter_row_elements(sheet_name):
            # Equal rows are stored once, with a count. That includes the million empty ones at the end.
            count = int(row.get(f"{TABLE}number-rows-repeated", 1))
            if cells := _read_cells(row, number, merged_cells):
                is_hidden = row.get(f"{TABLE}visibility", "visible") != "visible"
                yield from (SheetRow(number + offset, cells, is_hidden) for offset in range(count))
            number += count
        self.merged_cells = merged_cells

    def _list_sheets(self) -> dict[str, bool]:
        hidden_styles = set()
        is_visible_by_sheet = {}
        for event, node in self._parse_content():
            if event == "start" and node.tag == f"{TABLE}table":
                is_visible_by_sheet[node.get(f"{TABLE}name", "")] = node.get(f"{TABLE}style-name") not in hidden_styles
            elif event == "end" and node.tag == f"{STYLE}style" and _hides_its_sheet(node):
                hidden_styles.add(node.get(f"{STYLE}name"))
        return is_visible_by_sheet

    def _iter_row_elements(self, sheet_name: str) -> Iterator[Element]:
        is_in_sheet = False
        for event, node in self._parse_content():
            if node.tag == f"{TABLE}table" and node.get(f"{TABLE}name") == sheet_name:
                if event == "end":
                    return
                is_in_sheet = True
            elif is_in_sheet and event == "end" and node.tag == f"{TABLE}table-row":
                yield node

    def _parse_content(self) -> Iterator[tuple[str, Element]]:
        """Yield the start and the end of each element. A row is emptied once it has been seen."""
        with self._archive.open("content.xml") as source:
            for event, node in iterparse(source, events=("start", "end")):
                yield event, node
                if event == "end" and node.tag == f"{TABLE}table-row":
                    node.clear()


def _hides_its_sheet(style: Element) -> bool:
    return any(properties.get(f"{TABLE}display") == "false" for properties in style)


def _read_cells(row: Element, row_number: int, merged_cells: list[MergedCell]) -> list[Cell]:
    """Return a row's cells that are not blank, and add its merged areas to `merged_cells`."""
    cells = []
    column = 0
    for element in row:
        count = int(element.get(f"{TABLE}number-columns-repeated", 1))
        is_covered = element.tag == f"{TABLE}covered-table-cell"
        if not is_covered and (value := _read_value(element)):
            check_column_count(column + count, row_number)
            cells += [Cell(column + offset, value) for offset in range(count)]
            last_row = row_number + int(element.get(f"{TABLE}number-rows-spanned", 1)) - 1
            last_column = column + int(element.get(f"{TABLE}number-columns-spanned", 1)) - 1
            if (last_row, last_column) != (row_number, column):
                merged_cells.append(MergedCell(row_number, last_row, column, last_column))
        column += count
    return cells


def _read_value(cell: Element) -> str | float:
    """Return a cell's text, with its value attached if it has one. A number that is too long is left to be refused."""
    paragraphs = cell.findall(f"{TEXT}p")
    text = "\n".join(map(_read_text, paragraphs))
    value_type = cell.get(f"{OFFICE}value-type")
    if cell.get(f"{LIBREOFFICE}value-type") == "error":
        return make_error_text(text)
    if cell.get(f"{TABLE}formula") and not paragraphs and not value_type:
        return Unreadable("=", _("has a formula that was never calculated. Open the file in Excel, and save it again."))
    if value_type == "date":
        stored = cell.get(f"{OFFICE}date-value", "")
        return shown_values.attach_date(text or stored, datetime.fromisoformat(stored).replace(tzinfo=None))
    if value_type in ("float", "percentage", "currency"):
        stored = cell.get(f"{OFFICE}value", "")
        number = float(stored)
        if number < 0 and not SIGN.search(text) and re.search("[1-9]", text):
            text = f"-{text}"  # Only its colour says that it is negative, and text has none.
        return number if _has_lost_digits(number, text) else shown_values.attach_amount(text or stored, number)
    if value_type == "boolean":
        stored = cell.get(f"{OFFICE}boolean-value", "")
        return shown_values.attach_truth(text or stored.upper(), stored == "true")
    text = text or cell.get(f"{OFFICE}string-value", "")
    return text if trim(text) else ""


def _has_lost_digits(number: float, text: str) -> bool:
    """6.02E+23 was typed that way. Any other number this long was an identifier, and now ends in zeros."""
    shows_every_digit = SCIENTIFIC.fullmatch(text) and float(text.replace(",", ".")) == number
    return abs(number) >= 10**KEPT_DIGITS and not shows_every_digit


def _read_text(node: Element) -> str:
    """Return the text of a paragraph, or of a part of one."""
    if node.tag in WHITESPACE:
        # One more than the limit is enough to have the cell refused.
        return WHITESPACE[node.tag] * min(int(node.get(f"{TEXT}c", 1)), settings().max_cell_characters + 1)
    return (node.text or "") + "".join(_read_text(child) + (child.tail or "") for child in node)
