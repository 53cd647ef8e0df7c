"""The history limits spare people's work, and each batch's last result."""

from curator_flask.db import database
from curator_flask.jobs import preferences
from tests.support.stored import mark, play_lane, played, store_job


def limit_to(engine, count):
    with database.writing(engine) as session:
        limits = preferences.load(session)
        limits.max_jobs = count
        session.add(limits)


def job_ids(bench):
    return [job for [job] in bench.sql("SELECT id FROM jobs ORDER BY id")]


def test_job_with_a_mark_stays(bench, engine):
    limit_to(engine, 2)
    played(bench, engine, {"one": [True]})
    mark(engine, 1, False)
    for _ in range(3):
        played(bench, engine, {"one": [True]})
    assert job_ids(bench) == [1, 4]


def test_batch_keeps_its_only_result_until_it_has_another(bench, engine):
    limit_to(engine, 3)
    played(bench, engine, {"one": [True]}, name="Rare")
    for _ in range(3):
        played(bench, engine, {"one": [True]})
    assert job_ids(bench) == [1, 3, 4]
    play_lane(engine, store_job(engine, bench.suite(1, 1, name="Rare")), "one", {}, state="failed")
    played(bench, engine, {"one": [True]}, name="Rare")
    assert job_ids(bench) == [1, 4, 6]
    played(bench, engine, {"one": [True]})
    assert job_ids(bench) == [4, 6, 7]
