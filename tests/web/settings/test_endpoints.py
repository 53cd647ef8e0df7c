"""Connecting an endpoint in Settings, and the pages that show one."""

import json

import pytest

from curator_flask.db import database
from curator_flask.db.tables import Task
from curator_flask.tasks import tryout
from tests.support.bench import KEY
from tests.support.endpoints import CHAT, endpoint, right_reply
from tests.support.provider import Http
from tests.support.stored import played
from tests.support.web.visitor import errors, status, words

NEW = "/settings/endpoints/new"
REPLY = {"data": {"text": "<b>Hi</b>", "items": [1.5]}, "usd": 0.002, "calls": [{"name": "look_up"}]}


@pytest.fixture
def typed(provider):
    return {"name": "Agent", "base_url": f"{provider.url}/ask?v=2", "key": KEY, "body": '{"q": "{{prompt}}"}'}


def test_test_shows_the_reply_and_save_keeps_the_field_that_was_picked(admin, bench, typed):
    bench.provider.script = lambda request: REPLY
    page = admin.press(NEW, "Test", **typed, sample='A "sample"', cost="usd", tool_calls="calls", price="0.01")
    assert "It reported a cost of $0.002. It called look_up." in status(page)
    choices = {radio["value"]: words(radio.parent) for radio in page.select("[name=answer]")}
    assert (choices[""], choices["data.text"]) == ("The whole reply", "data.text <b>Hi</b>")
    assert "data.items[0]" in choices
    assert bench.sql("SELECT count(*) FROM models") == [(0,)]

    settings = admin.press(page, "Save", answer="data.text")
    assert "$0.01 per call" in words(settings.select_one(".model-row"))
    assert bench.sql("SELECT cost_nano FROM try_calls") == [(2_000_000,)]
    page = admin.press(admin.follow(settings, "Edit or test"), "Test")
    assert page.select_one("[name=answer][checked]")["value"] == "data.text"
    first, second = bench.provider.requests
    assert (first.path, first.body) == ("/v1/ask?v=2", {"q": 'A "sample"'})
    assert second.headers["authorization"] == f"Bearer {KEY}"
    assert first.headers["idempotency-key"] != second.headers["idempotency-key"]


@pytest.mark.parametrize(
    ("changes", "field", "message"),
    [
        ({"body": '{"q": {{prompt}}}'}, "body", "This is not JSON"),
        ({"body": '{"q": "Hi"}'}, "body", "It has no placeholder"),
        ({"body": json.dumps({"q": "{{prompt}}", "key": KEY})}, "body", "This held an API key"),
        ({"base_url": "http://127.0.0.1/ask?code=hunter2"}, "base_url", "seems to hold a secret"),
        ({"answer": "a..b"}, "answer", "Write where the field is"),
        ({"key_header": "Host"}, "key_header", "cannot be set"),
        ({}, "key", "The endpoint rejected the key, or needs one. It replied: “HTTP 401: Who?”"),
    ],
)
def test_fault_is_shown_at_its_field_and_the_rest_is_kept(admin, provider, typed, changes, field, message):
    provider.script = lambda request: Http({"detail": "Who?"}, 401)
    page = admin.press(NEW, "Test", **typed | changes)
    assert message in errors(page)[field]
    assert (page.select_one("#name")["value"], "hunter2" in str(page)) == ("Agent", False)


def test_stored_key_does_not_go_to_a_new_address(admin, provider, typed):
    admin.press(NEW, "Save", **typed)
    page = admin.press("/settings/models/1", "Test", base_url=f"{provider.url}/other")
    assert ("never sent to a new address" in errors(page)["key"], provider.requests) == (True, [])
    admin.get("/settings/connections/1/models", 404)
    admin.get("/settings/connections/new/http", 404)


def test_pages_show_the_body_as_sent_and_a_late_price(admin, bench):
    bench.provider.script = right_reply
    bench.run(cases=2, steps=1, models=[endpoint(bench, price=None)])
    admin.press(admin.follow(admin.get("/jobs/1"), "Enter its price"), "Save", price="0.25")
    assert bench.result("job", "show", 1)["models"][0]["cost_usd"] == 0.5
    assert "$0.25 per call" in words(admin.get("/jobs/1/record"))
    step = admin.get("/jobs/1/steps/1")
    assert json.loads(step.select_one(".json").text) == bench.provider.requests[0].body
    assert "was rebuilt" not in step.text
    assert (
        "agent"
        not in admin.get(admin.get("/batches/1/settings").select_one("[href*=grader]")["href"] + "?grader=judge")
        .select_one("#option-model")
        .text
    )


def test_member_tries_a_conversation_on_an_endpoint(admin, visit, bench, engine, typed):
    played(bench, engine, {"one": [True]}, cases=[{"id": "L1", "input": CHAT, "expected": "answer 1 to letter 1"}])
    bench.provider.script = right_reply
    admin.press(
        NEW, "Save", **typed | {"body": '{"q": "{{prompt}}", "chat": "{{text}}"}'}, answer="data.text", price="0.01"
    )
    admin.press(NEW, "Save", **typed | {"name": "Other", "body": '{"q": "{{nothing}}"}'})
    member = visit("member")
    assert "uses {{nothing}}" in errors(member.press("/interpreters/1/try", "Make 1 call", model="3"))[""]
    page = member.press("/interpreters/1/try", "Make 1 call", model="2")
    with database.reading(engine) as session:
        task = session.get(Task, 1)
    tryout.run(engine, task)
    page = member.get(page.address)
    assert ("✓ Correct" in words(page), "about $0.01" in words(page)) == (True, True)
    assert json.loads(page.select_one(".json").text)["chat"] == bench.provider.requests[0].body["chat"] == CHAT
