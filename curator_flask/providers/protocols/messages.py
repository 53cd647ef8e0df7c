"""Anthropic's Messages protocol."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from curator_flask.providers import attachments, own_failures
from curator_flask.providers.catalogue import Provider
from curator_flask.providers.errors import make_unfinished_failure, make_unreadable_failure, parse_error_reply
from curator_flask.providers.http import Reply
from curator_flask.providers.json_fields import (
    count_at,
    dig,
    items_at,
    keep_if_plausible,
    parse_tool_use,
    rename_key,
    text_at,
    without_unset,
)
from curator_flask.providers.protocols import history, schemas
from curator_flask.providers.types import Answer, Ending, Endpoint, Failure, FilePart, PriceTerms, Request, Usage

VERSION = "2026-10-21"
# The present version turns down any temperature. This one accepts it, for the models before Claude 4.7.
VERSION_WITH_TEMPERATURE = "2023-06-01"
# The protocol demands a limit. Above 21,333 tokens Anthropic expects the reply to be streamed.
DEFAULT_MAX_TOKENS = 16_000
# What each stop reason means. `own_failures` has those of a refusal and of a model's own failure.
ENDINGS = {
    **dict.fromkeys(("end_turn", "stop_sequence", "tool_use"), Ending.NORMAL),
    **dict.fromkeys(("max_tokens", "model_context_window_exceeded"), Ending.CUT_OFF),
}
# A refusal before any output is free, except in these categories.
BILLED_REFUSALS = ("bio", "frontier_llm", "reasoning_extraction")


def build_headers(endpoint: Endpoint, request: Request | None) -> dict[str, str]:
    has_temperature = request is not None and request.temperature is not None
    headers = {"anthropic-version": VERSION_WITH_TEMPERATURE if has_temperature else VERSION}
    if endpoint.key:
        headers["x-api-key"] = endpoint.key
    return headers


def build_path(request: Request) -> str:
    return "/messages"


def build_body(provider: Provider, request: Request) -> dict[str, Any]:
    content = list(map(_format_part, attachments.list_parts(request))) if request.attachments else request.prompt
    schema = None
    if request.json_schema is not None:
        schema = {"type": "json_schema", "schema": schemas.adapt_for_anthropic(request.json_schema)}
    must_ask_to_think = request.reasoning_effort and provider.find_family(request.model).needs_adaptive_thinking
    return without_unset(
        model=request.model,
        system=request.system,
        messages=[*history.opened_by_user(request), {"role": "user", "content": content}, *_format_turns(request)],
        tools=None if request.tools is None else _format_tools(request.tools),
        max_tokens=request.max_output_tokens or DEFAULT_MAX_TOKENS,
        temperature=request.temperature,
        thinking={"type": "adaptive"} if must_ask_to_think else None,
        output_config=without_unset(effort=request.reasoning_effort, format=schema) or None,
    )


def _format_tools(tools: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [rename_key(tool, old="parameters", new="input_schema") for tool in tools]


def _format_part(part: str | FilePart) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    source = {"type": "base64", "media_type": part.media_type, "data": attachments.to_base64(part)}
    return {"type": "image" if attachments.is_image(part) else "document", "source": source}


def _format_turns(request: Request) -> Iterator[dict[str, Any]]:
    """Yield the messages of a tool loop so far: each turn of the model's, and then the results of its tool calls."""
    for turn in request.turns or ():
        result_blocks = [
            {"type": "tool_result", "tool_use_id": result["id"], "content": result["result"]}
            for result in turn["results"]
        ]
        yield {"role": "assistant", "content": turn["said"]}
        yield {"role": "user", "content": result_blocks}


def parse_reply(reply: Reply, request: Request) -> Answer | Failure:
    body = reply.json()
    terms = PriceTerms(speed=text_at(body, "usage", "speed"), region=text_at(body, "usage", "inference_geo"))
    return replace(_parse_outcome(reply, body), served_model=text_at(body, "model"), terms=terms)


def _parse_outcome(reply: Reply, body: Any) -> Answer | Failure:
    blocks = items_at(body, "content")
    usage = parse_usage(dig(body, "usage"))
    text = "".join(text_at(block, "text") or "" for block in blocks if dig(block, "type") == "text")
    if reply.status >= 300 or dig(body, "error"):
        return parse_error_reply(reply, body, usage, text)

    stop_reason = text_at(body, "stop_reason")
    has_content = isinstance(dig(body, "content"), list)
    if stop_reason is None or (ENDINGS.get(stop_reason) == Ending.NORMAL and not has_content):
        return make_unreadable_failure(reply, usage, text)
    ending = ENDINGS.get(stop_reason) or own_failures.find_ending(stop_reason)
    if ending is None:
        return make_unfinished_failure(reply, stop_reason, usage, text)
    has_no_output = not blocks and usage is not None and usage.output == 0
    if stop_reason == "refusal" and has_no_output and dig(body, "stop_details", "category") not in BILLED_REFUSALS:
        usage = Usage()
    calls = [block for block in blocks if dig(block, "type") == "tool_use"]
    tool_uses = tuple(parse_tool_use(call.get("id"), call.get("name"), call.get("input")) for call in calls)
    return Answer(text, ending, usage, tool_uses=tool_uses, raw_turn=blocks)


def parse_usage(usage: Any) -> Usage | None:
    """Sort a reply's token counts into buckets. Return None if they are missing or cannot be right."""
    try:
        # Unlike the other protocols' count, `input_tokens` already leaves the cached ones out.
        uncached = count_at(usage, "input_tokens")
        output = count_at(usage, "output_tokens")
        cache_read = count_at(usage, "cache_read_input_tokens", default=0)
        cache_write_5m = count_at(usage, "cache_creation", "ephemeral_5m_input_tokens", default=0)
        cache_write_1h = count_at(usage, "cache_creation", "ephemeral_1h_input_tokens", default=0)
        all_cache_writes = count_at(usage, "cache_creation_input_tokens", default=cache_write_5m + cache_write_1h)
    except ValueError:
        return None
    return keep_if_plausible(
        Usage(
            input=uncached,
            cache_read=cache_read,
            cache_write=all_cache_writes - cache_write_1h,
            cache_write_1h=cache_write_1h,
            output=output,
        )
    )
