"""Running a suite again carries on the same job if that was left unfinished."""

import signal
import threading

import pytest

from curator_flask.db import database
from curator_flask.jobs import command_locks, controls, unfinished_jobs
from curator_flask.jobs.lookup import find_job
from curator_flask.suites import launching, loading
from tests.support.bench import ago, letters, wait_until
from tests.support.provider import refusal, right_answer
from tests.support.stored import play_lane, played, right_answers, store_job


def carried_on(engine, path):
    """Return the id of the job that running this suite would carry on."""
    suite = loading.load(path)
    with database.writing(engine) as session:
        wanted, _losses = launching.store(session, suite, suite.read_cases().cases)
        job = unfinished_jobs.resume_matching_job(session, wanted, None)
        return job and job.id


def hold_third_call(bench):
    """Return an event that lets the provider answer its third call."""
    go_on = threading.Event()

    def script(request):
        if len(bench.provider.requests) == 3:
            go_on.wait(60)
        return right_answer(request)

    bench.provider.script = script
    return go_on


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_suite_run_again_while_the_first_runner_is_saving_buys_nothing_twice(bench, number):
    go_on = hold_third_call(bench)
    path = bench.suite(6, 1)
    first = bench.start("run", path)
    bench.wait_for_requests(3)
    first.send_signal(number)
    wait_until(lambda: command_locks.has_gone(1))
    second = bench.start("run", path)
    wait_until(lambda: "Continuing job 1" in bench.log.read_text())
    go_on.set()
    assert second.wait(60) == 0
    assert len(bench.provider.requests) == 6
    assert bench.sql("SELECT job_id, state, finished_steps FROM lanes") == [(1, "completed", 6)]


def test_job_that_a_command_is_waiting_for_is_not_taken_over(bench, engine):
    go_on = hold_third_call(bench)
    first = bench.start("run", bench.suite(4, 1))
    bench.wait_for_requests(3)
    assert carried_on(engine, bench.suite(4, 1)) is None
    go_on.set()
    assert first.wait(60) == 0


def test_detached_job_is_carried_on_only_while_no_supervisor_runs(bench, engine):
    go_on = hold_third_call(bench)
    assert [bench.queue(), bench.queue()] == [1, 1]
    bench.start("supervisor")
    bench.wait_for_requests(3)
    assert carried_on(engine, bench.suite()) is None
    go_on.set()


def test_job_at_its_cap_buys_nothing_again_and_goes_on_under_a_higher_one(bench):
    keys = {"cases": 6, "steps": 1}
    bench.run(status=1, max_cost_usd=0.002, **keys)
    bought = len(bench.provider.requests)
    bench.run(status=1, max_cost_usd=0.002, **keys)
    assert len(bench.provider.requests) == bought
    bench.run(max_cost_usd=1, **keys)
    assert bench.sql("SELECT job_id, state FROM lanes") == [(1, "completed")]
    assert len(bench.provider.requests) == 6


@pytest.mark.parametrize(
    "change",
    [
        {"cases": 4},
        {"cases": [*letters(2, 2), letters(3, 2)[2] | {"expected": {"Q1": "corrected"}}]},
        {"steps": 1},
        {"models": ["one", "two"]},
        {"repeats": 2},
        {"sample": 2},
        {"grading": "manual"},
        {"temperature": 0.5},
        {"price": {"input": 1, "output": 1}},
        {"base_url": "http://127.0.0.1:9/v1"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_changed_suite_is_another_job(bench, engine, change):
    store_job(engine, bench.suite())
    assert carried_on(engine, bench.suite()) == 1
    is_of_model = change.keys() & {"temperature", "price", "base_url"}
    keys = {"models": [bench.model("one", **change)]} if is_of_model else change
    assert carried_on(engine, bench.suite(**keys)) is None


def test_changed_suite_says_that_the_old_job_will_go_on(bench, engine):
    store_job(engine, bench.suite())
    assert "`curator job stop 1`" in bench.curator("run", bench.suite(4), "--detach").stderr


def test_carried_on_job_takes_the_new_concurrency(bench, engine):
    store_job(engine, bench.suite())
    assert carried_on(engine, bench.suite(models=[bench.model("one", concurrency=4)])) == 1
    assert bench.sql("SELECT concurrency FROM lanes") == [(4,)]


def test_price_added_to_the_suite_does_not_make_it_another_job(bench, engine):
    store_job(engine, bench.suite(models=[bench.model("one", price=None)]))
    assert carried_on(engine, bench.suite()) == 1


def test_job_is_not_carried_on_at_another_address(bench, engine):
    bench.run(status=1, max_cost_usd=0.002)
    [[name]] = bench.sql("SELECT name FROM connections")
    path = bench.suite(models=[{"name": "one", "connection": name}], max_cost_usd=0.002)
    assert carried_on(engine, path) == 1
    bench.sql("UPDATE connections SET base_url = 'http://127.0.0.1:9/v1'")
    assert carried_on(engine, path) is None


@pytest.mark.parametrize("steer", [controls.pause, controls.stop])
def test_pause_or_stop_by_a_person_stands(bench, engine, steer):
    path = bench.suite(models=["one", "two"])
    store_job(engine, path)
    for index, expected in enumerate([1, None]):  # The other model would still be bought twice.
        with database.writing(engine) as session:
            steer(session, [find_job(session, 1).lanes[index]])
        states = bench.sql("SELECT state, desired FROM lanes ORDER BY id")
        assert carried_on(engine, path) == expected
        assert bench.sql("SELECT state, desired FROM lanes ORDER BY id") == states


def test_finished_job_is_run_anew_and_an_unfinished_rerun_is_carried_on(bench, engine):
    played(bench, engine, {"one": [True] * 3})
    assert carried_on(engine, bench.suite(3, 1)) is None
    bench.curator("job", "again", 1, "--detach")
    with database.writing(engine) as session:
        assert unfinished_jobs.resume_matching_rerun(session, find_job(session, 1), None).id == 2


def test_job_that_ran_out_of_credit_is_carried_on_once_there_is_more(bench):
    no_credit = refusal(429, "insufficient_quota")
    bench.provider.script = lambda request: no_credit if len(bench.provider.requests) == 9 else right_answer(request)
    bench.run(status=1, cases=10, steps=1)
    assert bench.run(cases=10, steps=1)["models"][0]["correct"] == 10
    assert len(bench.provider.requests) == 11
    assert bench.sql("SELECT job_id, state FROM lanes") == [(1, "completed")]


def cut_short(bench, engine, answers=2):
    store_job(engine, bench.suite(3, 1))
    play_lane(engine, 1, "one", right_answers(answers, 1), "interrupted" if answers else "failed", "no_credit")


@pytest.mark.parametrize("reason", ["old", "stopped", "fresh", "changed"])
def test_new_job_names_the_one_that_was_cut_short(bench, engine, reason):
    cut_short(bench, engine)
    if reason == "old":
        bench.sql("UPDATE calls SET started_at = ?", ago(hours=13))
    if reason == "stopped":
        bench.sql("UPDATE lanes SET desired = 'stop', cause = 'stopped'")
    path = bench.suite(4 if reason == "changed" else 3, 1)
    done = bench.curator("run", path, "--detach", *(["--fresh"] if reason == "fresh" else []))
    assert done.stdout == "2\n"
    assert "holds 2 answers, which job 2 does not reuse. To finish job 1, run `curator job retry 1`" in done.stderr


def test_job_that_failed_before_any_answer_is_not_carried_on(bench, engine):
    cut_short(bench, engine, answers=0)
    assert carried_on(engine, bench.suite(3, 1)) is None


def test_job_that_was_cut_short_is_not_carried_on_after_a_later_one(bench, engine):
    cut_short(bench, engine)
    played(bench, engine, {"one": [True] * 3})
    assert carried_on(engine, bench.suite(3, 1)) is None


def test_carried_on_job_takes_a_new_rule_and_records_the_change(bench, engine):
    bench.run(status=1, cases=6, steps=1, max_cost_usd=0.002)
    bench.run(cases=6, steps=1, max_cost_usd=1, rule={"min_accuracy": 0.9})
    assert len(bench.provider.requests) == 6
    with database.reading(engine) as session:
        job = find_job(session, 1)
        assert ([each["limit"] for each in job.rule], [each.was for each in job.rule_changes]) == ([0.9], [[]])
