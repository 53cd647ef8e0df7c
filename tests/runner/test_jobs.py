"""Whole jobs, against a provider that counts what it receives."""

import threading

import pytest

from curator_flask.providers.types import Request
from tests.support.bench import by_name, letters, pick
from tests.support.provider import completion, refusal, right_answer


def test_models_are_ranked_by_accuracy_then_cost_with_failures_last(bench):
    def script(request):
        if request.model == "locked":
            return refusal(401, "invalid_api_key")
        return "wrong" if request.model == "weak" and request.place[1] == 2 else right_answer(request)

    bench.provider.script = script
    free, dear = {"input": 0, "output": 0}, {"input": 25, "output": 100}
    models = [
        "locked",
        bench.model("weak", price=free),
        bench.model("unpriced", price=None),
        bench.model("dear", price=dear),
    ]
    result = bench.run(cases=10, models=[*models, "cheap"], status=1)
    assert [pick(model, "rank", "name", "accuracy", "cost_usd", "state") for model in result["models"]] == [
        (1, "cheap", 1.0, 0.02, "completed"),
        (2, "dear", 1.0, 0.2, "completed"),
        (3, "unpriced", 1.0, None, "completed"),
        (4, "weak", 0.5, 0.0, "completed"),
        (5, "locked", None, 0.0, "failed"),
    ]
    assert pick(result, "state", "best", "provisional") == ("completed", "cheap", False)
    assert bench.provider.places("cheap") == [(case, step) for case in range(1, 11) for step in (1, 2)]
    assert len(bench.provider.to("locked")) == 1
    assert bench.sql("SELECT count(*) FROM calls") == [(len(bench.provider.requests),)]


def test_each_model_has_its_own_process_and_its_own_number_of_calls_at_once(bench):
    bench.provider.hold(*((case, 1) for case in range(1, 9)))
    job = bench.queue(cases=8, models=["single", bench.model("wide", concurrency=3)])
    bench.start("supervisor")
    bench.wait_for_requests(4)
    assert len(bench.lane_processes()) == 2
    assert [model["state"] for model in bench.result("job", "show", job)["models"]] == ["running"] * 2
    assert (len(bench.provider.to("single")), len(bench.provider.to("wide"))) == (1, 3)
    bench.provider.gate.set()
    assert [model["correct"] for model in bench.result("job", "wait", job)["models"]] == [16, 16]


def test_lanes_past_the_limit_wait_their_turn(bench):
    bench.env["CURATOR_MAX_LANES"] = "1"
    bench.run(models=["first", "second"])
    assert [request.model for request in bench.provider.requests] == ["first"] * 6 + ["second"] * 6


def test_later_step_gets_its_own_trials_answer_without_reasoning_or_references(bench):
    tickets, lock = iter(range(1000)), threading.Lock()

    def script(request):
        with lock:
            return f"<think>secret</think>ticket {next(tickets)}" if request.place[1] == 1 else request.prompt

    bench.provider.script = script
    result = bench.run(cases=4, repeats=3, models=[bench.model("one", concurrency=5)])
    assert pick(result["models"][0], "graded", "gradable") == (24, 24)
    rows = {pick(row, "case", "trial", "step"): row["obtained"] for row in bench.details(1)}
    for case in range(1, 5):
        for trial in (1, 2, 3):
            earlier = rows[f"L{case}", trial, "Q1"]
            assert rows[f"L{case}", trial, "Q2"] == f"Question 2: This is letter {case}.\n\nQ1:\n{earlier}"
    assert not [request for request in bench.provider.requests if "secret" in request.prompt]
    sent = {Request("one", request.prompt).digest() for request in bench.provider.requests}
    assert {digest for (digest,) in bench.sql("SELECT request_hash FROM calls")} == sent


def test_job_is_frozen_against_later_edits(bench):
    job = bench.queue()
    other = [{"name": "Q1", "instruction": "Changed {{text}}", "options": {"field": "x"}}]
    bench.queue(
        cases=[{"id": "L1", "input": "edited", "expected": "new"}],
        steps=other,
        models=[bench.model("one", model="v2", price=None)],
    )
    [model] = bench.result("job", "wait", job)["models"]
    assert pick(model, "correct", "gradable", "cost_usd") == (6, 6, 0.006)
    assert {request.model for request in bench.provider.requests} == {"one"}


def test_as_configured_uses_each_steps_own_model_parameters_and_price(bench):
    steps = [
        {"name": "Q1", "instruction": "Question 1", "model": "small", "temperature": 0, "max_output_tokens": 5},
        {"name": "Q2", "instruction": "Question 2", "model": "large"},
    ]
    models = [
        bench.model("small", max_output_tokens=9),
        bench.model("large", price={"input": 25, "output": 100}),
    ]
    result = by_name(bench.run(cases=1, steps=steps, models=models, as_configured=True))
    assert pick(result["As configured"], "correct", "cost_usd") == (2, 0.011)
    sent = sorted(
        (request.place[1], request.body.get("temperature"), request.body["max_tokens"])
        for request in bench.provider.to("small")
    )
    assert sent == [(1, 0, 9), (1, 0, 9), (2, None, 9)]


def test_case_without_its_input_is_an_error_and_is_not_sent(bench):
    cases = letters(7, 2)
    for case in cases[:6]:
        case["input"] = {"text": " "}
    [model] = bench.run(1, cases=cases)["models"]
    assert pick(model, "state", "correct", "errors", "skipped", "gradable") == ("completed", 2, 6, 6, 14)
    assert bench.provider.places("one") == [(7, 1), (7, 2)]
    assert bench.details(1)[0]["error"] == "A required input of this case is empty (text)."


def test_cut_off_answer_is_graded_and_counted_and_missing_usage_is_estimated(bench):
    replies = {1: completion("answer 1 to letter 1", "length"), 2: completion("<think>hm", "length", usage=None)}
    bench.provider.script = lambda request: replies[request.place[0]]
    [model] = bench.run(cases=2, steps=1)["models"]
    assert pick(model, "correct", "graded", "cut_off", "cost_usd") == (1, 2, 2, 0.002)
    assert pick(bench.details(1)[1], "obtained", "raw_answer") == ("", "<think>hm")


@pytest.mark.parametrize("usage", [{"prompt_tokens": 400, "completion_tokens": 0}, None])
def test_spending_cap_pauses_until_it_is_raised(bench, usage):
    bench.provider.script = lambda request: completion("x" * 299, usage=usage)
    result = bench.run(cases=10, steps=1, max_cost_usd=0.003, status=1)
    assert (result["state"], len(bench.provider.requests)) == ("paused", 3)
    assert "Raise the cap" in bench.curator("job", "resume", 1, status=2).stderr
    bench.curator("job", "resume", 1, "--max-cost-usd", 1)
    assert bench.result("job", "wait", 1)["state"] == "completed"
    assert len(bench.provider.requests) == 10
