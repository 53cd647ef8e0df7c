"""Keeps a newer copy of the price list in the database, where every process finds it."""

import hashlib
from importlib.metadata import version
from urllib.parse import urlsplit

import requests
from sqlalchemy import delete, select
from sqlalchemy.orm import Session
from urllib3.exceptions import HTTPError

from curator_flask.config import settings
from curator_flask.connections import network
from curator_flask.db.tables import PriceUpdate
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.providers import price_list
from curator_flask.providers.catalogue import PROVIDERS
from curator_flask.providers.text import one_line
from curator_flask.system.timeouts import run_with_timeout

# The list has about 2 MB.
MAX_BYTES = 20_000_000
LIBRARY_VERSION = version("genai-prices")

# The digest of the copy that this process uses, if any.
_applied_digest: str | None = None


def find_current(session: Session) -> PriceUpdate | None:
    return session.scalar(select(PriceUpdate).filter_by(library_version=LIBRARY_VERSION))


def apply(session: Session) -> None:
    """Make this process look prices up in the stored copy, or in the shipped list if there is none."""
    global _applied_digest
    update = find_current(session)
    digest = update.digest if update else None
    if digest != _applied_digest:
        price_list.use(update.content if update else None)
        _applied_digest = digest


def download(route: network.Route) -> bytes:
    """Fetch the latest list. Raises InputError if that fails."""
    url = settings().price_list_url

    def fetch() -> bytes:
        with requests.Session() as http:
            http.trust_env = False  # The route has all that the environment says.
            proxies = {"all": route.proxy} if route.proxy else None
            timeout_s = settings().max_test_s
            response = http.get(url, proxies=proxies, verify=route.ca_file or True, timeout=timeout_s, stream=True)
            if not response.ok:
                raise OSError(f"HTTP {response.status_code}")
            return bytes(response.raw.read(MAX_BYTES + 1, decode_content=True))

    try:
        return run_with_timeout(fetch, settings().max_test_s)
    except (OSError, HTTPError) as problem:
        # The libraries' own words can hold the proxy's password.
        cause = str(problem) if str(problem).startswith("HTTP ") else type(problem).__name__
        raise InputError(
            _(
                (
                    "The price list could not be downloaded from %(host)s. Save it on another computer, and use that "
                    "file. Technical detail: “%(cause)s”"
                ),
                host=urlsplit(url).hostname,
                cause=one_line(cause),
            )
        ) from None


def check(raw: bytes) -> str:
    """Return a file's text. Raises InputError unless it is a price list with some of our providers."""
    try:
        text = raw.decode("utf-8-sig")
        listed = price_list.parse(text).providers if len(raw) <= MAX_BYTES else []
    except ValueError:
        listed = []
    known_ids = {provider.price_list for provider in PROVIDERS.values()}
    if not any(provider.id in known_ids and provider.models for provider in listed):
        raise InputError(_("This file is not a price list that we can read. The prices were not changed."))
    return text


def save(session: Session, text: str | None) -> None:
    """Store a list that `check` has passed, or with None go back to the shipped one."""
    session.execute(delete(PriceUpdate))
    if text:
        digest = hashlib.sha256(text.encode()).hexdigest()
        session.add(PriceUpdate(digest=digest, content=text, library_version=LIBRARY_VERSION))
