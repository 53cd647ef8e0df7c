"""Keeps the value, as well as the text, of a reference that was a date or a number in its spreadsheet.

`1,125` and `03/01/2026` mean different things in different locales, but the cells that showed them did not. Such a
reference is a `CellText`: to everything but grading it is the text that its user saw.
"""

import json
from dataclasses import asdict, dataclass

# Begins a packed reference. It is a control character, which nobody types.
PACKED_PREFIX = "\x1e"


@dataclass(frozen=True)
class CellValue:
    """The date or number in a spreadsheet's cell, and the ways to write it."""

    # The cell as its workbook stores it, and the locale that it was shown in.
    number: float
    number_format: str
    locale: str
    # A date as 2026-03-01, or an amount as R$ 1234.50. Where the format rounds, the exact amount follows.
    values: tuple[str, ...]
    # Other ways to write the same value.
    spellings: tuple[str, ...]
    # Ways to write it that are another value in another locale.
    ambiguous_spellings: tuple[str, ...]


class CellText(str):
    """The text that a cell showed, which also carries the cell's value."""

    cell: CellValue

    def __new__(cls, text: str, cell: CellValue) -> "CellText":
        self = super().__new__(cls, text)
        self.cell = cell
        return self

    def __reduce__(self) -> tuple[type["CellText"], tuple[str, CellValue]]:
        # Without this, copying and pickling would call `__new__` with no cell.
        return CellText, (str(self), self.cell)


def pack(reference: str) -> str:
    """Write a reference and its value as one plain string, for storing or comparing. Other text stays as it is."""
    if isinstance(reference, CellText):
        return PACKED_PREFIX + json.dumps([str(reference), asdict(reference.cell)])
    if reference.startswith(PACKED_PREFIX):  # Escape it, so that `unpack` does not mistake it for a packed reference.
        return PACKED_PREFIX + json.dumps([reference, None])
    return reference


def unpack(packed: str) -> str:
    """Return the reference that `pack` was given."""
    if not packed.startswith(PACKED_PREFIX + '["'):
        return packed
    text, fields = json.loads(packed.removeprefix(PACKED_PREFIX))
    if fields is None:
        return str(text)
    for name in ("values", "spellings", "ambiguous_spellings"):
        fields[name] = tuple(fields[name])
    return CellText(text, CellValue(**fields))


def keep_value(new: str, old: str | None) -> str:
    """Return the old reference if the new one is only its text, as when a form sends it back unchanged."""
    if isinstance(old, CellText) and not isinstance(new, CellText) and new == old:
        return old
    return new
