"""OpenAI's Responses protocol, which Azure speaks too."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from curator_flask.providers import own_failures
from curator_flask.providers.catalogue import AZURE
from curator_flask.providers.errors import read_error, unfinished, unreadable
from curator_flask.providers.http import Reply
from curator_flask.providers.json_fields import count_at, dig, items_at, plausible, text_at, tool_use, without_unset
from curator_flask.providers.protocols.chat import headers as bearer
from curator_flask.providers.types import Answer, Ending, Endpoint, Failure, Request, Usage

ENDINGS = {"completed": Ending.NORMAL, "max_output_tokens": Ending.CUT_OFF}


def headers(endpoint: Endpoint, request: Request | None) -> dict[str, str]:
    return {"api-key": endpoint.key} if endpoint.provider == AZURE and endpoint.key else bearer(endpoint, request)


def path(request: Request) -> str:
    return "/responses"


def body(endpoint: Endpoint, request: Request) -> dict[str, Any]:
    schema = {"type": "json_schema", "name": "answer", "schema": request.json_schema, "strict": True}
    return without_unset(
        model=request.model,
        instructions=request.system,
        input=[{"role": "user", "content": request.prompt}, *_turns(request)],
        # Strict would turn down any schema with an optional argument.
        tools=request.tools and [{"type": "function", **tool, "strict": False} for tool in request.tools],
        max_output_tokens=request.max_output_tokens,
        temperature=request.temperature,
        reasoning=request.reasoning_effort and {"effort": request.reasoning_effort},
        text=None if request.json_schema is None else {"format": schema},
        store=False,  # Or OpenAI keeps the documents for 30 days.
    )


def _turns(request: Request) -> Iterator[dict[str, Any]]:
    for turn in request.turns or ():
        yield from turn["said"]
        for each in turn["results"]:
            yield {"type": "function_call_output", "call_id": each["id"], "output": each["result"]}


def read(reply: Reply, request: Request) -> Answer | Failure:
    found = reply.json()
    outcome = _outcome(reply, found, request)
    return replace(outcome, served_model=text_at(found, "model"), service_tier=text_at(found, "service_tier"))


def _outcome(reply: Reply, found: Any, request: Request) -> Answer | Failure:
    messages = [item for item in items_at(found, "output") if dig(item, "type") == "message"]
    parts = [part for item in messages if dig(item, "phase") != "commentary" for part in items_at(item, "content")]
    text = "".join(text_at(part, "text") or "" for part in parts if dig(part, "type") == "output_text")
    refusals = [text_at(part, "refusal") or "" for part in parts if dig(part, "type") == "refusal"]
    usage = usage_of(dig(found, "usage"))
    if reply.status >= 300 or dig(found, "error"):
        return read_error(reply, found, usage, text)

    reason = text_at(found, "incomplete_details", "reason") or text_at(found, "status")
    if reason is None or (reason == "completed" and not isinstance(dig(found, "output"), list)):
        return unreadable(reply, usage, text)
    ending = ENDINGS.get(reason) or own_failures.find_ending(reason)
    if ending is None:
        return unfinished(reply, reason, usage, text)
    if refusals:
        ending = Ending.REFUSED
    # llama.cpp calls an answer completed even when the cap ended it.
    if ending == Ending.NORMAL and usage and usage.output == request.max_output_tokens:
        ending = Ending.CUT_OFF
    calls = [item for item in items_at(found, "output") if dig(item, "type") == "function_call"]
    uses = tuple(tool_use(*map(call.get, ("call_id", "name", "arguments"))) for call in calls)
    if uses:  # What it says on the way to a tool is no answer, and hard gates still read it.
        text = "".join(text_at(part, "text") or "" for item in messages for part in items_at(item, "content"))
    return Answer(text or "".join(refusals), ending, usage, tool_uses=uses, said=items_at(found, "output"))


def usage_of(usage: Any) -> Usage | None:
    try:
        sent, output = count_at(usage, "input_tokens"), count_at(usage, "output_tokens")
        cache_read = count_at(usage, "input_tokens_details", "cached_tokens", default=0)
        cache_write = count_at(usage, "input_tokens_details", "cache_write_tokens", default=0)
    except ValueError:
        return None
    return plausible(Usage(sent - cache_read - cache_write, cache_read, cache_write, output=output))
