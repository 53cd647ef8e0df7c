"""Classifies a provider's refusal of a call, and reads how long it asks to be left alone."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

from curator_flask.providers.bodies import dig, text_at
from curator_flask.providers.channel import Reply
from curator_flask.providers.contract import Failure, Trouble

# Codes are matched whole. Messages are matched only where a provider gives no code, as they can quote a document.
BAD_KEY_CODES = re.compile(r"invalid_api_key|authentication_error")
NO_CREDIT_CODES = re.compile(r"insufficient_quota|credit_balance_exhausted|\w+_(spend|usage)_limit_exceeded")
UNKNOWN_MODEL_CODES = re.compile(r"model_not_found|model_decommissioned|invalid_model|deploymentnotfound")
RATE_LIMIT_CODES = re.compile(r"rate_limit_exceeded|rate_limit_error|slow_down")
BAD_KEY_WORDS = re.compile(r"^(incorrect|invalid) api key", re.IGNORECASE)
NO_CREDIT_WORDS = re.compile(r"used all available credits|reached its monthly spending limit", re.IGNORECASE)
UNKNOWN_MODEL_WORDS = re.compile(r"^\S+ is not a valid model id|^model not (exist|found)", re.IGNORECASE)


def failure_of(reply: Reply, body: Any) -> Failure:
    """For a reply with an error status, or an error inside a 200."""
    error = dig(body, "error") or body
    message = text_at(error) or text_at(error, "message") or text_at(error, "detail") or reply.text
    codes = [code.lower() for name in ("code", "type") if (code := text_at(error, name))]
    status = reply.status
    if status < 300:
        # An error inside a 200 may carry the status that it stands for.
        inner = dig(error, "code")
        status = (
            inner if type(inner) is int and 400 <= inner < 600 else 400 if "invalid_request_error" in codes else 500
        )
    wait_s = wait_asked(reply.headers)
    return Failure(_trouble(status, codes, message, error, wait_s), message, reply.status, wait_s)


def wait_asked(headers: Mapping[str, str]) -> float | None:
    """Seconds, from `retry-after-ms`, else from `Retry-After` as seconds or a date."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            seconds = float(headers[name]) / per_second
            if math.isfinite(seconds) and seconds >= 0:
                return seconds
    with suppress(KeyError, ValueError, OverflowError):
        moment = parsedate_to_datetime(headers["retry-after"])
        return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    return None


def _trouble(status: int, codes: list[str], message: str, error: Any, wait_s: float | None) -> Trouble:
    def coded(pattern: re.Pattern[str]) -> bool:
        return any(pattern.fullmatch(code) for code in codes)

    if status < 400:
        return Trouble.REDIRECTED
    if coded(NO_CREDIT_CODES) or (status in (403, 429) and NO_CREDIT_WORDS.search(message)):
        return Trouble.NO_CREDIT
    if status == 402:
        return Trouble.NO_CREDIT if wait_s is None else Trouble.RATE_LIMITED
    if coded(UNKNOWN_MODEL_CODES) or status == 404 or (status == 400 and UNKNOWN_MODEL_WORDS.search(message)):
        return Trouble.UNKNOWN_MODEL
    if status == 403 and dig(error, "metadata", "flagged_input") is not None:
        return Trouble.REJECTED  # OpenRouter's moderation turned down this one prompt.
    if coded(BAD_KEY_CODES) or status in (401, 403) or (status == 400 and BAD_KEY_WORDS.search(message)):
        return Trouble.BAD_KEY
    if status == 429 or (status >= 500 and coded(RATE_LIMIT_CODES)):
        return Trouble.RATE_LIMITED
    if status in (408, 409) or status >= 500:
        return Trouble.OVERLOADED
    return Trouble.REJECTED
