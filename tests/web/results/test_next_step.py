"""The one button under a result's decision, and the advice on running more cases."""

import pytest

from tests.support.stored import play_lane, played, right, store_job
from tests.support.web.alerts import store_alerts
from tests.support.web.visitor import part, words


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


def test_monitors_baseline_is_not_offered_more_cases(bench, engine, visit):
    play_sample(bench, engine, 200, {"a": 1}, rule={"min_accuracy": 0.9})
    member = visit("member")
    assert part(member.get("/jobs/1"), "main .primary") == "Run more cases to be sure"
    store_alerts(engine, 1)
    assert part(member.get("/jobs/1"), "main .primary") == "Share this result"
