"""What the first release stored opens whole: as a database in place, and as a backup. `write_data.py` made the data."""

import json
import lzma
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import JSON, select, type_coerce

from curator_flask.app import create_app
from curator_flask.db import database, migrate
from curator_flask.db.records.base import RecordJson, encode
from curator_flask.db.tables import Base, StepResult
from curator_flask.jobs.lookup import find_job
from curator_flask.messages import code_of
from curator_flask.reports import result_json, step_rows
from curator_flask.results import job_result
from tests.support.bench import KEY, by_name, pick
from tests.support.stored import store_job
from tests.support.web.visitor import Visitor, words

pytestmark = pytest.mark.first_start
DATA = Path(__file__).with_name("format_0001")
REPORTED = json.loads(lzma.decompress((DATA / "reported.json.xz").read_bytes()))
STEP_KEYS = (
    *("case", "step", "model", "trial", "reference", "tags", "status", "obtained", "raw_answer", "tool_calls"),
    *("automatic_grade", "manual_grade", "final_verdict", "broken_gates", "closed_as", "reason"),
    *("mark_reason", "failure_label", "marked_by", "marked_at", "tokens", "cost_usd", "all_calls_cost_usd"),
)
# Rows that no export shows in full: every call, marks that were undone, and every revision of a case.
HISTORY = {
    "calls": "id, lane_id, case_position, trial, step_position, purpose, turn, outcome, output_tokens, cost_nano",
    "marks": "id, job_id, step_result_id, user_id, previous_id, correct, failure_label, reason, replaced_reference",
    "reference_reports": "id, job_id, case_position, step_position, user_id, note",
    "case_revisions": "id, case_id, number, label",
    "reference_answers": "revision_id, step_key, text",
    "case_tags": "revision_id, tag",
}


def unpack_home(folder):
    folder.mkdir()
    with tarfile.open(DATA / "home.tar.xz") as archive:
        for entry in archive:
            (folder / entry.name).write_bytes(archive.extractfile(entry).read())


def put_in_place(bench):
    """Leave the data folder and the database as the first release left them."""
    unpack_home(bench.home)
    if bench.database_url:
        for file in bench.home.glob("curator.db*"):
            file.unlink()
        with psycopg.connect(bench.database_url) as connection:
            connection.execute(lzma.decompress((DATA / "postgresql.sql.xz").read_bytes()))
    assert bench.sql("SELECT version_num FROM alembic_version") == [("0001",)]


def restore_backup(bench):
    assert "1 account, 6 batches, 7 jobs" in bench.curator("restore", DATA / "backup.zip").stderr


@pytest.fixture(params=[put_in_place, restore_backup])
def upgraded(request, bench):
    """The database, after this release has opened it."""
    request.param(bench)
    engine = migrate.open_database()
    assert migrate.read_revision(engine) == migrate.list_revisions()[-1]
    yield engine
    engine.dispose()


def test_every_answer_mark_and_cost_is_found(bench, upgraded):
    with database.reading(upgraded) as session:
        for job_id, reported in REPORTED.items():
            job = find_job(session, int(job_id))
            steps = [pick(step, *STEP_KEYS) for step in step_rows.iter_step_rows(session, job)]
            assert steps == [pick(step, *STEP_KEYS) for step in reported["steps"]]
            result = result_json.result_to_json(job_result.load_result(session, job))
            assert result["judge_cost_usd"] == reported["result"]["judge_cost_usd"]
            for name, model in by_name(reported["result"]).items():
                totals = ("correct", "graded", "errors", "cost_usd")
                assert pick(by_name(result)[name], *totals) == pick(model, *totals)

    unpack_home(original := bench.folder / "original")
    with closing(sqlite3.connect(original / "curator.db")) as connection:
        for table, columns in HISTORY.items():
            query = f"SELECT {columns} FROM {table}"
            assert set(bench.sql(query)) == set(connection.execute(query)) != set()

    # Job 8 was deleted, and links to it must not lead to another job.
    assert store_job(upgraded, bench.suite(name="New")) == 9


def test_every_record_gives_back_the_json_that_was_stored(upgraded):
    columns = [column for table in Base.metadata.sorted_tables for column in table.c]
    with database.reading(upgraded) as session:
        for column in columns:
            if isinstance(column.type, RecordJson):
                for loaded, stored in session.execute(select(column, type_coerce(column, JSON).label("stored"))):
                    assert json.dumps(encode(column.type.shape, loaded)) == json.dumps(stored)


def test_graders_reasons_get_their_codes_and_a_judges_stay_its_own(upgraded):
    with database.reading(upgraded) as session:
        codes = {reason: code_of(reason) for reason in session.scalars(select(StepResult.reason).distinct())}
    assert codes["The text equals the reference."] == "text_equal"
    assert {reason for reason, code in codes.items() if reason and not code} == {"Because."}


def test_its_user_logs_in_and_the_pages_open(bench, upgraded):
    ana = Visitor(create_app())
    ana.log_in("ana@example.org")
    for job_id in REPORTED:
        for page in ("", "/live", "/scorecard", "/cases", "/compare", "/record", "/review", "/review/calibration"):
            ana.get(f"/jobs/{job_id}{page}")
        assert ana.client.get(f"/jobs/{job_id}/report.xlsx").data.startswith(b"PK")
    for [batch_id] in bench.sql("SELECT id FROM batches"):
        for page in ("", "/results", "/holdout", "/settings"):
            ana.get(f"/batches/{batch_id}{page}")
    for page in ("/", "/interpreters", "/interpreters/1", "/settings", "/settings/models/1"):
        ana.get(page)
    assert len(ana.get("/batches/1?tag=holdout").select(".case-cards > li")) == 1
    for job_id, step_id in bench.sql("SELECT job_id, step_result_id FROM marks"):
        page = ana.get(f"/jobs/{job_id}/steps/{step_id}")
        assert "ana@example.org" in words(page.select_one(".marks"))
        assert "We rebuilt this prompt" not in page.text


def test_its_paused_job_goes_on_with_the_stored_key_and_buys_nothing_twice(bench):
    put_in_place(bench)
    bench.sql("UPDATE connections SET base_url = ?", bench.provider.url)  # Its provider was on another port.
    del bench.env["TEST_KEY"]
    bench.curator("job", "resume", 7, "--max-cost-usd", 1)
    assert pick(bench.result("job", "wait", 7)["models"][0], "correct", "cost_usd") == (4, 0.004)
    assert bench.provider.places("one") == [(3, 1), (4, 1)]
    assert bench.provider.requests[0].headers["authorization"] == f"Bearer {KEY}"

    bench.curator("job", "regrade", 4)
    assert bench.provider.to("umpire") == []
