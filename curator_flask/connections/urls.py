"""Checks the addresses that people type. A refusal never repeats the address, which may hold a key."""

import re

from urllib3.util import Url, parse_url

from curator_flask.errors import FieldError
from curator_flask.i18n.translate import _
from curator_flask.providers.catalogue import AZURE, AZURE_PATH, DEMO, PROVIDERS

KEY_LIKE = re.compile(r"[\w-]{24,}")
CALL_PATH = re.compile(r"/(chat/completions|responses|messages|models(/.*)?)$")


def base_url(provider: str, typed: str | None) -> str | None:
    """The provider's own when none is typed."""
    address = (typed or "").strip().rstrip("/") or PROVIDERS[provider].address
    if provider == DEMO:
        return None
    parts = parse(address or "")
    if not address or not parts:
        raise FieldError(
            "base_url", _("Enter an address such as https://example.org/v1, starting with https:// or http://.")
        )
    if parts.auth or parts.query is not None or parts.fragment is not None:
        raise FieldError("base_url", _("Enter the address with no password, ? or # in it."))
    if call_path := CALL_PATH.search(parts.path or ""):
        raise FieldError("base_url", _("End the address before /%(path)s.", path=call_path[1].partition("/")[0]))
    if provider == AZURE and parts.path in (None, "/openai"):
        return address.removesuffix("/openai") + AZURE_PATH  # Azure's portal shows the address without it.
    return address


def without_secrets(typed: str) -> str:
    """For showing a refused address again: without a password or a query, and blank if it is more like a key."""
    if KEY_LIKE.fullmatch(typed):
        return ""
    return re.sub(r"^(\w+://)?.*@", r"\1", typed.partition("?")[0])


def parse(address: str) -> "Url | None":
    """None for what is not an http or https address."""
    try:
        parts = parse_url(address)
        (parts.host or "").encode("idna")
    except ValueError:
        return None
    is_plain = address.isprintable() and " " not in address and len(address) <= 2000
    return parts if is_plain and parts.scheme in ("http", "https") and parts.host else None
