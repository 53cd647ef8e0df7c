"""A case file as a header and rows of text, whatever its format, and the choices about how it is read."""

from dataclasses import dataclass, field
from typing import NamedTuple

from curator_flask.errors import InputError
from curator_flask.sheets import locales
from curator_flask.sheets.column_mapping.columns import Column

# What a person can choose in place of what was worked out.
SEPARATORS = (",", ";", "\t", "|")
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Windows-1252",
    "mac-roman": "Mac Roman",
    "cp850": "MS-DOS 850",
}


class SeveralSheetsError(InputError):
    """Several sheets of a workbook hold cases, and none was chosen."""


class Row(NamedTuple):
    """`number` is the one that a spreadsheet shows. `values` ends at the last cell that is not blank.

    `written` counts a text file's cells, the blank ones at the end too.
    """

    number: int
    values: list[str]
    written: int = 0


@dataclass(frozen=True)
class ReadOptions:
    """What is None is worked out from the file."""

    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    encoding: str | None = None
    locale: str = locales.DEFAULT


@dataclass
class Table:
    """`columns` is set where the format itself says what each is for. `notes` are warnings about the reading."""

    header: Row
    rows: list[Row]
    columns: list[Column] | None = None
    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    # Nearly any bytes can be read as Windows-1252, so finding that encoding proves little.
    is_encoding_a_guess: bool = False
    notes: list[str] = field(default_factory=list)
    # In JSON Lines, a key that gave references and may mean something else.
    ambiguous_key: str | None = None

    def cell(self, row: Row, index: int) -> str:
        return row.values[index] if index < len(row.values) else ""
