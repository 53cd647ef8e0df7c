"""The Chat Completions protocol, as OpenAI-compatible servers speak it."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from curator_flask.providers import own_failures
from curator_flask.providers.errors import read_error, unfinished, unreadable
from curator_flask.providers.http import Reply
from curator_flask.providers.json_fields import count_at, dig, items_at, plausible, text_at, tool_use, without_unset
from curator_flask.providers.types import Answer, Ending, Endpoint, Failure, Request, Usage

ENDINGS = {
    **dict.fromkeys(("", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_calls"), Ending.NORMAL),
    **dict.fromkeys(("length", "model_length", "max_tokens"), Ending.CUT_OFF),
}
# Three providers' names for one count. DeepSeek sends two of them, so they are never summed.
CACHE_READ_PATHS = (("prompt_tokens_details", "cached_tokens"), ("prompt_cache_hit_tokens",), ("num_cached_tokens",))
XAI_TICKS_PER_USD = 10**10
MAX_CALL_USD = 10_000


def headers(endpoint: Endpoint, request: Request | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}


def path(request: Request) -> str:
    return "/chat/completions"


def body(endpoint: Endpoint, request: Request) -> dict[str, Any]:
    system = [{"role": "system", "content": request.system}] if request.system else []
    schema = {"name": "answer", "schema": request.json_schema, "strict": True}
    # Groq prefers the newer name, and Mistral turns it down.
    cap = "max_completion_tokens" if endpoint.provider == "groq" else "max_tokens"
    return without_unset(
        model=request.model,
        messages=[*system, {"role": "user", "content": request.prompt}, *_turns(request)],
        tools=request.tools and [{"type": "function", "function": tool} for tool in request.tools],
        temperature=request.temperature,
        reasoning_effort=request.reasoning_effort,
        response_format=None if request.json_schema is None else {"type": "json_schema", "json_schema": schema},
        **{cap: request.max_output_tokens},
    )


def _turns(request: Request) -> Iterator[dict[str, Any]]:
    for turn in request.turns or ():
        yield turn["said"]
        yield from ({"role": "tool", "tool_call_id": each["id"], "content": each["result"]} for each in turn["results"])


def read(reply: Reply, request: Request) -> Answer | Failure:
    found = reply.json()
    return replace(
        _outcome(reply, found), served_model=text_at(found, "model"), charged_usd=_charge(dig(found, "usage"))
    )


def _outcome(reply: Reply, found: Any) -> Answer | Failure:
    usage, choice = usage_of(dig(found, "usage")), dig(found, "choices", 0)
    text = _text_of(dig(choice, "message"))
    finish = str(dig(choice, "finish_reason") or "").lower()
    # OpenRouter says "error" or "stop", and gives the reason of the provider behind it apart.
    failed = own_failures.find_ending(text_at(choice, "native_finish_reason"), finish)
    if reply.status >= 300 or dig(found, "error") or dig(choice, "error"):
        return read_error(reply, choice if dig(choice, "error") else found, usage, text, failed)

    refusal = text_at(choice, "message", "refusal")
    ending = Ending.REFUSED if refusal else failed or ENDINGS.get(finish)
    if ending is None:
        return unfinished(reply, finish, usage, text)
    # A model can spend its whole cap on thinking, or be filtered, and leave no text. That is still its answer.
    calls = items_at(choice, "message", "tool_calls")
    silent = not finish and not calls and not text and not refusal and text_at(choice, "message", "content") is None
    if silent or (text is None and ending == Ending.NORMAL):
        return unreadable(reply, usage)
    uses = tuple(
        tool_use(dig(call, "id"), dig(call, "function", "name"), dig(call, "function", "arguments")) for call in calls
    )
    return Answer(text or refusal or "", ending, usage, tool_uses=uses, said=dig(choice, "message") if uses else None)


def usage_of(usage: Any) -> Usage | None:
    try:
        prompt, total = count_at(usage, "prompt_tokens"), count_at(usage, "total_tokens", default=0)
        completion = count_at(usage, "completion_tokens", default=0 if total else None)
        cache_read = max(count_at(usage, *path, default=0) for path in CACHE_READ_PATHS)
        cache_write = count_at(usage, "prompt_tokens_details", "cache_write_tokens", default=0)
    except ValueError:
        return None
    # xAI and Gemini leave reasoning out of completion_tokens, but not out of the total.
    output = max(completion, total - prompt)
    return plausible(Usage(prompt - cache_read - cache_write, cache_read, cache_write, output=output))


def _charge(usage: Any) -> Decimal | None:
    """What xAI or OpenRouter says that the call cost. With the user's own key, OpenRouter's `cost` is only its fee."""
    parts, per_usd = [dig(usage, "cost")], 1
    if dig(usage, "cost_in_usd_ticks") is not None:
        parts, per_usd = [dig(usage, "cost_in_usd_ticks")], XAI_TICKS_PER_USD
    elif dig(usage, "is_byok"):
        parts.append(dig(usage, "cost_details", "upstream_inference_cost"))
    if not all(type(part) in (int, float) and 0 <= part <= MAX_CALL_USD * per_usd for part in parts):
        return None
    return sum((Decimal(str(part)) for part in parts), Decimal(0)) / per_usd


def _text_of(message: Any) -> str | None:
    """None when this is not a message. Mistral sends a list of chunks, its thinking among them."""
    if not isinstance(message, dict):
        return None
    content = message.get("content")
    if isinstance(content, list) and all(text_at(chunk, "type") for chunk in content):
        return "".join(text_at(chunk, "text") or "" for chunk in content if chunk["type"] == "text")
    return "" if content is None else text_at(content)
