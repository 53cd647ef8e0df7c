"""The two calls that Settings makes while an admin waits: a small completion, and the list of models."""

from dataclasses import dataclass

from sqlalchemy import Engine

from curator_flask.config import settings
from curator_flask.connections import causes
from curator_flask.connections.model_settings import ModelSettings
from curator_flask.errors import FieldError, InputError
from curator_flask.grading.judges import CallTarget
from curator_flask.i18n.translate import _
from curator_flask.lanes import direct_calls
from curator_flask.providers.catalogue import PROVIDERS
from curator_flask.providers.listing import list_models
from curator_flask.providers.prices import Price, Rates
from curator_flask.providers.types import Endpoint, ErrorKind, Failure, Request
from curator_flask.tryouts import try_ledger

PROMPT = "Reply with the word OK."
SMALL_CAP = 16  # The least that OpenAI accepts.
FIELD_AT_FAULT = {
    **dict.fromkeys((ErrorKind.BAD_KEY, ErrorKind.NO_CREDIT), "key"),
    **dict.fromkeys(
        (ErrorKind.UNKNOWN_MODEL, ErrorKind.REJECTED, ErrorKind.UNFINISHED, ErrorKind.RATE_LIMITED), "model"
    ),
}


@dataclass(frozen=True)
class CheckResult:
    served_model: str
    duration_s: float


def check_model(engine: Engine, endpoint: Endpoint, chosen: ModelSettings, model_id: int | None) -> CheckResult:
    """A real completion, since some servers list their models for any key. Raises FieldError with their reason."""
    # A cap that jobs will send is sent here too, so that a model that turns it down does so now.
    always_sends_a_cap = PROVIDERS[endpoint.provider].protocol == "messages"
    parameters = {"max_output_tokens": None if always_sends_a_cap else SMALL_CAP, **chosen.parameters}
    target = CallTarget(
        endpoint=endpoint,
        model=chosen.model,
        model_id=model_id,
        parameters=parameters,
        price=Price(Rates.from_json(chosen.rates)) if chosen.rates else None,
        timeout_s=settings().max_test_s,
        max_attempts=1,
        concurrency=1,
    )
    call = try_ledger.call(engine, target, Request(target.model, PROMPT, **target.parameters))
    reply = call.reply
    if isinstance(reply, Failure):
        # A 404 that does not speak of a model comes from a server that has no such path.
        is_wrong_path = reply.status in (404, 405) and not any(
            word in reply.detail.lower() for word in ("model", "deployment")
        )
        if is_wrong_path:
            raise FieldError(
                "base_url", _("Nothing answers at this address. It usually ends in a version, such as /v1.")
            )
        raise FieldError(
            FIELD_AT_FAULT.get(reply.error_kind, "base_url"), causes.describe(reply.error_kind, reply.detail)
        )
    return CheckResult(reply.served_model or chosen.model, call.duration_s or 0)


def list_models_at(endpoint: Endpoint) -> list[str]:
    found = direct_calls.in_time(
        lambda channel, seconds: list_models(channel, endpoint, seconds), settings().max_test_s
    )
    if isinstance(found, Failure) and found.error_kind == ErrorKind.UNKNOWN_MODEL:
        raise InputError(_("This address has no list of models. Check the address, or type a model's id."))
    if isinstance(found, Failure):
        raise InputError(causes.describe(found.error_kind, found.detail))
    return found
