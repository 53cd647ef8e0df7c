"""Takes snapshots of all that a suite can change in an interpreter, a batch or a model.

They are plain values, which `ownership` compares to find what storing a suite would undo.
"""

import hashlib
import json
import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import batches, case_matching, decision_rule, revisions
from curator_flask.batches.cases import has_holdout_tag, is_unlabelled, without_holdout
from curator_flask.batches.revisions import is_in_batch
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.tables import Batch, Case, CaseRevision, CaseTag, Model, ReferenceAnswer, Step, Version
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.errors import quote_names
from curator_flask.interpreters import versions
from curator_flask.names import fold
from curator_flask.providers.endpoints.setups import ENDPOINT
from curator_flask.providers.prices import Rates, to_usd
from graders import GraderError, registry

# Keys of parts and fields. They are stored, so they must not change.
SETTINGS = "settings"
HOLDOUT = "holdout"
MONTHLY_VOLUME = "monthly_volume"
FIX_COST = "fix_cost_usd"
PRICE = "price"

MAX_SHOWN_CHARACTERS = 300
BARE_TOML_KEY = re.compile(r"[A-Za-z0-9_-]+")  # A key that TOML takes without quotes, such as min_accuracy.

# By part, such as a step or a case, and then by field. A field that is not set is left out.
Values = dict[str, dict[str, Any]]


@dataclass
class Snapshot:
    """The values at one moment. Only those are stored; `titles` and `display_values` are for messages."""

    values: Values = field(default_factory=dict)
    titles: dict[str, str] = field(default_factory=dict)
    # Where a value is a digest or an id: what a suite would say in its place, or None if there is nothing to show.
    display_values: Values = field(default_factory=dict)

    def add(self, part: str, title: str, fields: dict[str, Any], display_values: dict[str, Any] | None = None) -> None:
        """Add one part, leaving out its fields that are not set."""
        self.values[part] = {name: value for name, value in fields.items() if value not in (None, [], {})}
        self.titles[part] = title
        self.display_values[part] = display_values or {}

    def format_value(self, part: str, name: str) -> str | None:
        """Return a field's value as a suite would write it. Return None if it is long or is not set."""
        value = self.display_values[part].get(name, self.values[part].get(name))
        if value is None:
            return None
        text = format_toml(value)
        return text if len(text) <= MAX_SHOWN_CHARACTERS else None


def capture_model(model: Model) -> Snapshot:
    fields = {name: getattr(model, name) for name in ("model", "concurrency", "timeout_s", "max_attempts")}
    if model.rates:
        fields[PRICE] = {bucket: float(rate) for bucket, rate in Rates.from_json(model.rates).to_json().items()}
    parameters = model.parameters.get(ENDPOINT, model.parameters)  # An endpoint's go by their keys in a suite too.
    snapshot = Snapshot()
    snapshot.add(SETTINGS, f"the model {quote_names([model.name])} in Settings", fields | parameters)
    return snapshot


def capture_version(version: Version) -> Snapshot:
    """Take a snapshot of an interpreter's inputs and steps.

    Steps go by name, as one that was removed and is brought back gets a new key.
    """
    definition = versions.load_definition(version)
    snapshot = Snapshot(titles={"model_id": "own model"})
    for variable in definition.inputs:
        title = f"the input {quote_names([variable.name])}"
        snapshot.add(
            f"input:{fold(variable.name)}",
            title,
            {"required": variable.required, "document": variable.is_document or None},
        )
    for step_name, step in zip(definition.step_names, version.steps, strict=True):
        fields = {
            "position": step.position,
            "instruction": step.instruction,
            "system": step.system,
            "placed_only": step.placed_only,
            "model_id": step.model_id,
            "tools": [tool.to_json() for tool in step.tools],
            "max_turns": step.max_turns,
        }
        snapshot.add(
            f"step:{fold(step_name)}",
            f"the step {quote_names([step_name])}",
            fields | step.parameters,
            {"model_id": None},
        )
    return snapshot


def capture_batch(session: Session, batch: Batch) -> Snapshot:
    """Take a snapshot of a batch's settings, cases and holdout."""
    snapshot = Snapshot(titles={"pinned": "frozen copy of the instructions"})
    steps = select(Step.key, Step.name).join(Version).filter_by(interpreter_id=batch.interpreter_id)
    for key, name in session.execute(steps.order_by(Version.number)):
        for kind in ("reference", "grader", "gates"):
            snapshot.titles[f"{kind}:{key}"] = f"{kind} for {quote_names([name])}"
    snapshot.add(
        SETTINGS,
        f"the batch {quote_names([batch.name])}",
        _capture_settings(batch),
        _build_display_settings(session, batch),
    )
    _add_cases(session, batch, snapshot)
    return snapshot


def holdout_field(case_id: int) -> str:
    """Return the name of the field that says that this case is in the holdout."""
    return str(case_id)


def _capture_settings(batch: Batch) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "grading": batch.grading_mode.value,
        "pinned": batch.pinned_version_id,
        "send_columns": sorted(map(fold, batch.sent_extras)),
        "rule": batch.rule,
        MONTHLY_VOLUME: batch.monthly_volume,
        FIX_COST: batch.fix_cost_nano,
    }
    for key in batch.graders:
        choice = batches.get_grader(batch, key)
        fields[f"grader:{key}"] = _capture_grader(choice)
        fields[f"gates:{key}"] = choice.gates
    return fields


def build_rule_table(batch: Batch) -> dict[str, Any]:
    """Return a batch's rule as a suite writes it."""
    rule: dict[str, Any] = {}
    for condition in decision_rule.load(batch):
        table = rule.setdefault("tags", {}).setdefault(condition.tag, {}) if condition.tag else rule
        if condition.field:
            table = rule.setdefault("fields", {}).setdefault(condition.field, {})
        table[condition.key.value] = condition.limit
    return rule


def _build_display_settings(session: Session, batch: Batch) -> dict[str, Any]:
    """Return those settings that a suite writes in another form than the stored one, in the suite's form."""
    fix_cost_usd = to_usd(batch.fix_cost_nano)
    display_values = {"pinned": None, "rule": build_rule_table(batch) or None, FIX_COST: fix_cost_usd}
    for key in batch.graders:
        choice = batches.get_grader(batch, key)
        grader: list[Any] = _capture_grader(choice) or [choice.name, {}]
        name, options = grader
        if choice.judge_id:
            judge = session.get(Model, choice.judge_id)
            options["model"] = judge.name if judge else None
        display_values[f"grader:{key}"] = {"grader": name, "options": options or None}
    return display_values


def _capture_grader(choice: GraderChoice) -> list[Any] | None:
    """Return a grader's name and options, or None for the default grader left as it is.

    Options that are at their defaults are left out, as the pages leave them out.
    """
    defaults = {}
    with suppress(GraderError):  # Its plugin may have been removed.
        defaults = {option.name: option.default for option in registry.load(choice.name).all_options()}
    options = {name: value for name, value in choice.options.items() if value != defaults.get(name)}
    if choice.judge_id:
        options["model"] = choice.judge_id
    return None if choice.name == registry.DEFAULT and not options else [choice.name, options]


def _add_cases(session: Session, batch: Batch, snapshot: Snapshot) -> None:
    """Add a part for the holdout, and one for each case.

    Cases go by label, or else by their inputs, as one that was removed and is brought back may get a new id.
    """
    is_present = (is_in_batch(batch), IS_PRESENT_REVISION)
    references: defaultdict[int, dict[str, str]] = defaultdict(dict)
    short_references: defaultdict[int, dict[str, str | None]] = defaultdict(dict)
    texts = select(Case.id, ReferenceAnswer.step_key, ReferenceAnswer.text)
    texts = texts.where(*is_present, ReferenceAnswer.revision_id == CaseRevision.id)
    for case_id, step_key, text in session.execute(texts.execution_options(yield_per=revisions.ROWS_AT_ONCE)):
        references[case_id][f"reference:{step_key}"] = _digest(text)
        short_references[case_id][f"reference:{step_key}"] = text if len(text) <= MAX_SHOWN_CHARACTERS else None
    tags = defaultdict(list)
    for case_id, tag in session.execute(
        select(Case.id, CaseTag.tag).where(*is_present, CaseTag.revision_id == CaseRevision.id)
    ):
        tags[case_id].append(tag)

    cases = [case for case in case_matching.load_known_cases(session, batch) if case.position]
    held_cases = [case for case in cases if has_holdout_tag(tags[case.id])]
    members = {holdout_field(case.id): True for case in held_cases}
    snapshot.add(HOLDOUT, "which cases are in the holdout", members, dict.fromkeys(members))
    uses = Counter[str]()
    for case in cases:
        name = case.inputs_digest[:16] if is_unlabelled(case.label) else case.label
        uses[name] += 1
        label = quote_names([case.label])
        fields = {
            "inputs": _digest(case.inputs_digest + case.extras_digest),
            "tags": sorted(without_holdout(tags[case.id])),
        }
        display_values = short_references[case.id] | {"inputs": None}
        snapshot.add(f"case:{uses[name]}:{name}", f"the case {label}", fields | references[case.id], display_values)
        snapshot.titles[holdout_field(case.id)] = label


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def format_toml(value: Any) -> str:
    """Write a value as TOML, on one line."""
    if isinstance(value, dict):
        keys = {key: key if BARE_TOML_KEY.fullmatch(key) else format_toml(key) for key in value}
        pairs = [f"{keys[key]} = {format_toml(item)}" for key, item in value.items() if item is not None]
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(format_toml, value))}]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool) else str(value)
