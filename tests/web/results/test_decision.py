"""The decision that opens a result: what was chosen and why, how sure that is, and the next best choice."""

import re

import pytest

from tests.support.eight_models import MINI as MIX_FIRST
from tests.support.eight_models import SONNET, store_decision
from tests.support.stored import play_lane, played, right, right_answers, store_job
from tests.support.web.sharing import FULL, MINI, NANO, race, share
from tests.support.web.visitor import Visitor, part, workbook

COUNTS = {FULL: 38, MINI: 35, NANO: 20}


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


def test_cost_limit_is_missed_and_not_unknown_when_no_case_is_fully_right(bench, engine, visit):
    job = store_job(engine, bench.suite(12, 2, ["a"], rule={"max_cost_per_success_usd": 1}))
    play_lane(engine, job, "a", right_answers(12, 2) | {(case, 2): "no" for case in range(1, 13)})
    page = visit("member").get("/jobs/1")
    assert "no case was fully right" in part(page, "#verdict")
    assert "unknown" not in part(page, "#verdict")
    assert part(page, "main .primary") == "Try other models"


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
    models = [
        bench.model(name, price=None if usd is None else {"input": usd, "output": usd}) for name, usd in prices.items()
    ]
    played(bench, engine, answers, models=models, **suite)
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
