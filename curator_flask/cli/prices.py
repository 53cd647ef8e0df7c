"""The `curator prices` command, which updates the price list."""

from pathlib import Path

import click

from curator_flask.cli.options import FILE
from curator_flask.config import settings
from curator_flask.connections import network, price_updates
from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.errors import InputError


@click.group()
def prices() -> None:
    """Update the list of models' prices, or reset it."""


@prices.command()
@click.option("--file", "path", metavar="FILE", type=FILE, help="Read a saved copy of the list, and download nothing.")
def update(path: Path | None) -> None:
    """Download the latest list from genai-prices. No cost that is already known changes."""
    engine = open_database()
    with database.reading(engine) as session:
        route = network.find_route(session, settings().price_list_url)
    text = price_updates.check(_read_file(path) if path else price_updates.download(route))
    with database.writing(engine) as session:
        price_updates.save(session, text)
    click.echo("The price list is updated.", err=True)


@prices.command()
def reset() -> None:
    """Go back to the list that came with this release."""
    with database.writing(open_database()) as session:
        price_updates.save(session, None)
    click.echo("The built-in price list is in use.", err=True)


def _read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(price_updates.MAX_BYTES + 1)
    except OSError as problem:
        raise InputError(f"{path} cannot be read: {problem.strerror}.") from None
