"""Variants buy their unchanged steps once, and a job takes earlier jobs' answers when it is asked to."""

import itertools
import time
from collections import Counter

import pytest

from curator_flask.db import database
from curator_flask.jobs import deletion
from curator_flask.jobs.lookup import find_job
from curator_flask.lanes import purge
from tests.support import tools
from tests.support.bench import ago, by_name, letters, pick, wait_until
from tests.support.judging import judged, judging, verdict
from tests.support.provider import USAGE, completion, refusal, right_answer

SHORT = {"name": "short", "steps": {"Q2": {"instruction": "Briefly, Question 2: {{text}}"}}}


def calls_by_step(bench):
    return Counter(request.place[1] for request in bench.provider.requests)


def calls_to_run(bench, *arguments, **suite):
    """Run a suite, and return how many calls that took and its result."""
    before = len(bench.provider.requests)
    result = bench.result("run", bench.suite(**suite), *arguments)
    return len(bench.provider.requests) - before, result


def test_variants_share_each_trial_of_an_unchanged_step_and_keep_its_cost_and_time(bench):
    serial = itertools.count()

    def script(request):
        time.sleep(0.2 if request.place[1] == 1 else 0)
        return f"<think>{next(serial)}</think>{right_answer(request)}"

    bench.provider.script = script
    result = bench.run(variants=[SHORT], repeats=2, models=[bench.model("one", concurrency=2)])
    assert calls_by_step(bench) == {1: 6, 2: 12}
    assert sorted(pick(model, "name", "model", "variant", "correct", "cost_usd") for model in result["models"]) == [
        ("one", "one", None, 12, 0.012),
        ("one + short", "one", "short", 12, 0.012),
    ]
    assert (result["paid_usd"], sum(model["reused"] for model in result["models"])) == (0.018, 6)
    assert bench.sql("SELECT sum(spent_nano) FROM lanes") == [(18_000_000,)]
    assert all(model["latency_p50_s"] >= 0.2 and model["duration_s"] >= 0.55 for model in result["models"])
    first_steps = Counter(
        (row["case"], row["trial"], row["raw_answer"]) for row in bench.details(1) if row["step"] == "Q1"
    )
    assert list(first_steps.values()) == [2] * 6
    assert len({answer for *_place, answer in first_steps}) == 6


def test_models_that_only_share_an_id_do_not_share_answers_and_are_named_as_twins(bench):
    done = bench.curator("run", bench.suite(models=[bench.model(name, model="one") for name in ("a", "b")]))
    assert len(bench.provider.requests) == 12
    assert 'so any difference between them would be chance: "a", "b"' in done.stderr


@pytest.fixture
def buyer(bench):
    """The name of the lane that has the shared step of case 2 in flight. Its sibling is waiting for it."""
    bench.provider.hold((2, 1))
    bench.queue(variants=[SHORT])
    bench.start("supervisor")
    wait_until(lambda: bench.sql("SELECT count(*) FROM lanes WHERE at_case = 2") == [(2,)])
    wait_until(lambda: (2, 1) in bench.provider.places("one"))
    [(name,)] = bench.sql("SELECT name FROM lanes JOIN calls ON lane_id = lanes.id WHERE outcome = 'in_flight'")
    return name


def test_sibling_of_a_killed_buyer_repeats_only_the_lost_call(bench, buyer):
    for lane in bench.lane_processes():
        lane.kill()
    result = bench.result("job", "wait", 1)
    assert [model["correct"] for model in result["models"]] == [6, 6]
    assert calls_by_step(bench) == {1: 4, 2: 6}
    assert sum(model["lost_calls"] for model in result["models"]) == 1


@pytest.mark.parametrize("command", ["pause", "stop"])
def test_sibling_of_a_halted_buyer_takes_its_last_answer_and_goes_on(bench, buyer, command):
    bench.curator("job", command, 1, "--model", buyer)
    bench.provider.gate.set()
    models = by_name(bench.result("job", "wait", 1, status=1))
    assert [model["correct"] for name, model in models.items() if name != buyer] == [6]
    bench.curator("job", "resume" if command == "pause" else "retry", 1)
    bench.curator("job", "wait", 1)
    assert calls_by_step(bench) == {1: 3, 2: 6}


def test_error_is_not_shared_and_a_retried_call_is_waited_for(bench):
    def script(request):
        is_first = bench.provider.places("one").count(request.place) == 1
        if is_first and request.place == (1, 1):
            return refusal(400, "bad_request")
        return (
            refusal(429, "slow", headers={"Retry-After": 1})
            if is_first and request.place == (2, 1)
            else right_answer(request)
        )

    bench.provider.script = script
    result = bench.result("run", bench.suite(cases=20, variants=[SHORT]))
    assert sorted(model["errors"] for model in result["models"]) == [0, 1]
    refused, answered = [request for request in bench.provider.requests if request.place == (2, 1)]
    assert answered.at - refused.at >= 1
    assert all(model["possibly_billed_calls"] == 0 for model in result["models"])


def test_turn_of_a_tool_loop_is_taken_over_from_a_sibling_that_stopped(bench):
    def script(request):
        if "tools" not in request.body or tools.turn_of(request) == 2:
            return tools.DONE
        bench.provider.gate.wait(60)
        return tools.calling("look")

    bench.provider.script = script
    steps = [tools.STEP, {"name": "Q2", "instruction": "Question 2: {{text}}"}]
    bench.queue(cases=tools.cases(expected={"Q1": tools.WANTED}), steps=steps, variants=[SHORT])
    bench.start("supervisor")
    bench.wait_for_requests(1)
    [(buyer,)] = bench.sql("SELECT name FROM lanes JOIN calls ON lane_id = lanes.id")
    bench.curator("job", "stop", 1, "--model", buyer)
    bench.provider.gate.set()
    bench.curator("job", "wait", 1, status=1)
    bench.curator("job", "retry", 1)
    result = bench.result("job", "wait", 1)
    assert len(bench.provider.requests) == 4  # Two turns, and each wording's second step.
    assert [pick(model, "correct", "cost_usd", "paid_usd") for model in result["models"]] == [(1, 0.003, 0.002)] * 2


def test_shared_answer_is_judged_once_and_each_wording_is_judged_with_its_own_prompt(bench):
    judging(bench, lambda request: verdict())
    keys = judged(bench)
    keys["steps"].append(keys["steps"][0] | {"name": "Q2", "instruction": "Question 2: {{text}}"})
    suite = bench.suite(cases=letters(3, 2), variants=[SHORT], **keys)
    assert bench.result("run", suite, "--estimate")["calls"] == 18
    result = bench.result("run", suite)
    questions = [str(request.body) for request in bench.provider.to("umpire")]
    assert (len(questions), sum("Briefly" in question for question in questions)) == (9, 3)
    assert pick(result, "judge_cost_usd", "paid_usd") == (0.012, 0.018)
    assert [model["correct"] for model in result["models"]] == [6, 6]
    bench.curator("job", "regrade", 1)
    assert calls_to_run(bench, cases=letters(3, 2), variants=[SHORT], reuse=True, **keys)[0] == 0
    assert len(bench.provider.to("umpire")) == 9


@pytest.mark.parametrize(
    ("instruction", "cost_per_success"),
    [("Question 2: {{text}} Briefly.", 0.002), ("Briefly, Question 2: {{text}}", 0.0018)],
    ids=["a sibling warmed it", "it opens in its own words"],
)
def test_variant_is_cheaper_only_by_the_cache_that_it_warmed_itself(bench, instruction, cost_per_success):
    def script(request):
        cached = {"prompt_tokens_details": {"cached_tokens": 100 if "Briefly" in request.prompt else 0}}
        return completion(right_answer(request), usage=USAGE | cached)

    bench.provider.script = script
    model = bench.model("one", price={"input": 2.5, "cache_read": 0.5, "output": 10})
    models = by_name(bench.run(models=[model], variants=[SHORT | {"steps": {"Q2": {"instruction": instruction}}}]))
    assert [pick(models[name], "cost_usd", "cost_per_success_usd") for name in ("one", "one + short")] == [
        (0.006, 0.002),
        (0.0054, cost_per_success),
    ]


def test_earlier_answers_are_taken_only_when_asked_for_and_outlive_their_job(bench, engine):
    assert [calls_to_run(bench)[0] for _ in range(2)] == [6, 6]
    assert calls_to_run(bench, "--fresh", reuse=True)[0] == 6
    assert bench.result("run", bench.suite(repeats=2), "--estimate", "--reuse")["calls"] == 6
    calls, result = calls_to_run(bench, "--reuse", repeats=2)
    assert (calls, pick(result["models"][0], "reused", "cost_usd", "paid_usd")) == (6, (6, 0.012, 0.006))
    details = bench.details(4)
    with database.writing(engine) as session:
        for job_id in (1, 2, 3):
            deletion.remove(session, find_job(session, job_id))
    purge.purge_all(engine)
    assert (bench.result("job", "show", 4)["models"], bench.details(4)) == (result["models"], details)
    bench.curator("job", "again", 4)
    assert len(bench.provider.requests) == 36


def test_old_answer_is_bought_again_even_if_a_recent_job_reused_it(bench):
    bench.run()
    bench.sql("UPDATE calls SET started_at = ?", ago(days=20))
    assert calls_to_run(bench, reuse=True)[0] == 0
    assert calls_to_run(bench, reuse=True, reuse_days=19)[0] == 6


def test_reused_answers_are_free_under_the_cap_and_ranked_at_todays_price(bench):
    bench.run()
    dearer = bench.model("one", price={"input": 5, "output": 20})
    calls, result = calls_to_run(bench, reuse=True, models=[dearer], max_cost_usd=0.001)
    assert (calls, pick(result, "state", "paid_usd"), result["models"][0]["cost_usd"]) == (0, ("completed", 0), 0.012)


@pytest.mark.parametrize(
    "change",
    [
        {"model": {"temperature": 0.5}},
        {"model": {"extra_body": {"seed": 1}}},
        {"model": {"headers_env": {"X-Route": "TEST_KEY"}}},
        {"step": {"json_schema": {"type": "object", "properties": {"b": {}, "a": {}}}}},
    ],
    ids=["temperature", "extra field", "header", "order of a schema's keys"],
)
def test_any_change_to_what_is_sent_buys_anew(bench, change):
    step = {"name": "Q1", "instruction": "Question 1: {{text}}"}
    step["json_schema"] = {"type": "object", "properties": {"a": {}, "b": {}}}
    bench.run(cases=1, steps=[step])
    models = [bench.model("one", **change.get("model", {}))]
    assert calls_to_run(bench, cases=1, steps=[step | change.get("step", {})], models=models, reuse=True)[0] == 1


def test_cases_that_send_the_same_request_each_keep_an_answer_of_their_own(bench):
    serial = itertools.count()
    bench.provider.script = lambda request: f"answer {next(serial)}"
    copies = [letters(1, 1)[0] | {"id": f"Copy {number}"} for number in range(4)]
    bench.run(cases=copies[:3], steps=1)
    assert bench.result("run", bench.suite(cases=copies, steps=1, reuse=True), "--estimate")["calls"] == 1
    assert calls_to_run(bench, cases=copies, steps=1, reuse=True)[0] == 1
    assert [row["obtained"] for row in bench.details(2)] == [f"answer {number}" for number in range(4)]
