"""Google's generateContent protocol."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from curator_flask.providers import attachments, own_failures
from curator_flask.providers.catalogue import ModelFamily, Provider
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
from curator_flask.providers.protocols import history
from curator_flask.providers.types import Answer, ChatMessage, Ending, Endpoint, Failure, FilePart, Request, Usage

# What each finish reason means. `own_failures` has those of a refusal and of a model's own failure.
ENDINGS = {"STOP": Ending.NORMAL, "MAX_TOKENS": Ending.CUT_OFF, "CONTINUATION": Ending.CUT_OFF}
# The tokens for each effort, for the models that take a budget. No level turns thinking off, so "none" is always one.
THINKING_BUDGETS = {"none": 0, "minimal": 512, "low": 1024, "medium": 8192, "high": 24576}


def build_headers(endpoint: Endpoint, request: Request | None) -> dict[str, str]:
    return {"x-goog-api-key": endpoint.key} if endpoint.key else {}


def build_path(request: Request) -> str:
    model = quote(request.model.removeprefix("models/"), safe="")
    return f"/models/{model}:generateContent"


def build_body(provider: Provider, request: Request) -> dict[str, Any]:
    config = without_unset(
        maxOutputTokens=request.max_output_tokens,
        temperature=request.temperature,
        thinkingConfig=_format_thinking(provider.find_family(request.model), request.reasoning_effort),
        responseMimeType=None if request.json_schema is None else "application/json",
        responseJsonSchema=request.json_schema,
    )
    return without_unset(
        systemInstruction={"parts": [{"text": request.system}]} if request.system else None,
        contents=[
            *map(_format_message, history.opened_by_user(request)),
            {"role": "user", "parts": list(map(_format_part, attachments.list_parts(request)))},
            *_format_turns(request),
        ],
        tools=_format_tools(request.tools) if request.tools else request.tools,
        generationConfig=config or None,
        continuationToken=request.continuations[-1] if request.continuations else None,
    )


def _format_thinking(family: ModelFamily, effort: str | None) -> dict[str, Any] | None:
    if effort is None:
        return None
    if effort in THINKING_BUDGETS and (family.takes_thinking_budget or effort == "none"):
        return {"thinkingBudget": THINKING_BUDGETS[effort]}
    return {"thinkingLevel": effort.upper()}


def _format_tools(tools: list[dict[str, Any]]) -> list[dict[str, Any]]:
    declarations = [rename_key(tool, old="parameters", new="parametersJsonSchema") for tool in tools]
    return [{"functionDeclarations": declarations}]


def _format_message(message: ChatMessage) -> dict[str, Any]:
    return {"role": "user" if message["role"] == "user" else "model", "parts": [{"text": message["content"]}]}


def _format_part(part: str | FilePart) -> dict[str, Any]:
    if isinstance(part, str):
        return {"text": part}
    return {"inlineData": {"mimeType": part.media_type, "data": attachments.to_base64(part)}}


def _format_turns(request: Request) -> Iterator[dict[str, Any]]:
    """Yield the messages of a tool loop so far: each turn of the model's, and then the results of its tool calls."""
    for turn in request.turns or ():
        responses = [
            without_unset(id=result["id"], name=result["name"], response={"output": result["result"]})
            for result in turn["results"]
        ]
        yield {"role": "model", "parts": turn["said"]}
        yield {"role": "user", "parts": [{"functionResponse": response} for response in responses]}


def parse_reply(reply: Reply, request: Request) -> Answer | Failure:
    body = reply.json()
    return replace(_parse_outcome(reply, body), served_model=text_at(body, "modelVersion"))


def _parse_outcome(reply: Reply, body: Any) -> Answer | Failure:
    candidate = dig(body, "candidates", 0)
    usage = parse_usage(dig(body, "usageMetadata"))
    # Thinking can use the whole token limit, and leave no parts at all.
    all_parts = items_at(candidate, "content", "parts")
    answer_parts = [part for part in all_parts if not dig(part, "thought")]
    text = "".join(text_at(part, "text") or "" for part in answer_parts)
    if reply.status >= 300 or dig(body, "error"):
        return parse_error_reply(reply, body, usage, text)

    if candidate is None and dig(body, "promptFeedback", "blockReason"):
        return Answer("", Ending.REFUSED, usage)
    finish_reason = text_at(candidate, "finishReason")
    if finish_reason is None:
        return make_unreadable_failure(reply, usage, text)
    ending = ENDINGS.get(finish_reason) or own_failures.find_ending(finish_reason)
    if ending is None:
        return make_unfinished_failure(reply, finish_reason, usage, text)
    if ending == Ending.FAILED:  # A malformed call is quoted only in this message, and hard gates must read it.
        text = "\n".join(filter(None, (text, text_at(candidate, "finishMessage"))))
    calls = [dig(part, "functionCall") for part in answer_parts]
    tool_uses = tuple(
        parse_tool_use(call.get("id"), call.get("name"), call.get("args")) for call in calls if isinstance(call, dict)
    )
    continuation = text_at(candidate, "continuationToken") if finish_reason == "CONTINUATION" else None
    return Answer(text, ending, usage, tool_uses=tool_uses, raw_turn=all_parts, continuation=continuation)


def parse_usage(usage: Any) -> Usage | None:
    """Sort a reply's token counts into buckets. Return None if they are missing or cannot be right."""
    try:
        prompt = count_at(usage, "promptTokenCount")
        cache_read = count_at(usage, "cachedContentTokenCount", default=0)
        tool_prompt = count_at(usage, "toolUsePromptTokenCount", default=0)
        answer = count_at(usage, "candidatesTokenCount", default=0)
        thoughts = count_at(usage, "thoughtsTokenCount", default=0)
    except ValueError:
        return None
    uncached = prompt - cache_read + tool_prompt
    return keep_if_plausible(Usage(input=uncached, cache_read=cache_read, output=answer + thoughts))
