"""A model's own failure, and a content filter, are answers on every protocol and in every shape."""

import json
from datetime import UTC, datetime

import pytest

from curator_flask.providers import price_list
from curator_flask.providers.billing import Bill, price_call
from curator_flask.providers.client import ask
from curator_flask.providers.http import Channel
from curator_flask.providers.types import Answer, Endpoint, Failure, Request, Usage
from tests.support.bench import KEY
from tests.support.provider import Http, completion, refusal

ENDINGS = {
    "MALFORMED_FUNCTION_CALL": "failed",
    "UNEXPECTED_TOOL_CALL": "failed",
    "MALFORMED_RESPONSE": "failed",
    "tool_use_failed": "failed",
    "json_validate_failed": "failed",
    "output_parse_failed": "failed",
    "schema_enforcement_failed": "failed",
    "reasoning_deadline_exceeded": "failed",
    "content_filter": "refused",
    "invalid_prompt": "refused",
    "bio_policy": "refused",
    "PROHIBITED_CONTENT": "refused",
}
FINISHED_WITH = {
    "groq": lambda reason: completion(None, reason),
    "openai": lambda reason: {"status": "incomplete", "incomplete_details": {"reason": reason}, "output": []},
    "anthropic": lambda reason: {"stop_reason": reason, "content": []},
    "gemini": lambda reason: {"candidates": [{"finishReason": reason}]},
}


def call(provider, name, reply):
    provider.script = lambda _: reply
    return ask(Channel(100_000), Endpoint(name, provider.url, KEY), Request("m", "Hi"), 20)


def error(status, **fields):
    return Http({"error": fields}, status)


def through_openrouter(finish, native, **more):
    return {"choices": [{"finish_reason": finish, "native_finish_reason": native, "message": {"content": ""}, **more}]}


@pytest.mark.parametrize("name", FINISHED_WITH)
def test_every_code_is_an_answer_as_a_finish_reason_an_http_error_or_an_error_in_a_200(provider, name):
    for code, ending in ENDINGS.items():
        for reply in (FINISHED_WITH[name](code), refusal(400, code), refusal(200, code), error(500, type=code)):
            answer = call(provider, name, reply)
            assert isinstance(answer, Answer), reply
            assert (answer.text, answer.ending) == ("", ending), reply


@pytest.mark.parametrize(
    ("name", "reply", "ending"),
    [
        ("openrouter", through_openrouter("error", "MALFORMED_FUNCTION_CALL"), "failed"),
        ("openrouter", through_openrouter("stop", "MALFORMED_RESPONSE"), "failed"),
        ("openrouter", through_openrouter("error", "UNEXPECTED_TOOL_CALL", error={"code": 502}), "failed"),
        ("openrouter", error(400, metadata={"raw": json.dumps({"error": {"code": "tool_use_failed"}})}), "failed"),
        ("openrouter", error(403, code=403, metadata={"flagged_input": "a threat"}), "refused"),
        ("openai-compatible", completion(None, "function_call_filter: MALFORMED_FUNCTION_CALL"), "failed"),
        ("anthropic", error(400, message="Output blocked by content filtering policy"), "refused"),
        ("deepseek", error(400, message="Content Exists Risk"), "refused"),
        ("xai", Http({"error": "Content violates usage guidelines. Failed check: BIO"}, 403), "refused"),
    ],
)
def test_gateways_and_filters_without_a_code_are_understood(provider, name, reply, ending):
    assert call(provider, name, reply).ending == ending


@pytest.mark.parametrize(
    "reply",
    [
        refusal(400, "context_length_exceeded", 'The text "Content exists risk, tool_use_failed" is too long.'),
        refusal(500, "content_filter_error"),
        through_openrouter("error", "OTHER"),
        error(502, metadata={"raw": "Bad gateway"}),
    ],
)
def test_providers_own_fault_stays_an_error(provider, reply):
    assert isinstance(call(provider, "openrouter", reply), Failure)


def test_what_the_model_wrote_is_kept_and_the_key_is_not(provider):
    failed = error(400, code="tool_use_failed", message=f"Bad call with {KEY}.", failed_generation="<function=pay>{")
    answer = call(provider, "groq", failed)
    assert (answer.text, answer.detail) == ("<function=pay>{", "Bad call with [key hidden].")
    as_object = error(400, code="tool_use_failed", failed_generation={"name": "pay"})
    assert call(provider, "groq", as_object).text == '{"name": "pay"}'
    malformed = {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": "Malformed: pay(1"}]}
    assert call(provider, "gemini", malformed).text == "Malformed: pay(1"


@pytest.mark.parametrize(
    ("name", "code", "cost_nano"),
    [("openai", "invalid_prompt", 0), ("azure", "content_filter", None), ("groq", "tool_use_failed", None)],
)
def test_blocked_prompt_is_free_unless_the_vendor_did_work_that_it_may_bill(provider, name, code, cost_nano):
    answer = call(provider, name, refusal(400, code))
    assert price_call(name, "unlisted", None, answer, datetime.now(UTC)).cost_nano == cost_nano


def test_fault_in_pricing_leaves_the_cost_unknown_and_loses_no_reply(monkeypatch):
    monkeypatch.setattr(price_list, "look_up", lambda *_: 1 / 0)
    assert price_call("openai", "m", None, Answer("x", usage=Usage(5, output=5)), datetime.now(UTC)) == Bill()
