"""`curator backup` and `curator restore`."""

import sqlite3
import zipfile
from contextlib import closing

import pytest
from cryptography.fernet import Fernet
from sqlalchemy import text

from curator_flask.backups import backups, copy_rows
from curator_flask.db import database
from tests.eval_logs.files import LOGS
from tests.support import summonses
from tests.support.bench import KEY, Bench, pick
from tests.support.stored import mark, played
from tests.support.web.api import make_token


@pytest.fixture
def elsewhere(request, bench, tmp_path):
    """Gives a bench with an empty data folder and database. It is of the same kind, unless `is_sqlite`."""
    made = []

    def make(is_sqlite=False):
        (folder := tmp_path / f"elsewhere-{len(made)}").mkdir()
        made.append(other := Bench(folder, bench.provider))
        is_sqlite = is_sqlite or not bench.database_url
        other.database_url = "" if is_sqlite else request.getfixturevalue("postgres").new_database()
        other.env["CURATOR_DATABASE_URL"] = other.database_url
        del other.env["TEST_KEY"]
        return other

    yield make
    for other in made:
        other.kill_everything()


def rows(bench):
    return {
        table.name: sorted(map(repr, bench.sql(f"SELECT * FROM {table.name}"))) for table in copy_rows.lasting_tables()
    }


def rewritten(path, change, mark=backups.ZIP_COMMENT):
    with zipfile.ZipFile(path) as archive:
        archive.extractall(folder := path.with_name("unpacked"))
    change(folder / "curator.db")
    with zipfile.ZipFile(changed := path.with_name("changed.zip"), "w") as archive:
        archive.comment = mark
        for name in ("curator.db", "secret.key"):
            archive.write(folder / name, name)
    return changed


def test_backup_during_a_job_goes_on_elsewhere_with_its_key(bench, elsewhere):
    bench.provider.hold((2, 2))
    bench.queue()
    bench.start("supervisor")
    bench.wait_for_requests(4)
    assert "1 job, 3 answers" in bench.curator("backup", "b.zip").stderr
    assert (bench.folder / "b.zip").stat().st_mode & 0o077 == 0
    assert [path.name for path in bench.folder.glob(".*")] == []

    other = elsewhere()
    other.env["CURATOR_LEASE_S"] = "3600"
    assert "Job 1 was running" in other.curator("restore", bench.folder / "b.zip").stderr
    assert pick(other.result("job", "wait", 1)["models"][0], "correct", "lost_calls") == (6, 1)
    assert bench.provider.places("one")[4:] == [(2, 2), (3, 1), (3, 2)]
    assert bench.provider.requests[-1].headers["authorization"] == f"Bearer {KEY}"


def test_documents_come_back_and_are_sent_from_the_backup_alone(bench, elsewhere):
    bench.curator("run", summonses.write_suite(bench, 3, ["exato"]), "--detach")
    halfway, last = elsewhere(is_sqlite=True), elsewhere()
    for source, target in ((bench, halfway), (halfway, last)):
        source.curator("backup", "b.zip")
        target.curator("restore", source.folder / "b.zip")
    assert {data for (data,) in last.sql("SELECT data FROM files")} == set(summonses.files(3).values())
    assert last.result("job", "wait", 1)["models"][0]["correct"] == 3


def test_recorded_answers_and_tokens_come_back_also_by_way_of_sqlite(bench, engine, elsewhere):
    imported = bench.result("import", LOGS / "inspect/small.eval", LOGS / "inspect/large.eval")
    make_token(engine, budget_usd=5)
    halfway, last = elsewhere(is_sqlite=True), elsewhere()
    for source, target in ((bench, halfway), (halfway, last)):
        source.curator("backup", "b.zip")
        target.curator("restore", source.folder / "b.zip")
    assert rows(last) == rows(bench)
    assert last.curator("token", "list").stdout.endswith("\t5.0\n")
    assert last.result("job", "again", 1)["models"][0]["correct"] == imported["models"][0]["correct"] == 5


def test_every_row_and_used_id_comes_back_also_by_way_of_sqlite(bench, engine, elsewhere):
    played(bench, engine, {"one": [True, "não\r\n𝒳", None]})
    mark(engine, 2, True)
    bench.queue(cases=2)
    with database.writing(engine) as session:
        session.execute(text("DELETE FROM jobs WHERE id = 2"))
    bench.sql("INSERT INTO tasks (kind, token, state, done, total, created_at, request, reader) VALUES "
              "('report', 't', 'done', 0, 0, '2026-01-01 00:00:00.000000', '{}', ?)", '{"language": "en"}')  # fmt: skip
    bench.sql("INSERT INTO report_parts VALUES (1, 1, ?)", bytes(range(256)))
    bench.sql("INSERT INTO uploads (batch_id, name, stored_as, options, created_at) VALUES "
              "(1, 'a.csv', 'kept.csv', '{}', '2026-01-01 00:00:00.000000')")  # fmt: skip
    (bench.home / "uploads").mkdir()
    (bench.home / "uploads/kept.csv").write_text("waiting")
    halfway, last = elsewhere(is_sqlite=True), elsewhere()
    for source, target in ((bench, halfway), (halfway, last)):
        source.curator("backup", "b.zip")
        target.curator("restore", source.folder / "b.zip")
    assert rows(last) == rows(bench)
    assert last.result("job", "show", 1) == bench.result("job", "show", 1)
    assert (last.home / "uploads/kept.csv").read_text() == "waiting"
    last.env["TEST_KEY"] = KEY
    assert last.run()["job"] == 3


def test_restore_changes_nothing_that_holds_data(bench, engine, elsewhere):
    played(bench, engine, {"one": [True]})
    bench.curator("backup", "b.zip")
    other = elsewhere()
    other.curator("user", "add", "a@example.org", "--role=admin", "--password-stdin", stdin="three words suffice")
    before = rows(other), (other.home / "secret.key").read_bytes()
    assert "already holds data" in other.curator("restore", bench.folder / "b.zip", status=2).stderr
    assert (rows(other), (other.home / "secret.key").read_bytes()) == before


def test_unusable_backup_is_refused_and_a_good_one_then_restores(bench, engine, elsewhere):
    def from_the_future(path):
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute("UPDATE alembic_version SET version_num = '9999'")

    played(bench, engine, {"one": [True]})
    bench.curator("backup", good := bench.folder / "b.zip")
    data, other = good.read_bytes(), elsewhere()
    for cause, content in {
        "is incomplete": data[: len(data) // 2],
        "is damaged": data[:200] + bytes(100) + data[300:],
        "was not written by": rewritten(good, lambda path: None, mark=b"").read_bytes(),
        "newer release": rewritten(good, from_the_future).read_bytes(),
        "cannot be read": rewritten(good, lambda path: path.write_text("no database " * 20)).read_bytes(),
    }.items():
        (other.folder / "bad.zip").write_bytes(content)
        assert cause in other.curator("restore", "bad.zip", status=2).stderr
    assert "does not exist" in other.curator("restore", "absent.zip", status=2).stderr
    other.curator("job", "list")
    other.curator("restore", good)
    assert rows(other) == rows(bench)


@pytest.mark.first_start
def test_backup_refuses_what_would_be_useless_or_destroy_a_file(bench):
    assert "nothing to back up" in bench.curator("backup", "b.zip", status=2).stderr
    bench.queue()
    assert "is not a backup" in bench.curator("backup", bench.home / "secret.key", status=2).stderr
    assert "cannot be written" in bench.curator("backup", "absent/b.zip", status=2).stderr
    for _again in range(2):
        bench.curator("backup", "b.zip")
    (bench.home / "secret.key").write_bytes(Fernet.generate_key())
    assert "cannot read 1 of the stored provider keys" in bench.curator("backup", "b.zip").stderr
    (bench.home / "secret.key").unlink()
    assert "missing or damaged" in bench.curator("backup", "b.zip", status=2).stderr


@pytest.mark.postgresql
@pytest.mark.first_start
def test_move_to_postgresql_leaves_no_old_database_in_use(bench, elsewhere):
    moving = elsewhere(is_sqlite=True)
    moving.curator("demo")
    moving.curator("backup", "b.zip")
    moving.env["CURATOR_DATABASE_URL"] = bench.database_url
    assert "move curator.db*" in moving.curator("restore", "b.zip", status=2).stderr
    for file in moving.home.glob("curator.db*"):
        file.rename(moving.folder / file.name)
    assert "1 job" in moving.curator("restore", "b.zip").stderr
    assert "replace it with that host's" in bench.curator("job", "list").stderr
