"""Checks and cleans one cell's value, whichever kind of file it comes from."""

from collections.abc import Callable

from curator_flask.config import settings
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.providers.text import first_unstorable
from graders.support.text import trim


class Unreadable(str):
    """A cell that cannot be read faithfully. `problem` ends a sentence that begins with its place."""

    problem: str

    def __new__(cls, text: str, problem: str) -> "Unreadable":
        cell = super().__new__(cls, text)
        cell.problem = problem
        return cell


class Absent(str):
    """The cell of a JSON record that lacks a key which other records have."""


class ListCell(str):
    """The JSON text of a list of plain values. Its `items` may be tags, or answers of which any one is right."""

    items: list[str]

    def __new__(cls, text: str, items: list[str]) -> "ListCell":
        cell = super().__new__(cls, text)
        cell.items = items
        return cell


class MessagesCell(str):
    """The JSON text of a list of messages. In a JSON file, a string that only spells such a list is a text."""


def find_problem(value: str) -> str | None:
    """Return why a value cannot be stored, in words that follow the name of its place, or None if it can be."""
    if isinstance(value, Unreadable):
        return value.problem
    limit = settings().max_cell_characters
    if len(value) > limit:
        return _("is longer than the limit of %(limit)s characters.", limit=limit)
    if character := first_unstorable(value):
        code = f"U+{ord(character):04X}"
        return _("has the character %(code)s, which is not text. Remove it.", code=code)
    return None


def clean(value: str, name_place: Callable[[], str]) -> str:
    """Return a value trimmed, or refuse it if it cannot be stored.

    `name_place` is called only for a refusal, as wording every cell's place would slow an import.
    """
    if problem := find_problem(value):
        raise InputError(f"{name_place()} {problem}")
    return trim(value)


def describe_place(row_number: int, column: int) -> str:
    return _("Row %(row)s, column %(column)s", row=row_number, column=column_letters(column))


def column_letters(index: int) -> str:
    """Return a spreadsheet's name for a column: A for 0, Z for 25, AA for 26."""
    prefix = column_letters(index // 26 - 1) if index >= 26 else ""
    return prefix + chr(ord("A") + index % 26)
