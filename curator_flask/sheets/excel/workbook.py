"""Describes an open workbook in the same terms for .xlsx, .xls and .ods files."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from curator_flask.sheets import damage
from curator_flask.sheets.cells import Unreadable
from curator_flask.sheets.excel.display_text import CellFormatter


class Cell(NamedTuple):
    """A cell's stored value and its number format."""

    # Counts from 0.
    column: int
    value: str | float
    format_id: int = 0
    # None for a built-in format that is not known.
    format_code: str | None = "General"


class SheetRow(NamedTuple):
    """A row as its workbook stores it. `number` counts from 1."""

    number: int
    cells: list[Cell]
    is_hidden: bool


class MergedCell(NamedTuple):
    """A merged area. Its rows count from 1, and its columns from 0."""

    first_row: int
    last_row: int
    first_column: int
    last_column: int


class Workbook(Protocol):
    """An open workbook of any format."""

    is_visible_by_sheet: dict[str, bool]
    # Those of the last sheet whose rows were all read.
    merged_cells: list[MergedCell]

    def make_formatter(self, locale: str) -> CellFormatter: ...
    def read_rows(self, sheet_name: str) -> Iterator[SheetRow]: ...


def make_error_text(text: str) -> Unreadable:
    """Return the value of a cell that shows an Excel error, such as #N/A."""
    return Unreadable(text, damage.describe_excel_error(text))
