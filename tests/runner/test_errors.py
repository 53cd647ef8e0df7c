"""Providers and graders that misbehave."""

import pytest

from curator_flask.connections import causes
from curator_flask.db import database
from curator_flask.db.tables import Lane
from curator_flask.i18n import translate
from curator_flask.providers.retry_policy import backoff
from curator_flask.providers.types import ErrorKind, Failure
from tests.support import plugins
from tests.support.bench import KEY, by_name, letters, pick
from tests.support.provider import Http, Raw, completion, refusal, right_answer


def test_errors_stay_out_of_accuracy_and_retry_buys_only_the_missing_steps(bench):
    bench.provider.script = lambda request: refusal(503, "busy") if request.place == (2, 2) else right_answer(request)
    [model] = bench.run(1, steps=3, models=[bench.model("one", max_attempts=2)])["models"]
    assert pick(model, "state", "accuracy", "graded", "gradable", "errors", "skipped") == ("completed", 1, 7, 9, 1, 1)
    assert (model["cost_usd"], bench.provider.places("one").count((2, 2))) == (0.007, 2)

    bench.provider.script, bench.provider.requests = right_answer, []
    bench.curator("job", "retry", 1)
    assert pick(bench.result("job", "wait", 1)["models"][0], "correct", "errors", "skipped") == (9, 0, 0)
    assert bench.provider.places("one") == [(2, 2), (2, 3)]
    assert "Nothing to retry" in bench.curator("job", "retry", 1).stderr


def test_providers_wait_is_honoured_and_a_retry_is_no_new_trial(bench):
    limit = refusal(429, "rate_limit_exceeded", headers={"Retry-After": "1.5"})
    bench.provider.script = lambda request: limit if len(bench.provider.requests) == 1 else right_answer(request)
    [model] = bench.run(cases=1, steps=1)["models"]
    first, second = bench.provider.requests
    assert second.at - first.at >= 1.5
    assert pick(model, "graded", "errors", "cost_usd") == (1, 0, 0.001)


def test_backoff_grows_and_ends():
    waits = [backoff(Failure(ErrorKind.OVERLOADED), attempts, 5) for attempts in range(1, 6)]
    assert waits[0] < waits[1] < waits[2] < waits[3]
    assert waits[4] is None
    assert backoff(Failure(ErrorKind.REJECTED), 1, 5) is None


@pytest.mark.parametrize(
    "reply",
    [
        Raw([b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n", *[b" "] * 999], 0.2),
        Raw([b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n", *[b" "] * 999], 0.2),
        Raw([b"HTTP/1.1 200 OK\r\nX-Slow: ", *[b"a"] * 999], 0.2),
        Raw([b""], 200),
    ],
    ids=["dripping body", "dripping body without a length", "dripping header", "silence"],
)
def test_call_meets_its_total_deadline_and_is_counted_as_possibly_billed(bench, reply):
    bench.provider.script = lambda request: reply if request.place == (1, 1) else right_answer(request)
    [model] = bench.run(1, cases=2, models=[bench.model("one", timeout_s=2, max_attempts=1)])["models"]
    assert pick(model, "correct", "errors", "timed_out_calls", "possibly_billed_calls", "cost_usd") == (
        2,
        1,
        1,
        1,
        0.002,
    )


def test_no_reply_kills_a_lane(bench):
    replies = [
        "nul \x00 and half a pair \ud83d",
        '{"\\u0000\\ud800": "answer 1 to letter 2"}',
        completion("x", usage={"prompt_tokens": 10**40, "completion_tokens": float("nan")}) | {"model": "\ud800" * 999},
        Http(b"\xff\xfe\x00garbage"),
        Http(b"null"),
        Http(b"x" * 10_000_001),
        Http(b"not gzip", headers={"Content-Encoding": "gzip"}),
        Http({"error": {"message": "\x00\ud800", "code": ["?"]}}, 500, {"Retry-After": "1e999"}),
        Raw([b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n"]),
        Raw([b"\x00" * 70_000]),
        completion("paid for", "who_knows"),
        "answer 1 to letter 12",
    ]
    bench.provider.script = lambda request: replies[request.place[0] - 1]
    [model] = bench.run(1, cases=12, steps=1, models=[bench.model("one", max_attempts=1)])["models"]
    assert pick(model, "state", "correct", "graded", "errors", "lost_calls") == ("completed", 2, 4, 8, 0)
    assert bench.sql("SELECT epoch FROM lanes") == [(1,)]
    assert bench.sql("SELECT unused_text, cost_nano FROM calls WHERE case_position = 11") == [("paid for", 1_000_000)]


def test_fatal_errors_end_only_their_own_lane(bench):
    def script(request):
        replies = {
            "broke": refusal(429, "insufficient_quota") if request.place[0] == 3 else None,
            "unknown": refusal(404, "model_not_found"),
            "down": refusal(500, "oops"),
            "banned": refusal(429, "rate_limit_exceeded", headers={"Retry-After": "86400"}),
        }
        return replies.get(request.model) or right_answer(request)

    bench.provider.script = script
    result = bench.run(
        cases=8, steps=1, models=["well", "broke", "unknown", "banned", bench.model("down", max_attempts=1)], status=1
    )
    found = {name: (model["state"], len(bench.provider.to(name))) for name, model in by_name(result).items()}
    assert found == {
        "well": ("completed", 8),
        "broke": ("interrupted", 3),
        "unknown": ("failed", 1),
        "down": ("failed", 5),
        "banned": ("failed", 1),
    }
    assert "no credit" in by_name(result)["broke"]["cause"]
    assert result["state"] == "interrupted"


def test_retry_gets_past_five_first_cases_that_always_fail(bench):
    bench.provider.script = lambda request: refusal(400, "too_long") if request.place[0] <= 5 else right_answer(request)
    assert bench.run(cases=7, steps=1, status=1)["state"] == "failed"
    bench.curator("job", "retry", 1)
    [model] = bench.result("job", "wait", 1, status=1)["models"]
    assert pick(model, "state", "correct", "errors") == ("completed", 2, 5)


def test_one_case_that_is_rejected_at_every_repeat_does_not_fail_the_model(bench):
    bench.provider.script = lambda request: refusal(400, "too_long") if request.place[0] == 1 else right_answer(request)
    [model] = bench.run(1, cases=2, steps=1, repeats=5)["models"]
    assert pick(model, "state", "correct", "errors") == ("completed", 5, 5)


def test_model_that_fails_every_step_without_a_reference_is_not_recommended(bench):
    def script(request):
        return refusal(400, "no") if (request.model, request.place[1]) == ("broken", 2) else right_answer(request)

    bench.provider.script = script
    suite = bench.suite(letters(3, 1), models=["good", "broken"], rule={"min_accuracy": 0.5})
    result = bench.result("run", suite)
    assert result["recommended"] == "good"
    assert pick(by_name(result)["broken"], "standing", "accuracy", "unfinished_trials") == ("partial", 1, 3)


def test_calls_that_may_be_billed_count_towards_the_cap(bench):
    bench.provider.script = lambda request: Raw([])
    assert bench.run(cases=9, steps=1, max_cost_usd=0.00005, status=1)["state"] == "paused"
    assert len(bench.provider.requests) == 2


def test_lane_with_no_answer_by_the_end_fails(bench):
    bench.provider.script = lambda request: refusal(400, "context_length_exceeded")
    assert pick(bench.run(cases=2, status=1), "state", "best") == ("failed", None)


def test_retry_reads_the_key_again(bench):
    def script(request):
        key = request.headers["authorization"].removeprefix("Bearer ")
        return right_answer(request) if key == "renewed" else refusal(401, None, f"{key} is wrong")

    bench.provider.script = script
    assert KEY not in str(bench.run(status=1))
    bench.env["TEST_KEY"] = "renewed\n"
    bench.curator("job", "retry", 1)
    assert bench.result("job", "wait", 1)["models"][0]["correct"] == 6


@pytest.mark.sqlite
def test_changed_secret_key_fails_the_lane_with_the_cause_until_a_retry(bench, engine):
    job = bench.queue()
    (bench.home / "secret.key").unlink()
    assert "secret key has changed" in bench.result("job", "wait", job, status=1)["models"][0]["cause"]
    with database.reading(engine) as session, translate.reading_in("pt_BR"):
        lane = session.get_one(Lane, 1)
        assert "A chave secreta deste servidor mudou" in causes.describe(lane.cause, lane.cause_detail)
    bench.curator("job", "retry", job)
    assert bench.result("job", "wait", job)["state"] == "completed"


def test_grader_that_raises_hangs_or_kills_its_process_loses_no_answer(bench):
    bench.env |= {"PYTHONPATH": plugins.install(bench.folder / "site"), "CURATOR_MAX_GRADING_S": "2"}
    answers = ["raise", "hang", "shrug", "fine", "die"]
    bench.provider.script = lambda request: answers[request.place[0] - 1]
    bench.run(1, cases=5, steps=[{"name": "Q1", "instruction": "Question 1", "grader": "moody"}])
    rows = bench.details(1)
    assert [pick(row, "obtained", "final_verdict") for row in rows] == list(
        zip(answers, [None] * 3 + [True, None], strict=True)
    )
    assert ("KeyError" in rows[0]["reason"], "more than 2 seconds" in rows[1]["reason"]) == (True, True)
    assert len(bench.provider.requests) == 5
