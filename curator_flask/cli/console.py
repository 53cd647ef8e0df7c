"""Prints tables, sentences and JSON on standard output.

Everything is wrapped in Rich's `Text`, so that no name is read as markup.
"""

import json
from collections.abc import Collection, Iterable, Sequence

import click
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

UNLIMITED_WIDTH = 1000  # For a pipe or a file, where lines should not wrap.


def print_json(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, indent=2))


def say(text: str = "", style: str = "") -> None:
    """Print a paragraph, in a Rich style such as "bold"."""
    _create_console().print(Text(text, style=style))


def print_warnings(warnings: Iterable[str]) -> None:
    """Print each warning on standard error, apart from the command's result."""
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[str]], left: Collection[str], styles: Sequence[str] = ()
) -> None:
    """Print a table. `left` names the columns that align left, and `styles` has a Rich style for each row."""
    # On a narrow terminal cells fold: a figure cut short would be a wrong one.
    columns = [Column(Text(name), justify="left" if name in left else "right", overflow="fold") for name in headers]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, row in enumerate(rows):
        table.add_row(*map(Text, row), style=styles[index] if styles else "")
    _create_console().print(table)


def _create_console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = UNLIMITED_WIDTH
    return console
