"""The two calls that Settings makes while an admin waits: a small completion, and the list of models."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from curator_flask.core import causes
from curator_flask.core.errors import FieldError, InputError
from curator_flask.core.language import _
from curator_flask.core.settings import settings
from curator_flask.providers.asking import ask
from curator_flask.providers.catalogue import PROVIDERS
from curator_flask.providers.channel import Channel
from curator_flask.providers.contract import Endpoint, Failure, Request, Trouble
from curator_flask.providers.listing import list_models

PROMPT = "Reply with the word OK."
SMALL_CAP = 16  # The least that OpenAI accepts.
FIELD_AT_FAULT = {
    **dict.fromkeys((Trouble.BAD_KEY, Trouble.NO_CREDIT), "key"),
    **dict.fromkeys((Trouble.UNKNOWN_MODEL, Trouble.REJECTED, Trouble.UNFINISHED, Trouble.RATE_LIMITED), "model"),
}
Result = TypeVar("Result")


@dataclass(frozen=True)
class Tested:
    served_model: str
    duration_s: float


def test(endpoint: Endpoint, model: str, parameters: dict[str, Any]) -> Tested:
    """A real completion, since some servers list their models for any key. Raises FieldError with their reason."""
    # A cap that jobs will send is sent here too, so that a model that turns it down does so now.
    always_sends_a_cap = PROVIDERS[endpoint.provider].protocol == "messages"
    request = Request(model, PROMPT, **{"max_output_tokens": None if always_sends_a_cap else SMALL_CAP, **parameters})
    start = time.monotonic()
    reply = in_time(lambda channel, seconds: ask(channel, endpoint, request, seconds), settings().max_test_s)
    if isinstance(reply, Failure):
        # A 404 that does not speak of a model comes from a server that has no such path.
        is_wrong_path = reply.status in (404, 405) and not any(
            word in reply.detail.lower() for word in ("model", "deployment")
        )
        if is_wrong_path:
            raise FieldError(
                "base_url", _("Nothing answers at this address. It usually ends in a version, such as /v1.")
            )
        raise FieldError(FIELD_AT_FAULT.get(reply.trouble, "base_url"), causes.describe(reply.trouble, reply.detail))
    return Tested(reply.served_model or model, time.monotonic() - start)


def models_at(endpoint: Endpoint) -> list[str]:
    found = in_time(lambda channel, seconds: list_models(channel, endpoint, seconds), settings().max_test_s)
    if isinstance(found, Failure) and found.trouble == Trouble.UNKNOWN_MODEL:
        raise InputError(_("This address has no list of models. Check the address, or type a model's id."))
    if isinstance(found, Failure):
        raise InputError(causes.describe(found.trouble, found.detail))
    return found


def in_time(call: Callable[[Channel, float], Result], seconds: float) -> Result | Failure:
    channel, threads = Channel(settings().max_reply_mb * 1_000_000), ThreadPoolExecutor(1)
    try:
        return threads.submit(call, channel, seconds).result(seconds)
    except TimeoutError:
        return Failure(Trouble.TIMED_OUT)
    finally:
        channel.cut()
        channel.close()
        threads.shutdown(wait=False)
