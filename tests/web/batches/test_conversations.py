"""Conversations in the case editor, in exports and on the pages of a job."""

import json

import pytest

from curator_flask.batches.cases import CaseContent
from curator_flask.db.records.conversations import make_conversation
from curator_flask.db.records.interpreters import Input
from curator_flask.errors import InputError
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.sheets.exports import case_files
from curator_flask.sheets.reading import read_file
from tests.support.endpoints import CHAT
from tests.support.stored import played
from tests.support.web.visitor import errors, field_named, words

DEFINITION = Definition((Input("text"),), (StepDefinition("Q1", "{{text}}"),))
CASE = "/batches/1/cases/1"


def case(value):
    return {"id": "L1", "input": {"text": value}, "expected": "answer 1 to letter 1"}


def stored_inputs(bench):
    rows = bench.sql("SELECT inputs FROM case_revisions ORDER BY id")
    return [value for (inputs,) in rows for value in json.loads(inputs).values()]


def messages_on(page):
    return [words(message) for message in page.select(".message")]


def test_editor_shows_checks_and_saves_a_conversation(admin, bench, engine):
    played(bench, engine, {"one": [True]}, cases=[case(CHAT)])
    page = admin.get(CASE)
    field = field_named(page, "text")
    assert messages_on(page)[1] == 'User Is "letter 0" <b>in</b>?'
    assert "Assistant: It is." in words(admin.get("/batches/1").select_one(".excerpt"))
    admin.press(page, "Save")
    assert stored_inputs(bench) == [CHAT]

    for typed, message in [
        (json.dumps(CHAT)[:-1], "This is not a JSON list of messages"),
        (json.dumps([*CHAT, {"role": "robot", "content": "x"}]), "Message 5 needs the role"),
        (json.dumps([CHAT[1] | {"name": "Ana"}]), 'Remove "name"'),
    ]:
        refused = admin.press(CASE, "Save", **{field: typed})
        assert (message in errors(refused)[field], refused.find(id=field).text.strip()) == (True, typed)
    admin.press(CASE, "Save", **{field: "Plain now."})
    assert stored_inputs(bench) == [CHAT, "Plain now."]
    admin.press(CASE, "Save", **{field: json.dumps(CHAT[1:], indent=1)})
    assert stored_inputs(bench) == [CHAT, CHAT[1:]]


def test_text_that_only_looks_like_one_stays_a_text_in_the_editor(admin, bench, engine):
    played(bench, engine, {"one": [True]}, cases=[case(json.dumps(CHAT))])
    admin.press(CASE, "Save", label="Renamed")
    assert stored_inputs(bench) == [json.dumps(CHAT)] * 2


def test_step_and_review_pages_show_the_turns(admin, bench):
    bench.run(cases=[case(CHAT)], steps=1)
    step = admin.get("/jobs/1/steps/1")
    assert (len(messages_on(step)), "was rebuilt" in step.text) == (2, False)
    assert len(messages_on(admin.get("/jobs/1/review/steps/1"))) == 4


def test_exports_import_back_as_they_were(tmp_path):
    conversation = make_conversation(CHAT)
    cases = [CaseContent("A", {"text": conversation}, {}), CaseContent("B", {"text": str(conversation)}, {})]
    with (tmp_path / "a.jsonl").open("wb") as file:
        case_files.write_json_lines(file, cases)
    assert read_file(tmp_path / "a.jsonl", DEFINITION).cases == cases
    with (tmp_path / "a.xlsx").open("wb") as file:
        case_files.write_workbook(file, DEFINITION, [], cases[:1])
    assert read_file(tmp_path / "a.xlsx", DEFINITION).cases == cases[:1]
    with (tmp_path / "b.xlsx").open("wb") as file, pytest.raises(InputError, match="Export the batch as JSON Lines"):
        case_files.write_workbook(file, DEFINITION, [], cases)
