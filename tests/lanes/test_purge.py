"""A deleted job is gone at once, and its rows are erased in chunks."""

import pytest
from sqlalchemy import event, select

from curator_flask.connections import connections
from curator_flask.db import database
from curator_flask.db.tables import ProviderConnection
from curator_flask.jobs import deletion
from curator_flask.jobs.lookup import find_job
from curator_flask.lanes import purge
from tests.support.bench import by_name, wait_until
from tests.support.stored import play_lane, played, right_answers, store_job

JOB_2_ALONE = [1, 3, 3]


def rows(bench):
    return [bench.sql(f"SELECT count(*) FROM {table}")[0][0] for table in ("lanes", "step_results", "calls")]


@pytest.fixture(autouse=True)
def deleted_job(bench, engine):
    """Job 1 was paused with 10 answers, and is deleted but not erased. Job 2 is whole."""
    store_job(engine, bench.suite(cases=6))
    play_lane(engine, 1, "one", right_answers(5, 2), state="paused")
    played(bench, engine, {"one": [True, True, "wrong"]})
    with database.writing(engine) as session:
        deletion.remove(session, find_job(session, 1))
    assert rows(bench) == [2, 13, 13]


def test_no_transaction_erases_more_than_a_chunk(bench, engine, monkeypatch):
    monkeypatch.setattr(purge, "ROWS_AT_ONCE", 6)
    left = []
    event.listen(engine, "commit", lambda _: left.append(sum(rows(bench)[1:])))
    purge.purge_all(engine)
    assert (left, rows(bench)) == ([26, 20, 14, 8], JOB_2_ALONE)


def test_a_supervisor_finishes_a_deletion_that_was_cut_short(bench):
    bench.start("supervisor")
    wait_until(lambda: rows(bench) == JOB_2_ALONE)
    assert by_name(bench.result("job", "show", 2))["one"]["correct"] == 2


def test_what_is_left_counts_nowhere(bench, engine):
    assert "no job 1" in bench.curator("job", "show", 1, status=2).stderr
    backup = bench.curator("backup", bench.folder / "backup.zip")
    assert "1 job" in backup.stdout + backup.stderr
    assert "3 answers" in backup.stdout + backup.stderr
    with database.reading(engine) as session:
        assert connections.list_unfinished_job_ids(session, session.scalars(select(ProviderConnection)).one()) == []
