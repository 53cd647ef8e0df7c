"""Sends one request to a model. `ask` never raises, and what it returns is safe to store and to show."""

import json
import re
from dataclasses import replace
from typing import Any, Protocol

from curator_flask.messages import coded, edited, figure
from curator_flask.providers import attachments, demo
from curator_flask.providers.catalogue import DEMO, HTTP, PROVIDERS, Provider
from curator_flask.providers.endpoints import sending
from curator_flask.providers.http import Channel, Reply
from curator_flask.providers.json_fields import merge_objects
from curator_flask.providers.protocols import chat, gemini, messages, responses
from curator_flask.providers.text import make_storable, one_line
from curator_flask.providers.types import Answer, Endpoint, ErrorKind, Failure, FilePart, Request, ToolUse

KEY_PLACEHOLDER = "[key hidden]"
# Local servers take any word as a key, and hiding a word in answers would change their grades.
MIN_SECRET_LENGTH = 16
# Other headers, such as X-Title, may hold the very words that a right answer has.
CREDENTIAL_HEADER = re.compile("auth|key|token|secret|password|cookie", re.IGNORECASE)
# The longest name of a model or a tool that is taken from a reply.
MAX_NAME_LENGTH = 200
# On the Messages protocol, the server of this name leaves a PDF out and answers all the same.
DROPS_PDFS = "llama.cpp"
# No server has a smaller context. A lower count of tokens comes from one that leaves out what it had cached.
MIN_CONTEXT_TOKENS = 1000
# Contexts are powers of two, from Ollama's default of 4,096 tokens. One token may be kept free for the answer.
FULL_CONTEXTS = {2**power - spare for power in range(12, 21) for spare in (0, 1)}


class Wire(Protocol):
    """The functions that each module in `protocols` provides."""

    def build_headers(self, endpoint: Endpoint, request: Request | None) -> dict[str, str]:
        """Return the headers, with the API key. There is no request when the provider's models are being listed."""

    def build_path(self, request: Request) -> str:
        """Return the part of the URL that follows the base URL."""

    def build_body(self, provider: Provider, request: Request) -> dict[str, Any]:
        """Return the JSON to send."""

    def parse_reply(self, reply: Reply, request: Request) -> Answer | Failure:
        """Turn an HTTP reply of any status into an answer or a failure."""


WIRES: dict[str, Wire] = {"chat": chat, "responses": responses, "messages": messages, "gemini": gemini}


def ask(channel: Channel, endpoint: Endpoint, request: Request, timeout_s: float) -> Answer | Failure:
    """Make one call, with no retry, and return the model's answer or the reason why there is none."""
    try:
        if endpoint.provider == DEMO:
            outcome = demo.ask(request)
        elif endpoint.provider == HTTP:
            assert request.endpoint_setup, "An endpoint is sent only its own body."
            outcome = sending.ask(channel, endpoint, request.endpoint_setup, request.idempotency_key, timeout_s)
        else:
            outcome = _ask_over_http(channel, endpoint, request, timeout_s)
    except Exception as error:  # No reply, however malformed, may end a lane.
        outcome = Failure(ErrorKind.UNREADABLE, f"{type(error).__name__}: {error}")
    if isinstance(outcome, Failure):
        return sanitise_failure(outcome, endpoint)
    return _sanitise_answer(outcome, endpoint)


def describe_call(endpoint: Endpoint, request: Request) -> list[Any]:
    """Return, as JSON values, where a request would go and all that it would say. A file is given by its hash.

    The connection's own headers are part of it, since a gateway may choose the model by them. The API key is not.
    """
    if endpoint.provider == DEMO:
        return [DEMO, request.digest()]
    if endpoint.provider == HTTP:  # The setup's paths are part of it, since they decide what is saved of the reply.
        return [HTTP, endpoint.base_url, sorted(endpoint.headers.items()), request.endpoint_setup]
    stand_ins = [
        replace(item, parts=(FilePart("application/pdf" if item.is_pdf else "image/png", item.sha256.encode()),))
        for item in request.attachments or ()
    ]
    request = replace(request, attachments=tuple(stand_ins)) if stand_ins else request
    wire = _choose_wire(endpoint, request)
    address = [endpoint.provider, endpoint.base_url, wire.build_path(request), sorted(endpoint.headers.items())]
    return [*address, _build_body(wire, endpoint, request)]


def _choose_wire(endpoint: Endpoint, request: Request) -> Wire:
    provider = PROVIDERS[endpoint.provider]
    return WIRES[(request.json_schema is not None and provider.schema_protocol) or provider.protocol]


def _build_body(wire: Wire, endpoint: Endpoint, request: Request) -> dict[str, Any]:
    provider = PROVIDERS[endpoint.provider]
    body = wire.build_body(provider, request)
    if request.has_parameters:
        body = merge_objects(body, provider.body_with_parameters)
    body = merge_objects(body, request.extra_body or {})
    return attachments.keep_from_outside_parsers(endpoint, body) if attachments.has_pdf(request) else body


def _ask_over_http(channel: Channel, endpoint: Endpoint, request: Request, timeout_s: float) -> Answer | Failure:
    wire = _choose_wire(endpoint, request)
    body = _build_body(wire, endpoint, request)
    reply = channel.exchange(endpoint, wire.build_path(request), wire.build_headers(endpoint, request), body, timeout_s)
    if isinstance(reply, Failure):
        return reply
    outcome = wire.parse_reply(reply, request)
    if attachments.has_pdf(request) and isinstance(outcome, Answer) and reply.headers.get("Server") == DROPS_PDFS:
        return Failure(ErrorKind.PDF_DROPPED, usage=outcome.usage, text=outcome.text, served_model=outcome.served_model)
    if PROVIDERS[endpoint.provider].cuts_prompts and isinstance(outcome, Answer):
        return _fail_if_prompt_was_cut(outcome, request)
    return outcome


def _fail_if_prompt_was_cut(answer: Answer, request: Request) -> Answer | Failure:
    """Turn an answer to part of a prompt into a failure, as its grade would say nothing about the model.

    A prompt was cut if it exactly fills a usual size of context, or has fewer tokens than words.
    """
    tokens = answer.usage.sent if answer.usage else 0
    words = sum(len(text.split()) for text in request.texts)
    if tokens not in FULL_CONTEXTS and not MIN_CONTEXT_TOKENS <= tokens < words:
        return answer
    detail = coded(
        "tokens_read",
        "It read %(tokens)s tokens of a prompt of %(words)s words.",
        tokens=figure(tokens),
        words=figure(words),
    )
    return Failure(ErrorKind.PROMPT_CUT, detail, usage=answer.usage, text=answer.text, served_model=answer.served_model)


def sanitise_text(text: str, endpoint: Endpoint) -> str:
    """Hide the connection's secrets in a provider's text, and replace any character that a database cannot hold."""
    for secret in _list_secrets(endpoint):
        if len(secret) >= MIN_SECRET_LENGTH:
            # A body that is quoted whole is still JSON, where a slash may be escaped.
            text = text.replace(secret, KEY_PLACEHOLDER).replace(secret.replace("/", "\\/"), KEY_PLACEHOLDER)
    return make_storable(text)


def _list_secrets(endpoint: Endpoint) -> list[str]:
    """List the API key, and the credential in each header that has one: the last word of `Basic dXNlcg==`."""
    credentials = [value.split()[-1] for name, value in endpoint.headers.items() if CREDENTIAL_HEADER.search(name)]
    return [endpoint.key, *credentials] if endpoint.key else credentials


def sanitise_failure(failure: Failure, endpoint: Endpoint) -> Failure:
    """Return a failure with each of its texts safe to store and to show."""
    return replace(
        failure,
        detail=_sanitise_detail(failure.detail, endpoint),
        text=None if failure.text is None else sanitise_text(failure.text, endpoint),
        served_model=None if failure.served_model is None else _sanitise_name(failure.served_model, endpoint),
        tool_uses=tuple(_sanitise_tool_use(tool_use, endpoint) for tool_use in failure.tool_uses),
    )


def _sanitise_answer(answer: Answer, endpoint: Endpoint) -> Answer:
    """Return an answer with each of its texts safe to store and to show. It is copied only if something changes."""
    text = sanitise_text(answer.text, endpoint)
    served_model = None if answer.served_model is None else _sanitise_name(answer.served_model, endpoint)
    if text != answer.text or served_model != answer.served_model:
        answer = replace(answer, text=text, served_model=served_model)
    if answer.detail:
        answer = replace(answer, detail=_sanitise_detail(answer.detail, endpoint))
    if not answer.tool_uses and not answer.continuation:  # The raw turn is needed only to go on with a tool loop.
        return answer if answer.raw_turn is None else replace(answer, raw_turn=None)
    tool_uses = tuple(_sanitise_tool_use(tool_use, endpoint) for tool_use in answer.tool_uses)
    raw_turn = json.loads(sanitise_text(json.dumps(answer.raw_turn), endpoint))
    return replace(answer, tool_uses=tool_uses, raw_turn=raw_turn)


def _sanitise_tool_use(tool_use: ToolUse, endpoint: Endpoint) -> ToolUse:
    return ToolUse(
        id=None if tool_use.id is None else sanitise_text(tool_use.id, endpoint),
        name=_sanitise_name(tool_use.name, endpoint),
        arguments=sanitise_text(tool_use.arguments, endpoint),
    )


def _sanitise_name(name: str, endpoint: Endpoint) -> str:
    return one_line(sanitise_text(name, endpoint), MAX_NAME_LENGTH)


def _sanitise_detail(detail: str, endpoint: Endpoint) -> str:
    return one_line(edited(detail, lambda text: _hide_key_in_detail(text, endpoint)))


def _hide_key_in_detail(detail: str, endpoint: Endpoint) -> str:
    """Hide the key and the headers in an error's explanation, even if they are short or partly masked."""
    detail = sanitise_text(detail, endpoint)
    for secret in (*endpoint.headers.values(), *_list_secrets(endpoint)):
        whole_word = rf"(?<!\w){re.escape(secret)}(?!\w)"
        # Matches a key's first and last characters with a mask between them, such as "sk-proj-****abcd".
        masked = rf"{re.escape(secret[:3])}[\w-]{{0,40}}+[*.…]{{3,200}}+{re.escape(secret[-4:])}"
        detail = re.sub(f"{whole_word}|{masked}", KEY_PLACEHOLDER, detail)
    return detail
