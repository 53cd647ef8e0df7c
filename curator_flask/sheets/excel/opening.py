"""Opens a workbook, and gives whatever keeps it from being read as a refusal."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.sheets.column_mapping.columns import Headers
from curator_flask.sheets.excel import books
from curator_flask.sheets.excel.xls import Xls
from curator_flask.sheets.excel.xlsx import Xlsx
from curator_flask.sheets.file_types import password_refusal
from curator_flask.sheets.tables import ReadOptions, Table


def read(raw: bytes, is_zipped: bool, headers: Headers, options: ReadOptions, sheet_names: list[str]) -> Table:
    """Fills `sheet_names` first, so that another sheet can be offered when this one is refused."""
    with _refusing_damage():
        book = Xlsx(io.BytesIO(raw)) if is_zipped else Xls(raw)
        sheet_names[:] = book.sheets
        return books.read(book, headers, options)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as problem:  # Neither library has one exception for a bad file.
        if str(problem) == "Workbook is encrypted":
            raise password_refusal() from None
        raise InputError(
            _("The file is damaged or cut short, or is not a workbook. Open it in Excel, and save it again.")
        ) from problem
