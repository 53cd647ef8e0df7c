"""The kinds of reference that carry more than their text. To all that does not ask, each is that text.

- A `CellText` was a date or a number in its spreadsheet. `1,125` and `03/01/2026` mean different things in different
  locales, but the cells that showed them did not.
- An `AgreedText` was made by the models' agreement, and not by a person.
- A `FieldTexts` has a reference for each of several fields, any of which may be of the other two kinds.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass

# Begins a packed reference. It is a control character, which nobody types.
PACKED_PREFIX = "\x1e"
# These tell the kinds apart in the packed form, so they must not change.
AGREED = "agreed by the models"
FIELDS = "fields"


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


class AgreedText(str):
    """A reference that all of a job's models gave, and that was accepted without a person looking at it."""


class FieldTexts(str):
    """The references of a step's fields. As text, it is a JSON object with each field's text under its name.

    They are kept in the order of their names, so that moving a sheet's columns changes no reference.
    """

    by_field: dict[str, str]

    def __new__(cls, by_field: Mapping[str, str]) -> "FieldTexts":
        in_order = dict(sorted(by_field.items()))
        self = super().__new__(cls, json.dumps(in_order, ensure_ascii=False))
        self.by_field = in_order
        return self

    def __reduce__(self) -> tuple[type["FieldTexts"], tuple[dict[str, str]]]:
        return FieldTexts, (self.by_field,)


def join_fields(by_field: Mapping[str, str]) -> str:
    """Return a step's reference from those of its fields. It is blank if they all are."""
    filled = {name: text for name, text in by_field.items() if text}
    return FieldTexts(filled) if filled else ""


def is_agreed(reference: str, field: str | None = None) -> bool:
    """Return whether the models' agreement made a reference, or the one of this field in it."""
    if isinstance(reference, FieldTexts) and field is not None:
        return isinstance(reference.by_field.get(field), AgreedText)
    return isinstance(reference, AgreedText)


def without_origin(reference: str) -> str:
    """Return a reference that does not say who made it, for comparing with another."""
    if isinstance(reference, FieldTexts):
        return FieldTexts({name: without_origin(text) for name, text in reference.by_field.items()})
    return str(reference) if isinstance(reference, AgreedText) else reference


def make_seal(text: str) -> str:
    """Return the short hash that an export writes beside an agreed reference. One that is edited no longer fits it."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:6]


def pack(reference: str) -> str:
    """Write a reference and all that it carries as one plain string, for storing or comparing."""
    if isinstance(reference, CellText):
        return PACKED_PREFIX + json.dumps([str(reference), asdict(reference.cell)])
    if isinstance(reference, AgreedText):
        return PACKED_PREFIX + json.dumps([str(reference), AGREED])
    if isinstance(reference, FieldTexts):
        return PACKED_PREFIX + json.dumps([FIELDS, [(name, pack(text)) for name, text in reference.by_field.items()]])
    if reference.startswith(PACKED_PREFIX):  # Escape it, so that `unpack` does not mistake it for a packed reference.
        return PACKED_PREFIX + json.dumps([reference, None])
    return reference


def unpack(packed: str) -> str:
    """Return the reference that `pack` was given."""
    if not packed.startswith(PACKED_PREFIX + '["'):
        return packed
    text, details = json.loads(packed.removeprefix(PACKED_PREFIX))
    if details is None:
        return str(text)
    if details == AGREED:
        return AgreedText(text)
    if isinstance(details, list):
        return FieldTexts({name: unpack(packed_field) for name, packed_field in details})
    for name in ("values", "spellings", "ambiguous_spellings"):
        details[name] = tuple(details[name])
    return CellText(text, CellValue(**details))


def keep_value(new: str, old: str | None) -> str:
    """Return the old reference if the new one is only its text, as when a form sends it back unchanged."""
    if isinstance(new, FieldTexts) and isinstance(old, FieldTexts):
        return FieldTexts({name: keep_value(text, old.by_field.get(name)) for name, text in new.by_field.items()})
    is_only_text = not isinstance(new, CellText | AgreedText | FieldTexts)
    return old if old is not None and is_only_text and new == old else new
