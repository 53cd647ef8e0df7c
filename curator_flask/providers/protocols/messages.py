"""Anthropic's Messages protocol."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from curator_flask.providers import own_failures
from curator_flask.providers.errors import read_error, unfinished, unreadable
from curator_flask.providers.http import Reply
from curator_flask.providers.json_fields import count_at, dig, items_at, plausible, text_at, tool_use, without_unset
from curator_flask.providers.types import Answer, Ending, Endpoint, Failure, Request, Usage

VERSION = "2026-10-21"
# The present version turns down any temperature. This one accepts it, for the models before Claude 4.7.
VERSION_WITH_TEMPERATURE = "2023-06-01"
# The protocol demands a cap. Above 21,333 tokens Anthropic expects the reply to be streamed.
GENEROUS_CAP = 16_000
ENDINGS = {
    **dict.fromkeys(("end_turn", "stop_sequence", "tool_use"), Ending.NORMAL),
    **dict.fromkeys(("max_tokens", "model_context_window_exceeded"), Ending.CUT_OFF),
}
# A refusal before any output is free, except in these categories.
BILLED_REFUSALS = ("bio", "frontier_llm", "reasoning_extraction")


def headers(endpoint: Endpoint, request: Request | None) -> dict[str, str]:
    version = VERSION_WITH_TEMPERATURE if request and request.temperature is not None else VERSION
    return {"anthropic-version": version} | ({"x-api-key": endpoint.key} if endpoint.key else {})


def path(request: Request) -> str:
    return "/messages"


def body(endpoint: Endpoint, request: Request) -> dict[str, Any]:
    schema = None if request.json_schema is None else {"type": "json_schema", "schema": request.json_schema}
    return without_unset(
        model=request.model,
        system=request.system,
        messages=[{"role": "user", "content": request.prompt}, *_turns(request)],
        tools=request.tools and list(map(_tool, request.tools)),
        max_tokens=request.max_output_tokens or GENEROUS_CAP,
        temperature=request.temperature,
        output_config=without_unset(effort=request.reasoning_effort, format=schema) or None,
    )


def _tool(tool: dict[str, Any]) -> dict[str, Any]:
    return {("input_schema" if key == "parameters" else key): value for key, value in tool.items()}


def _turns(request: Request) -> Iterator[dict[str, Any]]:
    for turn in request.turns or ():
        results = [
            {"type": "tool_result", "tool_use_id": each["id"], "content": each["result"]} for each in turn["results"]
        ]
        yield {"role": "assistant", "content": turn["said"]}
        yield {"role": "user", "content": results}


def read(reply: Reply, request: Request) -> Answer | Failure:
    found = reply.json()
    return replace(_outcome(reply, found), served_model=text_at(found, "model"))


def _outcome(reply: Reply, found: Any) -> Answer | Failure:
    blocks, usage = items_at(found, "content"), usage_of(dig(found, "usage"))
    text = "".join(text_at(block, "text") or "" for block in blocks if dig(block, "type") == "text")
    if reply.status >= 300 or dig(found, "error"):
        return read_error(reply, found, usage, text)

    reason = text_at(found, "stop_reason")
    if reason is None or (ENDINGS.get(reason) == Ending.NORMAL and not isinstance(dig(found, "content"), list)):
        return unreadable(reply, usage, text)
    ending = ENDINGS.get(reason) or own_failures.find_ending(reason)
    if ending is None:
        return unfinished(reply, reason, usage, text)
    before_any_output = not blocks and usage and not usage.output
    if reason == "refusal" and before_any_output and dig(found, "stop_details", "category") not in BILLED_REFUSALS:
        usage = Usage()
    uses = tuple(
        tool_use(*map(block.get, ("id", "name", "input"))) for block in blocks if dig(block, "type") == "tool_use"
    )
    return Answer(text, ending, usage, tool_uses=uses, said=blocks)


def usage_of(usage: Any) -> Usage | None:
    """Unlike the other protocols' count, `input_tokens` already leaves the cached ones out."""
    try:
        sent, output = count_at(usage, "input_tokens"), count_at(usage, "output_tokens")
        cache_read = count_at(usage, "cache_read_input_tokens", default=0)
        short = count_at(usage, "cache_creation", "ephemeral_5m_input_tokens", default=0)
        long = count_at(usage, "cache_creation", "ephemeral_1h_input_tokens", default=0)
        written = count_at(usage, "cache_creation_input_tokens", default=short + long)
    except ValueError:
        return None
    return plausible(Usage(sent, cache_read, written - long, long, output))
