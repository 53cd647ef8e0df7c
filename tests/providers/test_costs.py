import json
import re
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from genai_prices import Usage as ListUsage
from genai_prices import calc_price

from curator_flask.providers import price_list
from curator_flask.providers.billing import price_call
from curator_flask.providers.catalogue import PROVIDERS
from curator_flask.providers.client import WIRES
from curator_flask.providers.http import Reply
from curator_flask.providers.prices import Price, Rates, to_nano
from curator_flask.providers.types import Answer, PriceTerms, Request, Usage
from tests.support.bench import by_name, pick
from tests.support.provider import completion, right_answer

NOON = datetime(2026, 12, 15, 12, tzinfo=UTC)
BODIES = {
    "chat": completion("x") | {"model": None},
    "responses": {"status": "completed", "output": []},
    "messages": {"stop_reason": "end_turn", "content": []},
    "gemini": {"candidates": [{"finishReason": "STOP"}]},
}


def own(**rates):
    return Price(Rates.from_json(rates))


def answer(provider, usage, **more):
    protocol = PROVIDERS[provider].protocol
    body = BODIES[protocol] | {"usageMetadata" if protocol == "gemini" else "usage": usage} | more
    return WIRES[protocol].parse_reply(Reply(200, {}, json.dumps(body)), Request("m", "Hi"))


def chat(prompt, completed, total, **rest):
    return {"prompt_tokens": prompt, "completion_tokens": completed, "total_tokens": total, **rest}


XAI = chat(10120, 1499, 14428, prompt_tokens_details={"cached_tokens": 128}, cost_in_usd_ticks=232_856_000)
OPENROUTER = chat(
    3329, 53, 3382, prompt_tokens_details={"cached_tokens": 3211, "cache_write_tokens": 115}, cost=0.00219855
)
TIERED = Price(
    Rates.from_json({"input": 2, "cache_read": 0.2, "output": 12}),
    ((272_000, Rates.from_json({"input": 4, "cache_read": 0.4, "output": 18})),),
)
EXAMPLES = {
    "Responses with a cache write": (
        "openai",
        {
            "input_tokens": 4020,
            "output_tokens": 5,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 4012},
        },
        own(input=5, cache_write=6.25, output=30),
        "0.025265",
    ),
    "Chat in the upper tier": (
        "openai-compatible",
        chat(
            300_000,
            2000,
            302_000,
            prompt_tokens_details={"cached_tokens": 100_000},
            completion_tokens_details={"reasoning_tokens": 1500},
        ),
        TIERED,
        "0.876",
    ),
    "Messages with both cache lifetimes": (
        "anthropic",
        {
            "input_tokens": 16,
            "output_tokens": 344,
            "cache_read_input_tokens": 10_000,
            "cache_creation_input_tokens": 3000,
            "cache_creation": {"ephemeral_5m_input_tokens": 2000, "ephemeral_1h_input_tokens": 1000},
            "output_tokens_details": {"thinking_tokens": 33},
        },
        own(input=2, cache_read=0.1, cache_write=2.5, cache_write_1h=4, output=10),
        "0.013472",
    ),
    "Gemini with thoughts": (
        "gemini",
        {
            "promptTokenCount": 3520,
            "cachedContentTokenCount": 3512,
            "candidatesTokenCount": 2,
            "thoughtsTokenCount": 42,
            "totalTokenCount": 3564,
        },
        own(input=0.75, cache_read=0.075, output=3.75),
        "0.0004344",
    ),
    "Gemini through Chat": ("openai-compatible", chat(35, 12, 109), own(input=1.25, output=10), "0.00078375"),
    "xAI with reasoning in the total": ("xai", XAI, own(input=1.25, cache_read=0.2, output=2.5), "0.0232856"),
    "DeepSeek with two names for one count": (
        "deepseek",
        chat(
            563,
            116,
            679,
            prompt_cache_hit_tokens=512,
            prompt_cache_miss_tokens=51,
            prompt_tokens_details={"cached_tokens": 512},
        ),
        own(input=0.15, cache_read=0.003, output=0.6),
        "0.000078786",
    ),
    "OpenRouter": ("openrouter", OPENROUTER, own(input=3, cache_read=0.3, cache_write=3.75, output=15), "0.00219855"),
}


@pytest.mark.parametrize(("provider", "usage", "price", "usd"), EXAMPLES.values(), ids=EXAMPLES)
def test_worked_example(provider, usage, price, usd):
    assert (
        price_call(provider, "m", Price.from_json(price.to_json()), answer(provider, usage), NOON).cost_nano
        == Decimal(usd) * 10**9
    )


def test_missing_cache_rate_is_the_input_rate():
    reply = answer("mistral", chat(100, 0, 100, num_cached_tokens=60))
    assert (reply.usage.cache_read, price_call("mistral", "m", own(input=1, output=9), reply, NOON).cost_nano) == (
        60,
        100_000,
    )


@pytest.mark.parametrize(
    ("provider", "usage", "price", "nano", "source"),
    [
        ("xai", XAI, None, 23_285_600, "charged"),
        ("openrouter", OPENROUTER, Price(own(input=9, output=9).rates, entry="listed"), 2_198_550, "charged"),
        ("openrouter", OPENROUTER, own(input=0, output=1), 53_000, "own"),
        ("openrouter", chat(5, 5, 10, cost=0), None, 0, "charged"),
        (
            "openrouter",
            chat(5, 5, 10, cost=0.001, is_byok=True, cost_details={"upstream_inference_cost": 0.02}),
            None,
            21_000_000,
            "charged",
        ),
        ("openai-compatible", chat(5, 5, 10, cost=0), None, None, None),
        ("openai-compatible", chat(5, 5, 10, cost=-1), None, None, None),
    ],
)
def test_own_rates_win_then_the_providers_charge(provider, usage, price, nano, source):
    found = price_call(provider, "m", price, answer(provider, usage), NOON)
    assert (found.cost_nano, found.source) == (nano, source)


@pytest.mark.parametrize(("category", "nano"), [("cyber", 0), (None, 0), ("bio", 100_000)])
def test_claudes_refusal_before_any_output_is_mostly_free(category, nano):
    usage = {"input_tokens": 100, "output_tokens": 0}
    reply = answer("anthropic", usage, stop_reason="refusal", stop_details={"category": category})
    assert price_call("anthropic", "m", own(input=1, output=1), reply, NOON).cost_nano == nano


@pytest.mark.parametrize(
    ("provider", "model", "entry"),
    [
        ("openai", "GPT-5-2025-08-07", "openai/gpt-5"),
        ("gemini", "models/gemini-3.6-flash-preview-09-2026", "google/gemini-3.6-flash"),
        ("anthropic", "claude-5.5-haiku", "anthropic/claude-haiku-5-5"),
        ("gemini", "gemini-3.6-flash-lite", None),
        ("anthropic", "claude-sonnet-5-6", None),
        ("azure", "our-deployment", None),
        ("ollama", "gpt-5", None),
        ("openai", "whisper-1", None),
    ],
)
def test_list_price_names_its_entry_or_is_unknown(provider, model, entry):
    assert getattr(price_list.look_up(provider, model, NOON), "entry", None) == entry


@pytest.mark.parametrize("sent", [3000, 272_000, 272_001, 900_000])
def test_every_list_price_agrees_with_the_librarys_own_sum(sent):
    usage = Usage(sent - 1700, 1000, 500, 200, 77)
    theirs = ListUsage(
        input_tokens=sent, cache_read_tokens=1000, cache_write_tokens=700, cache_write_1h_tokens=200, output_tokens=77
    )
    compared = 0
    for name, provider in PROVIDERS.items():
        for entry in [
            each for listed in price_list.load().providers if listed.id == provider.price_list for each in listed.models
        ]:
            if price := price_list.look_up(name, entry.id, NOON):
                wanted = calc_price(theirs, entry.id, provider_id=provider.price_list, genai_request_timestamp=NOON)
                assert price.rates_for(usage).cost_nano(usage) == to_nano(wanted.total_price), price.entry
                compared += 1
    assert compared > 1000


def test_hour_and_service_tier_change_a_list_price():
    def cost(provider, model, at=NOON, **more):
        reply = Answer("x", usage=Usage(100_000), **more)
        return price_call(provider, model, price_list.look_up(provider, model, NOON), reply, at).cost_nano

    assert cost("deepseek", "deepseek-chat") == 2 * cost("deepseek", "deepseek-chat", NOON.replace(hour=20))
    assert cost("openai", "gpt-5.6-terra") == 2 * cost("openai", "gpt-5.6-terra", terms=PriceTerms(service_tier="flex"))


@pytest.mark.parametrize(
    ("provider", "asked", "served", "entry"),
    [
        ("mistral", "mistral-large", "mistral-large-2512", "mistral/mistral-large-2512"),
        ("azure", "gpt4o", "gpt-4o-2024-11-20", "azure/gpt-4o"),
        ("openai", "gpt-5", "gpt-5-2031-01-01", "openai/gpt-5"),
        ("anthropic", "claude-haiku-5-5", "claude-opus-9", None),
    ],
)
def test_served_model_is_the_one_priced(provider, asked, served, entry):
    reply = Answer("x", usage=Usage(1000), served_model=served)
    assert price_call(provider, asked, price_list.look_up(provider, asked, NOON), reply, NOON).source == entry


def test_charge_for_a_failed_call_is_in_the_cost_and_is_reported(bench):
    def script(request):
        return completion(right_answer(request), "error" if request.place[0] == 2 else "stop", chat(5, 5, 10, cost=0.9))

    bench.provider.script = script
    [model] = bench.run(1, cases=2, steps=1, models=[bench.model("m", provider="openrouter", price=None)])["models"]
    assert model["cost_usd"] == 1.8
    assert "1 call failed, but was still billed" in bench.curator("job", "show", 1).stdout


def test_job_prices_the_model_that_was_served_and_stores_each_calls_rates(bench):
    def script(request):
        message = {"type": "message", "content": [{"type": "output_text", "text": right_answer(request)}]}
        served = {"our-deployment": "gpt-5", "gpt-5-mini": "gpt-5", "gpt-5-nano": "other"}.get(
            request.model, request.model
        )
        return BODIES["responses"] | {
            "model": served,
            "output": [message],
            "usage": {"input_tokens": 800, "output_tokens": 100},
        }

    bench.provider.script = script
    kinds = {"gpt-5": "openai", "gpt-5-mini": "openai", "our-deployment": "azure", "gpt-5-nano": "openai"}
    result = by_name(
        bench.run(
            cases=1, steps=1, models=[bench.model(name, provider=kind, price=None) for name, kind in kinds.items()]
        )
    )
    assert [result[name]["cost_usd"] for name in kinds] == [0.002, 0.002, 0.002, None]
    assert pick(bench.details(1)[1], "price_source", "served_model") == ("openai/gpt-5", "gpt-5")
    assert bench.details(1)[1]["rates"]["input"] == 1.25
    shown = bench.curator("job", "show", 1).stdout
    assert 'gpt-5-mini: The provider says that it answered with "gpt-5".' in shown
    assert re.search("gpt-5-nano: .*Its price is unknown", shown)
