"""Finds the answer, the cost and the tool calls in an endpoint's reply, by the paths of its setup."""

import json
import re
from decimal import Decimal, InvalidOperation

from curator_flask.messages import coded
from curator_flask.providers.http import Reply
from curator_flask.providers.prices import MAX_CALL_USD
from curator_flask.providers.types import Answer, EndpointSetup, ErrorKind, Failure, ToolUse
from graders.support.json import json_paths, strict_json
from graders.support.json.strict_json import Json, Number

# Each number stays as it was written, so that 1.50 or a 20-digit id is graded as it was given. Unlike `strict_json`,
# this takes a NaN or a repeated key, which may well be in a part of the reply that nobody asked for.
_DECODER = json.JSONDecoder(parse_float=Number, parse_int=Number, parse_constant=Number, strict=False)
WEB_PAGE = re.compile(r"\s*<(!doctype html|html)\b", re.IGNORECASE)
# What providers and agent frameworks call the parts of a tool call.
NAME_KEYS = ("name", "tool", "tool_name", "toolName", "function")
ARGUMENT_KEYS = ("arguments", "args", "input", "tool_input", "parameters", "params")


class MisfitError(Exception):
    """A reply does not fit the setup's paths. The message says how."""


def read(reply: Reply, setup: EndpointSetup) -> Answer | Failure:
    """Read a successful reply. One that does not fit is a failure that keeps the whole reply, as it was paid for."""
    cost = find_cost(reply.text, setup.cost)
    tool_uses: tuple[ToolUse, ...] = ()
    try:
        tool_uses = find_tool_uses(reply.text, setup.tool_calls)
        text = find_answer(reply.text, setup.answer, bool(tool_uses)) if setup.answer else _read_whole(reply)
    except (MisfitError, RecursionError) as problem:
        return Failure(
            ErrorKind.ENDPOINT_UNREADABLE,
            str(problem),
            reply.status,
            text=reply.text,
            tool_uses=tool_uses,
            charged_usd=cost,
        )
    return Answer(text, charged_usd=cost, tool_uses=tool_uses)


def parse(text: str) -> Json:
    """Return a reply's JSON, or None if it is not JSON."""
    try:
        value: Json = _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None
    return value


def find_answer(text: str, path: str, has_called_tools: bool = False) -> str:
    """Return the value at a path as text. Raises MisfitError if there is none.

    Null is no answer, except beside tool calls: a model too may act and say nothing.
    """
    try:
        value = _follow(text, path)
    except LookupError:
        raise MisfitError(coded("no_answer_at_path", 'It has nothing at "%(path)s".', path=path)) from None
    if value is None and not has_called_tools:
        raise MisfitError(coded("null_at_path", 'It has null at "%(path)s".', path=path))
    return "" if value is None else strict_json.as_text(value)


def find_cost(text: str, path: str | None) -> Decimal | None:
    """Return the dollars at a path, given as a number or as its text. Anything else is an unknown cost."""
    try:
        value = _follow(text, path) if path else None
        cost = Decimal(strict_json.as_text(value)) if isinstance(value, Number | str) else None
    except (LookupError, MisfitError, InvalidOperation):
        return None
    return cost if cost is not None and cost.is_finite() and 0 <= cost <= MAX_CALL_USD else None


def find_tool_uses(text: str, path: str | None) -> tuple[ToolUse, ...]:
    """Return the tool calls at a path. Many servers leave the field out when there are none.

    Raises MisfitError for a call that cannot be read, since a hard gate would otherwise pass it unseen.
    """
    try:
        value = _follow(text, path) if path else None
    except LookupError:
        return ()
    return () if value is None else read_tool_uses(value, path or "")


def read_tool_uses(value: Json, path: str) -> tuple[ToolUse, ...]:
    """Read one tool call, or a list of them. `path` says where they are, for a MisfitError."""
    return tuple(_read_tool_use(call, path) for call in (value if isinstance(value, list) else [value]))


def _follow(text: str, path: str) -> Json:
    body = parse(text)
    if body is None:
        raise MisfitError(coded("reply_not_json", 'It is not JSON, so it has no "%(path)s".', path=path))
    return json_paths.value_at(body, json_paths.parse_path(path))


def _read_whole(reply: Reply) -> str:
    """Return the whole reply as the answer. One that is a single JSON string loses its quotes."""
    content_type = reply.headers.get("Content-Type", "").lower()
    if not reply.text.strip():
        raise MisfitError(coded("reply_empty", "It is empty."))
    if content_type.startswith("text/html") and WEB_PAGE.match(reply.text):
        raise MisfitError(coded("reply_is_a_page", "It is a web page, perhaps one for logging in."))
    value = None if content_type.startswith("text/") else parse(reply.text)
    return value if isinstance(value, str) else reply.text


def _read_tool_use(call: Json, path: str) -> ToolUse:
    """Read a name alone, `{"name", "arguments"}` under any of their usual keys, or that inside "function"."""
    fields = call if isinstance(call, dict) else {"name": call}
    if isinstance(function := fields.get("function"), dict):
        fields = function
    name = next((fields[key] for key in NAME_KEYS if fields.get(key)), None)
    if not isinstance(name, str):
        raise MisfitError(coded("tool_call_unnamed", 'A tool call at "%(path)s" has no name.', path=path))
    arguments = next((fields[key] for key in ARGUMENT_KEYS if fields.get(key) is not None), None)
    if arguments is None:  # They are beside the name, or under a key that we do not know. Hard gates must see them.
        arguments = {key: value for key, value in fields.items() if key not in (*NAME_KEYS, *ARGUMENT_KEYS)}
    return ToolUse(id=None, name=name, arguments=strict_json.as_text(arguments))
