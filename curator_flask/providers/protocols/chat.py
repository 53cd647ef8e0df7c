"""The Chat Completions protocol, as OpenAI-compatible servers speak it."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from curator_flask.providers import attachments, own_failures
from curator_flask.providers.catalogue import PROVIDERS, Provider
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
from curator_flask.providers.prices import MAX_CALL_USD
from curator_flask.providers.protocols import schemas
from curator_flask.providers.types import Answer, Ending, Endpoint, Failure, FilePart, Request, Usage

# What each finish reason means. `own_failures` has those of a refusal and of a model's own failure.
ENDINGS = {
    **dict.fromkeys(("", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_calls"), Ending.NORMAL),
    **dict.fromkeys(("length", "model_length", "max_tokens"), Ending.CUT_OFF),
}
# Three providers' names for one count. DeepSeek sends two of them, so they are never summed.
CACHE_READ_PATHS = (("prompt_tokens_details", "cached_tokens"), ("prompt_cache_hit_tokens",), ("num_cached_tokens",))
XAI_TICKS_PER_USD = 10**10


def build_headers(endpoint: Endpoint, request: Request | None) -> dict[str, str]:
    if not endpoint.key:
        return {}
    key_header = PROVIDERS[endpoint.provider].key_header
    return {key_header: endpoint.key} if key_header else {"Authorization": f"Bearer {endpoint.key}"}


def build_path(request: Request) -> str:
    return "/chat/completions"


def build_body(provider: Provider, request: Request) -> dict[str, Any]:
    content = list(map(_format_part, attachments.list_parts(request))) if request.attachments else request.prompt
    system_messages = [{"role": "system", "content": request.system}] if request.system else []
    schema = format_schema(provider, request)
    body = without_unset(
        model=request.model,
        messages=[
            *system_messages,
            *(request.history or ()),
            {"role": "user", "content": content},
            *_format_turns(request),
        ],
        tools=None if request.tools is None else [{"type": "function", "function": tool} for tool in request.tools],
        temperature=request.temperature,
        reasoning_effort=request.reasoning_effort,
        response_format=None if request.json_schema is None else {"type": "json_schema", "json_schema": schema},
    )
    # A gateway that wants the newer name turns the older one down.
    if request.max_output_tokens is not None and "max_completion_tokens" not in (request.extra_body or {}):
        body[provider.output_cap_field] = request.max_output_tokens
    return body


def format_schema(provider: Provider, request: Request) -> dict[str, Any]:
    """Return the fields that describe the answer's schema, which Responses has too."""
    is_strict = schemas.can_be_strict(request.json_schema or {}, provider.schema_rules)
    return {"name": "answer", "schema": request.json_schema, "strict": is_strict}


def _format_part(part: str | FilePart) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if attachments.is_image(part):
        return {"type": "image_url", "image_url": {"url": attachments.to_data_url(part)}}
    return {"type": "file", "file": {"filename": attachments.PDF_NAME, "file_data": attachments.to_data_url(part)}}


def _format_turns(request: Request) -> Iterator[dict[str, Any]]:
    """Yield the messages of a tool loop so far: each turn of the model's, and then the results of its tool calls."""
    for turn in request.turns or ():
        yield turn["said"]
        for result in turn["results"]:
            yield {"role": "tool", "tool_call_id": result["id"], "content": result["result"]}


def parse_reply(reply: Reply, request: Request) -> Answer | Failure:
    body = reply.json()
    outcome = _parse_outcome(reply, body)
    return replace(outcome, served_model=text_at(body, "model"), charged_usd=_parse_charge(dig(body, "usage")))


def _parse_outcome(reply: Reply, body: Any) -> Answer | Failure:
    usage = parse_usage(dig(body, "usage"))
    choice = dig(body, "choices", 0)
    message = dig(choice, "message")
    text = _extract_text(message)
    finish_reason = str(dig(choice, "finish_reason") or "").lower()
    # OpenRouter says "error" or "stop", and gives the reason of the provider behind it apart.
    failed_ending = own_failures.find_ending(text_at(choice, "native_finish_reason"), finish_reason)
    if dig(choice, "error"):
        return parse_error_reply(reply, choice, usage, text, failed_ending)
    if reply.status >= 300 or dig(body, "error"):
        return parse_error_reply(reply, body, usage, text, failed_ending)

    refusal = text_at(message, "refusal")
    ending = Ending.REFUSED if refusal else (failed_ending or ENDINGS.get(finish_reason))
    if ending is None:
        return make_unfinished_failure(reply, finish_reason, usage, text)

    # A model can spend its whole token limit on thinking, or be filtered, and leave no text. That is still its answer.
    # So a reply is unreadable only if it says nothing at all, or ends normally without a message that can be read.
    tool_calls = items_at(message, "tool_calls")
    has_content = bool(text) or text_at(message, "content") is not None
    says_nothing = not (finish_reason or tool_calls or refusal or has_content)
    if says_nothing or (text is None and ending == Ending.NORMAL):
        return make_unreadable_failure(reply, usage)
    tool_uses = tuple(
        parse_tool_use(dig(call, "id"), dig(call, "function", "name"), dig(call, "function", "arguments"))
        for call in tool_calls
    )
    return Answer(text or refusal or "", ending, usage, tool_uses=tool_uses, raw_turn=message if tool_uses else None)


def parse_usage(usage: Any) -> Usage | None:
    """Sort a reply's token counts into buckets. Return None if they are missing or cannot be right."""
    try:
        prompt = count_at(usage, "prompt_tokens")
        total = count_at(usage, "total_tokens", default=0)
        completion = count_at(usage, "completion_tokens", default=0 if total else None)
        cache_read = max(count_at(usage, *path, default=0) for path in CACHE_READ_PATHS)
        cache_write = count_at(usage, "prompt_tokens_details", "cache_write_tokens", default=0)
    except ValueError:
        return None
    uncached = prompt - cache_read - cache_write
    # xAI and Gemini leave reasoning out of completion_tokens, but not out of the total.
    output = max(completion, total - prompt)
    return keep_if_plausible(Usage(input=uncached, cache_read=cache_read, cache_write=cache_write, output=output))


def _parse_charge(usage: Any) -> Decimal | None:
    """Return the dollars that xAI or OpenRouter says the call cost, or None if the reply has no believable amount."""
    if (ticks := dig(usage, "cost_in_usd_ticks")) is not None:
        amounts = [ticks]
        units_per_usd = XAI_TICKS_PER_USD
    else:
        amounts = [dig(usage, "cost")]
        units_per_usd = 1
        if dig(
            usage, "is_byok"
        ):  # With the user's own key ("bring your own key"), OpenRouter's `cost` is only its fee.
            amounts.append(dig(usage, "cost_details", "upstream_inference_cost"))
    if not all(type(amount) in (int, float) and 0 <= amount <= MAX_CALL_USD * units_per_usd for amount in amounts):
        return None
    return sum((Decimal(str(amount)) for amount in amounts), Decimal(0)) / units_per_usd


def _extract_text(message: Any) -> str | None:
    """Return a message's text, or None when this is not a message."""
    if not isinstance(message, dict):
        return None
    content = message.get("content")
    # Mistral sends a list of chunks, its thinking among them.
    if isinstance(content, list) and all(text_at(chunk, "type") for chunk in content):
        return "".join(text_at(chunk, "text") or "" for chunk in content if chunk["type"] == "text")
    return "" if content is None else text_at(content)
