"""Responses, Messages and Gemini, and what all four protocols share."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator_flask.connections import urls
from curator_flask.providers.catalogue import PROVIDERS
from curator_flask.providers.client import WIRES, ask
from curator_flask.providers.http import Channel, Reply
from curator_flask.providers.listing import list_models
from curator_flask.providers.types import Answer, Endpoint, Request, Usage
from tests.support.bench import KEY, by_name, pick
from tests.support.provider import Http, refusal, right_answer

SCHEMA = {"type": "object", "additionalProperties": False}
BARE, FULL = Request("m", "Hi"), Request("m", "Hi", "Be brief", 99, 0.0, "low", SCHEMA)
TURNS = [{"role": "user", "content": "Hi"}]
CONTENTS = [{"role": "user", "parts": [{"text": "Hi"}]}]


def call(provider, name, reply="x", request=BARE):
    provider.script = lambda _: reply
    return ask(Channel(100_000), Endpoint(name, provider.url, KEY), request, 20)


@pytest.mark.parametrize(
    ("name", "path", "header", "body"),
    [
        ("openai", "/responses", ("authorization", f"Bearer {KEY}"), {"model": "m", "input": TURNS, "store": False}),
        ("azure", "/responses", ("api-key", KEY), {"model": "m", "input": TURNS, "store": False}),
        ("anthropic", "/messages", ("x-api-key", KEY), {"model": "m", "messages": TURNS, "max_tokens": 16_000}),
        ("gemini", "/models/m:generateContent", ("x-goog-api-key", KEY), {"contents": CONTENTS}),
    ],
)
def test_what_is_not_set_is_not_sent(provider, name, path, header, body):
    assert call(provider, name) == Answer("x", "normal", Usage(200, output=50), "m")
    [request] = provider.requests
    assert (request.path, request.body) == (f"/v1{path}", body)
    assert [pair for pair in request.headers.items() if KEY in pair[1]] == [header]


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        (
            "openai",
            {
                "instructions": "Be brief",
                "max_output_tokens": 99,
                "temperature": 0,
                "reasoning": {"effort": "low"},
                "text": {"format": {"type": "json_schema", "name": "answer", "schema": SCHEMA, "strict": True}},
            },
        ),
        (
            "anthropic",
            {
                "system": "Be brief",
                "max_tokens": 99,
                "temperature": 0,
                "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": SCHEMA}},
            },
        ),
        (
            "gemini",
            {
                "systemInstruction": {"parts": [{"text": "Be brief"}]},
                "generationConfig": {
                    "maxOutputTokens": 99,
                    "temperature": 0,
                    "thinkingConfig": {"thinkingLevel": "LOW"},
                    "responseMimeType": "application/json",
                    "responseJsonSchema": SCHEMA,
                },
            },
        ),
        ("groq", {"max_completion_tokens": 99, "max_tokens": None}),
        ("mistral", {"max_completion_tokens": None, "max_tokens": 99}),
    ],
)
def test_what_is_set_is_sent(provider, name, wanted):
    call(provider, name, request=FULL)
    assert {key: provider.requests[0].body.get(key) for key in wanted} == wanted


def test_anthropics_version_is_one_that_accepts_the_request(provider):
    for request in (BARE, FULL):
        call(provider, "anthropic", request=request)
    assert [request.headers["anthropic-version"] for request in provider.requests] == ["2026-10-21", "2023-06-01"]


def test_geminis_id_stays_one_part_of_the_path_and_older_models_get_a_budget(provider):
    call(provider, "gemini", request=replace(FULL, model="models/gemini-2.5/../x?y"))
    [request] = provider.requests
    assert request.path == "/v1/models/gemini-2.5%2F..%2Fx%3Fy:generateContent"
    assert request.body["generationConfig"]["thinkingConfig"] == {"thinkingBudget": 1024}


def test_azures_endpoint_can_be_pasted_as_the_portal_shows_it():
    assert urls.clean_base_url("azure", "https://ours.openai.azure.com/") == "https://ours.openai.azure.com/openai/v1"


def said(text, **more):
    return {"type": "message", "content": [{"type": "output_text", "text": text}], **more}


def incomplete(reason):
    return {"status": "incomplete", "incomplete_details": {"reason": reason}, "output": [{"type": "reasoning"}]}


def blocks(reason, *content):
    return {"stop_reason": reason, "content": list(content)}


def candidate(reason, *parts):
    return {"candidates": [{"finishReason": reason, "content": {"parts": list(parts)} if parts else {}}]}


@pytest.mark.parametrize(
    ("name", "body", "text", "ending"),
    [
        (
            "openai",
            {"status": "completed", "output": [said("hm", phase="commentary"), said("a"), said("b")]},
            "ab",
            "normal",
        ),
        ("openai", incomplete("max_output_tokens"), "", "cut_off"),
        (
            "openai",
            {"status": "completed", "output": [said("a")], "usage": {"input_tokens": 5, "output_tokens": 99}},
            "a",
            "cut_off",
        ),
        ("openai", incomplete("content_filter"), "", "refused"),
        (
            "openai",
            {
                "status": "completed",
                "output": [{"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}],
            },
            "No.",
            "refused",
        ),
        (
            "anthropic",
            blocks("end_turn", {"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "a"}),
            "a",
            "normal",
        ),
        ("anthropic", blocks("model_context_window_exceeded"), "", "cut_off"),
        ("anthropic", blocks("refusal"), "", "refused"),
        ("gemini", candidate("STOP", {"text": "hm", "thought": True}, {"text": "a"}), "a", "normal"),
        ("gemini", candidate("MAX_TOKENS"), "", "cut_off"),
        ("gemini", candidate("SPII"), "", "refused"),
        ("gemini", {"promptFeedback": {"blockReason": "OTHER"}}, "", "refused"),
    ],
)
def test_answer_has_no_reasoning_and_says_how_it_ended(provider, name, body, text, ending):
    answer = call(provider, name, body, FULL)
    assert (answer.text, answer.ending) == (text, ending)


def anthropic(status, kind, message="No.", **details):
    return Http({"type": "error", "error": {"type": kind, "message": message, "details": details}}, status)


def google(status, message="No.", *details):
    return Http({"error": {"code": status, "message": message, "status": "X", "details": list(details)}}, status)


@pytest.mark.parametrize(
    ("name", "reply", "trouble"),
    [
        ("openai", refusal(429, "credit_balance_exhausted"), "no_credit"),
        ("openai", refusal(429, "project_spend_limit_exceeded"), "no_credit"),
        ("openai", refusal(429, "organization_usage_limit_exceeded"), "no_credit"),
        ("openai", refusal(429, "slow_down"), "rate_limited"),
        ("openai", {"status": "failed", "error": {"code": "server_error", "message": "x"}}, "overloaded"),
        ("openai", {"status": "failed", "error": {"code": "invalid_image", "message": "x"}}, "rejected"),
        ("openai", incomplete("steered"), "unfinished"),
        ("openai", {"status": "queued", "output": []}, "unfinished"),
        ("openai", {"status": "completed"}, "unreadable"),
        ("azure", refusal(404, "DeploymentNotFound"), "unknown_model"),
        ("anthropic", anthropic(401, "authentication_error"), "bad_key"),
        ("anthropic", anthropic(402, "billing_error"), "no_credit"),
        ("anthropic", anthropic(429, "rate_limit_error", error_code="enforced_spend_limit_reached"), "no_credit"),
        ("anthropic", anthropic(429, "rate_limit_error", error_code="contract_spend_limit_reached"), "no_credit"),
        ("anthropic", anthropic(400, "invalid_request_error", "Your credit balance is too low to go on."), "no_credit"),
        (
            "anthropic",
            anthropic(400, "invalid_request_error", "You have reached your specified API usage limits."),
            "no_credit",
        ),
        ("anthropic", anthropic(429, "rate_limit_error"), "rate_limited"),
        ("anthropic", anthropic(529, "overloaded_error"), "overloaded"),
        ("anthropic", anthropic(200, "overloaded_error"), "overloaded"),
        ("anthropic", anthropic(404, "not_found_error"), "unknown_model"),
        ("anthropic", anthropic(400, "invalid_request_error", "prompt is too long"), "rejected"),
        ("anthropic", anthropic(413, "request_too_large"), "rejected"),
        ("anthropic", blocks("pause_turn"), "unfinished"),
        ("gemini", google(400, "No.", {"reason": "API_KEY_INVALID"}), "bad_key"),
        ("gemini", google(403), "bad_key"),
        (
            "gemini",
            google(429, "No.", {"violations": [{"quotaId": "RequestsPerDayPerProject"}]}, {"retryDelay": "9s"}),
            "no_credit",
        ),
        ("gemini", google(429, "Quota exceeded, limit: 0, model: m"), "no_credit"),
        ("gemini", google(429, "Your prepayment credits are depleted."), "no_credit"),
        (
            "gemini",
            google(429, "Quota exceeded, limit: 0.5", {"violations": [{"quotaId": "RequestsPerMinute"}]}),
            "rate_limited",
        ),
        ("gemini", google(504), "overloaded"),
        ("gemini", google(404), "unknown_model"),
        ("gemini", google(400, "The input exceeds the maximum number of tokens allowed"), "rejected"),
        ("gemini", candidate("OTHER", {"text": "a"}), "unfinished"),
        ("gemini", {}, "unreadable"),
        (
            "xai",
            Http(
                {"code": "Some resource has been exhausted", "error": "Your team has used all available credits."}, 429
            ),
            "no_credit",
        ),
    ],
)
def test_error_table(provider, name, reply, trouble):
    assert call(provider, name, reply).error_kind == trouble


def test_providers_own_word_on_waiting_and_retrying_is_read(provider):
    assert call(provider, "gemini", google(429, "No.", {"retryDelay": "36.5s"})).wait_s == 36.5
    assert call(provider, "openai", refusal(500, "x", headers={"x-should-retry": "false"})).should_retry is False


KEYS = [
    "choices",
    "message",
    "content",
    "output",
    "candidates",
    "parts",
    "text",
    "type",
    "usage",
    "usageMetadata",
    "error",
    "code",
    "details",
    "status",
    "stop_reason",
    "finish_reason",
    "finishReason",
    "input_tokens",
    "cost",
    "model",
]
BODIES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["stop", "STOP", "completed", "refusal", "message", "text", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=6),
)


@given(st.sampled_from([200, 200, 400, 500]), BODIES)
def test_any_json_is_read_as_an_answer_or_a_failure(status, body):
    for wire in WIRES.values():
        outcome = wire.parse_reply(Reply(status, {}, json.dumps(body)), BARE)
        assert isinstance(outcome.text if isinstance(outcome, Answer) else outcome.detail, str)


def usable(name, method="generateContent"):
    return {"name": f"models/{name}", "supportedGenerationMethods": [method]}


@pytest.mark.parametrize(
    ("name", "pages"),
    [
        ("together", {"": [{"id": "b"}, {"id": "a"}]}),
        (
            "anthropic",
            {
                "?limit=1000": {"data": [{"id": "b"}], "has_more": True, "last_id": "b"},
                "?limit=1000&after_id=b": {
                    "data": [{"id": "a"}, {"id": "old", "lifecycle": "retired"}],
                    "has_more": False,
                    "last_id": "old",
                },
            },
        ),
        (
            "gemini",
            {
                "?pageSize=1000": {"models": [usable("a"), usable("e", "embedContent")], "nextPageToken": "x&y"},
                "?pageSize=1000&pageToken=x%26y": {"models": [usable("b")]},
            },
        ),
    ],
)
def test_models_are_listed_across_pages(provider, name, pages):
    provider.script = lambda request: pages[request.path.removeprefix("/v1/models")]
    assert list(list_models(Channel(100_000), Endpoint(name, provider.url, KEY), 20)) == ["a", "b"]


def test_list_that_never_ends_is_a_failure(provider):
    provider.script = lambda request: {"data": [{"id": "a"}], "has_more": True, "last_id": "a"}
    assert list_models(Channel(100_000), Endpoint("anthropic", provider.url, KEY), 20).error_kind == "too_large"


def test_every_provider_runs_a_job_and_an_echoed_key_is_stored_nowhere(bench):
    def script(request):
        return refusal(400, "x", f"Bad header {KEY}") if request.place == (1, 1) else right_answer(request)

    bench.provider.script = script
    names = [name for name in PROVIDERS if name not in ("demo", "http", "recorded")]
    result = bench.run(1, cases=2, steps=1, models=[bench.model(name, provider=name.upper()) for name in names])
    assert {
        name: pick(model, "correct", "errors", "cost_usd") for name, model in by_name(result).items()
    } == dict.fromkeys(names, (1, 1, 0.001))
    assert "[key hidden]" in bench.details(1)[0]["error"]
    assert not [path for path in bench.folder.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def test_system_text_that_fills_in_to_nothing_is_not_sent_to_gemini(provider):
    call(provider, "gemini", request=replace(BARE, system=""))
    assert provider.requests[0].body == {"contents": CONTENTS}
