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

# An attempt counts against the limits for this long.
WINDOW = timedelta(minutes=15)
# The tightest limit is on the pair, so that a stranger at one IP address cannot lock a user out at another.
MAX_ATTEMPTS_PER_EMAIL_AND_IP = 5
MAX_ATTEMPTS_PER_EMAIL = 25
MAX_ATTEMPTS_PER_IP = 50


class ThrottledError(InputError):
    """There have been too many wrong passwords. The next attempt is allowed in `wait_s` seconds."""

    def __init__(self, wait: timedelta) -> None:
        self.wait_s = math.ceil(wait.total_seconds())
        super().__init__(
            ngettext(
                "Too many wrong passwords. Try again in %(num)s minute.",
                "Too many wrong passwords. Try again in %(num)s minutes.",
                math.ceil(self.wait_s / 60),
            )
        )


def count_attempt(session: Session, email: str, ip_address: str) -> None:
    """Record an attempt to log in, or raise ThrottledError if a limit has been reached.

    Call it before the password is checked, so that guesses made at the same moment are all counted.
    """
    now = utc_now()
    session.execute(delete(LoginAttempt).where(LoginAttempt.created_at <= now - WINDOW))
    same_email = LoginAttempt.email_hash == tokens.digest(email)
    same_ip = LoginAttempt.address == ip_address
    limits = (
        (same_email & same_ip, MAX_ATTEMPTS_PER_EMAIL_AND_IP),
        (same_email, MAX_ATTEMPTS_PER_EMAIL),
        (same_ip, MAX_ATTEMPTS_PER_IP),
    )
    newest_first = select(LoginAttempt.created_at).order_by(LoginAttempt.created_at.desc())
    blocking_times = []
    for condition, max_attempts in limits:
        # A limit of 5 is reached if there is a 5th newest attempt, and lifts when that one leaves the window.
        if attempted_at := session.scalar(newest_first.where(condition).offset(max_attempts - 1).limit(1)):
            blocking_times.append(attempted_at)
    if blocking_times:
        raise ThrottledError(max(blocking_times) + WINDOW - now)
    session.add(LoginAttempt(email_hash=tokens.digest(email), address=ip_address))


def forget_attempts(session: Session, email: str, ip_address: str | None = None) -> None:
    """Delete the attempts on an email: those from one IP address, or else all of them."""
    statement = delete(LoginAttempt).filter_by(email_hash=tokens.digest(email))
    if ip_address is not None:
        statement = statement.filter_by(address=ip_address)
    session.execute(statement)
