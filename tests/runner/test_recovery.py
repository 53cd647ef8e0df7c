"""The promise: a saved answer is never lost or bought twice, whichever process dies."""

import fcntl
import os
import signal
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from tests.support.bench import pick, wait_until
from tests.support.judging import judged, judging, verdict
from tests.support.provider import right_answer

EVERY_STEP = [(case, step) for case in (1, 2, 3) for step in (1, 2)]


@pytest.fixture
def supervisor(bench):
    """Running job 1, whose lane has three answers saved and its fourth call in flight."""
    bench.provider.hold((2, 2))
    bench.queue()
    process = bench.start("supervisor")
    bench.wait_for_requests(4)
    return process


def finish(bench, lost):
    [model] = bench.result("job", "wait", 1)["models"]
    assert pick(model, "correct", "lost_calls", "cost_usd") == (6, lost, 0.006)
    assert Counter(bench.provider.places("one")) == Counter(EVERY_STEP + [(2, 2)] * lost)
    assert bench.sql("SELECT count(*) FROM calls") == [(len(bench.provider.requests),)]
    assert "Traceback" not in bench.log.read_text()


def freeze(bench, lane, in_a_transaction):
    """Stops it again and again, until that happens at the wanted kind of moment."""

    def is_writing():
        if bench.database_url:
            holders = "FROM pg_locks JOIN pg_database ON oid = database WHERE datname = current_database()"
            return bool(bench.sql(f"SELECT 1 {holders} AND locktype = 'advisory' AND mode = 'ShareLock'"))
        with (bench.home / "locks/writing").open() as queue:
            try:
                fcntl.flock(queue, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def attempt():
        lane.suspend()
        wait_until(lambda: lane.status() == "stopped")
        return is_writing() == is_writing() == in_a_transaction or lane.resume()

    wait_until(attempt)


def test_killed_lane_repeats_only_its_call_in_flight(bench, supervisor):
    bench.lane_processes()[0].kill()
    finish(bench, lost=1)


def test_everything_killed_at_once_resumes_without_waiting_for_a_lease(bench, supervisor):
    bench.env["CURATOR_LEASE_S"] = "3600"
    bench.sql("UPDATE supervisors SET lease_until = lease_until + 3600")
    os.killpg(supervisor.pid, signal.SIGKILL)
    wait_until(lambda: not bench.processes())
    bench.sql("UPDATE lanes SET lease_until = lease_until + 3600")
    finish(bench, lost=1)


def test_lane_of_a_killed_supervisor_saves_its_call_and_leaves(bench, supervisor):
    supervisor.kill()
    supervisor.wait()
    bench.provider.gate.set()
    wait_until(lambda: not bench.processes())
    assert bench.sql("SELECT state, finished_steps FROM lanes") == [("queued", 4)]
    finish(bench, lost=0)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP], ids=lambda number: number.name)
def test_signal_to_every_process_saves_the_call_in_flight(bench, supervisor, number):
    os.killpg(supervisor.pid, number)
    wait_until(lambda: "Waiting for the calls in progress" in bench.log.read_text())
    bench.provider.gate.set()
    assert supervisor.wait(60) == 0
    wait_until(lambda: not bench.processes())
    assert {path.name for path in (bench.home / "locks").iterdir()} <= {"set-up", "writing"}
    finish(bench, lost=0)


def test_second_ctrl_c_gives_up_the_call_in_flight(bench, supervisor):
    os.killpg(supervisor.pid, signal.SIGINT)
    wait_until(lambda: "Waiting for the calls in progress" in bench.log.read_text())
    os.killpg(supervisor.pid, signal.SIGINT)
    wait_until(lambda: not bench.processes())
    finish(bench, lost=1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=lambda number: number.name)
def test_ended_run_command_leaves_no_process_and_a_job_that_can_go_on(bench, number):
    bench.provider.hold((2, 2))
    command = bench.start("run", bench.suite())
    bench.wait_for_requests(4)
    command.send_signal(number)
    if number == signal.SIGINT:
        wait_until(lambda: "Waiting for the calls in progress" in bench.log.read_text())
    bench.provider.gate.set()
    wait_until(lambda: not bench.processes())
    finish(bench, lost=0)


def test_lane_that_dies_three_times_without_progress_fails(bench):
    bench.provider.script = lambda request: bench.provider.gate.wait(120) and "late"
    job = bench.queue()
    bench.start("supervisor")
    for count in (1, 2, 3):
        bench.wait_for_requests(count)
        bench.lane_processes()[0].kill()
    [model] = bench.result("job", "wait", job, status=1)["models"]
    assert pick(model, "state", "lost_calls") == ("failed", 3)
    assert "crashed three times" in model["cause"]


def test_deaths_between_a_judges_verdicts_are_not_counted_together(bench):
    def umpire(_request):
        if len(bench.provider.to("umpire")) % 2 == 0 and len(bench.provider.to("umpire")) <= 8:
            bench.provider.gate.wait(120)
        return verdict()

    judging(bench, umpire)
    bench.queue(**judged(bench, cases=6, judge={"concurrency": 1}))
    bench.start("supervisor")
    for count in (2, 4, 6, 8):
        wait_until(lambda count=count: len(bench.provider.to("umpire")) == count)
        bench.lane_processes()[0].kill()
    assert pick(bench.result("job", "wait", 1)["models"][0], "state", "correct") == ("completed", 6)


def test_frozen_lane_is_replaced_and_on_waking_changes_no_answer(bench):
    def script(request):
        if len(bench.provider.requests) == 1:
            bench.provider.gate.wait(120)
            return "the sleeper's answer"
        return right_answer(request)

    bench.provider.script = script
    bench.env["CURATOR_LEASE_S"] = "4"
    job = bench.queue()
    bench.start("supervisor")
    bench.wait_for_requests(1)
    [sleeper] = bench.lane_processes()
    freeze(bench, sleeper, in_a_transaction=False)
    bench.wait_for_state("one", "completed")
    bench.provider.gate.set()
    sleeper.resume()
    wait_until(lambda: sleeper not in bench.processes())

    [model] = bench.result("job", "show", job)["models"]
    assert pick(model, "correct", "lost_calls", "cost_usd") == (6, 0, 0.007)
    assert bench.sql("SELECT unused_text FROM calls WHERE id = 1") == [("the sleeper's answer",)]
    assert len(bench.provider.requests) == 7


def test_lane_frozen_in_the_middle_of_a_save_holds_no_one_up_for_long(bench):
    bench.env["CURATOR_LEASE_S"] = "8"
    bench.queue(cases=1000)
    bench.start("supervisor")
    [sleeper] = wait_until(bench.lane_processes)
    freeze(bench, sleeper, in_a_transaction=True)
    bench.curator("job", "pause", 1)
    bench.wait_for_state("one", "paused")
    with suppress(psutil.NoSuchProcess):
        sleeper.resume()
    wait_until(lambda: sleeper not in bench.processes())
    [[answered]] = bench.sql("SELECT count(*) FROM calls WHERE outcome = 'answered'")
    assert bench.sql("SELECT count(*) FROM step_results") == [(answered,)] == [(len(bench.provider.requests),)]


def test_failed_save_is_retried_without_calling_again(bench, supervisor):
    bench.sql("ALTER TABLE step_results RENAME TO out_of_reach")
    bench.provider.gate.set()
    wait_until(lambda: "waiting for the database" in bench.log.read_text())
    bench.sql("ALTER TABLE out_of_reach RENAME TO step_results")
    finish(bench, lost=0)


def test_three_supervisors_share_the_lanes_and_repeat_nothing(bench):
    for _ in range(3):
        bench.start("supervisor")
    wait_until(lambda: bench.log.read_text().count("Supervisor ready") == 3)
    result = bench.run(cases=10, models=list("abcdef"))
    assert [model["correct"] for model in result["models"]] == [20] * 6
    assert len(bench.provider.requests) == 120
