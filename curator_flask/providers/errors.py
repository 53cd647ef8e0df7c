"""Classifies a reply that is no answer, and reads how long the provider asks to be left alone."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

from curator_flask.providers import own_failures
from curator_flask.providers.http import Reply
from curator_flask.providers.json_fields import dig, items_at, text_at
from curator_flask.providers.types import Answer, Ending, ErrorKind, Failure, Usage

# Codes are matched whole, in lower case.
BAD_KEY_CODES = re.compile(r"invalid_api_key|authentication_error|permission_error|api_key_invalid|api_key_expired")
NO_CREDIT_CODES = re.compile(
    r"insufficient_quota|credit_balance_exhausted|billing_error|\w+_(spend|usage)_limit_(exceeded|reached)|.*perday.*"
)
UNKNOWN_MODEL_CODES = re.compile(
    r"model_not_found|model_decommissioned|invalid_model|deploymentnotfound|not_found_error"
)
RATE_LIMIT_CODES = re.compile(r"rate_limit_exceeded|rate_limit_error|slow_down")
REQUEST_CODES = re.compile(r"invalid_\w+|\w*policy\w*|context_length_exceeded|data_residency_mismatch")
# Messages are matched only where a provider gives no code. A 400 can quote a document, so there only its start counts.
BAD_KEY_WORDS = re.compile(r"(incorrect|invalid) api key|api key (not valid|expired)", re.IGNORECASE)
UNKNOWN_MODEL_WORDS = re.compile(r"\S+ is not a valid model id|model not (exist|found)", re.IGNORECASE)
OWN_LIMIT_WORDS = re.compile(r"your credit balance is too low|you have reached your specified .*limit", re.IGNORECASE)
NO_CREDIT_WORDS = re.compile(
    r"used all available credits|monthly spending limit|limit: 0(?!\.?\d)|prepa\w+ credits? (is|are) depleted",
    re.IGNORECASE,
)


def unreadable(reply: Reply, usage: Usage | None, text: str | None = None) -> Failure:
    """One that was billed is kept whole and not bought again: the next would have the same shape."""
    if usage or text:
        return Failure(ErrorKind.UNREADABLE, reply.text, reply.status, should_retry=False, usage=usage, text=reply.text)
    return Failure(ErrorKind.UNREADABLE, reply.text, reply.status)


def unfinished(reply: Reply, reason: str, usage: Usage | None, text: str | None) -> Failure:
    """An ending that is not known to be a success is not taken for one."""
    return Failure(ErrorKind.UNFINISHED, reason, reply.status, usage=usage, text=text or None)


def read_error(
    reply: Reply, body: Any, usage: Usage | None, text: str | None, ending: Ending | None = None
) -> Answer | Failure:
    """Read a reply that reports an error. It is an answer if the model or a content filter is at fault.

    `ending` is given when the reply's finish reason has already said so.
    """
    error = _error_in(body)
    upstream = _upstream_error(reply, error)
    codes = [*_codes(error), *_codes(upstream)]
    ending = ending or own_failures.find_ending(*codes)
    if ending is None and (_is_filtered(error) or _is_filtered(upstream)):
        ending = Ending.REFUSED
    if ending is None:
        return replace(failure_of(reply, body), usage=usage, text=text or None)

    is_free = ending == Ending.REFUSED and not text and not set(codes).intersection(own_failures.BILLED_REFUSAL_CODES)
    if usage is None and is_free:
        usage = Usage()
    written = _failed_generation(error) or _failed_generation(upstream) or text or ""
    return Answer(written, ending, usage, detail=_message_of(upstream) or _message_of(error) or reply.text)


def failure_of(reply: Reply, body: Any) -> Failure:
    """For a reply with an error status, or an error inside a 200."""
    error = _error_in(body)
    message = _message_of(error) or reply.text
    codes, status = _codes(error), reply.status
    if 300 <= status < 400:
        message = re.sub(r"//.*@", "//", reply.headers.get("location", "").partition("?")[0])
    if status < 300:
        inner = dig(error, "code")
        is_about_the_request = any(map(REQUEST_CODES.fullmatch, codes))
        status = inner if type(inner) is int and 400 <= inner < 600 else 400 if is_about_the_request else 500
    waits = [wait_asked(reply.headers), *map(_retry_delay, items_at(error, "details"))]
    wait_s = next((wait for wait in waits if wait is not None), None)
    # A firewall's page forbids one document, and says nothing of the key.
    is_firewalled = status == 403 and reply.text.lstrip().startswith("<")
    trouble = ErrorKind.REJECTED if is_firewalled else _trouble(status, codes, message, wait_s)
    should_retry = {"true": True, "false": False}.get(reply.headers.get("x-should-retry", ""))
    return Failure(trouble, message, reply.status, wait_s, should_retry)


def wait_asked(headers: Mapping[str, str]) -> float | None:
    """Seconds, from `retry-after-ms`, else from `Retry-After` as seconds or a date."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if (count := _non_negative(headers.get(name, ""))) is not None:
            return count / per_second
    with suppress(KeyError, ValueError, OverflowError):
        moment = parsedate_to_datetime(headers["retry-after"])
        return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    return None


def _error_in(body: Any) -> Any:
    return dig(body, "error") or dig(body, 0, "error") or body


def _message_of(error: Any) -> str | None:
    return text_at(error) or text_at(error, "message") or text_at(error, "detail")


def _upstream_error(reply: Reply, error: Any) -> Any:
    """Return the error of the provider behind OpenRouter, which quotes it as an object or as JSON text."""
    raw = dig(error, "metadata", "raw")
    return _error_in(replace(reply, text=raw).json() or raw if isinstance(raw, str) else raw)


def _is_filtered(error: Any) -> bool:
    """Whether this is the error of a content filter that has no code. OpenRouter's quotes the input that it flagged."""
    is_flagged = dig(error, "metadata", "flagged_input") is not None
    return is_flagged or bool(own_failures.REFUSAL_MESSAGES.match(_message_of(error) or ""))


def _failed_generation(error: Any) -> str | None:
    """Return what the model wrote, which Groq puts in its error as text or as an object."""
    written = dig(error, "failed_generation")
    return written if written is None or isinstance(written, str) else json.dumps(written, ensure_ascii=False)


def _retry_delay(detail: Any) -> float | None:
    """Gemini's wait, written as `36s`."""
    return _non_negative((text_at(detail, "retryDelay") or "").removesuffix("s"))


def _non_negative(text: str) -> float | None:
    with suppress(ValueError):
        if math.isfinite(number := float(text)) and number >= 0:
            return number
    return None


def _codes(error: Any) -> list[str]:
    """OpenAI's code and type, Anthropic's detail, and Gemini's reasons and quota ids."""
    found = [text_at(error, "code"), text_at(error, "type"), text_at(error, "details", "error_code")]
    for detail in items_at(error, "details"):
        found += [text_at(detail, "reason"), *(text_at(quota, "quotaId") for quota in items_at(detail, "violations"))]
    return [code[:200].lower() for code in found if code]


def _trouble(status: int, codes: list[str], message: str, wait_s: float | None) -> ErrorKind:
    def says(known_codes: re.Pattern[str], opening: re.Pattern[str] | None = None) -> bool:
        return any(map(known_codes.fullmatch, codes)) or bool(status == 400 and opening and opening.match(message))

    if status < 400:
        return ErrorKind.REDIRECTED
    if status == 407:
        return ErrorKind.PROXY_REFUSED
    if says(NO_CREDIT_CODES, OWN_LIMIT_WORDS) or (status in (403, 429) and NO_CREDIT_WORDS.search(message)):
        return ErrorKind.NO_CREDIT
    if status == 402:
        return ErrorKind.NO_CREDIT if wait_s is None else ErrorKind.RATE_LIMITED
    if says(UNKNOWN_MODEL_CODES, UNKNOWN_MODEL_WORDS) or status == 404:
        return ErrorKind.UNKNOWN_MODEL
    if says(BAD_KEY_CODES, BAD_KEY_WORDS) or status in (401, 403):
        return ErrorKind.BAD_KEY
    if status == 429 or (status >= 500 and says(RATE_LIMIT_CODES)):
        return ErrorKind.RATE_LIMITED
    if status in (408, 409) or status >= 500:
        return ErrorKind.OVERLOADED
    return ErrorKind.REJECTED
