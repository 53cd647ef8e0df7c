"""The `curator user` commands, which manage accounts for scripts and for an admin who is locked out."""

import sys

import click

from curator_flask.accounts import passwords, users
from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.db.tables import Role, User
from curator_flask.errors import InputError

ROLES = click.Choice([role.value for role in Role], case_sensitive=False)
stdin_option = click.option("--password-stdin", is_flag=True, help="Read the password from standard input.")


@click.group()
def user() -> None:
    """Add and manage accounts."""


@user.command()
@click.argument("email")
@click.option("--role", type=ROLES, required=True)
@stdin_option
def add(email: str, role: str, password_stdin: bool) -> None:
    """Add an account."""
    email = users.clean_email(email)
    password_hash = _read_and_hash_password(password_stdin)
    with database.writing(open_database()) as session:
        users.add(session, email, Role(role), password_hash)
    click.echo(f"Added {email} as {role}.", err=True)


@user.command()
@click.argument("email")
@stdin_option
def password(email: str, password_stdin: bool) -> None:
    """Set a new password, and log that user out everywhere."""
    engine = open_database()
    with database.reading(engine) as session:
        users.find(session, email)  # Before asking for a password.
    password_hash = _read_and_hash_password(password_stdin)
    with database.writing(engine) as session:
        account = users.find(session, email)
        users.set_password(session, account, password_hash)
    remark = "" if account.is_active else ", who is deactivated"
    click.echo(f"Set the password of {account.email}{remark}.", err=True)


@user.command("role")
@click.argument("email")
@click.argument("role", type=ROLES)
def set_role(email: str, role: str) -> None:
    """Change an account's role."""
    with database.writing(open_database()) as session:
        users.set_role(session, users.find(session, email), Role(role))


@user.command()
@click.argument("email")
def deactivate(email: str) -> None:
    """Block an account, and log it out now. Its marks stay."""
    with database.writing(open_database()) as session:
        users.set_active(session, users.find(session, email), False)


@user.command()
@click.argument("email")
def activate(email: str) -> None:
    """Let a deactivated account log in again."""
    with database.writing(open_database()) as session:
        users.set_active(session, users.find(session, email), True)


@user.command("list")
def list_users() -> None:
    """List the accounts. Columns, separated by tabs: email, role and state."""
    with database.reading(open_database()) as session:
        for account in users.list_users(session):
            click.echo(f"{account.email}\t{account.role}\t{_describe_state(account)}")


def _describe_state(account: User) -> str:
    if not account.is_active:
        return "deactivated"
    return "active" if account.has_joined else "invited"


def _read_and_hash_password(from_stdin: bool) -> str:
    """Ask for a new password on the terminal, or read it from standard input, and return its hash."""
    if not from_stdin and sys.stdin.isatty():
        return passwords.hash_new(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    try:
        line = sys.stdin.buffer.readline(8 * passwords.MAX_LENGTH).decode()
    except UnicodeDecodeError:
        raise InputError("The password must be UTF-8 text.") from None
    if not line:
        raise InputError("Give the password on standard input, or run this in a terminal to be asked for it.")
    return passwords.hash_new(line.rstrip("\r\n"))
