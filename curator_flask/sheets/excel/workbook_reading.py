"""Reads a workbook's sheet of cases as a table."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.names import fold
from curator_flask.sheets.column_mapping.columns import KnownHeaders
from curator_flask.sheets.excel import merged_cells
from curator_flask.sheets.excel.ods import OdsWorkbook
from curator_flask.sheets.excel.sheet_choice import CASE_SHEET_NAMES, SheetChoice, choose_sheet
from curator_flask.sheets.excel.sheet_rows import SheetReader
from curator_flask.sheets.excel.workbook import Workbook
from curator_flask.sheets.excel.xls import XlsWorkbook
from curator_flask.sheets.excel.xlsx import XlsxWorkbook
from curator_flask.sheets.file_types import FileType, make_password_error
from curator_flask.sheets.header_choice import HEADER_SEARCH_ROWS
from curator_flask.sheets.rows import collect_within_limits
from curator_flask.sheets.table_building import build_table
from curator_flask.sheets.tables import ReadOptions, Table


def read_workbook(
    raw: bytes, file_type: FileType, headers: KnownHeaders, options: ReadOptions, sheet_names: list[str]
) -> Table:
    """Return the table on the sheet that the user chose, or else on the one that holds the cases.

    `sheet_names` is filled in first, so that another sheet can be offered when this one is refused.
    """
    with _refuse_damaged_file():
        book = _open_workbook(raw, file_type)
        sheet_names[:] = book.is_visible_by_sheet
        return _read_table(book, headers, options)


def _open_workbook(raw: bytes, file_type: FileType) -> Workbook:
    if file_type == FileType.XLS:
        return XlsWorkbook(raw)
    if file_type == FileType.ODS:
        return OdsWorkbook(io.BytesIO(raw))
    return XlsxWorkbook(io.BytesIO(raw))


@contextmanager
def _refuse_damaged_file() -> Iterator[None]:
    """Turn whatever keeps a workbook from being read into a refusal that the user can act on."""
    try:
        yield
    except InputError:
        raise
    except Exception as problem:  # The libraries have no one exception for a bad file.
        if str(problem) == "Workbook is encrypted":
            raise make_password_error() from None
        raise InputError(
            _("The file is damaged or incomplete, or is not a workbook. Open it in Excel, and save it again.")
        ) from problem


def _read_table(book: Workbook, headers: KnownHeaders, options: ReadOptions) -> Table:
    sheet_name, left_out = _find_sheet(book, headers, options)
    reader = SheetReader(book, options.locale)
    rows = collect_within_limits(reader.read_rows(sheet_name))
    if not rows:
        raise InputError(_("The sheet %(name)s is empty.", name=quote_names([sheet_name])))
    merged_cells.fill_down(rows, book.merged_cells)
    table = build_table(rows, headers, options.header_row)
    merged_cells.fill_across(table, book.merged_cells)
    table.sheet = sheet_name
    table.notes += reader.write_notes(table.header.number)
    if left_out:
        table.notes.append(
            _(
                "Only the sheet %(name)s is imported, and not %(others)s.",
                name=quote_names([sheet_name]),
                others=quote_names(left_out),
            )
        )
    return table


def _find_sheet(book: Workbook, headers: KnownHeaders, options: ReadOptions) -> SheetChoice:
    """Return the sheet that the user chose, or else choose one by each sheet's first rows."""
    if options.sheet:
        if options.sheet not in book.is_visible_by_sheet:
            raise InputError(
                _(
                    "There is no sheet %(name)s. There are %(names)s.",
                    name=quote_names([options.sheet]),
                    names=quote_names(book.is_visible_by_sheet),
                )
            )
        return SheetChoice(options.sheet, left_out=[])

    first_rows = {}
    for name, is_visible in book.is_visible_by_sheet.items():
        if is_visible or fold(name) in CASE_SHEET_NAMES:
            rows = SheetReader(book, options.locale).read_rows(name)
            if top_rows := list(islice(rows, HEADER_SEARCH_ROWS + 1)):
                first_rows[name] = top_rows
    if not first_rows:
        raise InputError(_("The workbook is empty."))
    return choose_sheet(first_rows, headers)
