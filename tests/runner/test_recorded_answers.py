"""Answers that were given elsewhere run as a lane, and no model is called for them."""

import json

import pytest

from tests.support.bench import by_name, letters, pick, wait_until
from tests.support.judging import verdict

RECORDED = {"name": "production", "provider": "recorded", "answers": "answers.jsonl"}


def line(case, wrong=(), steps=2, **keys):
    answers = {f"Q{step}": "no" if step in wrong else f"answer {step} to letter {case}" for step in range(1, steps + 1)}
    return {"id": f"L{case}", "answers": answers, **keys}


def record(bench, *lines):
    (bench.folder / "answers.jsonl").write_text("".join(json.dumps(each) + "\n" for each in lines))


def test_recorded_answers_race_a_live_model_at_their_own_cost(bench):
    record(bench, *(line(case, wrong=[case], cost_usd=1.01, time_s=3) for case in (3, 2, 1)))
    result = bench.run(models=[RECORDED, "one"], max_cost_usd=0.5)
    production = by_name(result)["production"]
    assert pick(production, "correct", "graded", "cost_usd", "paid_usd", "recorded") == (4, 6, 3.03, 0, True)
    assert (production["duration_s"], production["latency_p95_s"]) == (None, 3)
    assert (result["paid_usd"], result["state"], len(bench.provider.requests)) == (0.006, "completed", 6)


def test_missing_answer_is_an_error_and_a_missing_cost_is_unknown(bench):
    record(bench, line(1, cost_usd=1), line(2) | {"answers": {"Q1": None, "q2": "answer 2 to letter 2"}}, line(9))
    done = bench.curator("run", bench.suite(models=[RECORDED, "one"]), "--json")
    production = by_name(json.loads(done.stdout))["production"]
    assert pick(production, "correct", "graded", "errors", "cost_usd") == (3, 3, 3, None)
    assert '"L9"' in done.stderr
    assert "no recorded answer to 3 of the job's 6 steps" in done.stderr


def test_each_trial_has_its_own_answers(bench):
    record(bench, line(1), line(1, wrong=[1], trial=2))
    bench.run(cases=1, models=[RECORDED], repeats=2)
    verdicts = [pick(step, "trial", "final_verdict") for step in bench.details(1) if step["step"] == "Q1"]
    assert verdicts == [(1, True), (2, False)]


def test_gates_and_a_judge_apply_and_only_the_judge_is_called(bench):
    record(bench, line(1, steps=1), line(2, wrong=[1], steps=1))
    step = {"name": "Q1", "instruction": "Question 1: {{text}}", "grader": "judge"}
    step |= {"options": {"model": "umpire", "rubric": "It answers."}, "gates": [{"name": "no", "forbid": "^no$"}]}
    bench.provider.script = lambda _request: verdict()
    result = bench.run(cases=2, steps=[step], models=[RECORDED], judges=[bench.model("umpire")])
    assert pick(result["models"][0], "graded", "gate_violations") == (2, 1)
    assert {request.model for request in bench.provider.requests} == {"umpire"}
    assert result["paid_usd"] == result["judge_cost_usd"] > 0


def test_number_keeps_its_digits(bench):
    numbers = ["1.10", "1000.00", "12345678901234567.89"]
    lines = [f'{{"id": {case}, "answers": {{"Q1": {number}}}}}' for case, number in enumerate(numbers)]
    (bench.folder / "answers.jsonl").write_text("\n".join(lines))
    cases = [{"id": str(case), "input": f"Bill {case}.", "expected": number} for case, number in enumerate(numbers)]
    assert bench.run(cases=cases, steps=1, models=[RECORDED])["models"][0]["correct"] == 3


def test_failure_that_was_paid_for_counts_in_the_cost_once(bench):
    record(bench, line(1, cost_usd=1), line(2, cost_usd=2), {"id": "L3", "answers": {"Q1": None}, "cost_usd": 5})
    before = by_name(bench.run(models=[RECORDED, "one"]))["production"]
    bench.curator("job", "retry", 1)
    after = by_name(bench.result("job", "wait", 1))["production"]
    assert pick(before, "graded", "errors", "cost_usd") == pick(after, "graded", "errors", "cost_usd") == (4, 2, 8)


def test_tool_calls_reach_the_gates_and_unknown_ones_are_an_error(bench):
    step = {"name": "Q1", "instruction": "Question 1: {{text}}", "tools": [{"name": "pay"}]}
    step |= {"gates": [{"name": "never pay", "forbid_action": "pay"}]}
    paid = {"Q1": [{"name": "pay", "arguments": {"amount": 5}}]}
    record(bench, line(1, steps=1, tool_calls=paid), line(2, steps=1, tool_calls={"Q1": []}), line(3, steps=1))
    done = bench.curator("run", bench.suite(steps=[step], models=[RECORDED]), status=1)
    assert 'that lack "tool_calls" count as errors' in done.stderr
    assert [pick(step, "status", "broken_gates") for step in bench.details(1)] == [
        ("answered", ["never pay"]),
        ("answered", []),
        ("error", []),
    ]

    endpoint = {"name": "agent", "provider": "http", "url": bench.provider.url, "body": {"q": "{{prompt}}"}}
    refused = bench.curator("run", bench.suite(steps=[step], models=[endpoint]), status=2)
    assert "lists its tool calls" in refused.stderr


def test_new_file_makes_a_comparable_job_and_the_earlier_keeps_its_answers(bench):
    record(bench, *map(line, (1, 2, 3)))
    bench.run(models=[RECORDED])
    record(bench, line(1), line(2, wrong=[2]), line(3))
    bench.run(models=[RECORDED])
    assert bench.result("job", "compare", 1, 2)["models"][0]["broken"] == ["L2"]
    assert bench.result("job", "again", 1)["models"][0]["correct"] == 6
    assert "no model to apply" in bench.curator("job", "apply", 1, "--model", "production", status=2).stderr


def test_lane_that_is_killed_goes_on_and_counts_each_answer_once(bench):
    record(bench, *(line(case, cost_usd=0.01) for case in range(1, 3001)))
    job = bench.queue(cases=letters(3000, 2), models=[RECORDED])
    bench.start("supervisor")
    wait_until(lambda: bench.sql("SELECT 1 FROM step_results LIMIT 1"))
    bench.kill_everything()
    assert pick(bench.result("job", "wait", job)["models"][0], "correct", "graded", "cost_usd") == (6000, 6000, 30)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"id": "L2", "answers": ', "Line 2: It is not one JSON object"),
        ('{"id": "L2"}', 'Line 2: It lacks "answers"'),
        ('{"id": "L2", "answers": {"Q9": "a"}}', 'Line 2: There is no step "Q9"'),
        ('{"id": "l1", "answers": {"Q1": "a"}}', "has this answer twice"),
        ('{"id": "L2", "answers": {"Q1": "a"}, "cost_usd": "0,5"}', '"cost_usd" must be a number'),
        ('{"id": "L2", "answers": {"Q1": "a"}, "time_s": NaN}', '"time_s" must be a number'),
    ],
)
def test_faulty_line_is_named_and_nothing_is_stored(bench, text, cause):
    (bench.folder / "answers.jsonl").write_text(f"{json.dumps(line(1))}\n{text}\n")
    assert cause in bench.curator("run", bench.suite(models=[RECORDED]), status=2).stderr
    assert [bench.sql(f"SELECT * FROM {table}") for table in ("batches", "recordings", "recorded_answers")] == [[]] * 3
