"""Judges through real lanes and regrades."""

import json
import time

import pytest

from tests.support.bench import letters, pick, wait_until
from tests.support.judging import judged, judging, verdict
from tests.support.provider import refusal


def test_judge_sees_rubric_task_reference_and_answer_but_no_name_and_its_time_and_cost_stand_apart(bench):
    judging(bench, lambda request: time.sleep(0.5) or verdict("incorrect" if request.place[0] == 2 else "correct"))
    cases = letters(8, 1)
    cases[0]["expected"] = {}
    result = bench.run(**judged(bench, cases=cases, models=["writer-7"]))
    [model] = result["models"]
    assert (*pick(model, "correct", "graded", "gradable", "cost_usd"), result["judge_cost_usd"]) == (
        7,
        8,
        8,
        0.008,
        0.008,
    )
    assert model["duration_s"] < 3 < bench.sql("SELECT sum(duration_s) FROM calls WHERE purpose = 'judge'")[0][0]
    sent = json.dumps(next(each.body for each in bench.provider.to("umpire") if each.place[0] == 3))
    assert [words in sent for words in ("Keeps the deadline", "This is letter 3", "REFERENCE ANSWER", "writer-7")] == [
        True,
        True,
        True,
        False,
    ]
    assert "is not calibrated" in bench.curator("job", "show", 1).stdout


@pytest.mark.parametrize("held", [1, 2], ids=["before any verdict", "after one"])
def test_lane_killed_between_an_answer_and_its_judging_buys_nothing_saved_again(bench, held):
    judging(
        bench, lambda request: (len(bench.provider.to("umpire")) != held or bench.provider.gate.wait(120)) and verdict()
    )
    job = bench.queue(**judged(bench, cases=2))
    bench.start("supervisor")
    wait_until(lambda: len(bench.provider.to("umpire")) == held and len(bench.sql("SELECT id FROM step_results")) == 2)
    bench.kill_everything()
    # As if it had died after saving a verdict's reply, and before its grade.
    bench.sql("UPDATE step_results SET awaiting_grade = true, correct = NULL")
    result = bench.result("job", "wait", job)
    assert (len(bench.provider.to("one")), len(bench.provider.to("umpire"))) == (2, 3)
    assert (result["models"][0]["graded"], result["judge_cost_usd"]) == (2, 0.002)
    assert "1 call to a judge got no reply" in bench.curator("job", "show", job).stdout


def test_judge_is_retried_and_what_is_unusable_stays_ungraded_until_a_regrade_asks_again(bench):
    replies = {
        1: [refusal(503, "busy"), verdict()],
        2: ["Probably fine.", verdict()],
        3: [refusal(400, "x"), verdict()],
    }
    judging(bench, lambda request: replies[request.place[0]].pop(0))
    [model] = bench.run(1, **judged(bench))["models"]
    assert pick(model, "state", "graded", "grader_failures") == ("completed", 1, 2)
    reasons = [row["reason"] for row in bench.details(1)]
    assert ("Probably fine." in reasons[1], "refused the request" in reasons[2]) == (True, True)
    bench.curator("job", "regrade", 1)
    result = bench.result("job", "show", 1)
    assert (result["models"][0]["graded"], result["judge_cost_usd"], len(bench.provider.to("one"))) == (3, 0.004, 3)


def test_cap_counts_the_judge_in_a_lane_and_in_a_regrade(bench):
    judging(bench, lambda request: verdict())
    result = bench.run(1, **judged(bench, cases=4, max_cost_usd=0.005))
    assert (result["state"], len(bench.provider.requests) in (5, 6)) == ("paused", True)
    bench.curator("job", "resume", 1, "--max-cost-usd", 0.01)
    assert (bench.result("job", "wait", 1)["models"][0]["graded"], len(bench.provider.requests)) == (4, 8)

    judging(bench, lambda request: verdict("incorrect"))
    bench.curator("job", "stop", bench.queue(**judged(bench, "Is brief.", cases=4)))
    assert "spending cap" in bench.curator("job", "regrade", 1, status=2).stderr
    assert (bench.result("job", "show", 1)["models"][0]["correct"], len(bench.provider.requests)) == (4, 10)
    assert "4 automatic grades changed" in bench.curator("job", "regrade", 1, "--max-cost-usd", 1).stderr
    assert len(bench.provider.requests) == 12


def test_judge_that_grades_its_own_answers_draws_a_warning(bench):
    bench.provider.script = lambda request: verdict()
    done = bench.curator(
        "run", bench.suite(**judged(bench, judge={"model": "acme/one-2026-01-02"}, cases=1, models=["one", "two"]))
    )
    for text in (done.stderr, done.stdout):
        assert ("one is the judge" in text, "two is the judge" in text) == (True, False)


def test_model_stopped_with_only_judging_left_is_completed_by_a_regrade(bench):
    judging(bench, lambda request: bench.provider.gate.wait(120) and verdict())
    job = bench.queue(**judged(bench))
    bench.start("supervisor")
    wait_until(lambda: bench.provider.to("umpire") and len(bench.sql("SELECT id FROM step_results")) == 3)
    bench.curator("job", "stop", job)
    bench.provider.gate.set()
    bench.wait_for_state("one", "interrupted")
    bench.curator("job", "regrade", job)
    assert pick(bench.result("job", "wait", job)["models"][0], "standing", "graded") == ("measured", 3)
    assert len(bench.provider.to("umpire")) == 3


def test_queued_model_with_answers_to_judge_pauses_and_stops_without_a_supervisor(bench):
    judging(bench, lambda request: verdict())
    bench.run(**judged(bench, max_cost_usd=0.0005), status=1)
    assert bench.sql("SELECT count(*) FROM step_results WHERE awaiting_grade") == [(1,)]
    for action, state in (("pause", "paused"), ("stop", "interrupted")):
        bench.curator("job", "resume", 1, "--max-cost-usd", 1)
        bench.curator("job", action, 1)
        assert bench.result("job", "show", 1)["state"] == state


def test_outage_in_a_regrade_changes_no_grade_and_two_regrades_buy_each_verdict_once(bench):
    judging(bench, lambda request: verdict())
    bench.run(**judged(bench))
    bench.queue(**judged(bench, "Is brief."))
    judging(bench, lambda request: refusal(429, "rate_limit_exceeded", headers={"Retry-After": "600"}))
    assert "no grade was changed" in bench.curator("job", "regrade", 1, status=2).stderr
    assert (bench.result("job", "show", 1)["models"][0]["graded"], len(bench.provider.to("umpire"))) == (3, 4)
    judging(bench, lambda request: time.sleep(0.5) or verdict())
    assert [each.wait(90) for each in [bench.start("job", "regrade", 1) for _ in range(2)]] == [0, 0]
    assert len(bench.provider.to("umpire")) == 7


def test_steps_with_the_same_judge_share_its_concurrency(bench):
    judging_now, most = [], []

    def reply(request):
        judging_now.append(request)
        time.sleep(0.2)
        most.append(len(judging_now))
        judging_now.pop()
        return verdict()

    judging(bench, reply)
    suite = judged(bench, cases=4)
    suite["steps"].append(suite["steps"][0] | {"name": "Q2", "instruction": "Question 2: {{text}}"})
    assert (bench.run(**suite)["models"][0]["correct"], most) == (8, [1] * 8)
