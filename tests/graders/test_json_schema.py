"""What the `json_schema` grader passes, fails and leaves ungraded."""

import pytest

from curator_flask.db.records.graders import GraderChoice
from curator_flask.errors import InputError
from curator_flask.grading.step_grader import create_grader
from graders.support import patterns
from tests.support.grading import graded

# This pattern backtracks on this text until its time is up.
RUNAWAY = r"(a|aa)+\1$"
BAIT = "a" * 60 + "!"


@pytest.fixture(autouse=True)
def short_pattern_timeout(monkeypatch):
    monkeypatch.setattr(patterns, "TIMEOUT_S", 0.3)


@pytest.mark.parametrize(
    ("options", "reference", "answer", "correct"),
    [
        ({"schema": {"items": {"multipleOf": 0.01}}}, "", "[19.99, 0.07, 5]", True),
        ({"schema": {"multipleOf": 0.01}}, "", "19.991", False),
        ({"schema": {"required": ["a"]}}, "", '```json\n{"a": 1}\n```', True),
        ({"schema": {"type": "object"}}, "", '{"a": NaN}', False),
        ({"schema": {"$ref": "#/$defs/n", "$defs": {"n": {"type": "integer"}}}}, "", "1.5", False),
        ({"schema": {"pattern": RUNAWAY}}, "", f'"{BAIT}"', None),
        ({"schema": {"patternProperties": {RUNAWAY: {}}}}, "", f'{{"{BAIT}": 1}}', None),
    ],
)
def test_grade(options, reference, answer, correct):
    result = graded("json_schema", options, reference, answer)
    assert (result.correct, bool(result.reason)) == (correct, True), result.reason


@pytest.mark.parametrize(
    ("options", "field", "words"),
    [
        ({}, "schema", "needs the option"),
        ({"schema": {}}, "schema", "checks nothing"),
        ({"schema": {"title": "Bill", "total": "number"}}, "schema", "checks nothing"),
        ({"schema": {"name": "b", "strict": True, "schema": {"type": "object"}}}, "schema", "schema itself is inside"),
        ({"schema": {"type": "text"}}, "schema", "not a valid JSON schema"),
        ({"schema": {"$ref": "#"}}, "schema", "without end"),
        ({"schema": {"$ref": "#/$defs/missing"}}, "schema", "not inside it"),
        ({"schema": {"properties": {"default": {"pattern": "("}}}}, "schema", "not a valid regular expression"),
    ],
)
def test_unusable_option_is_refused_at_its_field(options, field, words):
    with pytest.raises(InputError, match=words) as refusal:
        create_grader(GraderChoice("json_schema", options))
    assert refusal.value.field == f"option-{field}"


@pytest.mark.parametrize("keyword", ["$ref", "$dynamicRef"])
def test_schema_never_fetches_a_remote_reference(provider, keyword):
    with pytest.raises(InputError, match="which is not inside it"):
        create_grader(GraderChoice("json_schema", {"schema": {"items": {keyword: f"{provider.url}/schema.json"}}}))
    schema = {"$schema": f"{provider.url}/meta", "$id": provider.url, "type": "number"}
    assert graded("json_schema", {"schema": schema}, "", "1").correct
    assert provider.requests == []
