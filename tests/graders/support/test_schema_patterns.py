"""A schema's patterns mean what they do in the library, and a runaway one ends wherever it stands."""

import json

import pytest
from jsonschema import Draft202012Validator

from graders import GraderError
from graders.support.json.schema_faults import describe_errors
from graders.support.json.schemas import Schema

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema"
RUNAWAY = "^(a|aa)+$"
BAIT = "a" * 80 + "!"
BY_PATTERN = {"^n": {"type": "number"}, "^n|^$": {"minimum": 1}, r"\.": {"type": "string"}}


@pytest.mark.parametrize("answer", [{"n": 1}, {"n": 0, "no": "x"}, {"a.b": "x", "axb": 1}, {"": 0}, {"x": {"n": "1"}}])
@pytest.mark.parametrize(
    "more",
    [
        {},
        {"additionalProperties": False},
        {"unevaluatedProperties": False},
        {"properties": {"x": {"$ref": "#"}}},
        {"properties": {"x": {"$ref": "#/patternProperties/^n"}}},
    ],
)
def test_faults_are_those_that_the_library_finds(more, answer):
    schema = {"patternProperties": BY_PATTERN} | more
    wanted = describe_errors(Draft202012Validator(schema).iter_errors(answer))
    fault = Schema(schema).find_fault(json.dumps(answer)) or ""
    assert fault.removeprefix("The answer does not fit the schema. ") == " ".join(wanted)


@pytest.mark.parametrize(
    ("schema", "answer"),
    [
        ({"additionalProperties": False, "patternProperties": {RUNAWAY: {}}}, {BAIT: 1}),
        ({"unevaluatedProperties": False, "allOf": [{"patternProperties": {RUNAWAY: {}}}]}, {BAIT: 1}),
        ({"propertyNames": {"pattern": RUNAWAY}}, {BAIT: 1}),
        ({"$ref": "#/parts/default", "parts": {"default": {"patternProperties": {RUNAWAY: {}}}}}, {BAIT: 1}),
        ({"items": {"$schema": DRAFT_7, "pattern": RUNAWAY}}, [BAIT]),
    ],
)
def test_runaway_pattern_runs_out_of_time(schema, answer):
    with pytest.raises(GraderError, match="took more than"):
        Schema(schema).find_fault(json.dumps(answer))


@pytest.mark.parametrize(
    ("schema", "answer"),
    [
        ({"items": {"$schema": DRAFT_7, "dependencies": {"card": ["cvv"]}}}, [{"card": 1}]),
        ({"$schema": DRAFT_7, "items": {"$schema": DRAFT_2020, "prefixItems": [{"type": "string"}]}}, [[1]]),
        ({"dependentRequired": {"$schema": ["x"]}}, {"$schema": 1}),
    ],
)
def test_each_part_of_a_schema_keeps_its_own_draft(schema, answer):
    assert Schema(schema).find_fault(json.dumps(answer))
