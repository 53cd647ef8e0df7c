"""The refusal of unusable input."""

from collections.abc import Iterable

from curator_flask.providers.text import one_line


class InputError(Exception):
    """What was asked cannot be done. The message says why and what to do, and is shown to the user as it is."""


class FieldError(InputError):
    """A refusal that a form can show at one field."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


def quoted(names: Iterable[str], most: int = 12) -> str:
    """Users' names, for a message."""
    shown = [f'"{one_line(name, 60)}"' for name in names]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")
