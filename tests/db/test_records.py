"""Records load whatever any release stored, and give back the same JSON."""

import json
from dataclasses import replace

import pytest
from sqlalchemy import Column, MetaData, Table, Text, cast, insert, select

from curator_flask.db import database
from curator_flask.db.records.base import RecordJson, decode, encode
from curator_flask.db.records.batches import CaseCounts
from curator_flask.db.records.graders import FrozenGrader, FrozenJudge, GraderChoice
from curator_flask.db.records.interpreters import Input, Tool
from curator_flask.db.records.jobs import FrozenSelection, Regrade
from curator_flask.db.records.rules import RuleChange
from curator_flask.db.records.tasks import TaskReader

GATES = [{"name": "no id", "forbid": r"\d{3}"}]
PRICE = {"rates": {"input": "2.50", "output": "10"}, "tiers": [], "entry": None, "varies_by_hour": False}
JUDGE = {
    "name": "Umpire",
    "connection_id": 1,
    "model": "umpire",
    "parameters": {"temperature": 0},
    "concurrency": 1,
    "model_id": 3,
    "provider": "openai-compatible",
    "price": PRICE,
    "address": "https://example.org/v1",
    "timeout_s": 300,
    "max_attempts": 5,
}
GRADER = {
    "name": "judge",
    "options": {"rubric": "Keeps the deadline."},
    "gates": GATES,
    "judge": JUDGE,
    "version": "1",
    "needs_reference": False,
    "reads_the_case": True,
    "has_gates": True,
    "verdicts_of": None,
}
COUNTS = {
    "cases": 5,
    "with_reference": 4,
    "missing_input": 0,
    "incomplete": 1,
    "duplicates": 0,
    "holdout": 1,
    "inputs": {"text": 5},
    "extras": {},
    "references": {"Q1": 4},
    "tags": {"holdout": 1},
}
SELECTION = {"tags": ["urgent"], "sample": None, "holdout": False, "of": 4, "held_out": 1}
OLD_REGRADE = {"at": "2026-12-30T06:53:00+00:00", "by": None, "batch_version": 2, "changed_grades": 4, "kept_cases": 0}
OLD_JUDGE = {key: value for key, value in JUDGE.items() if key != "address"}

WHOLE_RECORDS = [
    (FrozenJudge, JUDGE),
    (FrozenGrader, GRADER),
    (FrozenGrader, GRADER | {"judge": None}),
    (GraderChoice, {"name": "exact", "options": {}, "gates": GATES, "judge_id": None}),
    (FrozenSelection, SELECTION),
    (Regrade, OLD_REGRADE | {"kept_steps": [], "reopened_marks": 0}),
    (RuleChange, {"at": OLD_REGRADE["at"], "by": None, "was": [{"key": "min_accuracy", "limit": 1, "tag": None}]}),
    (CaseCounts, COUNTS),
    (Input, {"name": "Text", "required": True, "key": "text", "is_document": True}),
    (Tool, {"name": "pay", "description": None, "json_schema": {"type": "object"}, "result": "OK"}),
    (TaskReader, {"language": "pt_BR", "time_zone": None}),
]
OLDER_RECORDS = [
    (Regrade, OLD_REGRADE),
    (FrozenGrader, {key: value for key, value in GRADER.items() if key != "verdicts_of"}),
    (FrozenGrader, GRADER | {"judge": OLD_JUDGE}),
    # Migration 0003 added the address as the last key.
    (FrozenGrader, GRADER | {"judge": OLD_JUDGE | {"address": None}}),
    (GraderChoice, {}),
    (CaseCounts, {}),
    (Input, {"name": "Text", "required": True, "key": "text"}),
    (Input, {"name": "Text", "unknown": 1}),
]


@pytest.mark.parametrize(("record_class", "stored"), WHOLE_RECORDS + OLDER_RECORDS)
def test_loaded_record_gives_back_the_same_json(record_class, stored):
    assert json.dumps(record_class.from_json(stored).to_json()) == json.dumps(stored)


@pytest.mark.parametrize(("record_class", "stored"), WHOLE_RECORDS)
def test_new_record_is_stored_with_every_key_in_order(record_class, stored):
    new = replace(record_class.from_json(stored), _loaded_from=None)
    assert json.dumps(new.to_json()) == json.dumps(stored)


def test_missing_keys_read_as_their_defaults():
    regrade = Regrade.from_json(OLD_REGRADE)
    assert (regrade.kept_steps, regrade.reopened_marks) == ([], 0)
    assert FrozenJudge.from_json(OLD_JUDGE).base_url is None
    assert GraderChoice.from_json({}) == GraderChoice()


def test_value_given_to_a_missing_key_is_stored():
    judge = replace(FrozenJudge.from_json(OLD_JUDGE), base_url=JUDGE["address"])
    assert judge.to_json() == JUDGE


def test_order_of_stored_keys_makes_no_difference_to_equality():
    assert FrozenJudge.from_json(OLD_JUDGE | {"address": JUDGE["address"]}) == FrozenJudge.from_json(JUDGE)


def test_selections_stored_key_of_reads_as_available_cases():
    assert FrozenSelection.from_json(SELECTION).available_cases == 4


def test_column_stores_records_as_plain_json_and_none_as_null(engine):
    shape = dict[str, FrozenGrader]
    graders = decode(shape, {"step": GRADER})
    assert graders["step"].judge.model_id == 3
    table = Table("examples", MetaData(), Column("graders", RecordJson(shape)))
    with database.writing(engine) as session:
        table.create(session.connection())
        session.execute(insert(table), [{"graders": graders}, {"graders": None}])
        rows = session.execute(select(table.c.graders, cast(table.c.graders, Text).label("text"))).all()
        table.drop(session.connection())
    [(loaded, text), nothing] = rows
    assert (loaded, json.loads(text), nothing) == (graders, {"step": GRADER}, (None, None))
    assert encode(shape, loaded) == {"step": GRADER}
