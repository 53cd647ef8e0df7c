"""Checks the URLs that people type. A refusal never repeats the URL, which may hold an API key."""

import re
from urllib.parse import parse_qsl

from urllib3.util import Url, parse_url

from curator_flask.errors import FieldError
from curator_flask.i18n.translate import _
from curator_flask.providers.catalogue import AZURE, AZURE_PATH, DEMO, HTTP, PROVIDERS

MAX_URL_LENGTH = 2000
# Matches an API key that was pasted into the wrong field, such as "sk-" and a long run of letters and digits.
KEY_LIKE = re.compile(r"[\w-]{24,}")
# Matches the start of a URL up to its last @, as in "https://user:password@". Group 1 is the scheme.
CREDENTIALS = re.compile(r"^(\w+://)?.*@")
# Matches the end of a path that a call adds to the base URL, such as "/chat/completions" or "/models/some-model".
CALL_PATH = re.compile(r"/(chat/completions|responses|messages|models(/.*)?)$")
# Matches the name of a query parameter that holds a secret. Azure's Functions have "code", and its Logic Apps "sig".
SECRET_NAME = re.compile(r"key|token|secret|pass|pwd|auth|credential|signature|session|jwt|^(code|sig)$", re.IGNORECASE)
# Matches a value that looks random: a long run with a digit in it.
SECRET_VALUE = re.compile(r"(?=\D*\d)[\w+/=. -]{24,}")


def clean_base_url(provider: str, typed: str | None) -> str | None:
    """Check a typed base URL and return it cleaned up. A blank one means the provider's own, and the demo has none."""
    if provider == HTTP:
        return _check_endpoint_url((typed or "").strip())
    url = (typed or "").strip().rstrip("/") or PROVIDERS[provider].address
    if provider == DEMO:
        return None
    parts = parse(url or "")
    if not url or not parts:
        raise FieldError(
            "base_url", _("Enter an address such as https://example.org/v1, starting with https:// or http://.")
        )
    if parts.auth or parts.query is not None or parts.fragment is not None:
        raise FieldError("base_url", _("Enter the address with no password, ? or # in it."))
    if call_path := CALL_PATH.search(parts.path or ""):
        raise FieldError(
            "base_url",
            _(
                "Remove /%(path)s from the end of the address. We add that part ourselves.",
                path=call_path[1].partition("/")[0],
            ),
        )
    if provider == AZURE and parts.path in (None, "/openai"):
        return url.removesuffix("/openai") + AZURE_PATH  # Azure's portal shows the URL without it.
    return url


def _check_endpoint_url(url: str) -> str:
    """Check the whole URL of a team's own endpoint, which is called as it is typed.

    It is stored and shown in the clear, so its query may hold nothing that looks like a secret.
    """
    parts = parse(url)
    if not parts:
        raise FieldError(
            "base_url", _("Enter an address such as https://example.org/ask, starting with https:// or http://.")
        )
    if parts.auth or parts.fragment is not None or "{" in url:
        raise FieldError("base_url", _("Enter the address with no password, # or placeholder in it."))
    for name, value in parse_qsl(parts.query or "", keep_blank_values=True):
        looks_random = SECRET_VALUE.fullmatch(value or name) and not (value and name.lower().endswith("id"))
        if SECRET_NAME.search(name) or looks_random:
            raise FieldError(
                "base_url",
                _(
                    "The part after ? seems to hold a secret, and other people can see this address. Send the "
                    "secret in a header instead."
                ),
            )
    return url


def without_secrets(typed: str) -> str:
    """Return a refused URL fit to show again: without its password or query, or blank if it is more like a key."""
    if KEY_LIKE.fullmatch(typed):
        return ""
    return CREDENTIALS.sub(r"\1", typed.partition("?")[0])


def parse(url: str) -> Url | None:
    """Return the parts of an http or https URL, or None for any other text."""
    try:
        parts = parse_url(url)
        (parts.host or "").encode("idna")  # This raises for a host name that could not be looked up.
    except ValueError:
        return None
    is_plain = url.isprintable() and " " not in url and len(url) <= MAX_URL_LENGTH
    return parts if is_plain and parts.scheme in ("http", "https") and parts.host else None
