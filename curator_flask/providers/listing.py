"""Asks a provider which models it has, page by page."""

from typing import Any
from urllib.parse import urlencode

from curator_flask.messages import coded
from curator_flask.providers import demo
from curator_flask.providers.catalogue import DEMO, PROVIDERS
from curator_flask.providers.client import WIRES, safe_failure, safe_text
from curator_flask.providers.errors import failure_of, unreadable
from curator_flask.providers.http import Channel
from curator_flask.providers.json_fields import dig, items_at, text_at
from curator_flask.providers.text import one_line
from curator_flask.providers.types import Endpoint, ErrorKind, Failure

MAX_PAGES = 100
PAGE_SIZES = {"messages": {"limit": "1000"}, "gemini": {"pageSize": "1000"}}

# A page's model ids, and the query that asks for the next one.
Page = tuple[list[str | None], dict[str, str] | None]


def list_models(channel: Channel, endpoint: Endpoint, timeout_s: float) -> list[str] | Failure:
    """Sorted ids: all of them, or a failure."""
    if endpoint.provider == DEMO:
        return list(demo.MODELS)
    protocol = PROVIDERS[endpoint.provider].protocol
    found: set[str] = set()
    cursor: dict[str, str] | None = {}
    for _ in range(MAX_PAGES):
        query = urlencode(PAGE_SIZES.get(protocol, {}) | (cursor or {}), errors="replace")
        path = f"/models?{query}" if query else "/models"
        reply = channel.exchange(endpoint, path, WIRES[protocol].headers(endpoint, None), None, timeout_s)
        if isinstance(reply, Failure):
            return safe_failure(reply, endpoint)
        body = reply.json()
        if reply.status >= 300 or dig(body, "error"):
            return safe_failure(failure_of(reply, body), endpoint)
        if not (isinstance(body, list) or (isinstance(body, dict) and {"data", "models"} & body.keys())):
            return safe_failure(unreadable(reply, None), endpoint)
        ids, cursor = _gemini_page(body) if protocol == "gemini" else _data_page(body, protocol)
        found |= {one_line(safe_text(model, endpoint), 199) for model in ids if model}
        if not cursor:
            return sorted(found - {""}, key=str.lower)
    return Failure(ErrorKind.TOO_LARGE, coded("too_many_pages", "More than %(count)s pages.", count=MAX_PAGES))


def _data_page(body: Any, protocol: str) -> Page:
    entries = items_at(body) or items_at(body, "data")  # Together sends a bare list.
    ids = [text_at(entry, "id") for entry in entries if dig(entry, "lifecycle") != "retired"]
    last = text_at(body, "last_id") if dig(body, "has_more") else None
    return ids, {"after_id" if protocol == "messages" else "after": last} if last else None


def _gemini_page(body: Any) -> Page:
    usable = [
        entry
        for entry in items_at(body, "models")
        if "generateContent" in items_at(entry, "supportedGenerationMethods")
    ]
    token = text_at(body, "nextPageToken")
    return [(text_at(entry, "name") or "").removeprefix("models/") for entry in usable], {
        "pageToken": token
    } if token else None
