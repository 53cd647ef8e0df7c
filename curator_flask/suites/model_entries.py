"""Defines the keys of a suite's models and judges. They are public: add freely, and never rename or remove one."""

from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from curator_flask.config import settings
from curator_flask.connections import endpoints, headers, urls
from curator_flask.connections.model_settings import (
    MAX_ATTEMPTS,
    RESERVED_BODY_FIELDS,
    ModelSettings,
)
from curator_flask.errors import InputError, quote_names
from curator_flask.interpreters import endpoint_bodies
from curator_flask.providers import catalogue, demo
from curator_flask.providers.catalogue import DEMO, HTTP, PROVIDERS, RECORDED, SendDocuments
from curator_flask.providers.endpoints import setups
from curator_flask.providers.prices import MAX_RATE, PER_CALL
from curator_flask.providers.types import EndpointSetup
from curator_flask.suites.entries import (
    Entry,
    MissingKeyError,
    Name,
    Parameters,
    Table,
    Text,
    require_at_most,
    require_one_of,
)

# The keys that only an endpoint has, and the others that it may have.
ENDPOINT_KEYS = {"url", "body", "answer", "cost", "tool_calls", "key_header"}
SHARED_KEYS = {"name", "provider", "api_key_env", "headers_env", "price", "concurrency", "timeout_s", "max_attempts"}


def _check_provider(value: str) -> str:
    provider = catalogue.find(value)
    if not provider:
        raise ValueError(f"must be one of {quote_names(PROVIDERS, len(PROVIDERS))}, not {quote_names([value])}")
    return provider


def _check_variable_name(value: str) -> str:
    if not (value.isascii() and value.isidentifier()):
        raise ValueError("must be the name of an environment variable, such as LOCAL_KEY, not the key itself")
    return value


def _check_header_name(value: str) -> str:
    if not headers.can_be_set(value):
        raise ValueError("must be the name of a header that a connection can set")
    return value


def _check_extra_body(value: dict[str, Any]) -> dict[str, Any]:
    if reserved := [name for name in value if name in RESERVED_BODY_FIELDS]:
        raise ValueError(f"must not have {quote_names(reserved)}, which the job sets itself")
    return value


def _check_body(value: dict[str, Any]) -> dict[str, Any]:
    try:
        endpoint_bodies.check(value)
    except InputError as problem:
        raise ValueError(f"cannot be used. {str(problem).removesuffix('.')}") from None
    return value


def _check_path(value: str) -> str:
    if not endpoints.is_path(value):
        raise ValueError('must be a path in the reply, such as "data.answer" or "choices[0].text"')
    return value


HeaderName = Annotated[str, AfterValidator(_check_header_name)]
ReplyPath = Annotated[Name, AfterValidator(_check_path)]
VariableName = Annotated[str, AfterValidator(_check_variable_name)]
Rate = Annotated[float, Field(ge=0, le=MAX_RATE)]


class PriceEntry(Entry):
    """A model's prices, in dollars for a million tokens, or an endpoint's in dollars for a `call`."""

    call: Rate | None = None
    input: Rate | None = Field(default=None, validate_default=True)
    output: Rate | None = Field(default=None, validate_default=True)
    cache_read: Rate | None = None
    cache_write: Rate | None = None
    cache_write_1h: Rate | None = None

    @field_validator("input", "output")
    @classmethod
    def _require_unless_per_call(cls, rate: float | None, info: ValidationInfo) -> float | None:
        if rate is None and info.data.get(PER_CALL) is None:
            raise MissingKeyError
        return rate


class ModelEntry(Parameters):
    """One `[[models]]` or `[[judges]]` table. It names a `connection` in Settings, or has settings of its own."""

    name: Name
    connection: Name | None = None
    provider: Annotated[str, AfterValidator(_check_provider)] = ""
    model: Name | None = None
    base_url: str | None = None
    api_key_env: VariableName | None = None
    headers_env: dict[HeaderName, VariableName] = Field(default_factory=dict)
    extra_body: Annotated[Table, AfterValidator(_check_extra_body)] | None = None
    send_documents: Annotated[str, require_one_of(list(SendDocuments))] | None = None
    price: PriceEntry | None = None
    concurrency: Annotated[int, Field(ge=1), require_at_most("max_concurrency")] = 1
    timeout_s: Annotated[float, Field(gt=0), require_at_most("max_call_s")] | None = None
    max_attempts: Annotated[int, Field(ge=1, le=MAX_ATTEMPTS)] = 5
    # The file of a recorded model's answers. Without one, the batch has them under the model's name.
    answers: Text | None = None
    # A team's own endpoint.
    url: str | None = None
    body: Annotated[Table, AfterValidator(_check_body)] | None = None
    answer: ReplyPath | None = None
    cost: ReplyPath | None = None
    tool_calls: ReplyPath | None = None
    key_header: HeaderName | None = None

    @property
    def address(self) -> str | None:
        """An endpoint's URL, or a provider's base URL, as it was written."""
        return self.url if self.provider == HTTP else self.base_url

    @property
    def model_id(self) -> str:
        """The provider's name for the model."""
        return self.model or self.name

    def model_settings(self) -> ModelSettings:
        rates = self.price.model_dump(exclude_none=True) if self.price else {}
        model_settings = ModelSettings(
            name=self.name,
            model=self.model_id,
            parameters=self.parameters(),
            rates={bucket: str(rate) for bucket, rate in rates.items()} or None,
            concurrency=self.concurrency,
            timeout_s=self.timeout_s or settings().max_call_s,
            max_attempts=self.max_attempts,
        )
        if self.body is None:
            return model_settings
        setup = EndpointSetup(self.body, self.answer, self.cost, self.tool_calls, self.key_header)
        max_attempts = self.max_attempts if "max_attempts" in self.model_fields_set else endpoints.DEFAULT_ATTEMPTS
        return replace(model_settings, parameters=setups.to_parameters(setup), max_attempts=max_attempts)

    @model_validator(mode="after")
    def _check_reachable(self) -> Self:
        if self.connection:
            if others := sorted(self.model_fields_set - {"name", "model", "connection"}):
                raise ValueError(f'takes its settings from its "connection", so it cannot have {quote_names(others)}')
            return self
        if not self.provider:
            raise ValueError('needs "provider", or the name of a "connection" in Settings')
        if self.provider == RECORDED:
            if others := sorted(self.model_fields_set - {"name", "model", "provider", "answers"}):
                raise ValueError(f"has recorded answers and calls no model, so it cannot have {quote_names(others)}")
            return self
        if self.provider == HTTP:
            self._check_endpoint()
            return self
        if self.answers:
            raise ValueError(f'has "answers", so it needs provider = "{RECORDED}"')
        if endpoint_keys := sorted(self.model_fields_set & ENDPOINT_KEYS):
            advice = '. For a provider\'s address, write "base_url"' if "url" in endpoint_keys else ""
            raise ValueError(f'has {quote_names(endpoint_keys)}, so it needs provider = "{HTTP}"{advice}')
        if self.price and self.price.call is not None:
            raise ValueError(f'has a price for each "{PER_CALL}", so it needs provider = "{HTTP}"')
        try:
            urls.clean_base_url(self.provider, self.base_url)
        except InputError as problem:
            raise ValueError(f'needs a usable "base_url". {str(problem).removesuffix(".")}') from None
        if self.provider == DEMO and self.model_id not in demo.MODELS:
            raise ValueError(
                f'needs "model" to be one of {quote_names(demo.MODELS)}, not {quote_names([self.model_id])}'
            )
        return self

    def _check_endpoint(self) -> None:
        if others := sorted(self.model_fields_set - ENDPOINT_KEYS - SHARED_KEYS):
            raise ValueError(f'is an endpoint, with a "url" and a "body", so it cannot have {quote_names(others)}')
        try:
            urls.clean_base_url(HTTP, self.url)
        except InputError as problem:
            raise ValueError(f'needs a usable "url". {str(problem).removesuffix(".")}') from None
        if self.body is None:
            raise ValueError('needs a "body", such as body = { question = "{{prompt}}" }')
        if self.key_header and not self.api_key_env:
            raise ValueError('has "key_header", so it needs "api_key_env"')
        if self.price and self.price.model_fields_set != {PER_CALL}:
            raise ValueError(f"is an endpoint, which counts no tokens, so write price = {{ {PER_CALL} = 0.01 }}")
