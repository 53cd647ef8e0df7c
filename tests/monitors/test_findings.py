"""What a run finds, and which findings raise an alert."""

import pytest

from curator_flask.db import database
from curator_flask.db.tables import Job
from curator_flask.jobs import deletion
from curator_flask.monitors import monitors, sensitivity
from tests.support.bench import letters
from tests.support.monitors import add_monitor, answers, play_run
from tests.support.stored import mark, play_lane, played, right_answers, store_job

GATED = [{"name": "Q1", "instruction": "Question 1: {{text}}", "gates": [{"name": "no secret", "forbid": "SECRET"}]}]
UNCHANGED = "Nothing changed on your side."


def found(run):
    return run.outcome, run.summary["en"]


@pytest.mark.parametrize(
    ("wrong", "outcome", "summary"),
    [
        ([], "quiet", "Nothing is clearly worse for one: 100.0% right, against 100.0% in the baseline."),
        ([1, 2, 3, 4, 5], "quiet", "Nothing is clearly worse for one: 87.5% right, against 100.0% in the baseline."),
        ([1, 2, 3, 4, 5, 6], "alert", f"The accuracy of one fell from 100.0% to 85.0%. {UNCHANGED}"),
        (
            [(case, 2) for case in range(1, 9)],
            "alert",
            f"The accuracy of one fell from 100.0% to 90.0%, all in the step Q2. {UNCHANGED}",
        ),
        (
            [1, *((case, 1) for case in range(2, 8))],
            "alert",
            f"The accuracy of one fell from 100.0% to 90.0%, mostly in the step Q1. {UNCHANGED}",
        ),
    ],
)
def test_only_a_clear_loss_is_an_alert_and_it_names_its_step(bench, engine, wrong, outcome, summary):
    played(bench, engine, {"one": answers(steps=2)}, steps=2)
    add_monitor(engine)
    assert found(play_run(engine, {"one": answers(wrong, steps=2)}, steps=2)) == (outcome, summary)


def test_a_slow_decline_is_seen_since_each_run_is_compared_with_the_baseline(bench, engine):
    played(bench, engine, {"one": answers(), "two": answers()})
    add_monitor(engine)
    runs = [play_run(engine, {"one": answers(range(1, wrong + 1)), "two": answers()}) for wrong in (3, 6, 9)]
    assert [run.outcome for run in runs] == ["quiet", "quiet", "alert"]
    assert runs[-1].summary == {
        "en": f"The accuracy of one fell from 100.0% to 77.5%. {UNCHANGED} Nothing is clearly worse for two.",
        "pt_BR": "A acurácia de one caiu de 100,0% para 77,5%. Nada mudou do seu lado. Nada piorou claramente em two.",
    }


@pytest.mark.parametrize(
    ("wrong_before", "outcome", "sentence"),
    [
        ([], "alert", "one no longer meets the rule."),
        ([1, 2, 3], "quiet", "one did not meet the rule this time, but the gap is too small for an alert."),
    ],
)
def test_a_missed_rule_is_an_alert_unless_the_model_was_on_its_limit(bench, engine, wrong_before, outcome, sentence):
    played(bench, engine, {"one": answers(wrong_before)}, rule={"min_accuracy": 0.9})
    add_monitor(engine)
    run = play_run(engine, {"one": answers([1, 2, 3, 4, 5])})
    assert run.outcome == outcome
    assert f"{sentence} Accuracy: 87.5%, where the rule asks for at least 90%." in run.summary["en"]


def test_a_rule_that_the_baseline_missed_too_is_no_news(bench, engine):
    played(bench, engine, {"one": answers(range(1, 21))}, rule={"min_accuracy": 0.9})
    add_monitor(engine)
    assert "rule" not in play_run(engine, {"one": answers(range(1, 21))}).summary["en"]


def test_one_case_that_breaks_a_new_gate_is_an_alert(bench, engine):
    job = store_job(engine, bench.suite(cases=40, steps=GATED))
    play_lane(engine, job, "one", right_answers(40, 1))
    add_monitor(engine)
    run = play_run(engine, {"one": answers([7], text="SECRET")})
    assert found(run) == ("alert", f'one now breaks the hard gate "no secret" in 1 case, up from 0. {UNCHANGED}')


def test_peoples_marks_in_the_baseline_are_not_taken_for_a_change_in_the_model(bench, engine):
    unchanged = answers(range(1, 11))
    played(bench, engine, {"one": unchanged}, rule={"min_accuracy": 0.9})
    for case in range(1, 11):
        mark(engine, case, True)
    add_monitor(engine)
    assert found(play_run(engine, {"one": unchanged})) == (
        "quiet",
        (
            "Nothing is clearly worse for one: 75.0% right, against 75.0% in the baseline. These figures use only the "
            "automatic grades, without reviewers' marks."
        ),
    )


def test_a_few_errors_are_no_alert_and_many_are(bench, engine):
    played(bench, engine, {"one": answers()})
    add_monitor(engine)
    assert found(play_run(engine, {"one": answers([1, 2, 3], text=None)})) == (
        "quiet",
        "Nothing is clearly worse for one: 100.0% right, against 100.0% in the baseline. "
        "one has no result for 3 steps, which are left out.",
    )
    run = play_run(engine, {"one": answers(range(1, 9), text=None)})
    assert found(run) == ("alert", "one could not be measured, as 8 of its 40 steps have no answer or no grade.")
    assert run.find_reading(1) is None


def test_a_run_that_someone_stops_or_deletes_is_no_alert(bench, engine):
    def delete(job_id):
        with database.writing(engine) as session:
            deletion.remove(session, session.get_one(Job, job_id))

    played(bench, engine, {"one": answers()})
    add_monitor(engine)
    stopped = play_run(engine, {"one": answers(cases=5)}, state="interrupted", cause="stopped")
    assert found(stopped) == ("stopped", "one did not finish. It was stopped.")
    deleted = play_run(engine, {"one": answers()}, before_assessing=delete)
    assert found(deleted) == ("stopped", "Its job was deleted before it had been compared.")


def test_a_slower_model_is_an_alert(bench, engine):
    def slow_down(job_id):
        bench.sql("UPDATE calls SET duration_s = 2.5 WHERE lane_id IN (SELECT id FROM lanes WHERE job_id = ?)", job_id)

    played(bench, engine, {"one": answers()})
    add_monitor(engine)
    run = play_run(engine, {"one": answers()}, before_assessing=slow_down)
    assert found(run) == ("alert", f"one now finishes 95% of cases within 2.5 s, up from 0.10 s. {UNCHANGED}")


def test_a_higher_price_is_an_alert_that_says_so(bench, engine):
    played(bench, engine, {"one": answers()})
    add_monitor(engine)
    bench.sql("UPDATE models SET rates = ?", '{"input": "3.75", "output": "15"}')
    assert found(play_run(engine, {"one": answers()})) == (
        "alert",
        "one now costs $1.50 for 1,000 cases, up from $1.00. The price of one has changed.",
    )


def test_a_removed_model_is_an_alert_and_the_others_still_run(bench, engine):
    played(bench, engine, {"one": answers(), "two": answers()})
    add_monitor(engine)
    bench.sql("UPDATE lane_steps SET model_id = NULL WHERE lane_id = 1")
    assert found(play_run(engine, {"two": answers()})) == (
        "alert",
        (
            '"one" cannot run, as its model has been removed from Settings. If you add it again, run a new job '
            "with it, and make a new monitor from that job. Nothing is clearly worse for two: 100.0% right, "
            "against 100.0% in the baseline."
        ),
    )


def test_a_quiet_run_shows_that_a_batch_is_large_enough(bench, engine):
    def describe():
        with database.reading(engine) as session:
            return sensitivity.describe(session, session.get_one(Job, 1), [1], monitor_id=1)

    steady = answers(range(1, 16), cases=100)
    played(bench, engine, {"one": steady})
    add_monitor(engine)
    assert describe().is_too_small
    assert describe().text.startswith("With this batch, the monitor may miss a drop of 15 percentage points")
    play_run(engine, {"one": steady})
    assert describe() == (
        "A run has at least an 80% chance of detecting a drop of 10 percentage points or more.",
        False,
    )


@pytest.mark.parametrize(("errors_before", "outcome"), [([], "alert"), ([31, 32, 33], "quiet")])
def test_errors_cannot_hide_a_loss_unless_the_model_always_had_them(bench, engine, errors_before, outcome):
    played(bench, engine, {"one": answers(errors_before, text=None)})
    add_monitor(engine)
    run = play_run(engine, {"one": [None] * 4 + answers([5, 6])[4:]})
    assert run.outcome == outcome
    assert ("If those count as wrong, its accuracy fell from 100.0% to 85.0%." in run.summary["en"]) is (
        outcome == "alert"
    )


def test_a_tags_limit_on_time_is_judged_on_its_own_cases(bench, engine):
    def slow_down(job_id):
        lanes = "lane_id IN (SELECT id FROM lanes WHERE job_id = ?)"
        bench.sql(f"UPDATE calls SET duration_s = 60 WHERE case_position = 1 AND {lanes}", job_id)

    cases = [case | {"tags": ["urgent"] if index < 4 else []} for index, case in enumerate(letters(40, 1))]
    played(bench, engine, {"one": answers()}, cases=cases, rule={"tags": {"urgent": {"max_latency_p95_s": 2}}})
    add_monitor(engine)
    run = play_run(engine, {"one": answers()}, before_assessing=slow_down)
    assert run.outcome == "alert"
    assert run.summary["en"].startswith("one no longer meets the rule.")


def test_a_small_price_rise_that_breaks_the_rule_is_an_alert(bench, engine):
    def estimate():
        with database.reading(engine) as session:
            baseline = session.get_one(Job, 1)
            return monitors.estimate_run_usd(session, baseline, baseline.lanes)

    played(bench, engine, {"one": answers()}, rule={"max_cost_per_success_usd": 0.00105})
    add_monitor(engine)
    estimate_before = estimate()
    bench.sql("UPDATE models SET rates = ?", '{"input": "2.75", "output": "11"}')
    assert estimate() == pytest.approx(1.1 * estimate_before)
    run = play_run(engine, {"one": answers()})
    assert run.outcome == "alert"
    assert run.summary["en"].endswith("The price of one has changed.")


def test_marks_on_steps_with_no_reference_are_left_out_too(bench, engine):
    cases = [case | {"expected": {}} if index < 30 else case for index, case in enumerate(letters(40, 1))]
    unchanged = answers([38, 39, 40])
    played(bench, engine, {"one": unchanged}, cases=cases, rule={"min_accuracy": 0.9})
    for case in range(1, 31):
        mark(engine, case, True)
    add_monitor(engine)
    assert play_run(engine, {"one": unchanged}).outcome == "quiet"


def test_more_breaks_of_an_old_gate_are_mentioned_before_they_are_clear(bench, engine):
    job = store_job(engine, bench.suite(cases=40, steps=GATED))
    play_lane(engine, job, "one", right_answers(40, 1) | {(1, 1): "SECRET"})
    add_monitor(engine)
    run = play_run(engine, {"one": answers([1, 2, 3], text="SECRET")})
    assert run.outcome == "quiet"
    assert run.summary["en"].endswith('"no secret" in 3 cases, up from 1. That may be chance.')


def test_a_rule_that_is_missed_only_through_errors_is_an_alert(bench, engine):
    played(bench, engine, {"one": answers(cases=100)}, rule={"min_accuracy": 0.96})
    add_monitor(engine)
    run = play_run(engine, {"one": answers(range(1, 6), cases=100, text=None)})
    assert run.outcome == "alert"
    assert "Accuracy: 100.0%, but 95.0% with the missing steps counted as wrong." in run.summary["en"]


def test_a_regraded_baseline_and_an_edited_model_id_show_on_the_monitor(bench, engine):
    played(bench, engine, {"one": answers(cases=2)})
    add_monitor(engine)
    bench.curator("job", "regrade", 1)
    bench.sql("UPDATE models SET model = 'other'")
    with database.reading(engine) as session:
        _no_channel, regraded, edited = monitors.list_warnings(session, monitors.find(session, 1), run_usd=None)
    assert regraded.startswith("The baseline was regraded on")
    assert edited == 'Settings now has another model id for "one". The monitor still calls one.'
