import gzip
import json
import socket
import time
from email.utils import formatdate

import pytest

from curator_flask.providers.client import ask
from curator_flask.providers.errors import parse_retry_after
from curator_flask.providers.http import Channel
from curator_flask.providers.protocols import chat
from curator_flask.providers.types import Answer, Endpoint, Failure, Request, Usage
from tests.support.bench import KEY
from tests.support.provider import Http, Raw, completion, refusal


def call(provider, reply, request=None, key=KEY):
    provider.script = lambda _: reply
    return ask(Channel(100_000), Endpoint("openai-compatible", provider.url, key), request or Request("m", "Hi"), 20)


def test_only_what_is_set_is_sent(provider):
    assert call(provider, "Olá") == Answer("Olá", "normal", Usage(200, output=50), "m")
    [request] = provider.requests
    assert (request.path, request.headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert request.body == {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}


def test_every_parameter_is_sent_when_set(provider):
    call(provider, "x", Request("m", "Hi", "Be brief", 9, 0.0, "low", {"type": "object"}), key=None)
    [request] = provider.requests
    assert "authorization" not in request.headers
    assert request.body == {
        "model": "m",
        "messages": [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Hi"}],
        "max_tokens": 9,
        "temperature": 0,
        "reasoning_effort": "low",
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "answer", "schema": {"type": "object"}, "strict": True},
        },
    }


@pytest.mark.parametrize(
    ("body", "text", "ending"),
    [
        (completion("half", "length"), "half", "cut_off"),
        (completion(None, "length"), "", "cut_off"),
        (completion("x", None), "x", "normal"),
        (completion(None, "content_filter"), "", "refused"),
        ({"choices": [{"finish_reason": "stop", "message": {"refusal": "I won't."}}]}, "I won't.", "refused"),
        (completion([{"type": "thinking", "thinking": []}, {"type": "text", "text": "x"}]), "x", "normal"),
        (completion("a\x00b\ud800"), "a\ufffdb\ufffd", "normal"),
        (Http(b"\n\n " + json.dumps(completion("x")).encode()), "x", "normal"),
        (
            Http(gzip.compress(json.dumps(completion("x")).encode()), headers={"Content-Encoding": "gzip"}),
            "x",
            "normal",
        ),
    ],
)
def test_answer_is_read_with_how_it_ended(provider, body, text, ending):
    answer = call(provider, body)
    assert (answer.text, answer.ending) == (text, ending)


@pytest.mark.parametrize(
    ("reply", "trouble"),
    [
        (refusal(401, None), "bad_key"),
        (refusal(400, None, "Incorrect API key provided"), "bad_key"),
        (refusal(429, "insufficient_quota"), "no_credit"),
        (refusal(402, 402), "no_credit"),
        (refusal(402, 402, headers={"Retry-After": "1"}), "rate_limited"),
        (refusal(400, "model_not_found"), "unknown_model"),
        (Http(b"<h1>Not found</h1>", 404), "unknown_model"),
        (Http(b"", 307, {"Location": "/elsewhere"}), "redirected"),
        (refusal(429, "rate_limit_exceeded"), "rate_limited"),
        (Http({"error": "busy"}, 503), "overloaded"),
        (refusal(400, "context_length_exceeded", 'Too long: "invalid api key"'), "rejected"),
        (Http({"message": {"detail": []}}, 422), "rejected"),
        (refusal(200, 429), "rate_limited"),
        (refusal(200, "insufficient_quota"), "no_credit"),
        ({"choices": [{"error": {"code": 502}, "message": {"content": "ha"}}]}, "overloaded"),
        (completion("ha", "unheard_of"), "unfinished"),
        (Http(b"   "), "unreadable"),
        (Http(b"[" * 90_000), "unreadable"),
        ({"choices": []}, "unreadable"),
        ({"choices": [{"message": {}}]}, "unreadable"),
        (completion({"odd": 1}), "unreadable"),
        (Http(gzip.compress(b" " * 20_000_000), headers={"Content-Encoding": "gzip"}), "too_large"),
        (Raw([]), "disconnected"),
        (Raw([b"not http\r\n\r\n"]), "disconnected"),
        (Raw([b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"]), "disconnected"),
    ],
)
def test_failure_is_classified_after_one_request(provider, reply, trouble):
    assert call(provider, reply).error_kind == trouble
    assert len(provider.requests) == 1


def test_closed_port_is_unreachable():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        endpoint = Endpoint("openai-compatible", f"http://127.0.0.1:{reserved.getsockname()[1]}/v1")
        assert ask(Channel(1000), endpoint, Request("m", "Hi"), 5) == Failure("unreachable", "Connection refused")


def test_echoed_key_and_terminal_codes_are_removed(provider):
    assert call(provider, refusal(401, None, f"\x1b[2JBad key:\n{KEY}")).detail == "[2JBad key: [key hidden]"
    assert call(provider, f"It is {KEY}").text == "It is [key hidden]"
    assert call(provider, "none of them", key="none").text == "none of them"


def test_netrc_cannot_replace_the_key(provider, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password other")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    call(provider, "x")
    assert provider.requests[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "2.5"}, 2.5),
        ({"retry-after-ms": "250", "retry-after": "9"}, 0.25),
        ({"retry-after": "Sun, 06 Nov 1994 08:49:37 GMT"}, 0),
        *(({"retry-after": junk}, None) for junk in ("nan", "inf", "-1", "soon", "")),
    ],
)
def test_wait_is_read_from_headers(headers, seconds):
    assert parse_retry_after(headers) == seconds


def test_wait_until_a_date():
    assert parse_retry_after({"retry-after": formatdate(time.time() + 3600, usegmt=True)}) == pytest.approx(
        3600, abs=60
    )


def usage(prompt, completion, total=None, **rest):
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": total, **rest}


@pytest.mark.parametrize(
    "reported",
    [
        None,
        {},
        usage(0, 0),
        usage(5, None),
        usage("5", 1),
        usage(-5, 1),
        usage(10**30, 1),
        usage(True, 1),
        usage(5, 1, num_cached_tokens=6),
    ],
)
def test_usage_that_makes_no_sense_is_unknown(reported):
    assert chat.parse_usage(reported) is None


def test_billed_reply_that_cannot_be_read_is_kept_and_not_tried_again(provider):
    failure = call(provider, completion({"kind": "paid for"}))
    assert (failure.should_retry, "paid for" in failure.text) == (False, True)


def test_firewalls_page_turns_down_one_document_and_not_the_key(provider):
    assert call(provider, Http(b"<html>Blocked</html>", 403)).error_kind == "rejected"


def test_part_of_a_key_that_a_provider_shows_is_hidden(provider):
    assert call(provider, refusal(401, None, f"Wrong: {KEY[:8]}******{KEY[-4:]}.")).detail == "Wrong: [key hidden]."


def test_one_channel_sends_each_call_its_own_key_address_and_body_even_after_a_reply_that_was_too_large(provider):
    provider.script = lambda request: "x" * 300_000 if request.prompt == "Too much" else request.prompt
    channel = Channel(100_000)
    calls = [("a", "", "Olá"), ("a", "", "Too much"), ("a", "", "Hi"), ("b", "", "Hi again"), (None, "/other", "Bye")]
    replies = [
        ask(channel, Endpoint("openai-compatible", provider.url + path, key), Request("m", prompt), 20)
        for key, path, prompt in calls
    ]
    assert [reply.text or reply.error_kind for reply in replies] == ["Olá", "too_large", "Hi", "Hi again", "Bye"]
    assert [(each.headers.get("authorization"), each.path) for each in provider.requests] == [
        (key and f"Bearer {key}", f"/v1{path}/chat/completions") for key, path, _prompt in calls
    ]
