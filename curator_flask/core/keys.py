"""Provider keys are encrypted with the secret key in the data folder."""

import os
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from curator_flask.core.errors import InputError
from curator_flask.core.language import _
from curator_flask.core.settings import settings


def secret_path() -> Path:
    return settings().home / "secret.key"


def make_secret_if_missing() -> None:
    """The caller holds the set-up lock."""
    if secret_path().exists():
        return
    draft = secret_path().with_suffix(".new")
    with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(Fernet.generate_key())
        file.flush()
        os.fsync(file.fileno())
    draft.replace(secret_path())


def encrypt(key: str) -> str:
    return _cipher().encrypt(key.encode()).decode()


def decrypt(token: str) -> str:
    try:
        return _cipher().decrypt(token).decode()
    except InvalidToken:
        raise InputError(_("The secret key has changed since this provider key was stored.")) from None


def _cipher() -> Fernet:
    try:
        return Fernet(secret_path().read_bytes())
    except (OSError, ValueError):
        message = _("The secret key %(path)s cannot be read. Restore it from a backup.", path=secret_path())
        raise InputError(message) from None
