"""Defines the keys of a suite file. They are public: add freely, and never rename or remove one.

A validator's message is the end of a sentence, which `errors.explain` begins with the key and its place.
"""

import json
from collections.abc import Collection
from typing import Annotated, Any, Self, cast

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from curator_flask.config import settings
from curator_flask.connections import headers, urls
from curator_flask.connections.model_settings import (
    MAX_ATTEMPTS,
    MAX_OUTPUT_TOKENS,
    MAX_TEMPERATURE,
    RESERVED_BODY_FIELDS,
    ModelSettings,
)
from curator_flask.db.records.graders import GraderChoice, StoredGate
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.errors import InputError, quote_names
from curator_flask.grading.step_fields import make_comparison
from curator_flask.interpreters.tools import DEFAULT_MAX_TURNS, DEFAULT_RESULT, MAX_TURNS, NO_ARGUMENTS
from curator_flask.providers import catalogue, demo
from curator_flask.providers.catalogue import DEMO, PROVIDERS, SendDocuments
from curator_flask.providers.prices import MAX_RATE
from curator_flask.providers.text import CONTROLS, UNSTORABLE
from curator_flask.scoring.rule import MAX_LIMIT, Condition, RuleMetric
from curator_flask.sheets.locales import REGIONS
from curator_flask.sheets.tables import ENCODINGS, SEPARATORS
from graders import registry
from graders.fields import FIELDS, Fields
from graders.support.json import strict_json

MAX_REUSE_DAYS = 3650


def _check_text(value: str) -> str:
    if not value.strip():
        raise ValueError("must not be blank")
    if UNSTORABLE.search(value):
        raise ValueError("must not hold a NUL character")
    return value


def _check_name(value: str) -> str:
    if CONTROLS.search(value):
        raise ValueError("must be one line of ordinary text")
    return _check_text(value).strip()


def _check_plain_json(value: dict[str, Any]) -> dict[str, Any]:
    limit = settings().max_json_depth
    too_deep = f"must be nested at most {limit} levels deep"
    try:
        json_text = json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        raise ValueError("must hold only what JSON can: no dates, inf or nan") from None
    except RecursionError:
        raise ValueError(too_deep) from None
    try:
        strict_json.parse(json_text, limit)
    except ValueError:
        raise ValueError(too_deep) from None
    return value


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


def _check_share(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError("must be a fraction from 0 to 1, such as 0.9 for 90%")
    return value


def _join_dotted_keys(table: Any) -> Any:
    """Read `autor.cpf = {}` as one name, although TOML makes a table inside a table of it unless it is quoted."""
    if not isinstance(table, dict):
        return table
    joined: dict[str, Any] = {}
    for key, value in table.items():
        is_a_path = isinstance(value, dict) and value and "options" not in value
        if is_a_path and all(isinstance(inner, dict) for inner in value.values()):
            joined |= {f"{key}.{rest}": inner for rest, inner in _join_dotted_keys(value).items()}
        else:
            joined[key] = value
    return joined


def _require_one_of(choices: Collection[str]) -> AfterValidator:
    def check(value: str) -> str:
        if value not in choices:
            raise ValueError(f"must be one of {', '.join(map(json.dumps, choices))}")
        return value

    return AfterValidator(check)


def _require_at_most(setting: str) -> AfterValidator:
    """Return a validator whose limit is the named setting, read each time that a suite is checked."""

    def check(value: float) -> float:
        limit = getattr(settings(), setting)
        if value > limit:
            raise ValueError(f"must be at most {limit} (the setting CURATOR_{setting.upper()})")
        return value

    return AfterValidator(check)


Text = Annotated[str, AfterValidator(_check_text)]
Name = Annotated[str, Field(max_length=200), AfterValidator(_check_name)]
Table = Annotated[dict[str, Any], AfterValidator(_check_plain_json)]
VariableName = Annotated[str, AfterValidator(_check_variable_name)]
Rate = Annotated[float, Field(ge=0, le=MAX_RATE)]
Share = Annotated[float, AfterValidator(_check_share)]
Amount = Annotated[float, Field(ge=0, le=MAX_LIMIT)]


class Entry(BaseModel):
    """A table of a suite file. Unknown keys are refused, and no value is converted from another type."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False, defer_build=True)


class Parameters(Entry):
    """The request parameters that a step, a model or both can set. Where both set one, the model's wins."""

    max_output_tokens: Annotated[int, Field(ge=1, le=MAX_OUTPUT_TOKENS)] | None = None
    temperature: Annotated[float, Field(ge=0, le=MAX_TEMPERATURE)] | None = None
    reasoning_effort: Annotated[Name, AfterValidator(str.lower)] | None = None

    def parameters(self) -> dict[str, Any]:
        """Return those that are set, with the further ones that only a step or only a model has."""
        names = {*Parameters.model_fields, "json_schema", "extra_body", "send_documents"}
        return self.model_dump(include=names, exclude_none=True)


class GateEntry(Entry):
    """One of a step's hard gates."""

    name: Name
    forbid: Text | None = None
    forbid_action: Name | None = None
    json_schema: Table | None = None

    def to_stored(self) -> StoredGate:
        return cast(StoredGate, self.model_dump(exclude_none=True))


class ToolEntry(Entry):
    """A tool that a step offers, with the result that it gives back."""

    name: Name
    description: Text | None = None
    json_schema: Table = Field(default_factory=lambda: NO_ARGUMENTS)
    result: Text = DEFAULT_RESULT


class Conditions(Entry):
    """The limits of a decision rule, for all cases or for those with one tag."""

    min_accuracy: Share | None = None
    min_perfect_rate: Share | None = None
    min_pass_all: Share | None = None
    max_latency_p95_s: Amount | None = None
    max_cost_per_success_usd: Amount | None = None
    max_error_rate: Share | None = None
    max_gate_violations: Annotated[int, Field(ge=0, le=MAX_LIMIT)] | None = None

    def list_conditions(self, tag: str | None = None) -> list[Condition]:
        limits = {metric: getattr(self, metric) for metric in RuleMetric}
        return [Condition(metric, limit, tag) for metric, limit in limits.items() if limit is not None]


class FieldConditions(Entry):
    """The limit of a decision rule on one field."""

    min_accuracy: Share


class RuleEntry(Conditions):
    """The `[rule]` table."""

    tags: dict[Name, Conditions] = Field(default_factory=dict)
    fields: Annotated[dict[Name, FieldConditions], BeforeValidator(_join_dotted_keys)] = Field(default_factory=dict)

    def list_all_conditions(self) -> list[Condition]:
        """Return the conditions for all cases, and then those for each tag and each field."""
        conditions = self.list_conditions()
        for tag, limits in self.tags.items():
            conditions += limits.list_conditions(tag)
        return conditions + [
            Condition(RuleMetric.ACCURACY, limits.min_accuracy, field=name) for name, limits in self.fields.items()
        ]


class FieldEntry(Entry):
    """One of a step's fields, and how it is compared with its reference."""

    grader: Name = registry.DEFAULT
    options: Table = Field(default_factory=dict)


class StepEntry(Parameters):
    """One `[[steps]]` table: a prompt and its grader."""

    name: Name
    instruction: Text
    system: Text | None = None
    placed_only: bool = False
    json_schema: Table | None = None
    model: Name | None = None
    grader: Name = registry.DEFAULT
    options: Table = Field(default_factory=dict)
    fields: Annotated[dict[Name, FieldEntry], BeforeValidator(_join_dotted_keys)] = Field(default_factory=dict)
    gates: list[GateEntry] = Field(default_factory=list)
    tools: list[ToolEntry] = Field(default_factory=list)
    max_turns: Annotated[int, Field(ge=1, le=MAX_TURNS)] = DEFAULT_MAX_TURNS

    def choose_grader(self) -> GraderChoice:
        gates = [gate.to_stored() for gate in self.gates]
        if not self.fields:
            return GraderChoice(self.grader, self.options, gates)
        comparisons = {name: make_comparison(entry.grader, entry.options) for name, entry in self.fields.items()}
        return GraderChoice(Fields.name, self.options | {FIELDS.name: comparisons}, gates)

    @model_validator(mode="after")
    def _check_one_way_to_grade(self) -> Self:
        if self.fields and self.grader not in (registry.DEFAULT, Fields.name):
            raise ValueError('has "fields", so it cannot have a "grader" too. Give each field its own')
        return self


class VariantStepEntry(Parameters):
    """What a variant changes in one step. These are the keys of a step that shape its request."""

    instruction: Text | None = None
    # An empty one takes the step's own away.
    system: Annotated[str, AfterValidator(lambda text: text and _check_text(text))] | None = None
    placed_only: bool | None = None
    json_schema: Table | None = None
    tools: list[ToolEntry] | None = None
    max_turns: Annotated[int, Field(ge=1, le=MAX_TURNS)] | None = None


class VariantEntry(Entry):
    """One `[[variants]]` table: another wording of some steps, which are given by name."""

    name: Name
    steps: dict[Name, VariantStepEntry]
    # None stands for all of them.
    models: list[Name] | None = None


class PriceEntry(Entry):
    """A model's prices, in dollars for a million tokens."""

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None
    cache_write_1h: Rate | None = None


class ModelEntry(Parameters):
    """One `[[models]]` or `[[judges]]` table. It names a `connection` in Settings, or has settings of its own."""

    name: Name
    connection: Name | None = None
    provider: Annotated[str, AfterValidator(_check_provider)] = ""
    model: Name | None = None
    base_url: str | None = None
    api_key_env: VariableName | None = None
    headers_env: dict[Annotated[str, AfterValidator(_check_header_name)], VariableName] = Field(default_factory=dict)
    extra_body: Annotated[Table, AfterValidator(_check_extra_body)] | None = None
    send_documents: Annotated[str, _require_one_of(list(SendDocuments))] | None = None
    price: PriceEntry | None = None
    concurrency: Annotated[int, Field(ge=1), _require_at_most("max_concurrency")] = 1
    timeout_s: Annotated[float, Field(gt=0), _require_at_most("max_call_s")] | None = None
    max_attempts: Annotated[int, Field(ge=1, le=MAX_ATTEMPTS)] = 5

    @property
    def model_id(self) -> str:
        """The provider's name for the model."""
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
    def _check_reachable(self) -> Self:
        if self.connection:
            if others := sorted(self.model_fields_set - {"name", "model", "connection"}):
                raise ValueError(f'takes its settings from its "connection", so it cannot have {quote_names(others)}')
            return self
        if not self.provider:
            raise ValueError('needs "provider", or the name of a "connection" in Settings')
        try:
            urls.clean_base_url(self.provider, self.base_url)
        except InputError as problem:
            raise ValueError(f'needs a usable "base_url". {str(problem).removesuffix(".")}') from None
        if self.provider == DEMO and self.model_id not in demo.MODELS:
            raise ValueError(
                f'needs "model" to be one of {quote_names(demo.MODELS)}, not {quote_names([self.model_id])}'
            )
        return self


class SuiteFile(Entry):
    """The top level of a suite file."""

    name: Name
    cases: Text
    inputs: list[Name]
    optional_inputs: list[Name] = Field(default_factory=list)
    # None leaves it unsaid. An empty list says that no input is a document, even if its cells name files.
    documents: list[Name] | None = None
    documents_folder: Text | None = None
    columns: dict[Name, Name] = Field(default_factory=dict)
    ignore_columns: list[Name] = Field(default_factory=list)
    send_columns: list[Name] = Field(default_factory=list)
    sheet: Text | None = None
    header_row: Annotated[int, Field(ge=1)] | None = None
    separator: Annotated[str, _require_one_of(SEPARATORS)] | None = None
    encoding: Annotated[str, _require_one_of(ENCODINGS)] | None = None
    locale: Annotated[str, _require_one_of(REGIONS)] | None = None
    grading: Annotated[str, _require_one_of(list(GradingMode))] = GradingMode.AUTOMATIC
    repeats: Annotated[int, Field(ge=1), _require_at_most("max_repeats")] = 1
    tags: list[Name] = Field(default_factory=list)
    sample: Annotated[int, Field(ge=1)] | None = None
    max_cost_usd: Annotated[float, Field(gt=0, le=1e9)] | None = None
    screen: bool = False
    reuse: bool = False
    # None leaves it to the setting.
    reuse_days: Annotated[int, Field(ge=0, le=MAX_REUSE_DAYS)] | None = None
    as_configured: bool = False
    holdout: bool = False
    # None keeps the stored holdout. Zero asks for no draw.
    holdout_share: Share | None = None
    holdout_seed: Annotated[int, Field(ge=0)] = 1
    monthly_volume: Annotated[int, Field(ge=1, le=MAX_LIMIT)] | None = None
    fix_cost_usd: Amount | None = None
    rule: RuleEntry | None = None
    steps: list[StepEntry]
    variants: list[VariantEntry] = Field(default_factory=list)
    models: list[ModelEntry] = Field(default_factory=list)
    judges: list[ModelEntry] = Field(default_factory=list)
