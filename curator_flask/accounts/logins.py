"""Checks passwords, and keeps track of who is logged in."""

from datetime import timedelta

from sqlalchemy import Engine, delete, select
from sqlalchemy.orm import Session

from curator_flask.accounts import passwords, throttle
from curator_flask.db import database
from curator_flask.db.tables import Login, User
from curator_flask.db.tables.base import utc_now
from curator_flask.providers.text import make_storable
from curator_flask.system import tokens

# How long a login lasts, counted from when it began.
LIFETIME = timedelta(days=14)


def authenticate(engine: Engine, email: str, password: str, address: str) -> User | None:
    """Return the active user who has this email and password, or None.

    `address` is the client's IP address. Raises ThrottledError after too many wrong passwords.
    """
    email = make_storable(email.strip().lower())
    with database.writing(engine) as session:
        throttle.count_attempt(session, email, address)
        user = session.scalar(select(User).filter_by(email=email, is_active=True))
    # Hashing is slow, so it is done between the two transactions.
    if not passwords.matches(user.password_hash if user else None, password):
        return None
    with database.writing(engine) as session:
        throttle.forget_attempts(session, email, address)
    return user


def start(session: Session, user: User) -> str:
    """Log a user in, and return the token for the browser's cookie. Expired logins are deleted on the way."""
    session.execute(delete(Login).where(Login.created_at <= utc_now() - LIFETIME))
    token = tokens.new()
    session.add(Login(token_hash=tokens.digest(token), user_id=user.id))
    return token


def find_user(session: Session, token: str) -> User | None:
    """Return the user who is logged in with this token, or None if the login is unknown or no longer valid."""
    login = session.get(Login, tokens.digest(token))
    if login is None or not login.user.is_active:
        return None
    has_expired = login.created_at <= utc_now() - LIFETIME
    return None if has_expired else login.user


def end(session: Session, token: str) -> None:
    """Log out the browser that holds this token."""
    session.execute(delete(Login).filter_by(token_hash=tokens.digest(token)))
