"""Writes tables into a workbook row by row. Text stays text, whatever it starts with."""

import os
import re
import textwrap
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from curator_flask.i18n.translate import _

MAX_CELL_UNITS = 32_767  # Excel counts in UTF-16.
SHORT = MAX_CELL_UNITS // 2
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Excel reads _x0041_ as the letter A, unless its first underscore is itself written that way.
LOOKS_ESCAPED = re.compile("_(?=x[0-9A-Fa-f]{4}_)")
# XML reads a carriage return as a line feed.
NEEDS_ESCAPE = re.compile(f"{NOT_XML.pattern}|\r|_(?=x[0-9A-Fa-f]{{4}})")
HEADER_FONT, HEADER_FILL = (
    Font(name="Calibri", size=11, bold=True, color="FFFFFF"),
    PatternFill("solid", fgColor="1F5FBF"),
)
RIGHT = Alignment(horizontal="right", indent=1)
WRAPPED = Alignment(horizontal="left", vertical="top", wrap_text=True)

TEXT, PLAIN_NUMBER = "@", "General"
FACT_WIDTHS, LINE_POINTS, MAX_ROW_POINTS = (36, 100), 15, 409


class Formatted(NamedTuple):
    """A number with a format of its own, whatever its column's is."""

    number: float
    number_format: str


Value = str | float | datetime | Formatted | None


class Verbatim(str):
    """Text that must be read back exactly. What XML cannot hold is written in Excel's escapes, and nothing is cut."""


def fits_a_cell(text: str) -> bool:
    return len(_escaped(text).encode("utf-16-le")) <= MAX_CELL_UNITS * 2


class Heading(NamedTuple):
    title: str
    width: int
    number_format: str | None = None


def add_table(
    book: Workbook, title: str, headings: Sequence[Heading], rows: Iterable[Sequence[Value]], frozen_columns: int = 0
) -> None:
    """With a frozen header and filters."""
    sheet = _new_sheet(book, title)
    sheet.freeze_panes, sheet.print_title_rows = f"{get_column_letter(frozen_columns + 1)}2", "1:1"
    header = [_cell(sheet, heading.title) for heading in headings]
    for number, (heading, cell) in enumerate(zip(headings, header, strict=True), 1):
        column = sheet.column_dimensions[get_column_letter(number)]
        column.width = heading.width
        if heading.number_format == TEXT:
            column.number_format = TEXT  # For the rows that people add.
        cell.font, cell.fill = HEADER_FONT, HEADER_FILL
        if heading.number_format not in (None, TEXT):
            cell.alignment = Alignment(horizontal="right", indent=2)  # Clear of the filter's arrow.
    sheet.append(header)
    last_row = 1
    try:
        for row in rows:
            columns = zip(row, headings, strict=True)
            sheet.append([_table_cell(sheet, value, heading.number_format) for value, heading in columns])
            last_row += 1
    except BaseException:
        book.save(os.devnull)  # Only saving removes the temporary file that holds the rows.
        raise
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(headings))}{last_row}"


def add_facts(book: Workbook, title: str, facts: Iterable[tuple[str, Value, str | None]], heading: str) -> None:
    """A row for each label, value and number format."""
    sheet = _new_sheet(book, title)
    sheet.sheet_view.showGridLines = False
    sheet.column_dimensions["A"].width, sheet.column_dimensions["B"].width = FACT_WIDTHS
    first = _cell(sheet, heading)
    first.font = Font(name="Calibri", size=15, bold=True)
    sheet.append([first])
    sheet.append([])
    for row, (label, value, number_format) in enumerate(facts, 3):
        # Neither Excel nor LibreOffice can be relied on to fit a row to its wrapped text on opening.
        lines = max(
            len(textwrap.wrap(str(text), width * 9 // 10))
            for text, width in zip((label, value), FACT_WIDTHS, strict=True)
        )
        sheet.row_dimensions[row].height = min(MAX_ROW_POINTS, LINE_POINTS * lines + 3)
        cells = [_cell(sheet, label), _cell(sheet, value, number_format)]
        cells[0].font = Font(name="Calibri", size=11, bold=True)
        cells[0].alignment = cells[1].alignment = WRAPPED
        sheet.append(cells)


def _new_sheet(book: Workbook, title: str) -> Any:
    """It prints one page wide."""
    sheet: Any = book.create_sheet(title)
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    return sheet


def _table_cell(sheet: Any, value: Value, number_format: str | None) -> Any:
    """An empty cell is written only in a column of text, so that what people type into it stays text."""
    return None if value is None and number_format != TEXT else _cell(sheet, value, number_format)


def _cell(sheet: Any, value: Value, number_format: str | None = None) -> Any:
    if isinstance(value, Formatted):
        return _cell(sheet, value.number, value.number_format)
    cell = WriteOnlyCell(sheet, _text(value) if isinstance(value, str) else value)
    if isinstance(value, str):
        cell.data_type = "s"  # Or =1+1 would become a formula, and #N/A an error.
    if number_format and (number_format == TEXT or not isinstance(value, str)):
        cell.number_format = number_format
    elif number_format:  # A dash among figures.
        cell.alignment = RIGHT
    return cell


def _escaped(text: str) -> str:
    return NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _text(value: str) -> str:
    if isinstance(value, Verbatim):
        return str(_escaped(value))
    value = value[: MAX_CELL_UNITS + 1]
    if "_x" in value or not value.isprintable():
        value = LOOKS_ESCAPED.sub("_x005F_", NOT_XML.sub("\ufffd", value))
    if len(value) <= SHORT or len(units := value.encode("utf-16-le")) <= MAX_CELL_UNITS * 2:
        return value
    mark = _("… [cut to fit Excel's limit]")
    return units[: (MAX_CELL_UNITS - len(mark)) * 2].decode("utf-16-le", errors="ignore") + mark
