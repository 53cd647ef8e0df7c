"""What a changed connection address does to the jobs that used the earlier one."""

import itertools

import pytest

from tests.support.bench import pick
from tests.support.judging import judged, judging, verdict
from tests.support.provider import Provider, refusal, right_answer


@pytest.fixture
def elsewhere():
    server = Provider()
    yield server
    server.close()


def move(bench, model, server):
    its_connection = "SELECT connection_id FROM models WHERE name = ?"
    bench.sql(f"UPDATE connections SET base_url = ? WHERE id = ({its_connection})", server.url, model)


def with_judge_of_its_own_connection(bench, **keys):
    return judged(bench, judge={"api_key_env": None}, **keys)


def test_lane_with_answers_goes_on_only_at_the_server_that_gave_them(bench, elsewhere):
    bench.provider.script = lambda request: right_answer(request) if request.place[0] == 1 else refusal(402, "x")
    bench.run(1, steps=1)
    move(bench, "one", elsewhere)
    refused = bench.curator("job", "retry", 1, status=2).stderr
    assert f"put the earlier address back ({bench.provider.url})" in refused

    bench.sql("UPDATE lanes SET state = 'queued'")  # As after a crash, when nobody presses anything.
    [model] = bench.result("job", "wait", 1, status=1)["models"]
    assert (model["state"], "address has changed" in model["cause"], elsewhere.requests) == ("interrupted", True, [])

    move(bench, "one", bench.provider)
    bench.provider.script = right_answer
    bench.curator("job", "retry", 1)
    assert bench.result("job", "wait", 1)["models"][0]["correct"] == 3


def test_address_that_never_answered_is_simply_mended(bench, elsewhere):
    bench.provider.script = lambda request: refusal(404, "model_not_found")
    elsewhere.script = lambda request: verdict() if request.model == "umpire" else right_answer(request)
    bench.run(1, **with_judge_of_its_own_connection(bench))
    for model, status in (("one", 1), ("umpire", 0)):
        move(bench, model, elsewhere)
        bench.curator("job", "retry", 1)
        result = bench.result("job", "wait", 1, status=status)
    assert (result["models"][0]["correct"], len(elsewhere.to("one"))) == (3, 3)
    assert elsewhere.url in bench.sql("SELECT graders FROM jobs")[0][0]


def test_judge_at_another_server_is_asked_again_by_a_regrade_before_the_job_goes_on(bench, elsewhere):
    asked = itertools.count()
    judging(bench, lambda request: verdict() if next(asked) == 0 else refusal(402, "x"))
    elsewhere.script = lambda request: verdict("incorrect")
    bench.run(1, **with_judge_of_its_own_connection(bench, cases=2))
    move(bench, "umpire", elsewhere)
    assert "Regrade the job" in bench.curator("job", "retry", 1, status=2).stderr
    for _twice in range(2):
        bench.curator("job", "regrade", 1)
    assert pick(bench.result("job", "show", 1)["models"][0], "state", "correct", "graded") == ("completed", 0, 2)
    assert len(elsewhere.requests) == 2
