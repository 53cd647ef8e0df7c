"""The `curator token` commands, which manage the API's tokens."""

import click

from curator_flask.accounts import api_tokens, users
from curator_flask.cli.options import reject_nan
from curator_flask.cli.user import ROLES
from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.db.tables import ApiToken, Role
from curator_flask.db.tables.base import MAX_ID
from curator_flask.errors import InputError
from curator_flask.providers.prices import to_nano, to_usd
from curator_flask.providers.text import one_line

MAX_NAME_LENGTH = 200


@click.group()
def token() -> None:
    """Make and revoke API tokens."""


@token.command()
@click.argument("email")
@click.option("--name", required=True, help="What it is for, such as CI.")
@click.option("--role", type=ROLES, help="Its role. The default is its user's, and it cannot be higher.")
@click.option(
    "--days",
    type=click.IntRange(1, api_tokens.MAX_DAYS),
    default=api_tokens.DEFAULT_DAYS,
    show_default=True,
    help="Days until it expires.",
)
@click.option(
    "--monthly-budget-usd",
    "budget_usd",
    type=click.FloatRange(0, api_tokens.MAX_BUDGET_USD, min_open=True),
    callback=reject_nan,
    help="What its jobs may spend in a calendar month.",
)
def create(email: str, name: str, role: str | None, days: int, budget_usd: float | None) -> None:
    """Make a token for a user, and print it. It cannot be shown again."""
    if not name.strip():
        raise InputError("--name needs a name, such as CI.")
    with database.writing(open_database()) as session:
        new_token = api_tokens.create(
            session,
            users.find(session, email),
            one_line(name, MAX_NAME_LENGTH),
            role=Role(role) if role else None,
            days=days,
            monthly_budget_nano=None if budget_usd is None else to_nano(budget_usd),
        )
    click.echo(new_token)


@token.command("list")
def list_tokens() -> None:
    """List the tokens. Columns, separated by tabs: id, email, name, role, expiry and monthly budget."""
    with database.reading(open_database()) as session:
        for stored in api_tokens.list_tokens(session):
            values = [stored.id, stored.user.email, stored.name, stored.effective_role, stored.expires_at.date()]
            click.echo("\t".join(map(str, [*values, to_usd(stored.monthly_budget_nano) or ""])))


@token.command()
@click.argument("token_id", metavar="ID", type=click.IntRange(1, MAX_ID))
def revoke(token_id: int) -> None:
    """Cancel a token now. The jobs that it started continue."""
    with database.writing(open_database()) as session:
        stored = session.get(ApiToken, token_id)
        if stored is None:
            raise InputError(f"There is no token {token_id}. `curator token list` shows their ids.")
        session.delete(stored)
