"""Tests a connection for Settings while an admin waits, by asking for a small completion."""

from dataclasses import dataclass

from sqlalchemy import Engine

from curator_flask.config import settings
from curator_flask.connections import causes
from curator_flask.connections.model_settings import ModelSettings
from curator_flask.errors import FieldError
from curator_flask.grading.judges import CallTarget
from curator_flask.i18n.translate import _
from curator_flask.providers.attachments import request_fields
from curator_flask.providers.catalogue import PROVIDERS
from curator_flask.providers.prices import Price, Rates
from curator_flask.providers.types import Endpoint, ErrorKind, Failure, Request
from curator_flask.tryouts import try_ledger

PROMPT = "Reply with the word OK."
MAX_OUTPUT_TOKENS = 16  # The least that OpenAI accepts.
# The form field that each error kind is shown beside. Any other kind is put down to the URL.
FIELD_AT_FAULT = {
    ErrorKind.BAD_KEY: "key",
    ErrorKind.NO_CREDIT: "key",
    ErrorKind.ACCOUNT_BLOCKED: "key",
    ErrorKind.UNKNOWN_MODEL: "model",
    ErrorKind.UNSUPPORTED: "model",
    ErrorKind.REJECTED: "model",
    ErrorKind.UNFINISHED: "model",
    ErrorKind.RATE_LIMITED: "model",
}


@dataclass(frozen=True)
class CheckResult:
    """A test that passed: the model that the server says answered, and how long it took."""

    served_model: str
    duration_s: float


def check_model(engine: Engine, endpoint: Endpoint, chosen: ModelSettings, model_id: int | None) -> CheckResult:
    """Ask a model for one word. Raises FieldError, with the server's reason, if that fails.

    It takes a real completion to test a key, since some servers list their models for any key.
    """
    # A cap that jobs will send is sent here too, so that a model that turns it down does so now.
    always_sends_a_cap = PROVIDERS[endpoint.provider].protocol == "messages"
    parameters = {"max_output_tokens": None if always_sends_a_cap else MAX_OUTPUT_TOKENS, **chosen.parameters}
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
    call = try_ledger.send(engine, target, Request(target.model, PROMPT, **request_fields(target.parameters)))
    if isinstance(call.reply, Failure):
        raise _to_field_error(call.reply)
    return CheckResult(call.reply.served_model or chosen.model, call.duration_s or 0)


def _to_field_error(failure: Failure) -> FieldError:
    # A 404 or 405 that does not speak of a model comes from a server that has no such path.
    speaks_of_a_model = any(word in failure.detail.lower() for word in ("model", "deployment", "endpoints"))
    if failure.status in (404, 405) and not speaks_of_a_model:
        return FieldError("base_url", _("Nothing answers at this address. It usually ends in a version, such as /v1."))
    field_name = FIELD_AT_FAULT.get(failure.error_kind, "base_url")
    return FieldError(field_name, causes.describe(failure.error_kind, failure.detail))
