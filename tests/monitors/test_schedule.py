"""When monitors run: once for each due time, whatever else happens."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from curator_flask.db import database
from curator_flask.db.tables import Frequency, Job, Monitor
from curator_flask.db.tables.base import utc_now
from curator_flask.jobs import preferences, retention
from curator_flask.monitors import monitors, runs, schedule, scheduler
from tests.support.bench import wait_until
from tests.support.monitors import add_monitor, answers, load_runs, make_due, play_run
from tests.support.stored import played


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("frequency", "after", "due"),
    [
        (Frequency.DAY, "2027-01-31T09:00", "2027-02-01T09:00"),
        (Frequency.DAY, "2027-03-10T08:59", "2027-03-10T09:00"),
        (Frequency.WEEK, "2027-02-07T09:00", "2027-02-14T09:00"),
        (Frequency.MONTH, "2027-02-01T00:00", "2027-02-28T09:00"),
        (Frequency.MONTH, "2027-02-28T09:00", "2027-03-31T09:00"),
        (Frequency.QUARTER, "2027-02-01T00:00", "2027-04-30T09:00"),
        (Frequency.QUARTER, "2029-05-01T00:00", "2029-07-31T09:00"),
    ],
)
def test_due_times_are_counted_from_the_start(frequency, after, due):
    assert schedule.next_due(at("2027-01-31T09:00"), frequency, at(after)) == at(due)


@pytest.fixture
def monitor(bench, engine):
    played(bench, engine, {"one": answers(cases=8)})
    return add_monitor(engine)


def next_run_at(engine):
    with database.reading(engine) as session:
        return session.get_one(Monitor, 1).next_run_at


def test_after_downtime_several_schedulers_start_one_job(bench, engine, monitor):
    scheduler.do_due_work(engine)
    assert load_runs(engine) == []
    make_due(engine, utc_now() - timedelta(days=40))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(scheduler.do_due_work, [engine] * 4))
    assert bench.sql("SELECT id, max_cost_nano, reuse_days FROM jobs WHERE monitor_id = 1") == [(2, 5 * 10**9, None)]
    assert utc_now() < next_run_at(engine) <= utc_now() + timedelta(days=1)


def test_times_that_pass_during_a_pause_are_not_made_up(engine, monitor):
    make_due(engine)
    for change in (monitors.pause, monitors.resume):
        with database.writing(engine) as session:
            change(session.get_one(Monitor, monitor))
        scheduler.do_due_work(engine)
    assert load_runs(engine) == []
    assert next_run_at(engine) > utc_now()


def test_a_monitor_that_crashes_raises_an_alert_and_holds_up_no_other(engine, monitor, monkeypatch):
    add_monitor(engine)
    make_due(engine)
    start_job = runs.start_job

    def crash_for_the_first(session, run):
        start_job(session, run)
        assert run.monitor_id != monitor

    monkeypatch.setattr(runs, "start_job", crash_for_the_first)
    scheduler.do_due_work(engine)
    by_monitor = {run.monitor_id: run for run in load_runs(engine)}
    assert (by_monitor[1].job_id, by_monitor[1].outcome) == (None, "alert")
    assert by_monitor[1].summary["en"] == "The run could not be started. The server's log has the details."
    assert by_monitor[2].job_id


def test_a_limit_that_was_lowered_raises_an_alert_in_each_language(engine, monitor, setting):
    setting("max_planned_steps", 5)
    make_due(engine)
    scheduler.do_due_work(engine)
    [run] = load_runs(engine)
    assert (run.job_id, run.outcome) == (None, "alert")
    assert run.summary["en"].endswith("The limit is 5.")
    assert run.summary["pt_BR"].startswith("Não foi possível iniciar a rodada. A execução ficaria com 8 passos")


def test_the_history_limits_spare_the_baseline_and_peoples_jobs(bench, engine, monitor):
    peoples_job = played(bench, engine, {"one": answers(cases=8)})
    with database.writing(engine) as session:
        limits = preferences.load(session)
        limits.max_jobs = 2
        session.add(limits)
    run_jobs = [play_run(engine, {"one": answers(cases=8)}).job_id for _ in range(3)]
    assert [job for (job,) in bench.sql("SELECT id FROM jobs ORDER BY id")] == [1, peoples_job, *run_jobs[1:]]
    assert [run.readings[0].correct for run in load_runs(engine)] == [8, 8, 8]
    with database.writing(engine) as session:
        preferences.load(session).max_jobs = 1
        retention.prune(session)
        assert session.get(Job, 1)


def test_a_supervisor_runs_a_due_monitor_and_sends_its_alert(bench, engine, monitor, receiver):
    add_monitor(engine, webhook=receiver.url)
    bench.curator("monitor", "pause", monitor)
    bench.sql("UPDATE monitors SET next_run_at = created_at WHERE id = 2")
    bench.provider.script = lambda request: "no"
    bench.start("supervisor")
    [alert] = wait_until(lambda: receiver.requests)
    assert alert.json["data"]["summary"].startswith(
        "The accuracy of one fell from 100.0% to 0.0%. Nothing changed on your side."
    )
    assert len(bench.provider.requests) == 8


def test_a_due_time_that_comes_round_again_starts_no_second_job(bench, engine, monitor):
    due_at = utc_now()
    for _ in range(2):
        make_due(engine, due_at)
        scheduler.do_due_work(engine)
    assert len(load_runs(engine)) == 1
    assert next_run_at(engine) > utc_now()


def test_capped_runs_are_pruned_and_push_out_no_other_monitors_job(bench, engine, monitor):
    other_job = play_run(engine, {"one": answers(cases=8)}, monitor_id=add_monitor(engine)).job_id
    with database.writing(engine) as session:
        limits = preferences.load(session)
        limits.max_jobs = 2
        session.add(limits)
    capped = [play_run(engine, {"one": answers(cases=2)}, state="paused", cause="spending_cap") for _ in range(4)]
    kept_ids = [job for (job,) in bench.sql("SELECT id FROM jobs ORDER BY id")]
    assert kept_ids == [1, other_job, capped[2].job_id, capped[3].job_id]


def test_a_baseline_cannot_be_extended(bench, monitor):
    assert "so it cannot change" in bench.curator("job", "extend", 1, "--repeats", 2, status=2).stderr
