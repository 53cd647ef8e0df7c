"""Finds the sheet that holds a workbook's cases, among its covers, notes and lists."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from curator_flask.errors import quote_names
from curator_flask.i18n.translate import _
from curator_flask.names import fold
from curator_flask.sheets import header_choice
from curator_flask.sheets.column_mapping.columns import Column, KnownHeaders, Role
from curator_flask.sheets.tables import Row, SeveralSheetsError

# A sheet with one of these names is preferred, and is considered even if it is hidden.
CASE_SHEET_NAMES = ("cases", "casos")
# A table with fewer rows is taken for a cover's facts or a short list, unless something else speaks for it.
SEVERAL_ROWS = 5


class SheetChoice(NamedTuple):
    """The name of the sheet to read, and those of the workbook's other tables, which are left out."""

    name: str
    left_out: list[str]


@dataclass(frozen=True)
class SheetOutline:
    """What the first rows of a sheet show. `header` has the columns' names, folded."""

    name: str
    header: frozenset[str]
    row_count: int
    # How many of its columns are named as inputs or references.
    needed_width: int
    # Its values with their columns. The header's are among them, as a sheet may have no header.
    cells: frozenset[tuple[int, str]]
    # Its header names an input, or two columns of any kind.
    is_recognised: bool
    # It explains the columns, one to a row, as the template's help does.
    is_glossary: bool
    # It describes something, one to a row: a step's possible answers, or facts under captions such as "Author:".
    is_legend: bool

    @property
    def has_rows(self) -> bool:
        return self.row_count > 0

    @property
    def is_table(self) -> bool:
        return self.has_rows and len(self.header) > 1 and not self.is_glossary

    @property
    def holds_cases(self) -> bool:
        return self.has_rows and self.is_recognised and not self.is_glossary

    def has_header_of(self, other: "SheetOutline") -> bool:
        """Return whether it has rows under a header with most of the other sheet's column names."""
        return self.has_rows and 2 * len(self.header & other.header) > len(other.header)

    def is_shaped_like(self, other: "SheetOutline") -> bool:
        """Return whether it may hold more of the other sheet's cases, under other headers or none."""
        width = len(self.header)
        other_width = len(other.header)
        is_wide_enough = 2 * width > other_width or width >= other.needed_width > 1
        is_too_wide = width > 2 * other_width
        if not self.has_rows or self.is_glossary or self.is_legend:
            return False
        if not is_wide_enough or is_too_wide:
            return False
        return self.row_count >= min(SEVERAL_ROWS, other.row_count) or not self.cells.isdisjoint(other.cells)


def choose_sheet(first_rows: Mapping[str, list[Row]], headers: KnownHeaders) -> SheetChoice:
    """Choose the sheet to read, given each sheet's first rows. Refuse if several sheets hold cases."""
    sheets = [_outline_sheet(name, rows, headers) for name, rows in first_rows.items()]
    chosen = max(sheets, key=lambda sheet: (sheet.holds_cases, fold(sheet.name) in CASE_SHEET_NAMES, sheet.is_table))
    with_cases = [
        sheet.name
        for sheet in sheets
        if sheet is chosen or sheet.holds_cases or sheet.has_header_of(chosen) or sheet.is_shaped_like(chosen)
    ]
    if len(with_cases) > 1:
        raise SeveralSheetsError(
            _("Several sheets hold cases: %(names)s. Choose the sheet to import.", names=quote_names(with_cases))
        )
    left_out = [sheet.name for sheet in sheets if sheet is not chosen and sheet.is_table]
    return SheetChoice(chosen.name, left_out)


def _outline_sheet(name: str, rows: list[Row], headers: KnownHeaders) -> SheetOutline:
    header = header_choice.choose_header(rows, headers)
    columns = {column for column in map(headers.recognise, header.values) if column}
    names_an_input = any(column.role == Role.INPUT for column in columns)
    rows_below = rows[rows.index(header) + 1 :]
    cells = (cell for row in (header, *rows_below) for cell in enumerate(row.values))
    return SheetOutline(
        name=name,
        header=frozenset(fold(value) for value in header.values if value.strip()),
        row_count=len(rows_below),
        needed_width=sum(1 for column in columns if column.role in (Role.INPUT, Role.REFERENCE)),
        cells=frozenset((index, value) for index, value in cells if value.strip()),
        is_recognised=names_an_input or len(columns) > 1,
        is_glossary=len(columns) < 2 and _lists_column_names(rows, headers),
        is_legend=_is_legend(header, rows_below, headers),
    )


def _is_legend(header: Row, rows_below: list[Row], headers: KnownHeaders) -> bool:
    """Return whether the first column holds captions, or is named after a step and has each value once."""
    first_values = [row.values[0].strip() for row in rows_below]
    caption_count = sum(1 for value in first_values if value.endswith(":"))
    if 2 * caption_count > len(first_values):
        return True
    column = headers.recognise(header.values[0])
    return column is not None and column.role == Role.REFERENCE and len(set(first_values)) == len(first_values)


def _lists_column_names(rows: list[Row], headers: KnownHeaders) -> bool:
    """Return whether one column of the sheet holds the names of an input and of something else."""
    names_by_index: dict[int, set[Column]] = {}
    for row in rows:
        for index, value in enumerate(row.values):
            if column := headers.recognise(value):
                names_by_index.setdefault(index, set()).add(column)
    for columns in names_by_index.values():
        if len(columns) > 1 and any(column.role == Role.INPUT for column in columns):
            return True
    return False
