"""Turns a provider's error reply into a failure of some kind, and reads how long it asks us to wait before a retry."""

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

# Codes are matched whole, in lower case. "perday" is found in the id of a daily quota of Gemini's.
BAD_KEY_CODES = re.compile(r"invalid_api_key|authentication_error|permission_error|api_key_invalid|api_key_expired")
NO_CREDIT_CODES = re.compile(
    r"insufficient_quota|credit_balance_exhausted|billing_error|\w+_(spend|usage)_limit_(exceeded|reached)|.*perday.*"
)
UNKNOWN_MODEL_CODES = re.compile(
    r"model_not_found|model_decommissioned|invalid_model|deploymentnotfound|not_found_error"
)
BLOCKED_ACCOUNT_CODES = re.compile(r"failed_precondition|unsupported_country_region_territory")
RATE_LIMIT_CODES = re.compile(r"rate_limit_exceeded|rate_limit_error|slow_down")
REQUEST_CODES = re.compile(r"invalid_\w+|\w*policy\w*|\w*image\w*|context_length_exceeded|data_residency_mismatch")
# Messages are matched only where a provider gives no code. A 400 can quote a document, so there only its start counts.
BAD_KEY_WORDS = re.compile(
    r"(incorrect|invalid) api key|api key (not valid|expired)|anthropic-workspace-id is required", re.IGNORECASE
)
NO_HOST_WORDS = re.compile(r"no endpoints found that (can handle|support)", re.IGNORECASE)
# OpenAI's 429 for a request that is larger than a whole minute's allowance, so that no wait would help.
TOO_LARGE_WORDS = re.compile(r"request too large", re.IGNORECASE)
UNKNOWN_MODEL_WORDS = re.compile(r"\S+ is not a valid model id|model not (exist|found)", re.IGNORECASE)
OWN_LIMIT_WORDS = re.compile(r"your credit balance is too low|you have reached your specified .*limit", re.IGNORECASE)
# These are looked for anywhere in a 403 or a 429. "limit: 0" is a quota of nothing, and does not match "limit: 0.5".
NO_CREDIT_WORDS = re.compile(
    r"used all available credits|monthly spending limit|limit: 0(?!\.?\d)|prepa\w+ credits? (is|are) depleted",
    re.IGNORECASE,
)
# The finish reasons that are the provider's doing. Any other that is unknown means an unfinished answer.
ERROR_KIND_BY_FINISH_REASON = {
    "insufficient_system_resource": ErrorKind.OVERLOADED,  # DeepSeek's.
    "pup_limited_disabled": ErrorKind.ACCOUNT_BLOCKED,  # Gemini's, for a breach of its policy.
}


def make_unreadable_failure(reply: Reply, usage: Usage | None, text: str | None = None) -> Failure:
    """Return the failure for a reply that does not have the shape that its protocol promises.

    One that was billed is kept whole and not bought again: the next would have the same shape.
    """
    failure = Failure(ErrorKind.UNREADABLE, detail=reply.text, status=reply.status)
    if usage or text:
        return replace(failure, should_retry=False, usage=usage, text=reply.text)
    return failure


def make_unfinished_failure(reply: Reply, finish_reason: str, usage: Usage | None, text: str | None) -> Failure:
    """Return the failure for a reply whose finish reason is neither a success nor the model's own failure."""
    error_kind = ERROR_KIND_BY_FINISH_REASON.get(finish_reason.lower(), ErrorKind.UNFINISHED)
    return Failure(error_kind, detail=finish_reason, status=reply.status, usage=usage, text=text or None)


def parse_error_reply(
    reply: Reply, body: Any, usage: Usage | None, text: str | None, ending: Ending | None = None
) -> Answer | Failure:
    """Read a reply that reports an error. It is an answer if the model or a content filter is at fault.

    `ending` is given when the reply's finish reason has already said so.
    """
    error = _find_error(body)
    upstream_error = _find_upstream_error(reply, error)
    codes = [*_collect_codes(error), *_collect_codes(upstream_error)]
    ending = ending or own_failures.find_ending(*codes)
    if ending is None and (_is_filtered(error) or _is_filtered(upstream_error)):
        ending = Ending.REFUSED
    if ending is None:
        return replace(parse_failure(reply, body), usage=usage, text=text or None)

    has_billed_code = any(code in own_failures.BILLED_REFUSAL_CODES for code in codes)
    is_free = ending == Ending.REFUSED and not text and not has_billed_code
    if usage is None and is_free:
        usage = Usage()
    model_text = _read_failed_generation(error) or _read_failed_generation(upstream_error) or text or ""
    detail = _read_message(upstream_error) or _read_message(error) or reply.text
    return Answer(model_text, ending, usage, detail=detail)


def parse_failure(reply: Reply, body: Any) -> Failure:
    """Return the failure for a reply that has an error status, or an error inside a 200."""
    error = _find_error(body)
    codes = _collect_codes(error)
    is_redirect = 300 <= reply.status < 400
    message = read_redirect_url(reply) if is_redirect else (_read_message(error) or reply.text)
    status = reply.status if reply.status >= 300 else _infer_status(error, codes)
    wait_s = _find_requested_wait(reply, error)
    upstream_message = _read_message(_find_upstream_error(reply, error))
    # A firewall's HTML page forbids one document, as does a host behind a gateway. Neither says anything of our key.
    is_about_one_request = status == 403 and (reply.text.lstrip().startswith("<") or upstream_message)
    return Failure(
        error_kind=ErrorKind.REJECTED if is_about_one_request else _classify(status, codes, message, wait_s),
        detail=f"{message.removesuffix('.')}: {upstream_message}" if upstream_message else message,
        status=reply.status,
        wait_s=wait_s,
        should_retry={"true": True, "false": False}.get(reply.headers.get("x-should-retry", "")),
    )


def _classify(status: int, codes: list[str], message: str, wait_s: float | None) -> ErrorKind:
    """Return the kind of an error. The order matters: a 429 that says that the credit has run out is no rate limit."""

    def has_code(pattern: re.Pattern[str]) -> bool:
        return any(pattern.fullmatch(code) for code in codes)

    def is_400_saying(pattern: re.Pattern[str]) -> bool:
        return status == 400 and pattern.match(message) is not None

    if status < 400:
        return ErrorKind.REDIRECTED
    if status == 407:
        return ErrorKind.PROXY_REFUSED
    if has_code(NO_CREDIT_CODES) or is_400_saying(OWN_LIMIT_WORDS):
        return ErrorKind.NO_CREDIT
    if status in (403, 429) and NO_CREDIT_WORDS.search(message):
        return ErrorKind.NO_CREDIT
    if status == 402:
        return ErrorKind.NO_CREDIT if wait_s is None else ErrorKind.RATE_LIMITED
    if has_code(BLOCKED_ACCOUNT_CODES):
        return ErrorKind.ACCOUNT_BLOCKED
    if status == 404 and NO_HOST_WORDS.match(message):
        return ErrorKind.UNSUPPORTED
    if status == 429 and TOO_LARGE_WORDS.match(message):
        return ErrorKind.REJECTED
    if has_code(UNKNOWN_MODEL_CODES) or is_400_saying(UNKNOWN_MODEL_WORDS) or status == 404:
        return ErrorKind.UNKNOWN_MODEL
    if has_code(BAD_KEY_CODES) or is_400_saying(BAD_KEY_WORDS) or status in (401, 403):
        return ErrorKind.BAD_KEY
    if status == 429 or (status >= 500 and has_code(RATE_LIMIT_CODES)):
        return ErrorKind.RATE_LIMITED
    if status in (408, 409) or status >= 500:
        return ErrorKind.OVERLOADED
    return ErrorKind.REJECTED


def _infer_status(error: Any, codes: list[str]) -> int:
    """Return the HTTP status that an error inside a 200 stands for."""
    inner_status = dig(error, "code")
    if type(inner_status) is int and 400 <= inner_status < 600:
        return inner_status
    is_about_the_request = any(REQUEST_CODES.fullmatch(code) for code in codes)
    return 400 if is_about_the_request else 500


def read_explanation(reply: Reply) -> str:
    """Return the message in an error reply, or else the whole reply."""
    return _read_message(_find_error(reply.json())) or reply.text.strip()


def read_redirect_url(reply: Reply) -> str:
    """Return where a redirect leads, without its query or its `user:password@`, which could hold secrets."""
    url = reply.headers.get("location", "").partition("?")[0]
    return re.sub(r"//.*@", "//", url)


def _find_requested_wait(reply: Reply, error: Any) -> float | None:
    """Return the seconds that the provider asks us to wait: from the headers, or else from Gemini's error details."""
    if (wait_s := parse_retry_after(reply.headers)) is not None:
        return wait_s
    for detail in items_at(error, "details"):
        retry_delay = text_at(detail, "retryDelay") or ""  # Such as "36s".
        if (wait_s := _parse_non_negative(retry_delay.removesuffix("s"))) is not None:
            return wait_s
    return None


def parse_retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds to wait, from `retry-after-ms`, or else from `Retry-After` as seconds or as a date."""
    if (milliseconds := _parse_non_negative(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    if (seconds := _parse_non_negative(headers.get("retry-after", ""))) is not None:
        return seconds
    with suppress(KeyError, ValueError, OverflowError):
        moment = parsedate_to_datetime(headers["retry-after"])
        return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    return None


def _parse_non_negative(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) and number >= 0 else None


def _find_error(body: Any) -> Any:
    """Return the error in a body, which may be `{"error": …}`, `[{"error": …}]` or the error itself."""
    return dig(body, "error") or dig(body, 0, "error") or body


def _find_upstream_error(reply: Reply, error: Any) -> Any:
    """Return the error of the provider behind OpenRouter, which quotes it as an object or as JSON text."""
    upstream_body = dig(error, "metadata", "raw")
    if isinstance(upstream_body, str):
        upstream_body = replace(reply, text=upstream_body).json() or upstream_body
    return _find_error(upstream_body)


def _read_message(error: Any) -> str | None:
    return text_at(error) or text_at(error, "message") or text_at(error, "detail")


def _is_filtered(error: Any) -> bool:
    """Return whether the error is from a content filter that has no code.

    OpenRouter's moderation quotes the flagged input, and its guardrails list the patterns that matched.
    """
    is_flagged = any(dig(error, "metadata", key) is not None for key in ("flagged_input", "patterns"))
    return is_flagged or bool(own_failures.REFUSAL_MESSAGES.match(_read_message(error) or ""))


def _read_failed_generation(error: Any) -> str | None:
    """Return what the model wrote, which Groq puts in its error as text or as an object."""
    generation = dig(error, "failed_generation")
    if generation is None or isinstance(generation, str):
        return generation
    return json.dumps(generation, ensure_ascii=False)


def _collect_codes(error: Any) -> list[str]:
    """Return an error's codes: OpenAI's code and type, Anthropic's detail, and Gemini's status, reasons and quotas."""
    codes = [text_at(error, key) for key in ("code", "type", "status")]
    codes.append(text_at(error, "details", "error_code"))
    for detail in items_at(error, "details"):
        codes.append(text_at(detail, "reason"))
        codes.extend(text_at(violation, "quotaId") for violation in items_at(detail, "violations"))
    return [code[:200].lower() for code in codes if code]
