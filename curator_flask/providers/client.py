"""The one way to ask a model. It never raises, and what it returns is safe to store and to show."""

import json
import re
from dataclasses import replace
from typing import Any, Protocol

from curator_flask.messages import edited
from curator_flask.providers import demo
from curator_flask.providers.catalogue import DEMO, PROVIDERS
from curator_flask.providers.http import Channel, Reply
from curator_flask.providers.protocols import chat, gemini, messages, responses
from curator_flask.providers.text import one_line, storable
from curator_flask.providers.types import Answer, Endpoint, ErrorKind, Failure, Request

HIDDEN = "[key hidden]"
# Local servers take any word as a key, and hiding a word in answers would change their grades.
MIN_SECRET_LENGTH = 16


class Wire(Protocol):
    """What each protocol's module provides."""

    def headers(self, endpoint: Endpoint, request: Request | None) -> dict[str, str]: ...
    def path(self, request: Request) -> str: ...
    def body(self, endpoint: Endpoint, request: Request) -> dict[str, Any]: ...
    def read(self, reply: Reply, request: Request) -> Answer | Failure: ...


WIRES: dict[str, Wire] = {"chat": chat, "responses": responses, "messages": messages, "gemini": gemini}


def ask(channel: Channel, endpoint: Endpoint, request: Request, timeout_s: float) -> Answer | Failure:
    try:
        outcome = demo.ask(request) if endpoint.provider == DEMO else _over_http(channel, endpoint, request, timeout_s)
    except Exception as problem:  # No reply, however malformed, may end a lane.
        outcome = Failure(ErrorKind.UNREADABLE, f"{type(problem).__name__}: {problem}")
    served_model = outcome.served_model and one_line(safe_text(outcome.served_model, endpoint), 200)
    if isinstance(outcome, Failure):
        return replace(safe_failure(outcome, endpoint), served_model=served_model)
    answer, text = outcome, safe_text(outcome.text, endpoint)
    if (text, served_model) != (answer.text, answer.served_model):
        answer = replace(answer, text=text, served_model=served_model)
    if answer.detail:
        answer = replace(answer, detail=_safe_detail(answer.detail, endpoint))
    if not answer.tool_uses:
        return answer if answer.said is None else replace(answer, said=None)
    uses = tuple(
        replace(
            use,
            id=use.id and safe_text(use.id, endpoint),
            name=one_line(safe_text(use.name, endpoint), 200),
            arguments=safe_text(use.arguments, endpoint),
        )
        for use in answer.tool_uses
    )
    return replace(answer, tool_uses=uses, said=json.loads(safe_text(json.dumps(answer.said), endpoint)))


def safe_failure(failure: Failure, endpoint: Endpoint) -> Failure:
    text = failure.text and safe_text(failure.text, endpoint)
    return replace(failure, detail=_safe_detail(failure.detail, endpoint), text=text)


def _safe_detail(detail: str, endpoint: Endpoint) -> str:
    return one_line(edited(detail, lambda text: _without_the_key(text, endpoint)))


def _without_the_key(detail: str, endpoint: Endpoint) -> str:
    detail = safe_text(detail, endpoint)
    if key := endpoint.key:
        # Also a short key, and the part of one that a provider shows between its first and last characters.
        masked = rf"{re.escape(key[:3])}[\w-]{{0,40}}+[*.…]{{3,200}}+{re.escape(key[-4:])}"
        detail = re.sub(rf"(?<!\w){re.escape(key)}(?!\w)|{masked}", HIDDEN, detail)
    return detail


def safe_text(text: str, endpoint: Endpoint) -> str:
    if endpoint.key and len(endpoint.key) >= MIN_SECRET_LENGTH:
        # A body that is quoted whole is still JSON, where a slash may be escaped.
        text = text.replace(endpoint.key, HIDDEN).replace(endpoint.key.replace("/", "\\/"), HIDDEN)
    return storable(text)


def _over_http(channel: Channel, endpoint: Endpoint, request: Request, timeout_s: float) -> Answer | Failure:
    wire = WIRES[PROVIDERS[endpoint.provider].protocol]
    headers, body = wire.headers(endpoint, request), wire.body(endpoint, request)
    reply = channel.exchange(endpoint, wire.path(request), headers, body, timeout_s)
    return reply if isinstance(reply, Failure) else wire.read(reply, request)
