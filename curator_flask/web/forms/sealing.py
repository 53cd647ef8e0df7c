"""Encrypts a text for one purpose, so that whoever holds it can neither read it nor use it for another."""

import base64
import hmac

from cryptography.fernet import Fernet, InvalidToken
from flask import current_app


def seal(text: str, purpose: str) -> str:
    return _make_cipher(purpose).encrypt(text.encode()).decode()


def unseal(token: str, purpose: str) -> str | None:
    """Return the text that `seal` encrypted for this purpose, or None for any other token."""
    try:
        return _make_cipher(purpose).decrypt(token.encode()).decode()
    except (InvalidToken, UnicodeError):
        return None


def _make_cipher(purpose: str) -> Fernet:
    key = hmac.digest(str(current_app.secret_key).encode(), f"sealing: {purpose}".encode(), "sha256")
    return Fernet(base64.urlsafe_b64encode(key))
