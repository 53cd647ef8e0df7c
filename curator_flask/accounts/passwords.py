"""Validates, hashes and checks passwords. Hashing is slow on purpose, so it happens outside any write transaction."""

import unicodedata
from functools import cache

from werkzeug.security import check_password_hash, generate_password_hash

from curator_flask.errors import FieldError
from curator_flask.i18n.translate import _
from curator_flask.system import tokens

MIN_LENGTH = 10
MAX_LENGTH = 1000
MIN_DIFFERENT_CHARACTERS = 5


def hash_new(password: str) -> str:
    """Return the hash of a new password. Raises FieldError if it is too short, too long or too repetitive."""
    if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
        raise FieldError(
            "password", _("Use a password of %(min)s to %(max)s characters.", min=MIN_LENGTH, max=MAX_LENGTH)
        )
    if len(set(password)) < MIN_DIFFERENT_CHARACTERS:
        raise FieldError("password", _("Use a password with more different characters. A few words work well."))
    return generate_password_hash(_normalise(password))


def matches(password_hash: str | None, password: str) -> bool:
    """Return whether a password matches a hash.

    It takes as long without a hash as with one, so that the time does not tell who has an account.
    """
    return check_password_hash(password_hash or _make_decoy_hash(), _normalise(password[: MAX_LENGTH + 1]))


def _normalise(password: str) -> str:
    return unicodedata.normalize("NFKC", password)  # Keyboards differ in how they compose an accent.


@cache
def _make_decoy_hash() -> str:
    """Return the hash of a random password that nobody knows."""
    return generate_password_hash(tokens.new())
