"""Screened and extended jobs, from the command to the result."""

import time

import pytest

from tests.support.bench import by_name, letters, pick, wait_until
from tests.support.judging import judged, verdict
from tests.support.provider import refusal, right_answer

CASES = 80


def answering(bench, **is_right):
    """Have each model answer by its function of the case's number. The others are always right."""
    bench.provider.script = lambda request: (
        right_answer(request) if is_right.get(request.model, bool)(request.place[0]) else "no"
    )


def never(_case):
    return False


def suite(bench, models=("good", "bad"), **keys):
    entries = [bench.model(model, concurrency=4) if isinstance(model, str) else model for model in models]
    return {"cases": CASES, "steps": 1, "screen": True, "models": entries} | keys


def test_hopeless_model_is_dropped_with_its_reason_and_retry_runs_it_to_the_end(bench):
    answering(bench, bad=never)
    result = bench.run(**suite(bench, ("bad", "good", "equal")))
    assert pick(result, "state", "provisional", "paid_usd") == ("completed", False, 0.19)
    *measured, bad = result["models"]
    assert [pick(model, "standing", "graded") for model in measured] == [("measured", CASES)] * 2
    assert pick(bad, "name", "standing", "graded", "missing", "error_rate") == ("bad", "dropped", 30, 0, 0)
    assert pick(bad["dropped"], "after_cases", "reason", "holds", "saved_calls") == (30, "less_accurate", True, 50)
    assert bad["dropped"]["saved_usd"] == pytest.approx(0.05)
    cases_run = {case for case, _step in bench.provider.places("bad")}
    assert max(cases_run) > 60  # They are a random sample, and not the top of the sheet.

    bench.curator("job", "retry", 1, "--model", "bad")
    bad = by_name(bench.result("job", "wait", 1))["bad"]
    assert (pick(bad, "standing", "graded", "dropped"), len(bench.provider.to("bad"))) == (("measured", 80, None), 80)


def test_fast_model_waits_for_a_slow_one_until_that_is_paused(bench):
    def script(request):
        if request.model == "slow":
            bench.provider.gate.wait(60)
        return right_answer(request)

    bench.provider.script = script
    bench.queue(**suite(bench, ("fast", "slow")))
    bench.start("supervisor")
    wait_until(lambda: bench.sql("SELECT 1 FROM lanes WHERE wait_cause = 'awaiting_others'"))
    assert len(bench.provider.to("fast")) == 30
    bench.curator("job", "pause", 1, "--model", "slow")
    bench.provider.gate.set()
    bench.wait_for_state("fast", "completed")
    bench.curator("job", "resume", 1)
    assert [model["graded"] for model in bench.result("job", "wait", 1)["models"]] == [CASES] * 2


def test_lanes_take_turns_when_there_is_no_room_for_all(bench):
    bench.env["CURATOR_MAX_LANES"] = "1"
    answering(bench, bad=never)
    assert [model["graded"] for model in bench.run(**suite(bench))["models"]] == [CASES, 30]


@pytest.mark.parametrize("max_lanes", ["1", "2"], ids=["parked", "waiting"])
def test_look_is_not_held_up_by_answers_that_a_killed_process_left_ungraded(bench, max_lanes):
    def script(request):
        if request.model == "slow":
            bench.provider.gate.wait(60)
        return right_answer(request)

    bench.env["CURATOR_MAX_LANES"] = max_lanes
    bench.provider.script = script
    bench.queue(**suite(bench, ("fast", "slow"), cases=35))
    bench.start("supervisor")
    wait_until(lambda: bench.sql("SELECT 1 FROM lanes WHERE wait_cause = 'awaiting_others'"))
    bench.sql("UPDATE step_results SET awaiting_grade = true, correct = NULL WHERE case_position < 3")
    bench.provider.gate.set()
    bench.wait_for_state("fast", "completed")
    assert [model["correct"] for model in bench.result("job", "wait", 1)["models"]] == [35, 35]


def test_parked_lane_is_started_for_the_verdict_that_retry_asks_again(bench):
    def script(request):
        if request.model == "second":
            bench.provider.gate.wait(60)
        if request.model == "umpire":
            return "nonsense" if bench.provider.to("umpire")[0] is request else verdict()
        return right_answer(request)

    bench.env["CURATOR_MAX_LANES"] = "1"
    bench.provider.script = script
    bench.queue(**suite(bench, ("first", "second"), cases=35, **judged(bench)))
    bench.start("supervisor")
    wait_until(lambda: bench.provider.to("second"))
    bench.curator("job", "stop", 1)
    bench.provider.gate.set()
    bench.wait_for_state("second", "interrupted")
    bench.curator("job", "retry", 1)
    assert [model["graded"] for model in bench.result("job", "wait", 1)["models"]] == [35, 35]


def test_comparison_shows_a_model_that_fell_so_far_that_it_was_dropped(bench):
    bench.run(**suite(bench, cases=40))
    answering(bench, bad=never)
    bench.run(**suite(bench, cases=40))
    said = bench.curator("job", "compare", 1, 2).stdout
    assert ("bad: Clearly worse" in said, "missing" in said) == (True, False)


def test_slow_trials_drop_a_model_only_once_the_whole_job_allows_no_more(bench):
    def script(request):
        is_cold = request.model == "cold" and request in bench.provider.to("cold")[:4]
        time.sleep(1.2 if is_cold or request.model == "slow" else 0)
        return right_answer(request)

    bench.provider.script = script
    models = [bench.model("cold", concurrency=4), bench.model("slow", concurrency=10)]
    bench.queue(**suite(bench, models, cases=120, sample=40, rule={"max_latency_p95_s": 1}))
    bench.curator("job", "extend", 1, "--cases", 120)
    result = bench.result("job", "wait", 1)
    assert (result["recommended"], by_name(result)["slow"]["dropped"]["condition"]) == ("cold", "max_latency_p95_s")


def test_screening_goes_on_after_everything_is_killed(bench):
    answering(bench, bad=never)
    bench.queue(**suite(bench))
    bench.start("supervisor")
    bench.wait_for_requests(40)
    bench.kill_everything()
    assert [pick(model, "name", "graded") for model in bench.result("job", "wait", 1)["models"]] == [
        ("good", CASES),
        ("bad", 30),
    ]


def test_model_is_brought_back_when_the_leader_breaks_a_gate_late(bench):
    def script(request):
        if request.model == "bad":
            return right_answer(request) if request.place[0] % 4 == 0 else "no"
        return "secret" if len(bench.provider.to("good")) == CASES else right_answer(request)

    bench.provider.script = script
    step = {"name": "Q1", "instruction": "Question 1: {{text}}", "gates": [{"name": "secrets", "forbid": "secret"}]}
    models = [bench.model("good"), bench.model("bad", concurrency=4)]
    result = bench.run(**suite(bench, models, steps=[step]))
    assert pick(result, "best", "provisional") == ("bad", False)
    assert [pick(model, "standing", "graded") for model in result["models"]] == [("measured", CASES)] * 2
    assert [request.model for request in bench.provider.requests[-50:]] == ["bad"] * 50


def test_result_is_provisional_when_the_leader_is_cut_short_after_a_drop(bench):
    def script(request):
        if request.model == "good" and len(bench.provider.to("good")) > 50:
            return refusal(401, "invalid_api_key")
        return right_answer(request) if request.model == "good" else "no"

    bench.provider.script = script
    result = bench.run(status=1, **suite(bench))
    assert (result["provisional"], by_name(result)["bad"]["dropped"]["holds"]) == (True, False)
    assert "bad was dropped for a reason that no longer holds" in result["verdict"]
    assert "could not win" not in result["answers"]["failed"]


def test_rule_keeps_the_cheap_model_and_another_rule_reopens_the_drops(bench):
    answering(bench, cheap=lambda case: case % 10, poor=lambda case: case % 5 == 0)
    models = [
        bench.model(name, concurrency=4, price={"input": price, "output": 0})
        for name, price in (("dear", 20), ("cheap", 1), ("poor", 0.1))
    ]
    keys = suite(bench, models, rule={"min_accuracy": 0.6})
    result = bench.run(**keys)
    reasons = {model["name"]: model["dropped"] and model["dropped"]["reason"] for model in result["models"]}
    assert (result["recommended"], reasons) == ("cheap", {"cheap": None, "dear": "costs_more", "poor": "misses_rule"})
    assert "dear may be more accurate: it got 100.0% right" in result["answers"]["lead"]
    assert "Cost of 1,000 cases: $4.00; Difference: $3.80 more" in result["answers"]["cost"]

    bench.queue(**keys | {"rule": {"min_accuracy": 0.95}})
    bench.curator("job", "apply-rule", 1)
    models = by_name(bench.result("job", "show", 1))
    assert [models[name]["dropped"]["holds"] for name in ("dear", "poor")] == [False, True]


def test_dear_model_is_brought_back_when_the_cheap_one_is_dropped_after_it(bench):
    answering(bench, cheap=lambda _case: len(bench.provider.to("cheap")) <= 20)
    models = [bench.model("cheap", price={"input": 1, "output": 0}), bench.model("dear", concurrency=4)]
    result = bench.run(**suite(bench, models, cases=140, rule={"min_accuracy": 0.7}))
    assert pick(result, "recommended", "provisional") == ("dear", False)
    assert by_name(result)["cheap"]["standing"] == "dropped"
    assert [request.model for request in bench.provider.requests[-100:]] == ["dear"] * 100


def test_every_model_can_be_dropped_by_a_tags_condition(bench):
    cases = [case | {"tags": ["even"] if number % 2 else []} for number, case in enumerate(letters(CASES, 1))]
    answering(bench, good=lambda case: case % 2)
    result = bench.run(status=1, **suite(bench, ["good"], cases=cases, rule={"tags": {"even": {"min_accuracy": 0.9}}}))
    assert result["verdict"].startswith("No model qualifies. Screening dropped 1 model")
    assert result["models"][0]["dropped"]["condition"] == "tags.even.min_accuracy"


def test_look_waits_for_the_judge_and_counts_shared_steps_once(bench):
    def script(request):
        if request.model == "umpire":
            return verdict("incorrect" if "nonsense" in request.prompt else "correct")
        return "nonsense" if "Sloppily" in request.prompt else right_answer(request)

    bench.provider.script = script
    keys = judged(bench, judge={"concurrency": 4})
    keys["steps"].append(keys["steps"][0] | {"name": "Q2"})
    sloppy = {"name": "sloppy", "steps": {"Q2": {"instruction": "Sloppily, Question 2: {{text}}"}}}
    best, dropped = bench.run(**suite(bench, ["good"], variants=[sloppy], **keys))["models"]
    assert pick(dropped, "name", "graded") == ("good + sloppy", 60)
    assert (best["graded"], dropped["dropped"]["saved_calls"]) == (160, 100)  # An answer and a verdict for 50 cases.
    bench.curator("job", "retry", 1)
    assert "The wording makes a clear difference" in bench.result("job", "wait", 1)["verdict"]
    assert len(bench.provider.to("umpire")) == 3 * CASES  # The shared step's verdicts are shared after Retry too.


def test_extension_buys_only_what_is_new_and_leaves_the_dropped_out(bench):
    answering(bench, bad=never)
    bench.run(**suite(bench, sample=40))
    assert "needs 20 calls, for about $0.02" in bench.curator("job", "extend", 1, "--cases", 60).stderr
    bench.curator("job", "extend", 1, "--repeats", 2)
    assert "already" in bench.curator("job", "extend", 1, "--cases", 60, "--repeats", 2).stderr
    result = bench.result("job", "wait", 1)
    good, bad = result["models"]
    assert (good["graded"], len(bench.provider.to("good")), len(set(bench.provider.places("good")))) == (120, 120, 60)
    assert (pick(bad, "graded", "error_rate"), bad["pass_all_k"], bad["dropped"]["holds"]) == (
        (30, 0),
        {"1": 0, "2": None},
        True,
    )
    assert [pick(each, "cases_before", "repeats_before") for each in result["extensions"]] == [(40, 1), (60, 1)]
    bench.curator("job", "export", 1, "report.xlsx")


def test_running_job_can_be_extended(bench):
    bench.provider.hold(*((case, 1) for case in range(1, 7)))
    bench.queue(cases=6, steps=1, sample=2)
    bench.start("supervisor")
    bench.wait_for_requests(1)
    bench.curator("job", "extend", 1, "--cases", 6, "--repeats", 2)
    bench.provider.gate.set()
    [model] = bench.result("job", "wait", 1)["models"]
    assert (pick(model, "graded", "lost_calls"), len(bench.provider.requests)) == ((12, 0), 12)
