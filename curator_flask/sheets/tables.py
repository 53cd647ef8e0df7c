"""A case file as a header and rows of text, whatever its format, and the choices about how it is read."""

from dataclasses import dataclass, field
from typing import NamedTuple

from curator_flask.errors import InputError
from curator_flask.sheets import locales
from curator_flask.sheets.column_mapping.columns import Column
from curator_flask.sheets.places import RowKind
from graders.support.text import trim

# What a person can choose in place of what was worked out. See `csv_files.separator_choice` and `reading._decode`.
SEPARATORS = (",", ";", "\t", "|")
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Windows-1252",
    "mac-roman": "Mac Roman",
    "cp850": "MS-DOS 850",
}


class SeveralSheetsError(InputError):
    """Several sheets of a workbook, or arrays of a JSON file, hold cases, and none was chosen."""


class Row(NamedTuple):
    """One row of a file, as text."""

    # The number that a spreadsheet shows, counting from 1.
    number: int
    # Ends at the last cell that is not blank.
    values: list[str]
    # How many cells a CSV file has in this row, counting the blank ones at the end too.
    written: int = 0

    @property
    def filled_cells(self) -> set[tuple[int, str]]:
        """The column and value of each cell that is not blank."""
        return {(column, value) for column, value in enumerate(self.values) if trim(value)}

    @property
    def filled_columns(self) -> frozenset[int]:
        return frozenset(column for column, value in enumerate(self.values) if trim(value))

    @property
    def filled_count(self) -> int:
        return len(self.filled_columns)


@dataclass(frozen=True)
class ReadOptions:
    """The user's choices about how a file is read. Any that is None is worked out from the file."""

    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    encoding: str | None = None
    locale: str = locales.DEFAULT_LOCALE


@dataclass
class Table:
    """A case file's header and rows, with how it was read."""

    header: Row
    rows: list[Row]
    row_kind: RowKind = RowKind.ROW
    # By index, the columns whose use the format itself gives, as our own JSON form does.
    declared_columns: dict[int, Column] = field(default_factory=dict)
    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    # Nearly any bytes can be read as Windows-1252, so finding that encoding proves little.
    is_encoding_a_guess: bool = False
    # Warnings about the reading.
    notes: list[str] = field(default_factory=list)

    def cell(self, row: Row, index: int) -> str:
        """Return a row's value in a column, which is blank past the row's end."""
        return row.values[index] if index < len(row.values) else ""
