"""Programs add cases and answers, and start and steer jobs. A request is stored whole, once, or not at all."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from curator_flask.db import database
from curator_flask.jobs import preferences
from tests.support.bench import by_name, letters, pick
from tests.support.stored import played
from tests.support.web.api import Program

NEW_JOB = {"batch": 1, "models": ["one"]}


@pytest.fixture(autouse=True)
def batch_of_two_cases(bench, engine):
    played(bench, engine, {"one": [True] * 2})


def count(bench, table):
    return bench.sql(f"SELECT count(*) FROM {table}")[0][0]


def answer(case, text, **keys):
    return {"id": f"L{case}", "answers": {"Q1": text}, **keys}


def test_cases_are_added_once_and_never_replace_one(api):
    cases = [case | {"tags": []} for case in letters(4, 1)]
    assert [api.post("/batches/1/cases", {"cases": cases[:3]})["added"] for _ in range(2)] == [1, 0]
    changed = cases[0] | {"expected": {"Q1": "other"}}
    assert api.post("/batches/1/cases", {"cases": [cases[3], changed]}, 409)["code"] == "already_exists"
    assert api.list_all("/batches/1/cases", 100) == cases[:3]


def test_reference_keeps_its_digits_and_messages_become_a_conversation(api):
    chat = [{"role": "user", "content": "Hello."}]
    body = json.dumps({"cases": [{"id": "N", "input": {"text": chat}, "expected": {"Q1": 7}}]}).replace("7", "1.10")
    api.client.post("/api/v1/batches/1/cases", data=body, content_type="application/json")
    assert pick(api.list_all("/batches/1/cases", 100)[-1], "input", "expected") == ({"text": chat}, {"Q1": "1.10"})


@pytest.mark.parametrize(
    "case",
    [
        {"id": "N", "input": {}},
        {"id": "N", "input": {"text": float("nan")}},
        {"id": "N", "input": {"text": "a\x00b"}},
        {"id": "N", "input": {"text": "A."}, "expected": {"Q9": "a"}},
        {"id": "N", "input": {"text": "A."}, "reference": "a"},
    ],
)
def test_one_faulty_case_stores_none(bench, api, case):
    api.post("/batches/1/cases", {"cases": [letters(3, 1)[2], case]}, 422)
    assert count(bench, "cases") == 2


def test_answers_arrive_in_parts_and_race_a_live_model(bench, api):
    first, second = answer(1, "answer 1 to letter 1", cost_usd=0.25), answer(2, "no", cost_usd=0.5)
    sent = [api.post("/batches/1/answers", {"name": "prod", "answers": part}) for part in ([first], [first, second])]
    assert [(reply["added"], reply["recording"]["answers"]) for reply in sent] == [(1, 1), (1, 2)]
    assert api.post("/batches/1/answers", {"name": "PROD", "answers": [answer(2, "yes")]}, 409)
    assert api.post("/batches/1/answers", {"name": "prod", "answers": [second | {"cost_usd": 1}]}, 409)
    assert '"L9"' in api.post("/batches/1/answers", {"name": "new", "answers": [first, answer(9, "a")]}, 422)["message"]
    assert [each["name"] for each in api.list_all("/batches/1/answers", 1)] == ["prod"]

    job = api.post("/jobs", {"batch": 1, "models": api.get("/batches/1")["models"][-2:]}, 201)["job"]
    models = by_name(bench.result("job", "wait", job))
    assert pick(models["prod"], "correct", "graded", "cost_usd", "paid_usd") == (1, 2, 0.75, 0)
    assert (models["one"]["correct"], len(bench.provider.requests)) == (2, 2)


def test_same_key_starts_one_job_even_when_sent_at_once(app, bench, api):
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: Program(app, api.token).post("/jobs", NEW_JOB, 201, key="k"), range(4)))
    assert sorted(pick(reply, "job", "is_new") for reply in replies) == [(2, False)] * 3 + [(2, True)]
    assert api.post("/jobs", NEW_JOB | {"repeats": 2}, 409, key="k")["code"] == "key_reused"
    assert count(bench, "jobs") == 2
    assert api.post("/jobs", NEW_JOB, 201, key="other")["is_new"]


def test_job_is_paused_resumed_stopped_and_retried(api):
    api.post("/jobs", NEW_JOB, 201)
    states = [api.post(f"/jobs/2/{action}")["job"]["state"] for action in ("pause", "resume", "stop", "retry")]
    assert states == ["paused", "running", "interrupted", "running"]
    assert "other" in api.post("/jobs/2/pause", {"model": "other"}, 422)["message"]


@pytest.mark.parametrize(
    ("body", "media_type", "status"),
    [
        (b'{"model": ', "application/json", 400),
        (b'["one"]', "application/json", 400),
        (b"\xff", "application/json", 400),
        (b"[" * 100_000, "application/json", 400),
        (b'{"model": "one"}', "text/plain", 415),
        (b'{"model": "one"}', "application/x-www-form-urlencoded", 415),
        (b'{"modle": "one"}', "application/json", 422),
        (b'{"model": "%s"}' % (b"x" * 1_000_000), "application/json", 413),
    ],
    ids=range(8),
)
def test_unreadable_body_is_never_taken_for_an_empty_one(api, setting, body, media_type, status):
    setting("max_request_mb", 1)
    api.post("/jobs", NEW_JOB, 201)
    assert api.client.post("/api/v1/jobs/2/stop", data=body, content_type=media_type).status_code == status
    assert api.get("/jobs/2/progress")["state"] == "running"


def test_jobs_from_the_api_never_push_out_those_of_people(bench, engine, api):
    played(bench, engine, {"one": [True] * 2})
    with database.writing(engine) as session:
        limits = preferences.load(session)
        limits.max_jobs = 2
        session.add(limits)
    for path, body in [("/jobs", NEW_JOB), ("/jobs/1/again", {})] * 2:
        api.post(f"/jobs/{api.post(path, body, 201)['job']}/stop")
    assert bench.sql("SELECT id FROM jobs ORDER BY id") == [(1,), (2,), (5,), (6,)]
