"""A model is not charged for time that the machine took. The hold-ups here are the input, and nothing is raced."""

import time

from curator_flask.core import database
from tests.support.bench import pick, wait_until

HOLD_UP_S = 8


def at_its_first_call(bench):
    bench.provider.hold((1, 1))
    bench.queue(cases=2, steps=1)
    bench.start("supervisor")
    bench.wait_for_requests(1)
    return time.monotonic()


def test_wait_for_the_database_is_not_in_the_duration(bench, engine):
    began = at_its_first_call(bench)
    with database.for_writing(engine).begin():
        bench.provider.gate.set()
        time.sleep(HOLD_UP_S)
    bench.wait_for_state("one", "completed")
    taken_s = time.monotonic() - began
    assert bench.result("job", "show", 1)["models"][0]["duration_s"] < taken_s - HOLD_UP_S / 2


def test_call_that_outlasts_a_wait_for_the_database_counts_in_full(bench, engine):
    at_its_first_call(bench)
    with database.for_writing(engine).begin():
        time.sleep(HOLD_UP_S / 2)
    bench.provider.gate.set()
    assert bench.result("job", "wait", 1)["models"][0]["duration_s"] >= HOLD_UP_S / 2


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
