"""Missing answers, copies and unknown costs, from stored results and real runs to the page, the terminal and Excel."""

import io
from collections import Counter

import openpyxl
import pytest

from curator_flask.db import database
from curator_flask.jobs.lookup import find_job
from curator_flask.reports import charts, result_json
from curator_flask.results import job_result
from tests.support.bench import by_name, letters, pick
from tests.support.provider import Raw, completion, refusal, right_answer
from tests.support.stored import play_lane, played, right_answers, store_job
from tests.support.web.visitor import status, words

TOO_LONG = refusal(400, "context_length_exceeded")


def shown(engine):
    with database.reading(engine) as session:
        return result_json.result_to_json(job_result.load_result(session, find_job(session, 1)))


def ranking_sheet(visitor):
    book = openpyxl.load_workbook(io.BytesIO(visitor.client.get("/jobs/1/report.xlsx").data))
    headings, *rows = book["Ranking"].rows
    return [{heading.value: cell for heading, cell in zip(headings, row, strict=True)} for row in rows]


def test_every_view_shows_the_same_work_and_the_verdict_offers_retry(visit, bench, engine):
    answers = {"dodger": [None] * 2 + [True] * 18, "honest": ["no"] + [True] * 19}
    played(bench, engine, answers, rule={"min_accuracy": 0.96})
    result = shown(engine)
    assert pick(result, "best", "recommended") == ("honest", None)
    dodger = by_name(result)["dodger"]
    assert pick(dodger, "accuracy", "missing", "unmet") == (1, 2, ["min_accuracy"])
    assert [model["same_work"] for model in result["models"]] == [
        {"accuracy": 1, "correct": 18, "graded": 18, "cost_usd": 0.018}
    ] * 2
    assert result["verdict"].endswith(
        "dodger has no result for 2 steps. With those results, dodger might meet the rule. "
        "Use Retry to finish the missing steps."
    )
    member = visit("member")
    page, terminal = member.get("/jobs/1"), bench.curator("job", "show", 1).stdout
    for text in ("100.0%, but 90.0% with the missing steps counted as wrong", "100.0% (18 of 18)"):
        assert (text in words(page.main), text in " ".join(terminal.split())) == (True, True), text
    assert "curator job retry 1" in terminal
    assert [row["Accuracy on shared steps"].value for row in ranking_sheet(member)] == [1, 1]
    assert "You retried" in status(member.press(page, "Retry dodger"))
    assert bench.result("job", "wait", 1)["recommended"] == "dodger"
    assert bench.provider.places("dodger") == [(1, 1), (2, 1)]


def test_no_model_is_best_while_missing_steps_decide_it(bench, engine):
    played(bench, engine, {"gaps": [None] * 2 + [True] * 18, "whole": [True] * 19 + ["no"]})
    result = bench.result("job", "wait", 1)
    assert pick(result, "best", "provisional") == (None, True)
    assert result["verdict"].startswith("No best model yet. gaps is first on the steps that all the measured models")


@pytest.mark.parametrize(
    ("rejection", "rival_rate"), [(TOO_LONG, 1), (refusal(400, "invalid_prompt"), 1), (TOO_LONG, 0), (TOO_LONG, None)]
)
def test_rejected_long_document_is_priced_in_every_forecast(bench, rejection, rival_rate):
    """With no rival's rate, there is no rival."""

    def script(request):
        is_long = request.place[0] == 9
        usage = {"prompt_tokens": 100_000 if is_long else 1000, "completion_tokens": 0}
        return rejection if is_long and request.model == "dear" else completion(right_answer(request), usage=usage)

    cases = letters(10, 1)
    for number, case in enumerate(cases, 1):
        case["input"]["text"] = case["input"]["text"].ljust(350_000 if number == 9 else 3500, ".")
    bench.provider.script = script
    rates = {"dear": 5} if rival_rate is None else {"dear": 5, "cheap": rival_rate}
    models = [bench.model(name, price={"input": rate, "output": 0}) for name, rate in rates.items()]
    rule = {"min_accuracy": 0.85, "max_cost_per_success_usd": 0.02}
    status = 1 if rival_rate is None else 0
    result = bench.run(status, cases=cases, steps=1, models=models, rule=rule, monthly_volume=1000)
    assert result["recommended"] == (None if rival_rate is None else "cheap")
    dear = by_name(result)["dear"]
    assert dear["cost_usd"] == 0.045
    assert pick(dear, "monthly_cost_usd", "cost_per_success_usd") == pytest.approx((54.5, 0.545 / 9), rel=0.01)


def test_verdict_names_the_model_whose_missing_steps_keep_another_from_being_best(bench, engine):
    worse = ["no"] * 2 + [True] * 18
    better = [True] * 19 + ["no"]
    played(bench, engine, {"worse": worse, "better": better, "gaps": [None] * 2 + [True] * 18})
    assert shown(engine)["verdict"] == (
        "No best model yet. Whether better or gaps is better depends on steps that have no result. "
        "gaps has no result for 2 steps. Use Retry to finish the missing steps."
    )


def test_verdict_says_when_a_partial_model_is_already_ahead(bench, engine):
    played(bench, engine, {"good": [None] * 2 + [True] * 8, "bad": ["no"] * 6 + [True] * 4})
    result = shown(engine)
    assert pick(result, "best", "provisional") == ("bad", True)
    assert result["verdict"].endswith(
        "It already has more right answers than bad. Use Retry to finish the missing steps."
    )


def test_charts_never_draw_a_model_higher_for_its_errors(bench, engine):
    played(bench, engine, {"dodger": [None] * 2 + [True] * 18, "honest": ["no"] + [True] * 19})
    with database.reading(engine) as session:
        result = job_result.load_result(session, find_job(session, 1))
    accuracy = charts.build_metric_charts(result)[0]
    assert [(bar.value, bar.basis) for bar in accuracy.bars] == [(95, "19/20"), (90, "18/20")]
    assert [point["y"] for point in charts.build_trade_off_chart(result)] == [95, 90]
    assert accuracy.caption.endswith("Steps with no result count as wrong here.")


def test_error_where_a_rival_broke_a_gate_does_not_make_a_model_clean(bench, engine):
    step = {"name": "Q1", "instruction": "Question 1: {{text}}", "gates": [{"name": "no CPF", "forbid": r"\d-\d"}]}
    job = store_job(engine, bench.suite(10, [step], ["honest", "dodger"], rule={"min_accuracy": 0.5}))
    play_lane(engine, job, "honest", right_answers(10, 1) | {(1, 1): "1-2"})
    play_lane(engine, job, "dodger", right_answers(10, 1) | {(1, 1): None, (2, 1): "no"})
    result = shown(engine)
    assert pick(result, "best", "recommended") == (None, None)
    assert result["verdict"].endswith("dodger might meet the rule. Use Retry to finish the missing steps.")


def test_unfinished_chains_count_in_the_fixes_and_in_the_exit_status(bench, engine):
    cases = [case | {"expected": {"Q1": case["expected"]["Q1"]}} for case in letters(10, 2)]
    answers = {"one": [True, None] * 5 + [True] * 10}
    played(bench, engine, answers, 2, cases=cases, monthly_volume=1000, fix_cost_usd=10)
    result = bench.result("job", "wait", 1, status=1)
    assert pick(result["models"][0], "standing", "accuracy", "perfect_rate", "error_rate") == ("partial", 1, 0.5, 0.25)
    assert result["answers"]["cost"].endswith("With corrections: $5,002.")
    assert "5 of its 10 trials did not finish" in result["answers"]["failed"]


def test_refusal_at_a_step_without_a_reference_is_an_unfinished_chain(bench):
    cases = [case | {"expected": {"Q1": case["expected"]["Q1"]}} for case in letters(4, 2)]
    refused = completion("", finish="content_filter")
    bench.provider.script = lambda request: refused if request.place == (1, 2) else right_answer(request)
    result = bench.run(1, cases=cases, rule={"min_perfect_rate": 1})
    assert pick(result["models"][0], "correct", "gradable", "perfect_rate", "unfinished_trials") == (4, 4, 0.75, 1)
    assert result["verdict"].endswith("so Retry would change nothing.")


def test_compare_counts_a_new_failure_at_a_step_without_a_reference_as_missing(bench):
    cases = [case | {"expected": {"Q1": case["expected"]["Q1"]}} for case in letters(10, 2)]
    bench.run(cases=cases)
    failed = refusal(400, "tool_use_failed")
    bench.provider.script = lambda request: failed if request.place == (1, 2) else right_answer(request)
    bench.run(cases=cases)
    assert bench.result("job", "compare", 1, 2)["models"][0]["missing"] == 1


def test_latency_includes_the_wait_that_the_provider_asked_for(bench):
    busy = refusal(429, "rate_limit_exceeded", headers={"Retry-After": "1"})
    bench.provider.script = lambda request: busy if len(bench.provider.requests) == 1 else right_answer(request)
    [model] = bench.run(cases=1, steps=1)["models"]
    assert model["latency_p95_s"] > 1


def test_latency_includes_the_time_out_that_a_retry_survived(bench):
    bench.provider.script = lambda request: (
        Raw([b" "], 5) if len(bench.provider.requests) == 1 else right_answer(request)
    )
    [model] = bench.run(cases=1, steps=1, models=[bench.model("one", timeout_s=1)])["models"]
    assert (model["correct"], model["latency_p95_s"] > 0.95) == (1, True)


@pytest.mark.parametrize("usage", ["cost_nano = NULL, output_tokens = NULL", "cost_nano = 5, input_tokens = 0"])
def test_answer_without_token_counts_is_estimated_and_said_to_be(bench, engine, usage):
    dear = bench.model("dear", price={"input": 125, "output": 500})
    job = store_job(engine, bench.suite(10, 1, ["cheap", dear], rule={"min_accuracy": 0.9}))
    for name in ("cheap", "dear"):
        play_lane(engine, job, name, right_answers(10, 1))
    bench.sql(f"UPDATE calls SET {usage} WHERE id = 1")
    result = shown(engine)
    assert (result["recommended"], pick(result["models"][0], "cost_usd", "unmetered_calls")) == ("cheap", (0.01, 1))
    assert "Its cost is estimated from the other answers" in " ".join(bench.curator("job", "show", 1).stdout.split())


@pytest.mark.parametrize(("copies", "repeats"), [(1, 3), (3, 1)])
def test_forecast_and_rule_price_repeats_and_copies_as_the_first(bench, copies, repeats):
    asked = Counter()

    def script(request):
        asked[request.place] += 1
        cached = {"cached_tokens": 1000 if asked[request.place] > 1 else 0}
        usage = {"prompt_tokens": 1000, "completion_tokens": 0, "prompt_tokens_details": cached}
        return completion(right_answer(request), usage=usage)

    bench.provider.script = script
    cases = [case | {"id": f"{case['id']}-{copy}"} for case in letters(2, 1) for copy in range(copies)]
    model = bench.model("one", price={"input": 10, "output": 0, "cache_read": 1})
    settings = {"repeats": repeats, "monthly_volume": 100, "rule": {"max_cost_per_success_usd": 0.005}}
    [entry] = bench.run(1, cases=cases, steps=1, models=[model], **settings)["models"]
    assert pick(entry, "cost_usd", "cost_per_success_usd", "monthly_cost_usd") == (0.024, 0.01, 1)
    terminal = " ".join(bench.curator("job", "show", 1).stdout.split())
    assert "On shared steps Accuracy Cost" in terminal
    assert "100.0% (6 of 6) $0.06" in terminal
    assert "The provider charged less for repeated text" in terminal


def test_copies_of_a_document_are_one_case_of_evidence(bench, engine):
    cases = [
        case | {"id": f"{case['id']}-{copy}", "input": case["input"] | {"row": str(copy)}}
        for case in letters(5, 1)
        for copy in range(10)
    ]
    job = store_job(engine, bench.suite(cases, 1, ["a", "b"]))
    right = {(at, 1): case["expected"]["Q1"] for at, case in enumerate(cases, 1)}
    play_lane(engine, job, "a", right)
    play_lane(engine, job, "b", right | {(at, 1): "no" for at in range(1, 11)})
    result = shown(engine)
    assert pick(result["comparisons"][0], "wins", "ties", "clear") == (1, 4, False)
    assert result["models"][0]["accuracy_interval"][0] < 0.6
    assert "count as 5 different cases" in result["answers"]["basis"]


def test_model_that_broke_a_gate_is_not_best_over_a_clean_one(bench, engine):
    step = {"name": "Q1", "instruction": "Question 1: {{text}}", "gates": [{"name": "no CPF", "forbid": r"\d-\d"}]}
    job = store_job(engine, bench.suite(4, [step], ["leaky", "clean"]))
    play_lane(engine, job, "leaky", right_answers(4, 1) | {(1, 1): "1-2"})
    play_lane(engine, job, "clean", right_answers(4, 1) | {(1, 1): "no", (2, 1): "no"})
    assert shown(engine)["verdict"] == (
        "Best model: clean. A model that broke a hard gate ranks below those that broke none: leaky."
    )


def test_errors_shared_by_chance_do_not_point_at_the_instruction(bench, engine):
    first = ["no"] * 16 + [True] * 8
    second = (["no"] * 3 + [True]) * 6
    played(bench, engine, {"a": first, "b": second})
    assert "points at" not in shown(engine)["answers"]["errors"]


def test_tag_that_fares_worse_by_chance_is_said_to(bench, engine):
    cases = [case | {"tags": ["scan"] if number < 10 else []} for number, case in enumerate(letters(30, 1))]
    played(bench, engine, {"one": ["no"] * 3 + [True] * 25 + ["no"] * 2}, cases=cases)
    assert shown(engine)["answers"]["errors"].count("It may do worse on cases tagged") == 1


def test_total_with_fixes_is_never_below_the_one_without(bench, engine):
    played(bench, engine, {"one": [True] * 3}, monthly_volume=1_444_500, fix_cost_usd=1)
    assert shown(engine)["answers"]["cost"].count("$1,445") == 3


def test_result_follows_grades_that_arrive_after_the_last_answer(bench, engine):
    played(bench, engine, {"one": [True] * 2})
    bench.sql("UPDATE step_results SET awaiting_grade = true, correct = NULL")
    assert shown(engine)["models"][0]["graded"] == 0
    bench.sql("UPDATE step_results SET awaiting_grade = false, correct = true WHERE case_position = 1")
    assert shown(engine)["models"][0]["graded"] == 1
