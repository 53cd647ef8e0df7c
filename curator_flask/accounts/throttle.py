"""Slows the guessing of passwords. The count is in the database, so it holds across workers and restarts."""

import math
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from curator_flask.db.tables import LoginAttempt
from curator_flask.db.tables.base import utc_now
from curator_flask.errors import InputError
from curator_flask.i18n.translate import ngettext
from curator_flask.system import tokens

WINDOW = timedelta(minutes=15)
# The tightest limit is on the pair, so that a stranger at one address cannot lock a user out at another.
MAX_FOR_EMAIL_AT_ADDRESS, MAX_FOR_EMAIL, MAX_FOR_ADDRESS = 5, 25, 50


class ThrottledError(InputError):
    def __init__(self, wait: timedelta) -> None:
        self.wait_s = math.ceil(wait.total_seconds())
        super().__init__(
            ngettext(
                "Too many wrong passwords. Try again in %(num)s minute.",
                "Too many wrong passwords. Try again in %(num)s minutes.",
                math.ceil(self.wait_s / 60),
            )
        )


def count_attempt(session: Session, email: str, address: str) -> None:
    """Called before the password is checked, so that guesses made at the same moment are all counted."""
    now = utc_now()
    session.execute(delete(LoginAttempt).where(LoginAttempt.created_at <= now - WINDOW))
    by_email, by_address = LoginAttempt.email_hash == tokens.digest(email), LoginAttempt.address == address
    limits = (
        (by_email & by_address, MAX_FOR_EMAIL_AT_ADDRESS),
        (by_email, MAX_FOR_EMAIL),
        (by_address, MAX_FOR_ADDRESS),
    )
    newest_first = select(LoginAttempt.created_at).order_by(LoginAttempt.created_at.desc()).limit(1)
    blocking = [at for these, limit in limits if (at := session.scalar(newest_first.where(these).offset(limit - 1)))]
    if blocking:
        raise ThrottledError(max(blocking) + WINDOW - now)
    session.add(LoginAttempt(email_hash=tokens.digest(email), address=address))


def forget(session: Session, email: str, address: str | None = None) -> None:
    attempts = delete(LoginAttempt).filter_by(email_hash=tokens.digest(email))
    session.execute(attempts if address is None else attempts.filter_by(address=address))
