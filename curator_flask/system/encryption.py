"""Provider keys are encrypted with the secret key in the data folder."""

import hmac
from contextlib import suppress
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from curator_flask.config import settings
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.system import files


def secret_path() -> Path:
    return settings().home / "secret.key"


def make_secret() -> None:
    """The caller holds the set-up lock."""
    files.publish(secret_path(), Fernet.generate_key())


def check_secret() -> None:
    _secret()


def derive(purpose: str) -> str:
    """A secret for one purpose, the same in every process, that tells nothing of the others."""
    return hmac.new(_secret(), purpose.encode(), "sha256").hexdigest()


def encrypt(key: str) -> str:
    return Fernet(_secret()).encrypt(key.encode()).decode()


def decrypt(token: str) -> str:
    try:
        return Fernet(_secret()).decrypt(token).decode()
    except InvalidToken:
        raise InputError(
            _(
                "The secret key has changed since this key was stored, so it must be given again. "
                "With several hosts, first check that all have the same secret.key."
            )
        ) from None


def can_decrypt(token: str) -> bool:
    with suppress(InputError):
        decrypt(token)
        return True
    return False


def _secret() -> bytes:
    try:
        secret = secret_path().read_bytes().strip()
        Fernet(secret)
    except (OSError, ValueError):
        raise InputError(
            _(
                "The secret key %(path)s is missing or damaged. Restore it from a backup; "
                "or remove it, start again and enter each provider's key anew.",
                path=secret_path(),
            )
        ) from None
    return secret
