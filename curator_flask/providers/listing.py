"""Asks a provider which models it has, page by page."""

from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple
from urllib.parse import urlencode

from curator_flask.messages import coded
from curator_flask.providers import demo
from curator_flask.providers.catalogue import DEMO, PROVIDERS
from curator_flask.providers.client import WIRES, sanitise_failure, sanitise_text
from curator_flask.providers.errors import make_unreadable_failure, parse_failure
from curator_flask.providers.http import Channel
from curator_flask.providers.json_fields import dig, items_at, text_at
from curator_flask.providers.text import one_line
from curator_flask.providers.types import Endpoint, ErrorKind, Failure

MAX_PAGES = 100
# An id that is cut to this length has 200 characters with its ellipsis.
MAX_ID_LENGTH = 199
# The query that asks for large pages, by protocol.
PAGE_SIZE_QUERIES = {"messages": {"limit": "1000"}, "gemini": {"pageSize": "1000"}}
# OpenAI's, Anthropic's, which has a time too, and OpenRouter's.
RETIREMENT_FIELDS = ("shutdown_date", "retires_at", "expiration_date")

# A provider's models by id, each with the day on which it will be retired, if that is announced.
Listing = dict[str, date | None]


class _Page(NamedTuple):
    """One page of a provider's models."""

    models: Listing
    next_page_query: dict[str, str]  # Empty on the last page.


def list_models(channel: Channel, endpoint: Endpoint, timeout_s: float) -> Listing | Failure:
    """Return all of a provider's models, sorted by id, or a failure if any page fails."""
    if endpoint.provider == DEMO:
        return dict.fromkeys(demo.MODELS)
    models: Listing = {}
    page_query: dict[str, str] = {}
    for _ in range(MAX_PAGES):
        page = _fetch_page(channel, endpoint, page_query, timeout_s)
        if isinstance(page, Failure):
            return sanitise_failure(page, endpoint)
        for model_id, retires_on in page.models.items():
            models[one_line(sanitise_text(model_id, endpoint), MAX_ID_LENGTH)] = retires_on
        page_query = page.next_page_query
        if not page_query:
            return {model_id: models[model_id] for model_id in sorted(models, key=str.lower) if model_id}
    return Failure(ErrorKind.TOO_LARGE, coded("too_many_pages", "More than %(count)s pages.", count=MAX_PAGES))


def _fetch_page(channel: Channel, endpoint: Endpoint, page_query: dict[str, str], timeout_s: float) -> _Page | Failure:
    protocol = PROVIDERS[endpoint.provider].protocol
    query = urlencode(PAGE_SIZE_QUERIES.get(protocol, {}) | page_query, errors="replace")
    path = f"/models?{query}" if query else "/models"
    headers = WIRES[protocol].build_headers(endpoint, None)
    reply = channel.exchange(endpoint, path, headers, None, timeout_s)
    if isinstance(reply, Failure):
        return reply
    body = reply.json()
    if reply.status >= 300 or dig(body, "error"):
        return parse_failure(reply, body)
    is_list_of_models = isinstance(body, list) or (isinstance(body, dict) and ("data" in body or "models" in body))
    if not is_list_of_models:
        return make_unreadable_failure(reply, usage=None)
    return _parse_gemini_page(body) if protocol == "gemini" else _parse_data_page(body, protocol)


def _parse_data_page(body: Any, protocol: str) -> _Page:
    """Read a page in OpenAI's or Anthropic's form, which has the models under "data"."""
    entries = items_at(body) or items_at(body, "data")  # Together sends a bare list.
    available = [entry for entry in entries if dig(entry, "lifecycle") != "retired"]
    models = {text_at(entry, "id") or "": _read_retirement(entry) for entry in available}
    last_id = text_at(body, "last_id")
    if not dig(body, "has_more") or not last_id:
        return _Page(models, next_page_query={})
    parameter = "after_id" if protocol == "messages" else "after"
    return _Page(models, next_page_query={parameter: last_id})


def _read_retirement(entry: Any) -> date | None:
    announced = next(filter(None, (text_at(entry, name) for name in RETIREMENT_FIELDS)), "")
    with suppress(ValueError):
        return date.fromisoformat(announced[:10])
    return None


def _parse_gemini_page(body: Any) -> _Page:
    """Read a page in Gemini's form, keeping only the models that can answer a prompt."""
    models: Listing = {}
    for entry in items_at(body, "models"):
        if "generateContent" in items_at(entry, "supportedGenerationMethods"):
            name = text_at(entry, "name") or ""
            models[name.removeprefix("models/")] = None
    token = text_at(body, "nextPageToken")
    return _Page(models, next_page_query={"pageToken": token} if token else {})
