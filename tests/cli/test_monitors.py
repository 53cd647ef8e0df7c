"""`curator monitor`, with real jobs."""

import json
import re

import pytest
from standardwebhooks import Webhook

from tests.support.bench import wait_until
from tests.support.monitors import answers
from tests.support.provider import completion, refusal, right_answer
from tests.support.stored import played
from tests.support.webhooks import URL_SECRET

EVERY_QUARTER = ("--every", "quarter", "--max-cost-usd", 5)


def test_drift_raises_a_signed_alert_that_holds_no_case(bench, receiver):
    bench.run(cases=8, steps=1, models=["one", "two"])
    added = bench.curator("monitor", "add", 1, *EVERY_QUARTER, "--model", "ONE", "--webhook", receiver.url)
    assert added.stdout == "1\n"
    assert "the monitor may miss a drop" in added.stderr
    assert URL_SECRET not in added.stderr + str(bench.sql("SELECT * FROM channels"))
    assert bench.curator("monitor", "run", 1).stdout.startswith("Nothing is clearly worse for one")
    assert receiver.requests == []

    bench.provider.script = lambda request: completion("no") | {"model": "served-2027"}
    summary = bench.curator("monitor", "run", 1, status=1).stdout.strip()
    assert summary == (
        "The accuracy of one fell from 100.0% to 0.0%. Nothing changed on your side. The provider now runs one as "
        "the version served-2027. It was one."
    )
    [request] = receiver.requests
    alert = Webhook(re.search(r"whsec_\S+", added.stderr)[0]).verify(request.body, dict(request.headers))
    assert (alert["type"], alert.keys()) == ("monitor.alert", {"type", "timestamp", "data"})
    url = "http://127.0.0.1:8000/jobs/3/compare?with=1&before=1&after=4"
    assert alert["data"] == {"monitor": 1, "job": 3, "baseline": 1, "summary": summary, "url": url}
    assert (len(bench.provider.to("one")), len(bench.provider.to("two"))) == (24, 8)


def test_a_revoked_key_and_a_dead_channel_both_show(bench, engine, receiver):
    played(bench, engine, {"one": answers(cases=8)})
    bench.curator("monitor", "add", 1, *EVERY_QUARTER, "--webhook", receiver.url)
    bench.provider.script = lambda request: refusal(401, "invalid_api_key", f"No key for {request.body['messages']}")
    receiver.status = 500
    done = bench.curator("monitor", "run", 1, status=1)
    assert done.stdout == "one did not finish. The provider rejected the key.\n"
    assert (
        'did not reach "127.0.0.1". The address answered with status 500. A supervisor will try again.' in done.stderr
    )
    assert receiver.requests[0].json["data"]["url"].endswith("/monitors/1")
    listed = bench.curator("monitor", "list")
    assert listed.stdout.split("\t")[:6] == ["1", "1", "Letters", "quarter", "5.0", "alert"]
    assert 'not reaching "127.0.0.1"' in listed.stderr


def test_a_run_stops_at_its_cap_and_is_assessed_again_when_someone_raises_that(bench, engine, receiver):
    played(bench, engine, {"one": answers(cases=30)})
    options = ("--every", "day", "--max-cost-usd", 0.002, "--webhook", receiver.url)
    assert "likely to stop at its cap" in bench.curator("monitor", "add", 1, *options).stderr
    bench.provider.script = lambda request: right_answer(request) if request.place[0] < 20 else "no"
    done = bench.curator("monitor", "run", 1, status=1)
    assert done.stdout == "The run reached its spending cap of $0.002 before one had finished.\n"
    assert len(bench.provider.requests) < 10

    assert bench.curator("job", "again", 1, "--detach").stdout == "3\n"  # It does not take the run over.
    bench.curator("job", "stop", 3)
    bench.curator("job", "resume", 2, "--max-cost-usd", 1)
    bench.start("supervisor")
    wait_until(lambda: len(receiver.requests) == 2)
    assert receiver.requests[1].json["data"]["summary"].startswith("The accuracy of one fell from 100.0% to 63.3%.")


def test_pause_resume_and_remove(bench, engine):
    played(bench, engine, {"one": answers(cases=2)})
    assert "This monitor has no channel" in bench.curator("monitor", "add", 1, *EVERY_QUARTER).stderr
    before = bench.curator("monitor", "list").stdout
    bench.curator("monitor", "pause", 1)
    assert bench.curator("monitor", "list").stdout.endswith("\tnew\tpaused\n")
    bench.curator("monitor", "resume", 1)
    assert bench.curator("monitor", "list").stdout == before
    bench.curator("monitor", "remove", 1)
    assert "There is no monitor 1." in bench.curator("monitor", "run", 1, status=2).stderr
    assert bench.sql("SELECT id FROM jobs") == [(1,)]


@pytest.mark.parametrize(
    ("suite", "options", "message"),
    [
        ({}, ["--every", "day"], "Missing option '--max-cost-usd'"),
        ({}, [*EVERY_QUARTER, "--webhook", "hooks.example.org/x"], "Paste the webhook's whole address"),
        ({}, [*EVERY_QUARTER, "--channel", "Team"], "There are no channels yet."),
        ({}, [*EVERY_QUARTER, "--model", "broken"], '"broken" cannot be watched'),
        ({"grading": "manual"}, EVERY_QUARTER, "People grade this job's answers"),
    ],
)
def test_a_monitor_that_could_not_work_is_refused(bench, engine, suite, options, message):
    played(bench, engine, {"one": answers(cases=2), "broken": [None, None]}, **suite)
    assert message in bench.curator("monitor", "add", 1, *options, status=2).stderr
    assert bench.sql("SELECT id FROM monitors") == bench.sql("SELECT id FROM channels") == []


def test_a_baseline_must_have_finished_and_have_prices(bench):
    job = bench.queue(models=[bench.model("one", price=None)])
    assert "has not finished" in bench.curator("monitor", "add", job, *EVERY_QUARTER, status=2).stderr
    bench.curator("job", "wait", job)
    assert "needs a price" in bench.curator("monitor", "add", job, *EVERY_QUARTER, status=2).stderr


def test_a_judges_new_version_is_named_and_a_removed_judge_is_not_called(bench):
    def answer_with_judge(version, verdict):
        reply = completion(json.dumps({"reason": "Because.", "verdict": verdict})) | {"model": version}
        bench.provider.script = lambda request: reply if request.model == "umpire" else right_answer(request)

    options = {"model": "umpire", "rubric": "It answers."}
    steps = [{"name": "Q1", "instruction": "Question 1: {{text}}", "grader": "judge", "options": options}]
    answer_with_judge("umpire-v1", "correct")
    bench.run(cases=8, steps=steps, judges=[bench.model("umpire")])
    bench.curator("monitor", "add", 1, *EVERY_QUARTER)
    answer_with_judge("umpire-v2", "incorrect")
    summary = bench.curator("monitor", "run", 1, status=1).stdout
    assert summary.endswith("The provider now runs the judge as the version umpire-v2. It was umpire-v1.\n")
    assert "Only the grading changed." in bench.result("job", "compare", 2)["summary"]

    calls = len(bench.provider.requests)
    bench.sql("DELETE FROM models WHERE name = 'umpire'")
    assert bench.curator("monitor", "run", 1, status=1).stdout.startswith('"umpire" cannot run')
    assert len(bench.provider.requests) == calls
