"""Checks passwords, and keeps track of who is logged in."""

from datetime import timedelta

from sqlalchemy import Engine, delete, select
from sqlalchemy.orm import Session

from curator_flask.accounts import passwords, throttle
from curator_flask.db import database
from curator_flask.db.tables import Login, User
from curator_flask.db.tables.base import utc_now
from curator_flask.providers.text import storable
from curator_flask.system import tokens

LIFETIME = timedelta(days=14)


def authenticate(engine: Engine, email: str, password: str, address: str) -> User | None:
    """The active user whose password this is. Raises ThrottledError after too many wrong ones."""
    email = storable(email.strip().lower())
    with database.writing(engine) as session:
        throttle.count_attempt(session, email, address)
        user = session.scalar(select(User).filter_by(email=email, is_active=True))
    if not passwords.matches(user.password_hash if user else None, password):
        return None
    with database.writing(engine) as session:
        throttle.forget(session, email, address)
    return user


def start(session: Session, user: User) -> str:
    """The token for the browser's cookie."""
    session.execute(delete(Login).where(Login.created_at <= utc_now() - LIFETIME))
    token = tokens.new()
    session.add(Login(token_hash=tokens.digest(token), user_id=user.id))
    return token


def user_of(session: Session, token: str) -> User | None:
    login = session.get(Login, tokens.digest(token))
    return login.user if login and login.user.is_active and login.created_at > utc_now() - LIFETIME else None


def end(session: Session, token: str) -> None:
    session.execute(delete(Login).filter_by(token_hash=tokens.digest(token)))
