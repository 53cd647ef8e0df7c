"""Pause, Resume, Stop and Add, each with a call held in flight."""

from tests.support.bench import by_name, pick, wait_until
from tests.support.provider import refusal

EVERY_STEP = [(case, step) for case in (1, 2, 3) for step in (1, 2)]


def test_pause_stop_and_add_touch_only_their_model_and_repeat_nothing(bench):
    bench.provider.hold((2, 1))
    job = bench.queue(models=["steady", "paused", "stopped"])
    bench.start("supervisor")
    bench.wait_for_requests(9)
    bench.curator("job", "pause", job, "--model", "paused")
    bench.curator("job", "stop", job, "--model", "stopped")
    bench.curator("job", "add", job, bench.suite(cases=1, steps=1, models=["late"]), "--model", "late")
    bench.provider.gate.set()

    result = bench.result("job", "wait", job, status=1)
    assert result["state"] == "paused"
    assert {name: pick(model, "state", "correct", "cost_usd") for name, model in by_name(result).items()} == {
        "steady": ("completed", 6, 0.006),
        "late": ("completed", 6, 0.006),
        "paused": ("paused", 3, 0.003),
        "stopped": ("interrupted", 3, 0.003),
    }
    wait_until(lambda: not bench.lane_processes())

    bench.curator("job", "resume", job)
    assert bench.result("job", "wait", job, status=1)["state"] == "interrupted"
    assert (bench.provider.places("paused"), bench.provider.places("stopped")) == (EVERY_STEP, EVERY_STEP[:3])
    bench.curator("job", "retry", job)
    assert bench.result("job", "wait", job)["state"] == "completed"
    assert bench.provider.places("stopped") == EVERY_STEP


def test_resume_before_the_pause_has_settled_just_goes_on(bench):
    bench.provider.hold((1, 2))
    job = bench.queue()
    bench.start("supervisor")
    bench.wait_for_requests(2)
    bench.curator("job", "pause", job)
    bench.curator("job", "resume", job)
    bench.provider.gate.set()
    assert bench.result("job", "wait", job)["state"] == "completed"
    assert bench.provider.places("one") == EVERY_STEP


def test_controls_work_without_a_supervisor_and_time_not_running_is_not_counted(bench):
    job = bench.queue()
    assert "No supervisor is running" in bench.curator("job", "show", job).stderr
    bench.curator("job", "pause", job)
    assert bench.result("job", "show", job)["state"] == "paused"
    bench.curator("job", "stop", job)
    assert 'Nothing to pause: "one" is interrupted' in bench.curator("job", "pause", job).stderr
    assert pick(bench.result("job", "wait", job, status=1)["models"][0], "state", "duration_s") == ("interrupted", None)
    assert bench.provider.requests == []


def test_pause_does_not_sit_out_a_rate_limit_and_resume_still_honours_it(bench):
    bench.provider.script = lambda request: refusal(429, "slow_down", headers={"Retry-After": "600"})
    job = bench.queue()
    bench.start("supervisor")
    wait_until(lambda: bench.sql("SELECT 1 FROM lanes WHERE waiting_until IS NOT NULL"))
    bench.curator("job", "pause", job)
    bench.wait_for_state("one", "paused")
    [(ran_s,)] = bench.sql("SELECT running_s FROM lanes")
    bench.curator("job", "resume", job)
    wait_until(lambda: bench.sql("SELECT 1 FROM lanes WHERE running_s > ?", ran_s + 1))
    assert len(bench.provider.requests) == 1


def test_model_added_to_a_finished_job_runs_and_other_jobs_are_left_alone(bench):
    other = bench.queue(models=["idle"])
    job = bench.run()["job"]
    bench.curator("job", "add", job, bench.suite(models=["two"]), "--model", "two")
    assert [model["correct"] for model in bench.result("job", "wait", job)["models"]] == [6, 6]
    assert bench.result("job", "show", other)["models"][0]["state"] == "queued"
