"""The Chat Completions protocol, as OpenAI-compatible servers speak it."""

from dataclasses import replace
from typing import Any

from curator_flask.providers.bodies import count_at, dig, plausible, text_at
from curator_flask.providers.channel import Channel, Reply
from curator_flask.providers.contract import Answer, Ending, Endpoint, Failure, Request, Trouble, Usage
from curator_flask.providers.errors import failure_of

ENDINGS = {
    **dict.fromkeys(("", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_calls"), Ending.NORMAL),
    **dict.fromkeys(("length", "model_length", "max_tokens"), Ending.CUT_OFF),
    "content_filter": Ending.REFUSED,
}
# Three providers' names for one count. DeepSeek sends two of them, so they are never summed.
CACHE_READ_PATHS = (("prompt_tokens_details", "cached_tokens"), ("prompt_cache_hit_tokens",), ("num_cached_tokens",))


def ask(channel: Channel, endpoint: Endpoint, request: Request, timeout_s: float) -> Answer | Failure:
    headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
    reply = channel.post(f"{endpoint.base_url}/chat/completions", headers, body_of(request), timeout_s)
    return reply if isinstance(reply, Failure) else read(reply)


def body_of(request: Request) -> dict[str, Any]:
    system = [{"role": "system", "content": request.system}] if request.system else []
    body: dict[str, Any] = {
        "model": request.model,
        "messages": [*system, {"role": "user", "content": request.prompt}],
        "max_tokens": request.max_output_tokens,
        "temperature": request.temperature,
        "reasoning_effort": request.reasoning_effort,
    }
    if request.json_schema is not None:
        schema = {"name": "answer", "schema": request.json_schema, "strict": True}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return {name: value for name, value in body.items() if value is not None}


def read(reply: Reply) -> Answer | Failure:
    body = reply.json()
    usage, choice = usage_of(dig(body, "usage")), dig(body, "choices", 0)
    text = _text_of(dig(choice, "message"))
    if reply.status >= 300 or dig(body, "error") or dig(choice, "error"):
        return replace(failure_of(reply, choice if dig(choice, "error") else body), usage=usage, text=text or None)

    finish = str(dig(choice, "finish_reason") or "").lower()
    refusal = text_at(choice, "message", "refusal")
    ending = Ending.REFUSED if refusal else ENDINGS.get(finish)
    if ending is None:
        return Failure(Trouble.UNFINISHED, f'It ended with "{finish}".', reply.status, usage=usage, text=text or None)
    # A model can spend its whole cap on thinking, or be filtered, and leave no text. That is still its answer.
    silent = not finish and not text and not refusal and text_at(choice, "message", "content") is None
    if silent or (text is None and ending == Ending.NORMAL):
        return Failure(Trouble.UNREADABLE, reply.text, reply.status, usage=usage)
    return Answer(text or refusal or "", ending, usage, text_at(body, "model"))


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


def _text_of(message: Any) -> str | None:
    """None when this is not a message. Mistral sends a list of chunks, its thinking among them."""
    if not isinstance(message, dict):
        return None
    content = message.get("content")
    if isinstance(content, list) and all(text_at(chunk, "type") for chunk in content):
        return "".join(text_at(chunk, "text") or "" for chunk in content if chunk["type"] == "text")
    return "" if content is None else text_at(content)
