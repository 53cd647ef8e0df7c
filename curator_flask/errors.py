"""The errors that tell a user why their input cannot be used."""

from collections.abc import Iterable

from curator_flask.providers.text import one_line


class InputError(Exception):
    """What was asked cannot be done. The message says why and what to do, and is shown to the user as it is."""


class FieldError(InputError):
    """An input error that a form can show beside one field."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


def quote_names(names: Iterable[str], most: int = 12) -> str:
    """List names that users chose, in quotation marks, for a message. An ellipsis stands for any after `most`."""
    quoted_names = [f'"{one_line(name, limit=60)}"' for name in names]
    listed = ", ".join(quoted_names[:most])
    return f"{listed}, …" if len(quoted_names) > most else listed
