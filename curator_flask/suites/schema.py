"""The keys of a suite file. They are public: add freely, and never rename or remove one."""

import json
from collections.abc import Collection
from typing import Annotated, Any, Self, cast

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from curator_flask.config import settings
from curator_flask.connections import urls
from curator_flask.connections.model_settings import MAX_ATTEMPTS, MAX_OUTPUT_TOKENS, MAX_TEMPERATURE, ModelSettings
from curator_flask.db.records.graders import StoredGate
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.errors import InputError, quote_names
from curator_flask.interpreters.tools import DEFAULT_MAX_TURNS, DEFAULT_RESULT, MAX_TURNS, NO_ARGUMENTS
from curator_flask.providers import catalogue, demo
from curator_flask.providers.catalogue import DEMO, PROVIDERS
from curator_flask.providers.prices import MAX_RATE
from curator_flask.providers.text import CONTROLS, UNSTORABLE
from curator_flask.scoring.rule import MAX_LIMIT, Condition, RuleMetric
from curator_flask.sheets.locales import REGIONS
from curator_flask.sheets.tables import ENCODINGS, SEPARATORS
from graders import registry
from graders.support.json import strict_json


def _text(value: str) -> str:
    if not value.strip():
        raise ValueError("must not be blank")
    if UNSTORABLE.search(value):
        raise ValueError("must not hold a NUL character")
    return value


def _name(value: str) -> str:
    if CONTROLS.search(value):
        raise ValueError("must be one line of ordinary text")
    return _text(value).strip()


def _plain_json(value: dict[str, Any]) -> dict[str, Any]:
    too_deep = f"must be nested at most {(limit := settings().max_json_depth)} levels deep"
    try:
        written = json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        raise ValueError("must hold only what JSON can: no dates, inf or nan") from None
    except RecursionError:
        raise ValueError(too_deep) from None
    try:
        strict_json.parse(written, limit)
    except ValueError:
        raise ValueError(too_deep) from None
    return value


def _provider(value: str) -> str:
    if not (known := catalogue.find(value)):
        raise ValueError(f"must be one of {quote_names(PROVIDERS, len(PROVIDERS))}, not {quote_names([value])}")
    return known


def _variable(value: str) -> str:
    if not (value.isascii() and value.isidentifier()):
        raise ValueError("must be the name of an environment variable, such as LOCAL_KEY, not the key itself")
    return value


def _share(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError("must be a fraction from 0 to 1, such as 0.9 for 90%")
    return value


def _one_of(choices: Collection[str]) -> AfterValidator:
    def check(value: str) -> str:
        if value not in choices:
            raise ValueError(f"must be one of {', '.join(map(json.dumps, choices))}")
        return value

    return AfterValidator(check)


def _at_most(setting: str) -> AfterValidator:
    def check(value: float) -> float:
        if value > (limit := getattr(settings(), setting)):
            raise ValueError(f"must be at most {limit} (the setting CURATOR_{setting.upper()})")
        return value

    return AfterValidator(check)


Text = Annotated[str, AfterValidator(_text)]
Name = Annotated[str, Field(max_length=200), AfterValidator(_name)]
Table = Annotated[dict[str, Any], AfterValidator(_plain_json)]
Rate = Annotated[float, Field(ge=0, le=MAX_RATE)]
Share = Annotated[float, AfterValidator(_share)]
Amount = Annotated[float, Field(ge=0, le=MAX_LIMIT)]


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False, defer_build=True)


class Parameters(Entry):
    """Set on a step, a model or both. Where both set one, the model's wins."""

    max_output_tokens: Annotated[int, Field(ge=1, le=MAX_OUTPUT_TOKENS)] | None = None
    temperature: Annotated[float, Field(ge=0, le=MAX_TEMPERATURE)] | None = None
    reasoning_effort: Annotated[Name, AfterValidator(str.lower)] | None = None

    def parameters(self) -> dict[str, Any]:
        return self.model_dump(include={*Parameters.model_fields, "json_schema"}, exclude_none=True)


class GateEntry(Entry):
    name: Name
    forbid: Text | None = None
    forbid_action: Name | None = None
    json_schema: Table | None = None

    def stored(self) -> StoredGate:
        return cast(StoredGate, self.model_dump(exclude_none=True))


class ToolEntry(Entry):
    name: Name
    description: Text | None = None
    json_schema: Table = Field(default_factory=lambda: NO_ARGUMENTS)
    result: Text = DEFAULT_RESULT


class Conditions(Entry):
    min_accuracy: Share | None = None
    min_perfect_rate: Share | None = None
    min_pass_all: Share | None = None
    max_latency_p95_s: Amount | None = None
    max_cost_per_success_usd: Amount | None = None
    max_error_rate: Share | None = None
    max_gate_violations: Annotated[int, Field(ge=0, le=MAX_LIMIT)] | None = None

    def conditions(self, tag: str | None = None) -> list[Condition]:
        return [Condition(key, limit, tag) for key in RuleMetric if (limit := getattr(self, key)) is not None]


class RuleEntry(Conditions):
    tags: dict[Name, Conditions] = Field(default_factory=dict)

    def whole(self) -> list[Condition]:
        return [*self.conditions(), *(each for tag, own in self.tags.items() for each in own.conditions(tag))]


class StepEntry(Parameters):
    name: Name
    instruction: Text
    system: Text | None = None
    placed_only: bool = False
    json_schema: Table | None = None
    model: Name | None = None
    grader: Name = registry.DEFAULT
    options: Table = Field(default_factory=dict)
    gates: list[GateEntry] = Field(default_factory=list)
    tools: list[ToolEntry] = Field(default_factory=list)
    max_turns: Annotated[int, Field(ge=1, le=MAX_TURNS)] = DEFAULT_MAX_TURNS


class Price(Entry):
    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None
    cache_write_1h: Rate | None = None


class ModelEntry(Parameters):
    name: Name
    connection: Name | None = None
    provider: Annotated[str, AfterValidator(_provider)] = ""
    model: Name | None = None
    base_url: str | None = None
    api_key_env: Annotated[str, AfterValidator(_variable)] | None = None
    price: Price | None = None
    concurrency: Annotated[int, Field(ge=1), _at_most("max_concurrency")] = 1
    timeout_s: Annotated[float, Field(gt=0), _at_most("max_call_s")] | None = None
    max_attempts: Annotated[int, Field(ge=1, le=MAX_ATTEMPTS)] = 5

    @property
    def model_id(self) -> str:
        return self.model or self.name

    def model_settings(self) -> ModelSettings:
        rates = self.price.model_dump(exclude_none=True) if self.price else {}
        return ModelSettings(
            name=self.name,
            model=self.model_id,
            parameters=self.parameters(),
            rates={bucket: str(rate) for bucket, rate in rates.items()} or None,
            concurrency=self.concurrency,
            timeout_s=self.timeout_s or settings().max_call_s,
            max_attempts=self.max_attempts,
        )

    @model_validator(mode="after")
    def _is_reachable(self) -> Self:
        if self.connection:
            if others := sorted(self.model_fields_set - {"name", "model", "connection"}):
                raise ValueError(f'takes its settings from its "connection", so it cannot have {quote_names(others)}')
            return self
        if not self.provider:
            raise ValueError('needs "provider", or the name of a "connection" in Settings')
        try:
            urls.base_url(self.provider, self.base_url)
        except InputError as problem:
            raise ValueError(f'needs a usable "base_url". {str(problem).removesuffix(".")}') from None
        if self.provider == DEMO and self.model_id not in demo.MODELS:
            raise ValueError(
                f'needs "model" to be one of {quote_names(demo.MODELS)}, not {quote_names([self.model_id])}'
            )
        return self


class SuiteFile(Entry):
    name: Name
    cases: Text
    inputs: list[Name]
    optional_inputs: list[Name] = Field(default_factory=list)
    columns: dict[Name, Name] = Field(default_factory=dict)
    ignore_columns: list[Name] = Field(default_factory=list)
    send_columns: list[Name] = Field(default_factory=list)
    sheet: Text | None = None
    header_row: Annotated[int, Field(ge=1)] | None = None
    separator: Annotated[str, _one_of(SEPARATORS)] | None = None
    encoding: Annotated[str, _one_of(ENCODINGS)] | None = None
    locale: Annotated[str, _one_of(REGIONS)] | None = None
    grading: Annotated[str, _one_of(list(GradingMode))] = GradingMode.AUTOMATIC
    repeats: Annotated[int, Field(ge=1), _at_most("max_repeats")] = 1
    tags: list[Name] = Field(default_factory=list)
    sample: Annotated[int, Field(ge=1)] | None = None
    max_cost_usd: Annotated[float, Field(gt=0, le=1e9)] | None = None
    as_configured: bool = False
    holdout: bool = False
    # None keeps the stored holdout. Zero asks for no draw.
    holdout_share: Share | None = None
    holdout_seed: Annotated[int, Field(ge=0)] = 1
    monthly_volume: Annotated[int, Field(ge=1, le=MAX_LIMIT)] | None = None
    fix_cost_usd: Amount | None = None
    rule: RuleEntry | None = None
    steps: list[StepEntry]
    models: list[ModelEntry] = Field(default_factory=list)
    judges: list[ModelEntry] = Field(default_factory=list)
