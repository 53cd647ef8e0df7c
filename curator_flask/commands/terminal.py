"""Prints tables and sentences on standard output, or captures them as a terminal would show them.

Everything is wrapped in Rich's `Text`, so that no name is read as markup.
"""

import io
from collections.abc import Callable, Collection, Iterable, Sequence
from contextvars import ContextVar
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

UNLIMITED_WIDTH = 1000  # For a pipe or a file, where lines should not wrap.
_capturing_console: ContextVar[Console | None] = ContextVar("capturing_console", default=None)


class Terminal(NamedTuple):
    """Where a text is to be shown."""

    width: int = UNLIMITED_WIDTH
    has_colours: bool = False


def find_terminal() -> Terminal:
    """Describe this process's standard output."""
    console = _find_console()
    return Terminal(min(console.width, UNLIMITED_WIDTH), has_colours=console.color_system is not None)


def capture(terminal: Terminal, print_text: Callable[[], None]) -> str:
    """Return what a function prints with `say` and `print_table`."""
    text = io.StringIO()
    console = Console(
        file=text,
        width=terminal.width,
        force_terminal=terminal.has_colours,
        color_system="standard" if terminal.has_colours else None,
    )
    reset_token = _capturing_console.set(console)
    try:
        print_text()
    finally:
        _capturing_console.reset(reset_token)
    return text.getvalue()


def say(text: str = "", style: str = "") -> None:
    """Print a paragraph, in a Rich style such as "bold"."""
    _find_console().print(Text(text, style=style))


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[str]], left: Collection[str], styles: Sequence[str] = ()
) -> None:
    """Print a table. `left` names the columns that align left, and `styles` has a Rich style for each row."""
    # On a narrow terminal cells fold: a figure cut short would be a wrong one.
    columns = [Column(Text(name), justify="left" if name in left else "right", overflow="fold") for name in headers]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, row in enumerate(rows):
        table.add_row(*map(Text, row), style=styles[index] if styles else "")
    _find_console().print(table)


def _find_console() -> Console:
    if console := _capturing_console.get():
        return console
    console = Console()
    if not console.is_terminal:
        console.width = UNLIMITED_WIDTH
    return console
