"""A model is not charged for time that the machine took. The hold-ups here are the input, and nothing is raced."""

import json
import time

import pytest

from curator_flask.db import database
from curator_flask.lanes.plans import ROWS_AT_ONCE
from tests.support.bench import pick, wait_until
from tests.support.provider import Raw, completion

pytestmark = pytest.mark.slow
HOLD_UP_S = 8


def at_its_first_call(bench, cases=2, concurrency=1):
    bench.provider.hold(*((case, 1) for case in range(1, concurrency + 1)))
    bench.queue(cases=cases, steps=1, models=[bench.model("one", concurrency=concurrency)])
    bench.start("supervisor")
    bench.wait_for_requests(concurrency)
    return time.monotonic()


def test_wait_for_the_database_is_not_in_the_duration(bench, engine):
    began = at_its_first_call(bench)
    with database.for_writing(engine).begin():
        bench.provider.gate.set()
        time.sleep(HOLD_UP_S)
    bench.wait_for_state("one", "completed")
    taken_s = time.monotonic() - began
    assert bench.result("job", "show", 1)["models"][0]["duration_s"] < taken_s - HOLD_UP_S / 2


@pytest.mark.postgresql
def test_wait_to_read_the_next_cases_is_not_in_the_duration(bench, engine):
    began = at_its_first_call(bench, cases=ROWS_AT_ONCE + 1)
    with engine.begin() as connection:
        connection.exec_driver_sql("LOCK TABLE job_cases IN ACCESS EXCLUSIVE MODE")
        bench.provider.gate.set()
        bench.wait_for_requests(ROWS_AT_ONCE)
        time.sleep(HOLD_UP_S)
    bench.wait_for_state("one", "completed")
    taken_s = time.monotonic() - began
    assert bench.result("job", "show", 1)["models"][0]["duration_s"] < taken_s - HOLD_UP_S / 2


@pytest.mark.parametrize(("cases", "concurrency"), [(2, 1), (7, 4)], ids=["singly", "with cases waiting for a slot"])
def test_call_that_outlasts_a_wait_for_the_database_counts_in_full(bench, engine, cases, concurrency):
    at_its_first_call(bench, cases, concurrency)
    with database.for_writing(engine).begin():
        time.sleep(HOLD_UP_S)
    bench.provider.gate.set()
    assert bench.result("job", "wait", 1)["models"][0]["duration_s"] >= HOLD_UP_S


def test_deadline_holds_during_a_wait_for_the_database(bench, engine):
    late = [b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n", *[b" "] * 30, json.dumps(completion("late")).encode()]
    bench.provider.script = lambda request: Raw(late, 0.2)
    bench.queue(cases=1, steps=1, models=[bench.model("one", timeout_s=3, max_attempts=1)])
    bench.start("supervisor")
    bench.wait_for_requests(1)
    with database.for_writing(engine).begin() as connection:
        connection.exec_driver_sql("UPDATE lanes SET epoch = epoch")  # PostgreSQL locks only the rows written.
        time.sleep(HOLD_UP_S)
    bench.wait_for_state("one", "failed")
    assert pick(bench.result("job", "show", 1)["models"][0], "graded", "timed_out_calls") == (0, 1)


def test_call_of_a_frozen_lane_has_no_time(bench):
    began = at_its_first_call(bench)
    [lane] = bench.lane_processes()
    lane.suspend()
    wait_until(lambda: lane.status() == "stopped")
    bench.provider.gate.set()
    time.sleep(HOLD_UP_S)
    lane.resume()
    bench.wait_for_state("one", "completed")
    taken_s = time.monotonic() - began
    [model], (frozen, other) = bench.result("job", "show", 1)["models"], bench.details(1)
    assert (frozen["time_s"], *pick(model, "correct", "latency_p95_s")) == (None, 2, other["time_s"])
    assert model["duration_s"] < taken_s - HOLD_UP_S / 2
