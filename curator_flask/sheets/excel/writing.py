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
# A character takes at most two units, so a text of this length fits without being encoded and measured.
ALWAYS_FITS_LENGTH = MAX_CELL_UNITS // 2
# The characters that XML cannot hold.
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Excel reads _x0041_ as the letter A, unless its first underscore is itself written that way.
LOOKS_ESCAPED = re.compile("_(?=x[0-9A-Fa-f]{4}_)")
# XML reads a carriage return as a line feed.
NEEDS_ESCAPE = re.compile(f"{NOT_XML.pattern}|\r|_(?=x[0-9A-Fa-f]{{4}})")

HEADER_FONT = Font(name="Calibri", size=11, bold=True, color="FFFFFF")
HEADER_FILL = PatternFill("solid", fgColor="1F5FBF")
RIGHT_ALIGNED = Alignment(horizontal="right", indent=1)
WRAPPED = Alignment(horizontal="left", vertical="top", wrap_text=True)

# Excel's number formats.
TEXT_FORMAT = "@"
GENERAL_FORMAT = "General"

# The columns of a sheet of facts, in characters.
FACT_LABEL_WIDTH = 36
FACT_VALUE_WIDTH = 100
LINE_HEIGHT_POINTS = 15
MAX_ROW_HEIGHT_POINTS = 409  # Excel's limit.


class Formatted(NamedTuple):
    """A number with a format of its own, whatever its column's is."""

    number: float
    number_format: str


Value = str | float | datetime | Formatted | None


class Verbatim(str):
    """Text that must be read back exactly. What XML cannot hold is written in Excel's escapes, and nothing is cut."""


def fits_a_cell(text: str) -> bool:
    return len(_escape(text).encode("utf-16-le")) <= MAX_CELL_UNITS * 2


class Heading(NamedTuple):
    """One column of a table: its title, its width in characters, and the number format of its cells."""

    title: str
    width: int
    number_format: str | None = None


def add_table(
    book: Workbook, title: str, headings: Sequence[Heading], rows: Iterable[Sequence[Value]], frozen_columns: int = 0
) -> None:
    """Add a sheet that holds a table, with a frozen header and filters."""
    sheet = _add_sheet(book, title)
    sheet.freeze_panes = f"{get_column_letter(frozen_columns + 1)}2"
    sheet.print_title_rows = "1:1"
    header = [_make_cell(sheet, heading.title) for heading in headings]
    for number, (heading, cell) in enumerate(zip(headings, header, strict=True), 1):
        column = sheet.column_dimensions[get_column_letter(number)]
        column.width = heading.width
        if heading.number_format == TEXT_FORMAT:
            column.number_format = TEXT_FORMAT  # For the rows that people add.
        cell.font = HEADER_FONT
        cell.fill = HEADER_FILL
        if heading.number_format not in (None, TEXT_FORMAT):
            cell.alignment = Alignment(horizontal="right", indent=2)  # Clear of the filter's arrow.
    sheet.append(header)
    last_row = 1
    try:
        for row in rows:
            columns = zip(row, headings, strict=True)
            sheet.append([_make_table_cell(sheet, value, heading.number_format) for value, heading in columns])
            last_row += 1
    except BaseException:
        book.save(os.devnull)  # Only saving removes the temporary file that holds the rows.
        raise
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(headings))}{last_row}"


def add_facts(book: Workbook, title: str, facts: Iterable[tuple[str, Value, str | None]], heading: str) -> None:
    """Add a sheet with a heading, and a row for each fact. A fact is a label, a value and the value's number format."""
    sheet = _add_sheet(book, title)
    sheet.sheet_view.showGridLines = False
    sheet.column_dimensions["A"].width = FACT_LABEL_WIDTH
    sheet.column_dimensions["B"].width = FACT_VALUE_WIDTH
    heading_cell = _make_cell(sheet, heading)
    heading_cell.font = Font(name="Calibri", size=15, bold=True)
    sheet.append([heading_cell])
    sheet.append([])
    for row_number, (label, value, number_format) in enumerate(facts, 3):
        # Neither Excel nor LibreOffice can be relied on to fit a row to its wrapped text on opening.
        line_count = max(_count_wrapped_lines(label, FACT_LABEL_WIDTH), _count_wrapped_lines(value, FACT_VALUE_WIDTH))
        sheet.row_dimensions[row_number].height = min(MAX_ROW_HEIGHT_POINTS, LINE_HEIGHT_POINTS * line_count + 3)
        label_cell = _make_cell(sheet, label)
        value_cell = _make_cell(sheet, value, number_format)
        label_cell.font = Font(name="Calibri", size=11, bold=True)
        label_cell.alignment = WRAPPED
        value_cell.alignment = WRAPPED
        sheet.append([label_cell, value_cell])


def _count_wrapped_lines(value: Value, column_width: int) -> int:
    return len(textwrap.wrap(str(value), column_width * 9 // 10))


def _add_sheet(book: Workbook, title: str) -> Any:
    """Add an empty sheet that prints one page wide."""
    sheet: Any = book.create_sheet(title)
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    sheet.page_setup.orientation = "landscape"
    sheet.page_setup.fitToHeight = 0
    return sheet


def _make_table_cell(sheet: Any, value: Value, number_format: str | None) -> Any:
    # An empty cell is written only in a column of text, so that what people type into it stays text.
    if value is None and number_format != TEXT_FORMAT:
        return None
    return _make_cell(sheet, value, number_format)


def _make_cell(sheet: Any, value: Value, number_format: str | None = None) -> Any:
    if isinstance(value, Formatted):
        return _make_cell(sheet, value.number, value.number_format)
    cell = WriteOnlyCell(sheet, _fit_to_cell(value) if isinstance(value, str) else value)
    if isinstance(value, str):
        cell.data_type = "s"  # Or =1+1 would become a formula, and #N/A an error.
    if number_format and (number_format == TEXT_FORMAT or not isinstance(value, str)):
        cell.number_format = number_format
    elif number_format:  # A dash among figures.
        cell.alignment = RIGHT_ALIGNED
    return cell


def _escape(text: str) -> str:
    """Write what XML would lose or change in Excel's escapes, such as _x000D_ for a carriage return."""
    return NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _fit_to_cell(value: str) -> str:
    """Return text that a cell can hold. Unless it is Verbatim, replace what XML forbids, and cut it if too long."""
    if isinstance(value, Verbatim):
        return str(_escape(value))
    value = value[: MAX_CELL_UNITS + 1]
    if "_x" in value or not value.isprintable():
        value = LOOKS_ESCAPED.sub("_x005F_", NOT_XML.sub("\ufffd", value))
    if len(value) <= ALWAYS_FITS_LENGTH:
        return value
    encoded = value.encode("utf-16-le")
    if len(encoded) <= MAX_CELL_UNITS * 2:
        return value
    mark = _("… [cut to fit Excel's limit]")
    return encoded[: (MAX_CELL_UNITS - len(mark)) * 2].decode("utf-16-le", errors="ignore") + mark
