"""One call to a team's own endpoint: what is sent, and how each kind of reply is read."""

from decimal import Decimal

import pytest

from curator_flask.connections import urls
from curator_flask.errors import FieldError
from curator_flask.providers.client import ask
from curator_flask.providers.http import Channel
from curator_flask.providers.types import FATAL, Answer, Endpoint, EndpointSetup, Request, ToolUse
from tests.support.bench import KEY
from tests.support.provider import Http


def call(provider, reply, headers=None, **paths):
    provider.script = lambda _: reply if isinstance(reply, Http) else Http(reply)
    request = Request("agent", "Hi", endpoint_setup=EndpointSetup({"q": "Hi"}, **paths), idempotency_key="k-1")
    return ask(Channel(100_000), Endpoint("http", f"{provider.url}/ask/?v=2", KEY, headers=headers or {}), request, 20)


def test_body_goes_to_the_very_address_with_its_keys(provider):
    call(provider, b"x", headers={"X-Team": "a", "idempotency-key": "constant"})
    call(provider, b"x", key_header="X-API-Key")
    first, second = provider.requests
    assert (first.path, first.body) == ("/v1/ask/?v=2", {"q": "Hi"})
    assert [first.headers[name] for name in ("authorization", "idempotency-key", "x-team")] == [
        f"Bearer {KEY}",
        "k-1",
        "a",
    ]
    assert (second.headers["x-api-key"], second.headers.get("authorization")) == (KEY, None)


@pytest.mark.parametrize(
    ("reply", "path", "text"),
    [
        ("Ofício".encode(), None, "Ofício"),
        (Http("Ofício".encode("latin-1"), headers={"Content-Type": "text/plain; charset=ISO-8859-1"}), None, "Ofício"),
        (b'"Of\\u00edcio"', None, "Ofício"),
        (b'{"a":1.50}', None, '{"a":1.50}'),
        (b'{"a": 1.50, "score": NaN}', "a", "1.50"),
        (b'{"a": 12345678901234567890.10}', "a", "12345678901234567890.10"),
        ({"a": [{"b": {"ç": [True, None]}}]}, "a[0].b", '{"ç": [true, null]}'),
        ({"a": False}, "a", "false"),
        ({"a": ""}, "a", ""),
        ({"a": f"echo {KEY}"}, "a", "echo [key hidden]"),
    ],
)
def test_answer_is_the_value_at_its_path(provider, reply, path, text):
    assert call(provider, reply, answer=path) == Answer(text)


@pytest.mark.parametrize(
    ("body", "paths", "detail"),
    [
        ('{"b": 1}', {"answer": "a"}, 'It has nothing at "a".'),
        ('{"a": []}', {"answer": "a[0]"}, 'It has nothing at "a[0]".'),
        ('{"a": null}', {"answer": "a"}, 'It has null at "a".'),
        ("plain", {"answer": "a"}, 'It is not JSON, so it has no "a".'),
        ("", {}, "It is empty."),
        ("<!DOCTYPE html><p>Log in", {}, "It is a web page, perhaps one for logging in."),
        ('{"t": [{"verb": "pay"}]}', {"tool_calls": "t"}, 'A tool call at "t" has no name.'),
    ],
)
def test_reply_that_does_not_fit_is_an_error_that_keeps_it(provider, body, paths, detail):
    failure = call(provider, Http(body.encode(), headers={"Content-Type": "text/html"}), **paths)
    assert (failure.error_kind, failure.detail, failure.text) == ("endpoint_unreadable", detail, body)


@pytest.mark.parametrize(
    ("reported", "cost"),
    [(0.002, "0.002"), ("0.25", "0.25"), (0, "0"), *((bad, None) for bad in (None, True, -1, "free", "NaN", 1e9, {}))],
)
def test_cost_is_a_believable_amount_or_unknown(provider, reported, cost):
    assert call(provider, {"usd": reported}, cost="usd").charged_usd == (cost and Decimal(cost))


def test_tool_calls_are_read_in_their_usual_shapes(provider):
    calls = [
        {"id": "1", "function": {"name": "a", "arguments": '{"n": 1}'}},
        {"name": "b", "input": {"n": 2}},
        {"tool": "c", "n": 3},
        "d",
    ]
    answer = call(provider, {"text": None, "calls": calls}, answer="text", tool_calls="calls")
    arguments = {"a": '{"n": 1}', "b": '{"n": 2}', "c": '{"n": 3}', "d": "{}"}
    assert answer == Answer("", tool_uses=tuple(ToolUse(None, *pair) for pair in arguments.items()))
    assert call(provider, {"text": "x"}, answer="text", tool_calls="calls") == Answer("x")


@pytest.mark.parametrize(
    ("status", "kind", "ends_the_lane"),
    [
        (307, "redirected", True),
        (401, "endpoint_bad_key", True),
        (405, "endpoint_takes_no_post", True),
        (403, "endpoint_rejected", False),
        (404, "endpoint_not_found", False),
        (422, "endpoint_rejected", False),
        (429, "rate_limited", False),
        (500, "endpoint_fault", False),
    ],
)
def test_status_gets_a_cause_that_fits_an_endpoint(provider, status, kind, ends_the_lane):
    # To a provider, this code would be the model's refusal, and so a wrong answer.
    body = {"error": {"code": "content_filter", "message": "No."}}
    failure = call(provider, Http(body, status, {"Location": f"{provider.url}/elsewhere"}))
    assert (failure.error_kind, failure.error_kind in FATAL, len(provider.requests)) == (kind, ends_the_lane, 1)


@pytest.mark.parametrize("ending", ["/ask/", "/messages", "?api-version=2026-01-01", f"?agent_id={'a1' * 16}"])
def test_address_is_kept_as_typed(ending):
    assert urls.clean_base_url("http", f"https://example.org{ending}") == f"https://example.org{ending}"


@pytest.mark.parametrize("ending", ["?code=hunter2", "?a=1&API_KEY=hunter2", f"?x={'hunter2' * 4}", "/{{id}}", "#a"])
def test_address_with_a_secret_is_refused_and_not_repeated(ending):
    with pytest.raises(FieldError) as refusal:
        urls.clean_base_url("http", f"https://example.org{ending}")
    assert "hunter2" not in str(refusal.value)
