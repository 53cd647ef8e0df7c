"""Random tokens for links and logins."""

import hashlib
import secrets


def new() -> str:
    """Return a new token of 256 random bits, which is safe in a URL."""
    return secrets.token_urlsafe(32)


def digest(token: str) -> str:
    """Return the SHA-256 hash that is stored in a token's place, so that a copy of the database lets nobody log in."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
