"""The decision that opens a result: how sure it is, the next best, the next step, volumes and a second currency."""

import io
import json
import re

import openpyxl
import pytest

from tests.support.eight_models import MINI as MIX_FIRST
from tests.support.eight_models import SONNET, store_decision
from tests.support.stored import play_lane, played, right_answers, store_job
from tests.support.web.alerts import store_alerts
from tests.support.web.sharing import FULL, MINI, NANO, race, share
from tests.support.web.visitor import Visitor, errors, words

COUNTS = {FULL: 38, MINI: 35, NANO: 20}


def part(page, selector):
    return words(page.select_one(selector))


def workbook(visitor):
    return openpyxl.load_workbook(io.BytesIO(visitor.client.get("/jobs/1/report.xlsx").data))


@pytest.mark.parametrize(
    ("counts", "suite", "conclusion", "alternative"),
    [
        (
            {FULL: 38, NANO: 20},
            {},
            "The lead is clear.",
            "It saves $1,900 per 1,000 cases. It loses 45.0 points of accuracy: too much to be luck.",
        ),
        (
            {FULL: 38, MINI: 37},
            {},
            "The lead is not clear.",
            "It loses 2.5 points of accuracy, which may be only luck.",
        ),
        ({FULL: 38, MINI: 38}, {}, "The lead is not clear.", "It has the same accuracy in this job."),
        (
            {FULL: 38, NANO: 20},
            {"rule": {"min_accuracy": 0.3}},
            "It is clearly good enough for the rule.",
            "It costs an extra $1,900 per 1,000 cases. It gains 45.0 points of accuracy: too much to be luck.",
        ),
        (
            {FULL: 38, NANO: 20},
            {"rule": {"min_accuracy": 0.9}},
            "Not certain: it may fall below the rule's minimum.",
            "It does not meet the rule.",
        ),
        (
            {FULL: 38, NANO: 20},
            {"rule": {"max_error_rate": 0}},
            "Another model is more accurate.",
            "also meets the rule",
        ),
        (
            {FULL: 38, NANO: 20},
            {"rule": {"min_accuracy": 0.8, "max_error_rate": 0}},
            "Its quality is clearly good enough. It met the rule's other limits in this job.",
            "It does not meet the rule.",
        ),
        (
            {FULL: 38, NANO: 20},
            {"rule": {"max_cost_per_success_usd": 1}, "prices": {FULL: None, NANO: None}},
            "Not certain.",
            "Cost per fully right case: unknown",
        ),
        # The cheaper of the two others that meet the rule, and not the first in the ranking.
        (COUNTS, {"rule": {"min_accuracy": 0.3}}, "It is clearly good enough for the rule.", f"best choice {MINI}"),
        (
            {FULL: 38, NANO: 20},
            {"monthly_volume": 100, "fix_cost_usd": 10},
            "The lead is clear.",
            "It saves $190 a month. Counting corrections, though, it costs an extra $260 a month.",
        ),
        (
            {FULL: 38, NANO: 20},
            {"rule": {"min_accuracy": 0.96}},
            "Not certain.",
            "where the rule asks for at least 96%",
        ),
        (
            {FULL: 25, NANO: 20},
            {"rule": {"min_accuracy": 0.96}},
            "They are clearly not good enough.",
            f"not recommended {FULL}",
        ),
        (
            {FULL: 38, NANO: 20},
            {"rule": {"max_latency_p95_s": 0.01}},
            "Every model missed the rule on these cases.",
            "where the rule asks for at most 0.01 s",
        ),
    ],
)
def test_how_sure_it_is_and_the_next_best(bench, engine, visit, counts, suite, conclusion, alternative):
    race(bench, engine, counts, **suite)
    page = visit("reviewer").get("/jobs/1")
    assert part(page, "#certainty strong") == conclusion
    assert alternative in part(page, "#alternative")


@pytest.mark.parametrize(
    ("kind", "rival", "points"),
    [
        (
            "rule",
            f"{SONNET} is clearly more accurate (99.2%), and costs $3,375 a month.",
            "gains 0.9 points.* may fall below",
        ),
        ("no clear lead", f"The cheapest of them is {MIX_FIRST} (85.8%), at $450 a month.", "loses 2.5 points"),
    ],
)
def test_rival_that_a_reader_would_ask_about_is_named_with_its_cost(bench, engine, visit, kind, rival, points):
    store_decision(bench, engine, kind)
    page = visit("reviewer").get("/jobs/1")
    assert rival in part(page, "#certainty")
    assert re.search(points, part(page, "#alternative"))


def test_points_are_counted_on_shared_steps(bench, engine, visit):
    played(bench, engine, {"gappy": [True] * 19 + [None], "poor": [True] * 9 + ["no"] * 10 + [True]})
    assert "It loses 52.6 points of accuracy on shared steps" in part(visit("reviewer").get("/jobs/1"), "#alternative")


def test_lead_that_rests_on_missing_answers_is_not_put_down_to_chance(bench, engine, visit):
    played(bench, engine, {"gappy": [True] * 37 + [None] * 3, "whole": ["no"] * 8 + [True] * 32})
    page = visit("member").get("/jobs/1")
    assert re.search("The lead is not clear.* Answers are missing", part(page, "#certainty"))
    assert part(page, "#alternative").endswith("but the missing answers could change that.")
    assert part(page, "#answer-lead strong") == "No, because answers are missing."
    assert part(page, "main .primary") == "Retry gappy"


def test_partly_measured_model_is_neither_overlooked_as_the_cheapest_nor_called_fine(bench, engine, visit):
    dear, free = {"input": 90, "output": 90}, {"input": 0, "output": 0}
    models = ["full", bench.model("other", price=dear), bench.model("cheap", price=free)]
    job = store_job(engine, bench.suite(10, 1, models))
    for name, cases in {"full": 10, "other": 10, "cheap": 5}.items():
        play_lane(engine, job, name, {(case, 1): None for case in range(1, 11)} | right_answers(cases, 1))
    page = visit("reviewer").get("/jobs/1")
    assert "Of the fully measured models with a known cost, the cheapest is full." in part(page, "#answer-cost")
    assert part(page, "#answer-failed strong") == "1 model was only partly measured."


def test_nobody_qualifying_is_not_called_clear_while_a_model_is_unmeasured(bench, engine, visit):
    answers = {"poor": ["no"] * 15 + [True] * 5, "gappy": [True] * 10 + [None] * 10}
    played(bench, engine, answers, rule={"min_accuracy": 0.9})
    assert part(visit("reviewer").get("/jobs/1"), "#certainty strong") == "This could still change."


def test_mix_is_named_by_its_steps_on_the_page_in_excel_and_in_the_json(bench, engine, visit):
    store_decision(bench, engine, "mix")
    reviewer = visit("reviewer")
    assert part(reviewer.get("/jobs/1"), ".chosen") == (
        f"Best model Best mix Use these models together: Kind of letter {MIX_FIRST} Deadline {SONNET} "
        "Accuracy 100.0% 120 of 120 answers Monthly cost $1,913 estimated, for 50,000 cases "
        "It was chosen for its accuracy, whatever it costs."
    )
    rows = list(workbook(reviewer)["Summary"].values)[2:9]
    assert rows[:5] == [
        ("Best model", "Best mix"),
        ("Step Kind of letter", MIX_FIRST),
        ("Step Deadline", SONNET),
        ("Accuracy", "100.0% (120 of 120 answers)"),
        ("Monthly cost", "$1,913 (estimated, for 50,000 cases)"),
    ]
    assert [label for label, _text in rows[5:]] == ["How sure is this?", "Next best choice"]
    # The difference is that of the amounts as shown: $3,375 less $1,913, though the mix costs $1,912.50.
    assert "It costs an extra $1,462 a month." in rows[6][1]
    verdict = bench.result("job", "show", 1)["verdict"]
    assert verdict == f"Best model: Best mix (Kind of letter: {MIX_FIRST}; Deadline: {SONNET})."


def test_suggested_mix_is_priced_against_the_recommended_model(bench, engine, visit):
    store_decision(bench, engine, "rule")
    assert part(visit("reviewer").get("/jobs/1/mix?margin=12"), "#mix-cost") == (
        f"This mix would cost about $2,813 a month, against $450 for {MIX_FIRST}. It costs an extra $2,363 a month."
    )


def right(count, of=20):
    return [True] * count + ["no"] * (of - count)


@pytest.mark.parametrize(
    ("answers", "suite", "for_a_member", "for_a_reviewer"),
    [
        ({"a": right(20), "b": right(5)}, {}, "Share this result", "Excel report"),
        ({"a": right(19), "b": right(17)}, {}, "Add cases to be sure", "Excel report"),
        ({"a": right(19), "b": right(19)}, {}, "Share this result", "Excel report"),
        ({"a": right(19)}, {"rule": {"min_accuracy": 0.9}}, "Add cases to be sure", "Excel report"),
        ({"a": right(3, 3)}, {}, "Add cases to be sure", "Excel report"),
        ({"a": right(15), "b": right(5)}, {"rule": {"min_accuracy": 0.9}}, "Try other models", "Excel report"),
        ({"a": right(0), "b": right(0)}, {}, "Look at the answers", "Excel report"),
        ({"a": [None] * 2 + right(18, 18), "b": right(19)}, {}, "Retry a", "Excel report"),
        ({"a": right(20)}, {"grading": "manual"}, "Review the answers", "Review the answers"),
    ],
)
def test_one_button_offers_the_next_step(bench, engine, visit, answers, suite, for_a_member, for_a_reviewer):
    played(bench, engine, answers, **suite)
    for role, label in (("member", for_a_member), ("reviewer", for_a_reviewer)):
        assert [words(button) for button in visit(role).get("/jobs/1").select("main .primary")] == [label]


def play_sample(bench, engine, batch_size, wrong_counts, **suite):
    """Play a job on 20 of a batch's cases, in which each model gets its first few wrong."""
    cases = [{"input": f"Letter {number}", "expected": "yes"} for number in range(batch_size)]
    job = store_job(engine, bench.suite(cases, 1, list(wrong_counts), sample=20, **suite))
    for name, wrong in wrong_counts.items():
        play_lane(engine, job, name, {(case, 1): "no" if case <= wrong else "yes" for case in range(1, 21)})


def test_unclear_lead_offers_more_cases_when_the_batch_has_enough(bench, engine, visit):
    play_sample(bench, engine, 200, {"a": 0, "b": 4})
    member = visit("member")
    page = member.get("/jobs/1")
    assert "about 47 cases in a new job, or 76 in total if you extend this one" in part(page, "#answer-lead")
    assert member.follow(page, "Run more cases to be sure").address == "/jobs/1/extend?cases=76"


def test_next_step_follows_the_batch_as_it_is_now(bench, engine, visit):
    play_sample(bench, engine, 25, {"a": 0, "b": 4})
    member = visit("member")
    assert part(member.get("/jobs/1"), "main .primary") == "Add cases to be sure"
    play_sample(bench, engine, 200, {"a": 0, "b": 4})
    assert part(member.get("/jobs/1"), "main .primary") == "Run more cases to be sure"


def test_no_extension_is_advised_past_the_servers_limit(bench, engine, visit, setting):
    play_sample(bench, engine, 200, {"a": 0, "b": 4})
    setting("max_planned_steps", 100)
    page = visit("member").get("/jobs/1")
    assert "if you extend" not in part(page, "#answer-lead")
    assert part(page, "main .primary") == "Share this result"


def test_cost_limit_is_missed_and_not_unknown_when_no_case_is_fully_right(bench, engine, visit):
    job = store_job(engine, bench.suite(12, 2, ["a"], rule={"max_cost_per_success_usd": 1}))
    play_lane(engine, job, "a", right_answers(12, 2) | {(case, 2): "no" for case in range(1, 13)})
    page = visit("member").get("/jobs/1")
    assert "no case was fully right" in part(page, "#verdict")
    assert "unknown" not in part(page, "#verdict")
    assert part(page, "main .primary") == "Try other models"


def test_monitors_baseline_is_not_offered_more_cases(bench, engine, visit):
    play_sample(bench, engine, 200, {"a": 1}, rule={"min_accuracy": 0.9})
    member = visit("member")
    assert part(member.get("/jobs/1"), "main .primary") == "Run more cases to be sure"
    store_alerts(engine, 1)
    assert part(member.get("/jobs/1"), "main .primary") == "Share this result"


def play_at_prices(bench, engine, answers, prices, **suite):
    """Play a job of one step. `prices` has each model's dollars per million tokens, or None where it has no price."""
    count = len(answers["a"])
    models = [
        bench.model(name, price=None if usd is None else {"input": usd, "output": usd}) for name, usd in prices.items()
    ]
    job = store_job(engine, bench.suite(count, 1, models, **suite))
    references = right_answers(count, 1)
    for name, given in answers.items():
        pairs = zip(references.items(), given, strict=True)
        play_lane(engine, job, name, {place: right if answer is True else answer for (place, right), answer in pairs})


@pytest.mark.parametrize(
    ("answers", "prices", "suite", "said", "not_said"),
    [
        pytest.param(
            {"a": right(40, 40), "b": right(35, 37) + [None] * 3},
            {"a": 100, "b": 1},
            {"rule": {"min_accuracy": 0.9}},
            "It might meet the rule, but answers are missing.",
            "It does not meet the rule.",
            id="rival misses the rule only through missing answers",
        ),
        pytest.param(
            {"a": right(36, 40), "b": right(40, 40)},
            {"a": 1, "b": None},
            {"rule": {"max_cost_per_success_usd": 1}},
            "A figure that the rule needs is unknown",
            "It does not meet the rule.",
            id="rival has no price",
        ),
        pytest.param(
            {"a": right(37, 37) + [None] * 3, "b": ["no"] * 8 + [True] * 32},
            {"a": 9, "b": 1},
            {"rule": {"min_accuracy": 0.5}},
            "No. a did better, though some of its answers are missing.",
            "could close the gap",
            id="chosen model is behind a rival with missing answers",
        ),
        pytest.param(
            {"a": right(19), "b": right(19)},
            {"a": 1, "b": 9},
            {},
            "b scored the same here, but costs more.",
            "whatever it costs",
            id="cost broke a tie",
        ),
        pytest.param(
            {"a": right(14), "b": right(15, 15) + [None] * 5},
            {"a": 1, "b": 1},
            {},
            "Best model",
            "whatever it costs",
            id="more accurate rival was only partly measured",
        ),
        pytest.param(
            {"a": right(20), "b": right(10)},
            {"a": 10, "b": 10.001},
            {"fix_cost_usd": 5},
            "It costs about the same. Counting corrections, though, it costs an extra",
            "The cheapest model is",
            id="costs round alike",
        ),
        pytest.param(
            {"a": right(20), "b": right(15)},
            {"a": 9, "b": 1},
            {"fix_cost_usd": 5, "rule": {"min_accuracy": 0.5}},
            "for the least money. That leaves out the cost of corrections.",
            "whatever it costs",
            id="corrections would favour another",
        ),
        pytest.param(
            {"a": right(0), "b": right(0)},
            {"a": 1, "b": 1},
            {"rule": {"max_cost_per_success_usd": 1}},
            "Look at the answers",
            "Not certain.",
            id="nothing is right",
        ),
    ],
)
def test_no_sentence_contradicts_the_figures(bench, engine, visit, answers, prices, suite, said, not_said):
    play_at_prices(bench, engine, answers, prices, **suite)
    text = part(visit("member").get("/jobs/1"), "main")
    assert said in text
    assert not_said not in text


def test_choice_that_a_hard_gate_decided_is_not_put_down_to_accuracy(app, bench, engine, visit):
    step = {"name": "Q1", "instruction": "Question 1: {{text}}", "gates": [{"name": "Private", "forbid": "secret"}]}
    job = store_job(engine, bench.suite(20, [step], ["a", "b"]))
    play_lane(engine, job, "a", right_answers(20, 1) | {(1, 1): "secret"})
    play_lane(engine, job, "b", right_answers(20, 1) | {(case, 1): "no" for case in range(1, 9)})
    member = visit("member")
    for text in (part(member.get("/jobs/1"), "#verdict"), part(Visitor(app).get(share(member)), "#decision")):
        assert "A model that broke a hard gate ranks below those that broke none: a." in text
        assert "whatever it costs" not in text


def test_changed_rule_is_pointed_out_in_the_decision_and_in_compare(bench, engine, visit):
    for limit in (0.9, 0.5):
        played(bench, engine, {"a": right(19)}, rule={"min_accuracy": limit})
    member = visit("member")
    assert "The batch's rule has changed." in part(member.get("/jobs/1"), "#verdict")
    assert "rule has changed" not in part(member.get("/jobs/2"), "#verdict")
    assert "The two jobs have different decision rules" in part(member.get("/jobs/2/compare"), "#differed")


def test_any_reader_tries_a_volume_and_only_a_member_saves_one(bench, engine, visit):
    race(bench, engine, COUNTS)
    reviewer, member = visit("reviewer"), visit("member")
    page = reviewer.press("/jobs/1", "Calculate", volume="10,000", fix_cost="0,5")
    assert [words(cell) for cell in page.select(".ranking .monthly")] == ["$20,000", "$10,000", "$1,000"]
    assert "$20,250 with the cost of corrections" in part(page, "#verdict")
    assert "are not saved" in part(page, "#trying")
    assert "csrf" not in page.address
    refused = reviewer.press("/jobs/1", "Calculate", volume="10.000")
    assert "a whole number" in errors(refused)["volume"]
    assert "Cost of 1,000 cases $2,000" in part(refused, "#verdict")

    page = member.press("/jobs/1", "Try without saving", volume="500")
    assert bench.sql("SELECT monthly_volume FROM batches") == [(None,)]
    assert "a whole number" in errors(member.press(page, "Save for this batch", volume="x"))["volume"]
    assert member.press(page, "Save for this batch", fix_cost="2").select("#trying") == []
    assert "Monthly cost $1,000 estimated, for 500 cases" in part(reviewer.get("/jobs/1"), "#verdict")
    assert "Per fully right case, with corrections" in member.get("/jobs/1/scorecard").text


def test_second_currency_reaches_every_view_of_a_forecast(app, bench, engine, visit):
    race(bench, engine, COUNTS, monthly_volume=500, fix_cost_usd=2)
    admin = visit("admin")
    assert "Enter the exchange rate" in errors(admin.press("/settings/currency", "Save", code="BRL"))["rate"]
    assert "from 0.01" in errors(admin.press("/settings/currency", "Save", code="BRL", rate="0"))["rate"]
    assert "US$1 = R$5.4321," in admin.press("/settings/currency", "Save", code="BRL", rate="5,4321").text

    page = admin.get("/jobs/1")
    assert "Monthly cost $1,000 = R$5,432" in part(page, "#verdict")
    assert "It saves $500 (R$2,716) a month." in part(page, "#alternative")
    assert [words(cell) for cell in page.select(".monthly small")] == ["R$5,432", "R$2,716", "R$271.61"]
    summary = Visitor(app).get(share(admin))
    assert "$1,000 = R$5,432" in part(summary, "#decision")
    assert "US$1 = R$5.4321," in part(summary, "#cautions")
    book = workbook(admin)
    assert dict(book["Summary"].values)["Monthly cost"].startswith("$1,000 = R$5,432 ")
    assert "US$1 = R$5.4321," in dict(book["Summary"].values)["About the costs"]
    headings, *rows = book["Ranking"].values
    assert [row[headings.index("Monthly cost (BRL)")] for row in rows] == [5432, 2716, 271.61]
    assert [row[headings.index("Monthly cost, with corrections (US$)")] for row in rows] == [1050, 625, 550]
    assert book["Ranking"][2][headings.index("Monthly cost (US$)")].number_format == "[>=100]#,##0_W;#,##0.00_W"
    assert bench.result("job", "show", 1)["models"][0]["monthly_cost_usd"] == 1000

    admin.press("/settings/currency", "Save", code="")
    assert "R$" not in admin.get("/jobs/1").text


def test_chart_of_accuracy_against_cost_follows_the_volume(bench, engine, visit):
    race(bench, engine, COUNTS)
    chart = visit("reviewer").get("/jobs/1?volume=50").select_one("[data-points]")
    assert [point["x"] for point in json.loads(chart["data-points"])] == [100, 50, 5]
