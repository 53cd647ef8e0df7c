"""OpenAI's Responses protocol, which Azure and DeepSeek speak too."""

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
    text_at,
    without_unset,
)
from curator_flask.providers.protocols import chat
from curator_flask.providers.types import Answer, Ending, Endpoint, Failure, FilePart, PriceTerms, Request, Usage

# What each finish reason means. `own_failures` has those of a refusal and of a model's own failure.
ENDINGS = {"completed": Ending.NORMAL, "max_output_tokens": Ending.CUT_OFF}


def build_headers(endpoint: Endpoint, request: Request | None) -> dict[str, str]:
    return chat.build_headers(endpoint, request)


def build_path(request: Request) -> str:
    return "/responses"


def build_body(provider: Provider, request: Request) -> dict[str, Any]:
    content = list(map(_format_part, attachments.list_parts(request))) if request.attachments else request.prompt
    schema = {"type": "json_schema", **chat.format_schema(provider, request)}
    return without_unset(
        model=request.model,
        instructions=request.system,
        input=[*(request.history or ()), {"role": "user", "content": content}, *_format_turns(request)],
        tools=None if request.tools is None else _format_tools(request.tools),
        max_output_tokens=request.max_output_tokens,
        temperature=request.temperature,
        reasoning=None if request.reasoning_effort is None else {"effort": request.reasoning_effort},
        text=None if request.json_schema is None else {"format": schema},
        store=False,  # Or OpenAI keeps the documents for 30 days.
    )


def _format_tools(tools: list[dict[str, Any]]) -> list[dict[str, Any]]:
    # Strict would turn down any schema with an optional argument.
    return [{"type": "function", **tool, "strict": False} for tool in tools]


def _format_part(part: str | FilePart) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "input_text", "text": part}
    if attachments.is_image(part):
        return {"type": "input_image", "image_url": attachments.to_data_url(part), "detail": "auto"}
    return {"type": "input_file", "filename": attachments.PDF_NAME, "file_data": attachments.to_data_url(part)}


def _format_turns(request: Request) -> Iterator[dict[str, Any]]:
    """Yield the items of a tool loop so far: each turn of the model's, and then the results of its tool calls."""
    for turn in request.turns or ():
        yield from turn["said"]
        for result in turn["results"]:
            yield {"type": "function_call_output", "call_id": result["id"], "output": result["result"]}


def parse_reply(reply: Reply, request: Request) -> Answer | Failure:
    body = reply.json()
    outcome = _parse_outcome(reply, body, request)
    terms = PriceTerms(service_tier=text_at(body, "service_tier"))
    return replace(outcome, served_model=text_at(body, "model"), terms=terms)


def _parse_outcome(reply: Reply, body: Any, request: Request) -> Answer | Failure:
    items = items_at(body, "output")
    messages = [item for item in items if dig(item, "type") == "message"]
    answer_parts = _list_parts([message for message in messages if dig(message, "phase") != "commentary"])
    text = "".join(text_at(part, "text") or "" for part in answer_parts if dig(part, "type") == "output_text")
    refusals = [text_at(part, "refusal") or "" for part in answer_parts if dig(part, "type") == "refusal"]
    usage = parse_usage(dig(body, "usage"))
    if reply.status >= 300 or dig(body, "error"):
        return parse_error_reply(reply, body, usage, text)

    finish_reason = text_at(body, "incomplete_details", "reason") or text_at(body, "status")
    has_output = isinstance(dig(body, "output"), list)
    if finish_reason is None or (finish_reason == "completed" and not has_output):
        return make_unreadable_failure(reply, usage, text)
    ending = ENDINGS.get(finish_reason) or own_failures.find_ending(finish_reason)
    if ending is None:
        return make_unfinished_failure(reply, finish_reason, usage, text)
    if refusals:
        ending = Ending.REFUSED
    # llama.cpp calls an answer completed even when the token limit ended it.
    if ending == Ending.NORMAL and usage and usage.output == request.max_output_tokens:
        ending = Ending.CUT_OFF

    calls = [item for item in items if dig(item, "type") == "function_call"]
    tool_uses = tuple(parse_tool_use(call.get("call_id"), call.get("name"), call.get("arguments")) for call in calls)
    if tool_uses:  # What the model says on the way to a tool is no answer, but hard gates read it, commentary and all.
        text = "".join(text_at(part, "text") or "" for part in _list_parts(messages))
    return Answer(text or "".join(refusals), ending, usage, tool_uses=tool_uses, raw_turn=items)


def _list_parts(messages: list[Any]) -> list[Any]:
    return [part for message in messages for part in items_at(message, "content")]


def parse_usage(usage: Any) -> Usage | None:
    """Sort a reply's token counts into buckets. Return None if they are missing or cannot be right."""
    try:
        sent = count_at(usage, "input_tokens")
        output = count_at(usage, "output_tokens")
        cache_read = count_at(usage, "input_tokens_details", "cached_tokens", default=0)
        cache_write = count_at(usage, "input_tokens_details", "cache_write_tokens", default=0)
    except ValueError:
        return None
    uncached = sent - cache_read - cache_write
    return keep_if_plausible(Usage(input=uncached, cache_read=cache_read, cache_write=cache_write, output=output))
