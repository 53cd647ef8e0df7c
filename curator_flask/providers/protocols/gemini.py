"""Google's generateContent protocol."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from curator_flask.providers import own_failures
from curator_flask.providers.errors import read_error, unfinished, unreadable
from curator_flask.providers.http import Reply
from curator_flask.providers.json_fields import count_at, dig, items_at, plausible, text_at, tool_use, without_unset
from curator_flask.providers.types import Answer, Ending, Endpoint, Failure, Request, Usage

ENDINGS = {
    "STOP": Ending.NORMAL,
    **dict.fromkeys(("MAX_TOKENS", "CONTINUATION"), Ending.CUT_OFF),
}
# Gemini 2.5 takes a number of tokens where later models take a level.
THINKING_BUDGETS = {"none": 0, "minimal": 512, "low": 1024, "medium": 8192, "high": 24576}


def headers(endpoint: Endpoint, request: Request | None) -> dict[str, str]:
    return {"x-goog-api-key": endpoint.key} if endpoint.key else {}


def path(request: Request) -> str:
    return f"/models/{quote(request.model.removeprefix('models/'), safe='')}:generateContent"


def body(endpoint: Endpoint, request: Request) -> dict[str, Any]:
    config = without_unset(
        maxOutputTokens=request.max_output_tokens,
        temperature=request.temperature,
        thinkingConfig=request.reasoning_effort and _thinking(request.model, request.reasoning_effort),
        responseMimeType=None if request.json_schema is None else "application/json",
        responseJsonSchema=request.json_schema,
    )
    return without_unset(
        systemInstruction=request.system and {"parts": [{"text": request.system}]},
        contents=[{"role": "user", "parts": [{"text": request.prompt}]}, *_turns(request)],
        tools=request.tools and [{"functionDeclarations": list(map(_tool, request.tools))}],
        generationConfig=config or None,
    )


def _tool(tool: dict[str, Any]) -> dict[str, Any]:
    return {("parametersJsonSchema" if key == "parameters" else key): value for key, value in tool.items()}


def _turns(request: Request) -> Iterator[dict[str, Any]]:
    for turn in request.turns or ():
        results = (without_unset(id=r["id"], name=r["name"], response={"output": r["result"]}) for r in turn["results"])
        yield {"role": "model", "parts": turn["said"]}
        yield {"role": "user", "parts": [{"functionResponse": result} for result in results]}


def read(reply: Reply, request: Request) -> Answer | Failure:
    found = reply.json()
    return replace(_outcome(reply, found), served_model=text_at(found, "modelVersion"))


def _outcome(reply: Reply, found: Any) -> Answer | Failure:
    candidate, usage = dig(found, "candidates", 0), usage_of(dig(found, "usageMetadata"))
    # Thinking can use the whole cap, and leave no parts at all.
    parts = [part for part in items_at(candidate, "content", "parts") if not dig(part, "thought")]
    text = "".join(text_at(part, "text") or "" for part in parts)
    if reply.status >= 300 or dig(found, "error"):
        return read_error(reply, found, usage, text)

    if candidate is None and dig(found, "promptFeedback", "blockReason"):
        return Answer("", Ending.REFUSED, usage)
    reason = text_at(candidate, "finishReason")
    if reason is None:
        return unreadable(reply, usage, text)
    ending = ENDINGS.get(reason) or own_failures.find_ending(reason)
    if ending is None:
        return unfinished(reply, reason, usage, text)
    if ending == Ending.FAILED:  # A malformed call is quoted only in this message, and hard gates must read it.
        text = "\n".join(filter(None, (text, text_at(candidate, "finishMessage"))))
    calls = [call for part in parts if isinstance(call := dig(part, "functionCall"), dict)]
    uses = tuple(tool_use(*map(call.get, ("id", "name", "args"))) for call in calls)
    return Answer(text, ending, usage, tool_uses=uses, said=items_at(candidate, "content", "parts"))


def usage_of(usage: Any) -> Usage | None:
    try:
        prompt = count_at(usage, "promptTokenCount")
        cache_read, tool_use, answer, thoughts = (
            count_at(usage, f"{name}TokenCount", default=0)
            for name in ("cachedContent", "toolUsePrompt", "candidates", "thoughts")
        )
    except ValueError:
        return None
    return plausible(Usage(prompt - cache_read + tool_use, cache_read, output=answer + thoughts))


def _thinking(model: str, effort: str) -> dict[str, Any]:
    if effort in THINKING_BUDGETS and ("gemini-2.5" in model or effort == "none"):
        return {"thinkingBudget": THINKING_BUDGETS[effort]}
    return {"thinkingLevel": effort.upper()}
