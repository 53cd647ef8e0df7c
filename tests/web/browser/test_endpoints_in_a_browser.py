"""From an endpoint's address to its race against a model, against gunicorn and a real supervisor."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.bench import KEY
from tests.support.endpoints import CHAT, right_reply
from tests.support.stored import played

pytestmark = pytest.mark.sqlite


def test_endpoint_is_connected_by_a_test_and_races_a_model(bench, engine, browse):
    chats = {number: [*CHAT[:-1], {"role": "user", "content": f"This is letter {number}."}] for number in (1, 2, 3)}
    cases = [{"input": chat, "expected": f"answer 1 to letter {number}"} for number, chat in chats.items()]
    played(bench, engine, {"rival": [True] * 3}, cases=cases)
    bench.provider.script = lambda request: right_reply(request, trace="a1") if "q" in request.body else "No idea."
    page = browse("admin", viewport={"width": 1366, "height": 768})

    page.goto("/settings")
    page.get_by_role("link", name="Add a connection").click()
    page.get_by_text("Advanced: test a system").click()
    page.get_by_role("link", name="Your own endpoint").click()
    page.get_by_label("Name in results").fill("our agent")
    page.get_by_label("Address").fill(f"{bench.provider.url}/ask")
    page.get_by_label("API key").fill(KEY)
    page.get_by_label("Request body").fill('{"q": "{{prompt}}", "history": "{{text}}"}')
    page.get_by_label("Sample to test with").fill("Question 1: This is letter 9.")
    page.get_by_role("button", name="Test").click()
    expect(page.get_by_text("It answered in")).to_be_in_viewport()
    page.get_by_role("radio", name="data.text answer 1 to letter 9").check()
    page.get_by_label("Price of a call").fill("0.01")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("$0.01 per call")).to_be_visible()

    page.goto("/batches/1")
    page.get_by_role("link", name="Run", exact=True).click()
    for name in ("our agent", "rival"):
        page.get_by_role("checkbox", name=re.compile(f"^{name}")).check()
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name=re.compile("^Start 6 calls")).click()
    page.get_by_role("link", name="See the result").click()
    row = page.locator(".ranking tr", has_text="our agent")
    expect(row).to_contain_text("3 of 3")
    expect(row).to_contain_text("$0.03")
    sent = [request.body["history"] for request in bench.provider.to("ask")]
    assert sent[1:] == list(chats.values())
