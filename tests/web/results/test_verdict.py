"""The verdict, the rule and the scorecard, from stored results to pages, JSON and Excel."""

import io
import re

import openpyxl
import pytest

from curator_flask.db import database
from curator_flask.jobs.lookup import find_job
from curator_flask.reports import result_json
from curator_flask.results import job_result
from tests.support.bench import by_name, letters, pick
from tests.support.provider import Raw, right_answer
from tests.support.stored import play_lane, played, store_job
from tests.support.web.visitor import errors, status, words

GATED = [{"name": "Q1", "instruction": "Question 1: {{text}}", "gates": [{"name": "no CPF", "forbid": r"\d{3}-\d\d"}]}]


def shown(engine, job=1):
    with database.reading(engine) as session:
        return result_json.result_to_json(job_result.load_result(session, find_job(session, job)))


def priced(bench, **dollars):
    return [
        bench.model(name, price=rate and dict.fromkeys(("input", "output"), rate * 4000))
        for name, rate in dollars.items()
    ]


def right(count, of):
    return [True] * count + ["no"] * (of - count)


def three_models(bench, engine, **suite):
    """Of 40 cases, top gets 38 right at $2 an answer, fair 35 at $1, and poor 20 at $0.10. The last ten are hard."""
    cases = [case | {"tags": ["hard"] if number >= 30 else []} for number, case in enumerate(letters(40, 1))]
    job = store_job(engine, bench.suite(cases, 1, priced(bench, top=2, fair=1, poor=0.1), **suite))
    for name, count in {"top": 38, "fair": 35, "poor": 20}.items():
        play_lane(engine, job, name, {(c, 1): f"answer 1 to letter {c}" if c <= count else "no" for c in range(1, 41)})


def test_page_terminal_json_and_excel_give_one_verdict(visit, bench, engine):
    three_models(bench, engine, rule={"min_accuracy": 0.8}, monthly_volume=500, fix_cost_usd=11)
    result, reviewer = shown(engine), visit("reviewer")
    assert pick(result, "best", "recommended") == ("top", "fair")
    assert [pick(model, "unmet", "unconfirmed") for model in result["models"]] == [
        ([], []),
        ([], ["min_accuracy"]),
        (["min_accuracy"], []),
    ]
    assert pick(by_name(result)["fair"], "cost_per_success_usd", "cost_per_success_with_fixes_usd") == (
        40 / 35,
        95 / 35,
    )
    assert result["verdict"].startswith("Recommended model: fair. 2 models meet the rule")
    answers = result["answers"]
    assert answers["basis"] == "From 73.6% to 94.6%, on other cases like these. Here fair got 87.5% right, on 40 cases."
    assert answers["lead"] == (
        "No. Its difference from top may be only luck. Of 40 cases, fair did better than top on 0, and worse on 3. "
        "Confirming a gap of this size takes about 130 cases in a new job, or 210 in total if you extend this one "
        "(an 80% chance of detecting it)."
    )
    assert answers["cost"] == (
        "fair would cost about $500 a month, for 500 cases. The cheapest model is poor. "
        "fair – Accuracy: 87.5%; Monthly cost: $500; With corrections: $1,188. "
        "top – Accuracy: 95.0%; Monthly cost: $1,000; Difference: $500 more; With corrections: $1,275. "
        "poor – Accuracy: 50.0%; Monthly cost: $50.00; Difference: $450 less; With corrections: $2,800."
    )
    assert "Only 2 of those were missed by every model, so the likely cause is the model" in answers["errors"]
    assert 'It does worse on cases tagged "hard", with 5 of 10' in answers["errors"]

    page, terminal = reviewer.get("/jobs/1"), bench.curator("job", "show", 1).stdout
    book = openpyxl.load_workbook(io.BytesIO(reviewer.client.get("/jobs/1/report.xlsx").data))
    summary = " ".join(str(row[1]) for row in list(book["Summary"].values)[2:])
    openings = [text.partition(" fair – ")[0] for text in answers.values()]
    why_not = ["a fully right case costs $2.11, against $1.14", "Accuracy: 50.0%, where the rule asks for at least 80%"]
    for text in [*openings, "$450 less", *why_not, *result["rollout"], "the true figure could be 73.6% to 94.6%"]:
        assert (text in words(page.main), text in terminal, text in summary) == (True, True, True), text
    headings, *rows = book["Ranking"].values
    fair = dict(zip(headings, rows[1], strict=True))
    assert pick(fair, "Accuracy to expect, from (95%)", "Accuracy to expect, to (95%)") == pytest.approx(
        result["models"][1]["accuracy_interval"]
    )
    assert pick(fair, "Cases fully right", "Accuracy: tag hard", "Decision rule") == (0.875, 0.5, "Recommended")
    assert words(reviewer.get("/").select_one(".job-outcome")) == "fair Recommended 87.5% (35 of 40)"


@pytest.mark.parametrize(
    ("rule", "recommended", "unmet"),
    [
        ({}, None, []),
        ({"min_accuracy": 0.5}, "poor", []),
        ({"min_accuracy": 1}, None, ["min_accuracy"]),
        ({"min_accuracy": 0.8, "tags": {"HARD": {"min_accuracy": 0.8}}}, "top", ["tags.HARD.min_accuracy"]),
        (
            {"min_perfect_rate": 0.9, "max_cost_per_success_usd": 1},
            None,
            ["min_perfect_rate", "max_cost_per_success_usd"],
        ),
    ],
)
def test_rule_recommends_and_gates_a_release(bench, engine, rule, recommended, unmet):
    three_models(bench, engine, rule=rule)
    result = bench.result("job", "wait", 1, status=int(bool(rule) and not recommended))
    assert (result["recommended"], by_name(result)["fair"]["unmet"]) == (recommended, unmet)
    assert result["verdict"].startswith("Recommended" if recommended else "No model qualifies." if rule else "Best")


def test_partial_model_is_never_recommended_and_an_unknown_cost_comes_last(bench, engine):
    job = store_job(engine, bench.suite(4, 1, priced(bench, cheap=1, unknown=None, dear=2), rule={"min_accuracy": 0.5}))
    for name, cases in {"cheap": 3, "unknown": 4, "dear": 4}.items():
        play_lane(engine, job, name, {(case, 1): f"answer 1 to letter {case}" for case in range(1, cases + 1)})
    result = shown(engine)
    assert (result["recommended"], [pick(pair, "a", "b") for pair in result["comparisons"]]) == (
        "dear",
        [("dear", "unknown")],
    )


def test_figure_that_would_round_onto_its_limit_shows_more_digits(visit, bench, engine):
    played(bench, engine, {"one": right(2, 3)}, rule={"min_accuracy": 0.667})
    assert "Accuracy: 66.67%, where the rule asks for at least 66.7%" in shown(engine)["verdict"]


@pytest.mark.parametrize(
    ("answers", "suite", "said"),
    [
        ({"a": [True], "b": ["no"]}, {}, "There are too few cases to decide on"),
        ({"a": right(3, 4)}, {}, "There is only one model"),
        ({"a": [None] * 3, "b": [None] * 3}, {}, "Nothing was graded"),
        ({"a": right(20, 20), "b": right(20, 20)}, {}, "They may still differ"),
        ({"a": right(0, 5), "b": right(0, 5)}, {}, "No model got anything right"),
        ({"a": right(0, 5), "b": right(0, 5)}, {"rule": {"max_error_rate": 0}}, "No model qualifies"),
        ({"a": right(1, 5), "b": right(0, 5)}, {"rule": {"max_error_rate": 0}}, "sets no minimum for quality"),
        ({"a": right(2, 2), "b": right(1, 2)}, {"grading": "manual", "rule": {"min_accuracy": 0}}, "qualifies yet"),
        ({"a": right(2, 2)}, {"repeats": 3, "rule": {"min_pass_all": 0}}, "No model qualifies"),
    ],
    ids=[
        "one case",
        "one model",
        "nothing graded",
        "all right",
        "all wrong",
        "all wrong under a rule",
        "no minimum",
        "pending",
        "too few trials",
    ],
)
def test_thin_evidence_gives_a_sentence_and_no_false_confidence(visit, bench, engine, answers, suite, said):
    played(bench, engine, answers, **suite)
    member, result = visit("member"), shown(engine)
    text = " ".join(words(member.get(path).main) for path in ("/jobs/1", "/jobs/1/scorecard", "/jobs/1/mix"))
    assert said in text
    assert not re.search(r"\b(nan|None|inf|equal)\b|clearly (more|less|ahead)", re.sub("None (of|has)", "", text))
    assert not any(pair["clear"] for pair in result["comparisons"])
    for model in result["models"]:
        assert (model["accuracy"] is None) == (model["accuracy_interval"] is None) == (model["perfect_rate"] is None)
        assert (model["cost_per_success_usd"] is None) == (not model["trials_passed"])
    assert member.client.get("/jobs/1/report.xlsx").status_code == 200


def test_checks_marks_and_time_outs_reach_the_scorecard(visit, bench, engine):
    cases = [case | {"expected": {"Q1": '{"a": 1, "b": 2, "c": 3}'}} for case in letters(3, 1)]
    replies = {1: '{"a": 1, "b": 2, "c": 0}', 2: '{"a": 1, "b": 2, "c": 3}', 3: Raw([b" "], 5)}
    bench.provider.script = lambda request: replies[request.place[0]]
    [model] = bench.run(1, cases=cases, steps=1, models=[bench.model("one", timeout_s=1, max_attempts=1)])["models"]
    assert pick(model, "criteria_coverage", "perfect_rate", "error_rate") == (5 / 6, 1 / 3, 1 / 3)
    assert model["latency_p95_s"] > 0.85 > model["latency_p50_s"]
    visit("reviewer").press("/jobs/1/steps/1", "Incorrect I")
    assert shown(engine)["models"][0]["criteria_coverage"] == 3 / 6


def test_slices_have_their_own_scorecard_and_show_where_the_leader_loses(visit, bench, engine):
    cases = [case | {"tags": ["Scan" if n % 2 else "scan"] if n < 12 else []} for n, case in enumerate(letters(40, 2))]
    lead, rival = [True, "no"] * 12 + [True] * 56, [True] * 24 + ["no", True] * 28
    played(bench, engine, {"lead": lead, "rival": rival}, 2, cases=cases)
    assert sorted(shown(engine)["leader_loses"], key=str) == [
        {"tag": "scan", "step": None, "to": "rival", "clear": True},
        {"tag": None, "step": "Q2", "to": "rival", "clear": True},
    ]
    reviewer = visit("reviewer")
    assert "24 of 24 right, against 12 of 24. That is more than chance." in reviewer.get("/jobs/1").text
    page = reviewer.get("/jobs/1/scorecard?tag=scan&step=1")
    assert [words(cell) for cell in page.select(".quality tbody td")[:3:2]] == ["100.0% 12 of 12", "100.0% of 12 cases"]
    part = bench.result("job", "scorecard", 1, "--tag", "SCAN")
    assert [pick(model, "graded", "perfect_rate", "cost_per_success_usd") for model in part["models"]] == [
        (24, 0, None),
        (24, 1, 0.002),
    ]
    assert pick(part["comparisons"][0], "wins", "losses", "ahead") == (0, 12, "rival")
    assert len(reviewer.get("/jobs/1/cases?tag=scan").select(".matrix tbody tr")) == 12


def test_errors_that_every_model_makes_point_at_the_instruction(bench, engine):
    played(bench, engine, {"a": [True, "x"] * 4 + [True] * 16, "b": [True, "y"] * 5 + ["y", True] + [True] * 12}, 2)
    assert shown(engine)["answers"]["errors"] == (
        'The step "Q2" has the most: 4 of the 4 wrong answers of a. '
        "Every model got 4 of those wrong, so check the instruction and the references."
    )


def test_step_that_every_model_does_badly_is_named_even_on_other_cases(bench, engine):
    played(bench, engine, {"a": [True, "x"] * 4 + [True] * 12, "b": [True] * 10 + [True, "y"] * 5}, 2)
    assert "a weak point of every model" in shown(engine)["answers"]["errors"]


def test_unconfirmed_condition_says_how_few_cases_stand_behind_it(bench, engine):
    cases = [case | {"expected": {}} if number >= 8 else case for number, case in enumerate(letters(10, 1))]
    job = store_job(engine, bench.suite(cases, 1, repeats=2, rule={"min_pass_all": 0.9}))
    answers = {(case, 1, trial): f"answer 1 to letter {case}" for case in range(1, 11) for trial in (1, 2)}
    play_lane(engine, job, "one", answers)
    assert "with 8 cases the true figure" in shown(engine)["verdict"]


def test_rule_is_typed_frozen_and_shown_as_changed(visit, bench, engine):
    three_models(bench, engine, rule={"min_accuracy": 0.9})
    member = visit("member")
    for typed, field, message in [
        ({"0-min_accuracy": "0,8"}, "0-min_accuracy", "This would be 0.8%"),
        ({"0-min_accuracy": "101"}, "0-min_accuracy", "from 0 to 100"),
        ({"1-min_accuracy": "50"}, "1-tag", "Name the tag"),
        ({"1-tag": "soft", "1-min_accuracy": "50"}, "", "which no case has"),
    ]:
        assert message in errors(member.press("/batches/1/rule", "Save", **typed))[field]
    typed = {"0-min_accuracy": "82,5 %", "1-tag": "hard", "1-max_latency_p95_s": "2"}
    member.press(member.press("/batches/1/rule", "Save", **typed), "Save")
    assert bench.sql("SELECT version FROM batches") == [(2,)]
    page = member.get("/jobs/1")
    assert (shown(engine)["recommended"], "decision rule has changed" in page.text) == ("top", True)
    page = member.press(page, "Use the batch's new rule for this job")
    assert "The rule was changed after the job started" in words(page.select_one("#verdict"))
    result = shown(engine)
    assert pick(result, "recommended", "rule") == ("fair", {"min_accuracy": 0.825, "tags.hard.max_latency_p95_s": 2})
    assert pick(result["rule_changes"][0], "by", "was") == ("member@example.org", {"min_accuracy": 0.9})


def test_broken_gate_outweighs_a_right_answer_until_it_is_marked_a_grader_defect(visit, bench, engine):
    cases = [letters(1, 1)[0] | {"expected": {"Q1": "123-45"}}, letters(2, 1)[1] | {"expected": {}}]
    job = store_job(engine, bench.suite(cases, GATED, rule={"min_accuracy": 0.5}))
    play_lane(engine, job, "one", {(1, 1): "123-45", (2, 1): "<think>123-45</think>fine"})
    member = visit("member")
    member.press("/jobs/1/steps/1", "Correct C")
    [model] = shown(engine)["models"]
    assert pick(model, "accuracy", "perfect_rate", "gate_violations", "unmet") == (1, 0, 1, ["max_gate_violations"])
    assert [words(row) for row in member.get("/jobs/1/cases?show=gates").select(".matrix tbody tr")] == ["L1 ⊘"]
    member.press("/jobs/1/steps/1", "Correct C", failure_label="grader defect")
    assert pick(shown(engine), "recommended") == ("one",)


def test_gates_are_edited_and_regraded_and_one_that_runs_away_is_not_taken_for_clean(visit, bench, engine):
    played(bench, engine, {"one": [True, "a" * 60 + "!"]}, rule={"min_accuracy": 0})
    member = visit("member")
    [[key]] = bench.sql("SELECT key FROM steps")
    name, pattern, path = "gate-0-name", "gate-0-value", f"/batches/1/graders/{key}"
    assert "not a valid regular expression" in errors(member.press(path, "Save", **{name: "g", pattern: "["}))[pattern]
    for typed, violations, graded in (("letter", 1, 2), (r"(a|aa)+\1$", None, 1)):
        assert "Saved" in status(member.press(path, "Save", **{name: "g", pattern: typed}))
        bench.curator("job", "regrade", 1)
        [model] = shown(engine)["models"]
        assert pick(model, "gate_violations", "graded", "unmet") == (violations, graded, ["max_gate_violations"])


def test_best_model_is_named_with_the_gate_that_it_broke(bench):
    bench.provider.script = lambda request: "123-45" if request.place[0] == 1 else right_answer(request)
    result = bench.run(steps=GATED)
    assert result["verdict"] == 'Best model: one. one broke a hard gate once: "no CPF".'
    assert [row["broken_gates"] for row in bench.details(1)] == [["no CPF"], [], []]
