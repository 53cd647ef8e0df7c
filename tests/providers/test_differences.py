"""What is particular to each provider. The replies have the shapes that the vendors' SDKs and documents give."""

import json
import socket
from datetime import UTC, date, datetime

import pytest

from curator_flask.providers import billing, preflight, price_list
from curator_flask.providers.client import ask
from curator_flask.providers.http import Channel
from curator_flask.providers.listing import list_models
from curator_flask.providers.retry_policy import backoff
from curator_flask.providers.types import FATAL, Answer, Endpoint, Request
from graders.judge import VERDICT_SCHEMA
from tests.support.bench import KEY
from tests.support.provider import Http, completion, refusal

BARE = Request("m", "Hi")
CLOSED = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"], "additionalProperties": False}


def call(provider, name, reply="x", request=BARE, **endpoint):
    provider.script = lambda _: reply
    return ask(Channel(100_000), Endpoint(name, provider.url, KEY, **endpoint), request, 20)


def sent(provider, name, model="m", **parameters):
    call(provider, name, request=Request(model, "Hi", **parameters))
    return provider.requests[-1].body


def openrouter_error(status, message, **metadata):
    return Http({"error": {"code": status, "message": message, "metadata": metadata}}, status)


def google_error(status, name, message):
    return Http({"error": {"code": status, "message": message, "status": name}}, status)


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("openrouter", openrouter_error(403, "Request blocked: prompt injection patterns detected", patterns=["x"])),
        ("openai", refusal(403, "misalignment_policy_violation")),
    ],
)
def test_403_from_a_filter_is_about_one_document(provider, name, reply):
    assert call(provider, name, reply).ending == "refused"


TOO_LARGE = "Request too large for gpt-5.6 on tokens per min (TPM): Limit 30000, Requested 41000."
NO_WORKSPACE = "anthropic-workspace-id is required when authenticating with an identity-linked API key"
NO_HOST = "No endpoints found that can handle the requested parameters."


@pytest.mark.parametrize(
    ("name", "reply", "kind", "fate"),
    [
        ("deepseek", completion("half", "insufficient_system_resource"), "overloaded", "retried"),
        ("openai", refusal(429, "rate_limit_exceeded", TOO_LARGE), "rejected", "error"),
        ("openai", refusal(429, "rate_limit_exceeded", "Rate limit reached"), "rate_limited", "retried"),
        ("openai", {"status": "failed", "error": {"code": "image_too_large", "message": "x"}}, "rejected", "error"),
        ("openai", {"status": "failed", "error": {"code": "empty_image_file", "message": "x"}}, "rejected", "error"),
        ("gemini", {"candidates": [{"finishReason": "PUP_LIMITED_DISABLED"}]}, "account_blocked", "fatal"),
        (
            "gemini",
            google_error(400, "FAILED_PRECONDITION", "User location is not supported"),
            "account_blocked",
            "fatal",
        ),
        ("gemini", google_error(400, "INVALID_ARGUMENT", "Too many tokens"), "rejected", "error"),
        (
            "anthropic",
            Http({"error": {"type": "invalid_request_error", "message": NO_WORKSPACE}}, 400),
            "bad_key",
            "fatal",
        ),
        ("openrouter", openrouter_error(404, NO_HOST), "unsupported", "fatal"),
        ("openrouter", openrouter_error(403, "Provider returned error", raw="Forbidden"), "rejected", "error"),
        ("openrouter", openrouter_error(403, "Key limit exceeded"), "bad_key", "fatal"),
    ],
)
def test_error_is_retried_ends_its_step_or_ends_the_model(provider, name, reply, kind, fate):
    failure = call(provider, name, reply)
    found_fate = "fatal" if failure.error_kind in FATAL else "retried" if backoff(failure, 1, 5) else "error"
    assert (failure.error_kind, found_fate) == (kind, fate)


def test_openrouter_must_apply_the_parameters_and_its_hosts_own_error_is_shown(provider):
    assert "provider" not in sent(provider, "openrouter")
    body = sent(provider, "openrouter", temperature=0, extra_body={"provider": {"sort": "price"}})
    assert body["provider"] == {"require_parameters": True, "sort": "price"}
    raw = json.dumps({"error": {"message": "prompt is too long"}})
    failure = call(provider, "openrouter", openrouter_error(400, "Provider returned error", raw=raw))
    assert failure.detail == "Provider returned error: prompt is too long"


def test_connections_headers_are_sent_and_hidden_when_echoed(provider):
    workspace = "wrkspc_01JwQvzr7rXLA5AGx3HKfFUJ"
    reply = refusal(400, "invalid_request_error", f"No workspace {workspace}")
    failure = call(provider, "anthropic", reply, headers={"anthropic-workspace-id": workspace})
    assert provider.requests[0].headers["anthropic-workspace-id"] == workspace
    assert failure.detail == "No workspace [key hidden]"


def test_only_a_credential_among_the_headers_is_hidden_in_an_answer(provider):
    headers = {"X-Title": "Acme Legal Services", "X-Auth": "Basic dXNlcjpwYXNzd29yZA==", "X-Token": "short"}
    answer = call(provider, "openrouter", "Acme Legal Services dXNlcjpwYXNzd29yZA==", headers=headers)
    assert answer.text == "Acme Legal Services [key hidden]"
    assert call(provider, "openrouter", refusal(401, "x", "Bad: short"), headers=headers).detail == "Bad: [key hidden]"


def test_choice_of_objects_stays_satisfiable_for_anthropic(provider):
    body = sent(provider, "anthropic", json_schema={"type": "object", "oneOf": [CLOSED, CLOSED]})
    assert body["output_config"]["format"]["schema"] == {"anyOf": [CLOSED, CLOSED]}


def test_gateways_own_name_for_the_output_cap_replaces_ours(provider):
    body = sent(provider, "openai-compatible", max_output_tokens=16, extra_body={"max_completion_tokens": 99})
    assert (body["max_completion_tokens"], "max_tokens" in body) == (99, False)


def test_deepseek_takes_a_schema_over_responses(provider):
    assert call(provider, "deepseek").text == "x"
    assert call(provider, "deepseek", request=Request("m", "Hi", json_schema=VERDICT_SCHEMA)).text == "x"
    plain, with_schema = provider.requests
    assert (plain.path, with_schema.path) == ("/v1/chat/completions", "/v1/responses")
    assert with_schema.body["text"]["format"]["schema"] == VERDICT_SCHEMA


@pytest.mark.parametrize(
    ("model", "effort", "thinks"),
    [
        ("claude-opus-4-6", "high", True),
        ("claude-opus-4-8", "max", True),
        ("claude-sonnet-4-6", "low", True),
        ("claude-opus-4-6", None, False),
        ("claude-sonnet-5-6", "high", False),
    ],
)
def test_claude_is_asked_to_think_only_where_an_effort_would_not_do_that(provider, model, effort, thinks):
    body = sent(provider, "anthropic", model, reasoning_effort=effort)
    assert body.get("thinking") == ({"type": "adaptive"} if thinks else None)


def test_schema_is_adapted_to_what_anthropic_takes(provider):
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "properties": {
            "minimum": {"type": "integer", "minimum": 1, "description": "Days"},
            "parties": {"type": "array", "items": {"$ref": "#/$defs/party"}, "minItems": 2},
            "kind": {"oneOf": [{"const": "A"}, {"type": "string", "format": "date", "not": {"const": ""}}]},
        },
        "$defs": {"party": {"type": "object", "properties": {"name": {"type": "string"}}}},
    }
    assert sent(provider, "anthropic", json_schema=schema)["output_config"]["format"]["schema"] == {
        "type": "object",
        "properties": {
            "minimum": {"type": "integer", "description": 'Days\n\n{"minimum": 1}'},
            "parties": {"type": "array", "items": {"$ref": "#/$defs/party"}, "description": '{"minItems": 2}'},
            "kind": {
                "anyOf": [{"const": "A"}, {"type": "string", "format": "date", "description": '{"not": {"const": ""}}'}]
            },
        },
        "$defs": {
            "party": {"type": "object", "properties": {"name": {"type": "string"}}, "additionalProperties": False}
        },
        "additionalProperties": False,
    }
    [caution] = preflight.find_cautions("anthropic", {"json_schema": schema})
    assert caution.endswith("not enforce them: minItems, minimum, not.")
    assert (
        sent(provider, "anthropic", json_schema=VERDICT_SCHEMA)["output_config"]["format"]["schema"] == VERDICT_SCHEMA
    )


@pytest.mark.parametrize(("schema", "is_strict"), [(CLOSED, True), (CLOSED | {"required": []}, False)])
def test_openai_gets_strict_mode_only_for_a_schema_that_it_takes_so(provider, schema, is_strict):
    assert sent(provider, "openai", json_schema=schema)["text"]["format"]["strict"] is is_strict
    assert bool(list(preflight.find_cautions("openai", {"json_schema": schema}))) is not is_strict
    assert sent(provider, "vllm", json_schema=schema)["response_format"]["json_schema"]["strict"] is True


TREE = {"$ref": "#/$defs/a", "$defs": {"a": CLOSED | {"properties": {"child": {"$ref": "#/$defs/a"}}}}}


@pytest.mark.parametrize(
    ("name", "model", "parameters", "words"),
    [
        ("gemini", "gemini-4-argon", {"reasoning_effort": "max"}, "one of none, minimal, low, medium, high, xhigh."),
        ("gemini", "gemini-2.5-flash", {"reasoning_effort": "xhigh"}, "no reasoning effort"),
        ("gemini", "gemini-4-argon", {"reasoning_effort": "newer"}, None),
        ("anthropic", "claude-opus-5-6", {"reasoning_effort": "none"}, "one of low, medium, high, xhigh, max."),
        ("anthropic", "claude-opus-5-6", {"temperature": 0}, "does not accept a temperature"),
        ("anthropic", "claude-opus-5-6", {"temperature": 1}, None),
        ("anthropic", "claude-haiku-4-5", {"temperature": 0}, None),
        ("anthropic", "claude-haiku-4-5", {"temperature": 1.5}, "at most 1."),
        ("anthropic", "claude-opus-4-6", {"temperature": 0, "reasoning_effort": "low"}, "with a reasoning effort"),
        ("anthropic", "m", {"json_schema": TREE}, "refer to itself"),
        ("anthropic", "m", {"json_schema": CLOSED | {"properties": {"next": {"$ref": "#"}}}}, "refer to itself"),
        ("anthropic", "m", {"json_schema": {"type": "object"}}, "list the keys"),
        ("anthropic", "m", {"json_schema": CLOSED | {"additionalProperties": {"type": "string"}}}, "list the keys"),
        ("anthropic", "m", {"json_schema": {"type": 1, "anyOf": 2, "$defs": 3, "$ref": []}}, None),
        ("anthropic", "m", {"json_schema": {"type": "object", "allOf": [CLOSED, CLOSED]}}, 'under one "properties"'),
        ("openai", "m", {"json_schema": {"type": "array"}}, '"type": "object"'),
        ("openai", "m", {"json_schema": CLOSED, "reasoning_effort": "max"}, None),
    ],
)
def test_what_a_provider_would_refuse_is_known_beforehand(name, model, parameters, words):
    reasons = [found.reason for found in preflight.find_refusals(name, model, parameters)]
    assert [words in reason for reason in reasons] == ([True] if words else [])


@pytest.mark.parametrize(
    ("name", "words", "tokens", "is_cut"),
    [
        ("ollama", 3500, 4096, True),
        ("ollama", 9000, 2050, True),
        ("ollama", 3500, 4700, False),
        ("ollama", 3500, 12, False),
        ("vllm", 3500, 4096, False),
    ],
)
def test_answer_to_a_prompt_that_ollama_cut_is_kept_and_not_graded(provider, name, words, tokens, is_cut):
    reply = completion("A", usage={"prompt_tokens": tokens, "completion_tokens": 1})
    outcome = call(provider, name, reply, Request("m", "word " * words))
    assert (isinstance(outcome, Answer), outcome.text, outcome.usage.input) == (not is_cut, "A", tokens)


def test_ollamas_temperature_is_mentioned_unless_one_is_set():
    [caution] = preflight.find_cautions("ollama", {})
    assert "uses 1, and not the model's usual one" in caution
    assert not list(preflight.find_cautions("ollama", {"temperature": 0}))


def test_connection_is_kept_alive_while_a_model_thinks(provider):
    provider.script = lambda _: "x"
    channel = Channel(100_000)
    ask(channel, Endpoint("vllm", provider.url), BARE, 20)
    [open_socket] = channel._sockets.values()
    assert open_socket.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
    assert open_socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE) == 60


@pytest.mark.parametrize(
    ("name", "field"),
    [("openai", {"shutdown_date": "2027-01-14"}), ("anthropic", {"retires_at": "2027-01-14T00:00:00Z"})],
)
def test_list_of_models_gives_the_day_of_retirement(provider, name, field):
    provider.script = lambda _: {"data": [{"id": "old", **field}, {"id": "new", **dict.fromkeys(field)}]}
    assert list_models(Channel(100_000), Endpoint(name, provider.url, KEY), 20) == {
        "new": None,
        "old": date(2027, 1, 14),
    }


def test_inference_in_the_us_costs_a_tenth_more(provider):
    def cost(region):
        usage = {"input_tokens": 1000, "output_tokens": 1000, "inference_geo": region}
        reply = {"model": "claude-opus-4-6", "stop_reason": "end_turn", "content": [], "usage": usage}
        now = datetime(2026, 12, 1, tzinfo=UTC)
        frozen = price_list.look_up("anthropic", "claude-opus-4-6", now)
        return billing.price_call(
            "anthropic", "claude-opus-4-6", frozen, call(provider, "anthropic", reply), now
        ).cost_nano

    assert (cost("global"), cost("us")) == (30_000_000, 33_000_000)
