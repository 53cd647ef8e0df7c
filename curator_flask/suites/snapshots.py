"""Everything that a suite can change in an interpreter, a batch or a model, as plain values that can be compared."""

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
from curator_flask.providers.prices import Rates, to_usd
from graders import GraderError, registry

# Keys of parts and fields. They are stored, so they must not change.
SETTINGS, HOLDOUT = "settings", "holdout"
MONTHLY_VOLUME, FIX_COST, PRICE = "monthly_volume", "fix_cost_usd", "price"

MAX_SHOWN_CHARACTERS = 300
BARE_TOML_KEY = re.compile(r"[A-Za-z0-9_-]+")

# By part, such as a step or a case, and then by field. A field that is not set is left out.
Values = dict[str, dict[str, Any]]


@dataclass
class Snapshot:
    """The values at one moment. Only those are stored; `titles` and `shown` are for messages."""

    values: Values = field(default_factory=dict)
    titles: dict[str, str] = field(default_factory=dict)
    # Where a value is a digest or an id: what a suite would say in its place, or None if there is nothing to show.
    shown: Values = field(default_factory=dict)

    def add(self, part: str, title: str, fields: dict[str, Any], shown: dict[str, Any] | None = None) -> None:
        self.values[part] = {name: value for name, value in fields.items() if value not in (None, [], {})}
        self.titles[part] = title
        self.shown[part] = shown or {}

    def show(self, part: str, name: str) -> str | None:
        """Return a field's value as a suite would write it. Return None if it is long or is not set."""
        value = self.shown[part].get(name, self.values[part].get(name))
        if value is None:
            return None
        text = _as_toml(value)
        return text if len(text) <= MAX_SHOWN_CHARACTERS else None


def of_model(model: Model) -> Snapshot:
    fields = {name: getattr(model, name) for name in ("model", "concurrency", "timeout_s", "max_attempts")}
    if model.rates:
        fields[PRICE] = {bucket: float(rate) for bucket, rate in vars(Rates.from_json(model.rates)).items()}
    snapshot = Snapshot()
    snapshot.add(SETTINGS, f"the model {quote_names([model.name])} in Settings", fields | model.parameters)
    return snapshot


def of_version(version: Version) -> Snapshot:
    """Steps go by name, as one that was removed and is brought back gets a new key."""
    definition = versions.definition_of(version)
    snapshot = Snapshot(titles={"model_id": "own model"})
    for variable in definition.inputs:
        title = f"the input {quote_names([variable.name])}"
        snapshot.add(f"input:{fold(variable.name)}", title, {"required": variable.required})
    for address, step in zip(definition.step_names, version.steps, strict=True):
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
            f"step:{fold(address)}", f"the step {quote_names([address])}", fields | step.parameters, {"model_id": None}
        )
    return snapshot


def of_batch(session: Session, batch: Batch) -> Snapshot:
    snapshot = Snapshot(titles={"pinned": "frozen copy of the instructions"})
    steps = select(Step.key, Step.name).join(Version).filter_by(interpreter_id=batch.interpreter_id)
    for key, name in session.execute(steps.order_by(Version.number)):
        for kind in ("reference", "grader", "gates"):
            snapshot.titles[f"{kind}:{key}"] = f"{kind} for {quote_names([name])}"
    snapshot.add(SETTINGS, f"the batch {quote_names([batch.name])}", _settings(batch), _shown_settings(session, batch))
    _add_cases(session, batch, snapshot)
    return snapshot


def holdout_field(case_id: int) -> str:
    return str(case_id)


def _settings(batch: Batch) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "grading": batch.grading_mode.value,
        "pinned": batch.pinned_version_id,
        "send_columns": sorted(map(fold, batch.sent_extras)),
        "rule": batch.rule,
        MONTHLY_VOLUME: batch.monthly_volume,
        FIX_COST: batch.fix_cost_nano,
    }
    for key in batch.graders:
        choice = batches.grader_of(batch, key)
        fields[f"grader:{key}"] = _grader(choice)
        fields[f"gates:{key}"] = choice.gates
    return fields


def _shown_settings(session: Session, batch: Batch) -> dict[str, Any]:
    rule: dict[str, Any] = {}
    for condition in decision_rule.load(batch):
        table = rule.setdefault("tags", {}).setdefault(condition.tag, {}) if condition.tag else rule
        table[condition.key.value] = condition.limit
    fix_cost_usd = to_usd(batch.fix_cost_nano)
    shown = {"pinned": None, "rule": rule or None, FIX_COST: fix_cost_usd}
    for key in batch.graders:
        choice = batches.grader_of(batch, key)
        grader: list[Any] = _grader(choice) or [choice.name, {}]
        name, options = grader
        if choice.judge_id:
            judge = session.get(Model, choice.judge_id)
            options["model"] = judge.name if judge else None
        shown[f"grader:{key}"] = {"grader": name, "options": options or None}
    return shown


def _grader(choice: GraderChoice) -> list[Any] | None:
    """Leave out the options that are at their defaults, as the pages do. The default grader is no value at all."""
    defaults = {}
    with suppress(GraderError):  # Its plugin may have been removed.
        defaults = {option.name: option.default for option in registry.load(choice.name).all_options()}
    options = {name: value for name, value in choice.options.items() if value != defaults.get(name)}
    if choice.judge_id:
        options["model"] = choice.judge_id
    return None if choice.name == registry.DEFAULT and not options else [choice.name, options]


def _add_cases(session: Session, batch: Batch, snapshot: Snapshot) -> None:
    """Cases go by label, or else by their inputs, as one that was removed and is brought back may get a new id."""
    present = (is_in_batch(batch), IS_PRESENT_REVISION)
    references: defaultdict[int, dict[str, str]] = defaultdict(dict)
    short_references: defaultdict[int, dict[str, str | None]] = defaultdict(dict)
    texts = select(Case.id, ReferenceAnswer.step_key, ReferenceAnswer.text)
    texts = texts.where(*present, ReferenceAnswer.revision_id == CaseRevision.id)
    for case_id, step_key, text in session.execute(texts.execution_options(yield_per=revisions.ROWS_AT_ONCE)):
        references[case_id][f"reference:{step_key}"] = _digest(text)
        short_references[case_id][f"reference:{step_key}"] = text if len(text) <= MAX_SHOWN_CHARACTERS else None
    tags = defaultdict(list)
    for case_id, tag in session.execute(
        select(Case.id, CaseTag.tag).where(*present, CaseTag.revision_id == CaseRevision.id)
    ):
        tags[case_id].append(tag)

    cases = [case for case in case_matching.known_cases(session, batch) if case.position]
    held = [case for case in cases if has_holdout_tag(tags[case.id])]
    members = {holdout_field(case.id): True for case in held}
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
        shown = short_references[case.id] | {"inputs": None}
        snapshot.add(f"case:{uses[name]}:{name}", f"the case {label}", fields | references[case.id], shown)
        snapshot.titles[holdout_field(case.id)] = label


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _as_toml(value: Any) -> str:
    """Write a value as TOML, on one line."""
    if isinstance(value, dict):
        keys = {key: key if BARE_TOML_KEY.fullmatch(key) else _as_toml(key) for key in value}
        pairs = [f"{keys[key]} = {_as_toml(item)}" for key, item in value.items() if item is not None]
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_as_toml, value))}]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool) else str(value)
