"""Builds workbooks as bytes. A cell is given as a value, or as a value and its number format."""

import io
import zipfile

import openpyxl
import xlwt


def xlsx(rows, adjust=None):
    """Return an .xlsx file of these rows. `adjust` may change the workbook before it is saved."""
    book = openpyxl.Workbook()
    data = io.BytesIO()
    for row, column, value, number_format in _iter_cells(rows):
        book.active.cell(row + 1, column + 1, value).number_format = number_format
    if adjust:
        adjust(book)
    book.save(data)
    return data.getvalue()


def with_sheets(**sheets):
    """Return an .xlsx file with these rows by sheet name. A sheet named "hidden" is hidden."""

    def adjust(book):
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            sheet.sheet_state = "hidden" if name == "hidden" else "visible"
            for row in rows:
                sheet.append(row)

    return xlsx([], adjust)


def xls(rows, adjust=None):
    """Return an .xls file of these rows. `adjust` may change the sheet before it is saved."""
    book = xlwt.Workbook(style_compression=2)
    data = io.BytesIO()
    sheet = book.add_sheet("Sheet", cell_overwrite_ok=True)
    for row, column, value, number_format in _iter_cells(rows):
        sheet.write(row, column, value, xlwt.easyxf(num_format_str=number_format))
    if adjust:
        adjust(sheet)
    book.save(data)
    return data.getvalue()


def rewritten(data, old, new):
    """Return an .xlsx file with some bytes replaced in its XML, which must hold them."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as target:
        assert any(old in source.read(name) for name in source.namelist())
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return result.getvalue()


def _iter_cells(rows):
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            value, number_format = cell if isinstance(cell, tuple) else (cell, "General")
            yield row, column, value, number_format
