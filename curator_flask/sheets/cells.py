"""The rules for one value, whichever kind of file it comes from."""

from collections.abc import Callable

from curator_flask.config import settings
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.providers.text import first_unstorable
from graders.support.text import trim


class Unreadable(str):
    """A cell that cannot be read faithfully. `problem` ends a sentence that begins with its place."""

    problem: str

    def __new__(cls, shown: str, problem: str) -> "Unreadable":
        cell = super().__new__(cls, shown)
        cell.problem = problem
        return cell


class Absent(str):
    """The cell of a JSON line that lacks a key which other lines have."""


def problem_with(value: str) -> str | None:
    if isinstance(value, Unreadable):
        return value.problem
    if len(value) > (limit := settings().max_cell_characters):
        return _("is longer than the limit of %(limit)s characters.", limit=limit)
    if found := first_unstorable(value):
        code = f"U+{ord(found):04X}"
        return _("holds %(code)s, which is not text. Remove it.", code=code)
    return None


def clean(value: str, where: Callable[[], str]) -> str:
    """`where` is called only for a refusal, as wording every cell's place would slow an import."""
    if problem := problem_with(value):
        raise InputError(f"{where()} {problem}")
    return trim(value)


def place(row: int, index: int) -> str:
    return _("Row %(row)s, column %(column)s", row=row, column=column_letters(index))


def column_letters(index: int) -> str:
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)
