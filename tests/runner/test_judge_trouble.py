"""A judge that cannot work, is slow, or asks for a wait, and what the lane buys meanwhile."""

import time

import pytest

from tests.support.bench import by_name, pick, wait_until
from tests.support.judging import judged, judging, verdict
from tests.support.provider import completion, refusal


def answers_bought(bench):
    return len(bench.provider.requests) - len(bench.provider.to("umpire"))


@pytest.mark.parametrize(
    ("reply", "words", "most_bought"),
    [
        (refusal(401, "invalid_api_key"), "rejected the key", 5),
        (refusal(404, "model_not_found"), "no such model", 5),
        (refusal(429, "insufficient_quota"), "no credit", 5),
        (refusal(503, "busy"), "overloaded", 10),
        (refusal(400, "bad_schema"), "refused the request", 10),
        ("Looks fine to me.", "right or wrong. It replied: “Looks fine to me.”", 10),
    ],
)
def test_judge_that_cannot_work_stops_the_buying_and_retry_goes_on_once_it_is_mended(bench, reply, words, most_bought):
    judging(bench, lambda request: reply)
    suite = judged(bench, judge={"max_attempts": 1}, cases=30, models=[bench.model("one", concurrency=20)])
    [model] = bench.run(1, **suite)["models"]
    assert pick(model, "state", "graded") == ("interrupted", 0)
    assert model["cause"].startswith("The judge cannot grade")
    assert words in model["cause"]
    assert 1 <= answers_bought(bench) <= most_bought

    judging(bench, lambda request: verdict())
    bench.curator("job", "retry", 1)
    [model] = bench.result("job", "wait", 1)["models"]
    assert pick(model, "state", "correct", "grader_failures", "cause") == ("completed", 30, 0, None)
    assert answers_bought(bench) == 30


def test_regrade_completes_a_model_whose_judge_broke_down_after_the_last_answer(bench):
    judging(bench, lambda request: refusal(401, "invalid_api_key"))
    bench.run(1, **judged(bench, cases=1))
    assert "rejected the key" in bench.curator("job", "regrade", 1, status=2).stderr
    judging(bench, lambda request: verdict())
    bench.curator("job", "regrade", 1)
    assert pick(bench.result("job", "show", 1)["models"][0], "state", "correct") == ("completed", 1)


def test_scattered_failures_of_a_judge_stop_nothing_and_retry_asks_for_those_verdicts_alone(bench):
    judging(bench, lambda request: completion("Hmm.") if request.place[0] % 2 else verdict())
    bench.queue(**judged(bench, cases=24))
    bench.start("supervisor")
    bench.wait_for_state("one", "completed")
    for calls in (36, 48):  # They come one after another on a Retry, which must still try them all.
        bench.curator("job", "retry", 1)
        bench.wait_for_state("one", "completed")
        assert bench.result("job", "show", 1)["models"][0]["grader_failures"] == 12
        assert (answers_bought(bench), len(bench.provider.to("umpire"))) == (24, calls)


def test_cap_is_shared_between_answers_and_their_verdicts_in_every_lane(bench):
    judging(bench, lambda request: time.sleep(0.1) or verdict())
    models = [bench.model("wide", concurrency=30), bench.model("dear", price={"input": 10, "output": 40})]
    result = bench.run(1, **judged(bench, cases=50, models=models, max_cost_usd=0.06))
    assert result["state"] == "paused"
    for name, model in by_name(result).items():
        assert model["graded"] >= max(len(bench.provider.to(name)) - 2, 1)


@pytest.mark.parametrize("cap", [{}, {"max_cost_usd": 1}], ids=["no cap", "ample cap"])
def test_model_runs_ahead_of_a_slow_judge_that_has_given_a_verdict(bench, cap):
    judging(bench, lambda request: (request.place[0] == 1 or bench.provider.gate.wait(120)) and verdict())
    job = bench.queue(**judged(bench, cases=30, **cap))
    bench.start("supervisor")
    wait_until(lambda: answers_bought(bench) == 30)
    bench.provider.gate.set()
    assert bench.result("job", "wait", job)["models"][0]["graded"] == 30


def test_time_spent_waiting_for_the_first_verdict_is_not_the_models(bench):
    judging(bench, lambda request: bench.provider.gate.wait(120) and verdict())
    job = bench.queue(**judged(bench, cases=8))
    bench.start("supervisor")
    waiting = "SELECT running_s, lease_until FROM lanes WHERE wait_cause = 'awaiting_judge'"
    [(running_s, lease)] = wait_until(lambda: bench.sql(waiting))
    wait_until(lambda: bench.sql(waiting)[0][1] > lease)
    assert (bench.sql(waiting)[0][0], answers_bought(bench)) == (running_s, 5)
    bench.provider.gate.set()
    assert bench.result("job", "wait", job)["models"][0]["graded"] == 8


def test_judges_wait_holds_across_a_pause_and_in_a_regrade(bench):
    judging(bench, lambda request: refusal(429, "rate_limit_exceeded", headers={"Retry-After": "600"}))
    job = bench.queue(**judged(bench, cases=1))
    bench.start("supervisor")
    wait_until(lambda: bench.sql("SELECT 1 FROM calls WHERE http_status = 429"))
    bench.curator("job", "pause", job)
    bench.wait_for_state("one", "paused")
    assert "rate limit" in bench.curator("job", "regrade", job, status=2).stderr

    bench.curator("job", "resume", job)
    [(lease,)] = wait_until(lambda: bench.sql("SELECT lease_until FROM lanes WHERE state = 'running'"))
    wait_until(lambda: bench.sql("SELECT 1 FROM lanes WHERE lease_until > ?", lease + 2))
    assert len(bench.provider.to("umpire")) == 1
