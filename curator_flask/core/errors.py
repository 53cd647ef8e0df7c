"""The refusal of unusable input."""

from collections.abc import Iterable

from curator_flask.providers.text import one_line


class InputError(Exception):
    """What was asked cannot be done. The message says why and what to do, and is shown to the user as it is."""


def quoted(names: Iterable[str], most: int = 12) -> str:
    """Users' names, for a message."""
    shown = [f'"{one_line(name, 60)}"' for name in names]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")
