"""Jobs on providers that differ: answers in parts, refusals before the start, retirements and newer prices."""

import json
from dataclasses import replace

import pytest

from curator_flask.db import database
from curator_flask.jobs import reruns
from curator_flask.jobs.lookup import find_job
from curator_flask.jobs.planning import job_preview
from curator_flask.providers.catalogue import PROVIDERS
from curator_flask.tryouts import model_lists
from tests.support.bench import pick
from tests.support.provider import Http, refusal, right_answer
from tests.support.stored import store_job


def gemini_part(text, token=None):
    candidate = {"finishReason": "CONTINUATION" if token else "STOP", "content": {"parts": [{"text": text}]}}
    usage = {"promptTokenCount": 200, "candidatesTokenCount": 50}
    return {"candidates": [candidate | {"continuationToken": token}], "usageMetadata": usage}


def test_answer_in_parts_is_graded_whole_and_no_part_is_bought_twice(bench, provider):
    replies = {None: gemini_part("answer 1", "t1"), "t1": gemini_part(" to", "t2"), "t2": refusal(401, "no")}
    provider.script = lambda request: replies[request.body.get("continuationToken")]
    [model] = bench.run(1, cases=1, steps=1, models=[bench.model("g", provider="gemini")])["models"]
    assert model["graded"] == 0
    replies["t2"] = gemini_part(" letter 1")
    bench.curator("job", "retry", 1)
    [model] = bench.result("job", "wait", 1)["models"]
    assert pick(model, "correct", "cut_off", "cost_usd") == (1, 0, 0.003)
    assert [request.body.get("continuationToken") for request in provider.requests] == [None, "t1", "t2", "t2"]
    [row] = bench.details(1)
    assert (row["tokens"]["output"], row["tool_calls"], row["commentary"]) == (150, [], [])


def test_answer_starts_again_when_its_token_is_turned_down_and_its_parts_are_forecast(bench, engine, provider):
    replies = iter(
        [gemini_part("old", "t1"), refusal(400, "stale"), gemini_part("answer 1", "t2"), gemini_part(" to letter 1")]
    )
    provider.script = lambda _request: next(replies)
    bench.run(1, cases=1, steps=1, models=[bench.model("g", provider="gemini")])
    bench.curator("job", "retry", 1)
    assert bench.result("job", "wait", 1)["models"][0]["correct"] == 1
    with database.reading(engine) as session:
        job = find_job(session, 1)
        preview = job_preview.preview_lanes(session, job, reruns.draft_lanes(session, job), anew=True)
    assert preview.bought.cost_usd > 0.00075  # One call of 50 output tokens costs 0.0005, and an answer took 1.5.


def test_answer_that_never_ends_is_cut_off(bench, provider):
    provider.script = lambda _request: gemini_part("a", "more")
    [model] = bench.run(cases=1, steps=1, models=[bench.model("g", provider="gemini")])["models"]
    assert (model["cut_off"], bench.details(1)[0]["obtained"]) == (1, "a" * 10)


def test_job_that_a_provider_would_refuse_is_not_started(bench, provider):
    suite = bench.suite(models=["one", bench.model("g", provider="gemini", reasoning_effort="max")])
    assert (
        '"g" cannot run the step "Q1". It has no reasoning effort "max"' in bench.curator("run", suite, status=2).stderr
    )
    assert (provider.requests, bench.sql("SELECT * FROM jobs")) == ([], [])


def test_suite_gives_each_model_its_own_headers_and_fields(bench, provider):
    bench.env |= {"NORTH": "workspace-of-the-north", "SOUTH": "workspace-of-the-south"}
    models = [
        bench.model(name, headers_env={"X-Workspace": name.upper()}, extra_body={"seed": 7})
        for name in ("north", "south")
    ]
    bench.run(cases=1, steps=1, models=models)
    assert {request.model: (request.headers["x-workspace"], request.body["seed"]) for request in provider.requests} == {
        "north": ("workspace-of-the-north", 7),
        "south": ("workspace-of-the-south", 7),
    }
    assert "workspace-of" not in str(bench.sql("SELECT * FROM connections"))
    suite = bench.suite(models=[bench.model("one", extra_body={"messages": []})])
    assert '"messages", which the job sets itself' in bench.curator("run", suite, status=2).stderr


def test_winner_that_will_be_retired_is_named_with_its_last_day(bench, engine, provider, monkeypatch):
    listing = {"data": [{"id": "old", "shutdown_date": "2099-01-14"}]}
    provider.script = lambda request: listing if request.path.endswith("/models") else right_answer(request)
    job_id = store_job(engine, bench.suite(1, 1, [bench.model("old", provider="openai")]))
    model_lists.refresh_retirements(engine, job_id)
    assert provider.requests == []  # A gateway is not asked.
    monkeypatch.setitem(PROVIDERS, "openai", replace(PROVIDERS["openai"], address=provider.url))
    for _ in range(2):
        model_lists.refresh_retirements(engine, job_id)
    assert len(provider.requests) == 1
    result = bench.result("job", "wait", job_id)
    assert result["models"][0]["retires_on"] == "2099-01-14"
    assert "The provider will stop offering old on 2099-01-14." in result["verdict"]


NEWER_LIST = [
    {
        "id": "openai",
        "name": "OpenAI",
        "api_pattern": "none",
        "models": [
            {
                "id": "brand-new",
                "match": {"equals": "brand-new"},
                "prices": [
                    {"prices": {"input_mtok": 5, "output_mtok": 20}},
                    {"constraint": {"start_date": "2099-01-01"}, "prices": {"input_mtok": 10, "output_mtok": 40}},
                ],
            }
        ],
    }
]


def test_updated_price_list_prices_a_new_model_and_tells_of_its_rise(bench, provider):
    suite = {"cases": 1, "steps": 1, "models": [bench.model("brand-new", provider="openai", price=None)]}
    provider.script = lambda request: NEWER_LIST if request.path.endswith("/prices") else right_answer(request)
    bench.env["CURATOR_PRICE_LIST_URL"] = f"{provider.url}/prices"
    bench.curator("prices", "update")
    result = bench.run(**suite)
    assert pick(result["models"][0], "cost_usd", "price_rises_on") == (0.002, "2099-01-01")
    assert "From 2099-01-01, brand-new costs $10.00 for a million input tokens and $40.00 for" in json.dumps(result)
    bench.curator("prices", "reset")
    assert bench.run(**suite)["models"][0]["cost_usd"] is None


FAULTS = [{"prices": []}, {"match": {"regex": "("}}, {"prices": {"input_mtok": -5}}]


def with_model(fields):
    return [NEWER_LIST[0] | {"models": [NEWER_LIST[0]["models"][0] | fields]}]


@pytest.mark.parametrize(
    "reply", [Http(b"", 503), Http(b"<html>"), {"units": 1}, [], [{"id": "openai"}], *map(with_model, FAULTS)]
)
def test_price_list_that_cannot_be_had_changes_nothing(bench, provider, reply):
    provider.script = lambda _request: reply
    bench.env["CURATOR_PRICE_LIST_URL"] = f"{provider.url}/prices"
    assert "price list" in bench.curator("prices", "update", status=2).stderr
    assert bench.sql("SELECT * FROM price_updates") == []
