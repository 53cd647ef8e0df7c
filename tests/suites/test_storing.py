import pytest
from sqlalchemy import select

from curator_flask.db import database
from curator_flask.db.tables import Batch, Model
from curator_flask.errors import InputError
from curator_flask.jobs import launch
from curator_flask.jobs.planning.lane_drafts import Candidate
from tests.support.bench import KEY, letters
from tests.support.stored import store_job


def test_unchanged_suite_reuses_all_that_it_stored(bench, engine):
    assert [store_job(engine, bench.suite()) for _ in range(2)] == [1, 2]
    tables = ("interpreters", "versions", "batches", "connections", "models", "cases", "case_revisions")
    assert [bench.sql(f"SELECT count(*) FROM {table}")[0][0] for table in tables] == [1, 1, 1, 1, 1, 3, 3]
    assert bench.sql("SELECT batch_version FROM jobs") == [(1,), (1,)]


def test_cases_keep_their_identity_when_edited_moved_or_removed(bench, engine):
    first, second, third = letters(3, 2)
    store_job(engine, bench.suite([first, second, third]))
    store_job(engine, bench.suite([third, first | {"expected": {"Q1": "new"}}]))
    snapshot = """SELECT job_id, label, job_cases.case_id, number FROM job_cases
        JOIN case_revisions ON case_revisions.id = run_revision_id ORDER BY job_id, position"""
    assert bench.sql(snapshot) == [(1, "L1", 1, 1), (1, "L2", 2, 1), (1, "L3", 3, 1), (2, "L3", 3, 1), (2, "L1", 1, 2)]
    assert bench.sql("SELECT batch_version FROM jobs") == [(1,), (2,)]


def test_step_keeps_its_key_when_moved_reworded_or_renamed(bench, engine):
    store_job(engine, bench.suite(steps=[{"name": "Q1", "instruction": "a"}, {"name": "Q2", "instruction": "b"}]))
    changed = [{"name": "Other", "instruction": "b"}, {"name": "Q1", "instruction": "c"}]
    store_job(engine, bench.suite(letters(3, 1), steps=changed))
    first, second, third, fourth = bench.sql("SELECT key FROM steps ORDER BY version_id, position")
    assert (third, fourth) == (second, first)
    assert first != second


@pytest.mark.parametrize(
    ("before", "after", "were"),
    [
        ({"Q1": "a", "Q2": "b {{Q1}}"}, {"Q1": "new", "Q2": "a", "Q3": "b {{Q2}}"}, [None, 0, 1]),
        ({"Q1": "a", "Q2": "b"}, {"Q2": "a", "Q1": "b"}, [0, 1]),
        ({"Q1": "a", "Q2": "a"}, {"Q2": "a", "Q1": "a"}, [1, 0]),
        (
            {"Q1": "a", "B": "b", "C": "Check {{Q1}}"},
            {"Q1": "a", "B": "b", "C": "Check well {{Q1}}", "D": "Check {{B}}"},
            [0, 1, 2, None],
        ),
        ({"Q1": "a", "C": "Check {{Q1}}"}, {"Q1": "other", "D": "Check {{Q1}}"}, [0, 1]),
    ],
)
def test_steps_keep_their_keys_when_names_or_words_pass_between_them(bench, engine, before, after, were):
    for version in (before, after):
        steps = [{"name": name, "instruction": text} for name, text in version.items()]
        store_job(engine, bench.suite(letters(3, 1), steps=steps))
    keys = bench.sql("SELECT key FROM steps ORDER BY version_id, position")
    old, new = keys[: len(before)], keys[len(before) :]
    assert [old.index(key) if key in old else None for key in new] == were


def test_starting_twice_with_one_token_starts_one_job(bench, engine):
    store_job(engine, bench.suite())
    with database.writing(engine) as session:
        batch, candidates = session.scalar(select(Batch)), [Candidate("one", session.scalar(select(Model)))]
        drafts = [launch.draft_job(session, batch, candidates, launch.JobOptions()) for _ in range(2)]
        assert [launch.queue_job(session, draft, "t").id for draft in drafts] == [2, 2]


@pytest.mark.parametrize(("limit", "value"), [("max_models", 1), ("max_planned_steps", 11), ("max_steps", 1)])
def test_job_past_a_limit_is_refused_and_nothing_is_stored(bench, engine, setting, limit, value):
    setting(limit, value)
    with pytest.raises(InputError, match=f"The limit is {value}"):
        store_job(engine, bench.suite(models=["one", "two"]))
    assert bench.sql("SELECT id FROM interpreters UNION ALL SELECT id FROM connections") == []


def test_key_is_in_no_file_and_the_secret_is_private(bench, engine):
    store_job(engine, bench.suite())
    assert not [path for path in bench.home.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
    assert (bench.home / "secret.key").stat().st_mode & 0o077 == 0
