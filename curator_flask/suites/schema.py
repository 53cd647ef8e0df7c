"""Defines the keys of a suite file. They are public: add freely, and never rename or remove one."""

from typing import Annotated, Any, Self, cast

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from curator_flask.db.records.graders import GraderChoice, StoredGate
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.grading.step_fields import make_comparison
from curator_flask.interpreters.tools import DEFAULT_MAX_TURNS, DEFAULT_RESULT, MAX_TURNS, NO_ARGUMENTS
from curator_flask.scoring.rule import MAX_LIMIT, Condition, RuleMetric
from curator_flask.sheets.locales import REGIONS
from curator_flask.sheets.tables import ENCODINGS, SEPARATORS
from curator_flask.suites.entries import (
    Entry,
    Name,
    Parameters,
    Table,
    Text,
    check_text,
    require_at_most,
    require_one_of,
)
from curator_flask.suites.model_entries import ModelEntry
from graders import registry
from graders.fields import FIELDS, Fields

MAX_REUSE_DAYS = 3650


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


Share = Annotated[float, AfterValidator(_check_share)]
Amount = Annotated[float, Field(ge=0, le=MAX_LIMIT)]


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
    system: Annotated[str, AfterValidator(lambda text: text and check_text(text))] | None = None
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


class SuiteFile(Entry):
    """The top level of a suite file."""

    name: Name
    # A suite has one of these two: a file of its own cases, or the name of a stored batch.
    cases: Text | None = None
    batch: Text | None = None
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
    separator: Annotated[str, require_one_of(SEPARATORS)] | None = None
    encoding: Annotated[str, require_one_of(ENCODINGS)] | None = None
    locale: Annotated[str, require_one_of(REGIONS)] | None = None
    grading: Annotated[str, require_one_of(list(GradingMode))] = GradingMode.AUTOMATIC
    repeats: Annotated[int, Field(ge=1), require_at_most("max_repeats")] = 1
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
