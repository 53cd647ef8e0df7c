"""Keeps the secret key in the data folder, and uses it to encrypt providers' API keys and to derive other secrets."""

import hmac
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from curator_flask.config import settings
from curator_flask.errors import InputError
from curator_flask.i18n.translate import translate_message
from curator_flask.messages import coded
from curator_flask.system import files


def secret_path() -> Path:
    return settings().home / "secret.key"


def make_secret() -> None:
    """Write a new secret key. The caller must hold the set-up lock."""
    files.publish(secret_path(), Fernet.generate_key())


def check_secret() -> None:
    """Raise InputError if the secret key is missing or damaged."""
    _read_secret()


def derive(purpose: str) -> str:
    """Return a secret for one purpose. It is the same in every process, and tells nothing of the other secrets."""
    return hmac.new(_read_secret(), purpose.encode(), "sha256").hexdigest()


def encrypt(key: str) -> str:
    """Return an API key in the encrypted form in which it is stored, which is a Fernet token."""
    return Fernet(_read_secret()).encrypt(key.encode()).decode()


def decrypt(token: str) -> str:
    """Return the API key that `encrypt` stored. Raises InputError if the secret key has changed since."""
    try:
        return Fernet(_read_secret()).decrypt(token).decode()
    except InvalidToken:
        raise InputError(
            translate_message(
                coded(
                    "api_key_unreadable",
                    "This server's secret key has changed, so the stored API key cannot be read. Enter it again. If "
                    "you have several servers, first check that all have the same secret.key.",
                )
            )
        ) from None


def can_decrypt(token: str) -> bool:
    try:
        decrypt(token)
    except InputError:
        return False
    return True


def _read_secret() -> bytes:
    try:
        secret = secret_path().read_bytes().strip()
        Fernet(secret)  # Raises ValueError if it is not a valid key.
    except (OSError, ValueError):
        raise InputError(
            translate_message(
                coded(
                    "secret_key_unusable",
                    "The secret key %(path)s is missing or damaged. Restore it from a backup. If you have none, "
                    "remove the file, restart the server and enter each provider's key again.",
                    path=secret_path(),
                )
            )
        ) from None
    return secret
