import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine, inspect, text
from sqlalchemy.exc import DBAPIError

from curator_flask.config import shipped_folder
from curator_flask.connections import causes
from curator_flask.db import database, migrate, sqlite
from curator_flask.db.retrying import RetryingDatabase
from curator_flask.db.tables import Base, LoginAttempt
from curator_flask.providers.types import ErrorKind
from tests.support.bench import letters


def test_migrations_build_the_declared_tables_and_checks(engine):
    def checks(source):
        found = inspect(source).get_multi_check_constraints()
        return {(check["name"], check["sqltext"]) for table in found.values() for check in table}

    declared = create_engine("sqlite://")
    Base.metadata.create_all(declared)
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
    found, wanted = checks(engine), checks(declared)
    assert dict(found).keys() == dict(wanted).keys()
    if database.is_sqlite(engine):
        assert found == wanted


def test_migrations_are_named_in_their_order():
    chain = ScriptDirectory(str(shipped_folder("migrations"))).walk_revisions()
    assert [script.revision for script in chain][::-1] == migrate.list_revisions()


@pytest.mark.first_start
def test_commands_started_together_all_find_a_migrated_database(bench):
    processes = [bench.start("job", "list") for _ in range(4)]
    assert [process.wait(90) for process in processes] == [0] * 4, bench.log.read_text()


@pytest.mark.sqlite
def test_writer_locks_at_once_and_reader_never_does(bench, engine):
    other = sqlite3.connect(bench.home / "curator.db", timeout=0, isolation_level=None)
    with database.reading(engine) as session:
        assert [session.scalar(text(f"PRAGMA {name}")) for name in ("synchronous", "foreign_keys", "journal_mode")] == [
            2,
            1,
            "wal",
        ]
        other.executescript("BEGIN IMMEDIATE; COMMIT")
    with database.writing(engine) as session:
        session.execute(text("SELECT 1"))
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            other.execute("BEGIN IMMEDIATE")
    other.close()


@pytest.mark.parametrize("command", [["job", "list"], ["supervisor"], ["serve", "--port=0"], ["backup", "b.zip"]])
def test_database_of_a_newer_release_is_refused_untouched(bench, engine, command):
    def files():
        return {path.name: path.read_bytes() for path in bench.home.iterdir() if path.is_file()}

    engine.dispose()
    bench.sql("UPDATE alembic_version SET version_num = '9999'")
    if not bench.database_url:
        bench.sql("PRAGMA journal_mode=DELETE")
    before = files()
    assert "newer release" in bench.curator(*command, status=2).stderr
    assert (files(), bench.sql("SELECT * FROM alembic_version")) == (before, [("9999",)])


@pytest.mark.parametrize(
    "address", ["mysql://me:hunter2@127.0.0.1/x", "hunter2", "postgresql://me:hunter2@host:port/x"]
)
def test_unusable_url_is_refused_without_being_repeated(bench, address):
    bench.env["CURATOR_DATABASE_URL"] = address
    assert bench.curator("job", "list", status=2).stderr.endswith("postgresql://user:password@host:5432/name.\n")


def test_tag_too_long_for_an_index_is_refused(bench):
    [case] = letters(1, 2)
    bench.queue(cases=[case | {"tags": ["".join(chr(0x20000 + n * 37) for n in range(500))]}])
    suite = bench.suite(cases=[case | {"tags": ["x" * 501]}])
    assert "more than 500 characters" in bench.curator("run", suite, status=2).stderr


@pytest.mark.sqlite
@pytest.mark.first_start
def test_damaged_database_is_refused(bench):
    bench.home.mkdir()
    (bench.home / "curator.db").write_text("not a database at all " * 20)
    assert "cannot be opened" in bench.curator("job", "list", status=2).stderr


@pytest.mark.parametrize("cause", [*ErrorKind, *causes.Cause])
def test_every_cause_has_a_sentence(cause):
    assert causes.describe(cause, None).endswith(".")


@pytest.mark.sqlite
def test_log_is_checkpointed_only_under_the_write_lock_and_stays_small(bench, engine, monkeypatch):
    checkpoint = sqlite._checkpoint
    checkpoints = []

    def checkpoint_while_nobody_can_write(path):
        with (
            closing(sqlite3.connect(path, timeout=0)) as other,
            pytest.raises(sqlite3.OperationalError, match="locked"),
        ):
            other.execute("BEGIN IMMEDIATE")
        checkpoints.append(checkpoint(path))

    monkeypatch.setattr(sqlite, "_checkpoint", checkpoint_while_nobody_can_write)
    log = bench.home / "curator.db-wal"
    for number in range(20):
        with database.writing(engine) as session:
            assert session.scalar(text("PRAGMA wal_autocheckpoint")) == 0
            session.add(LoginAttempt(email_hash=str(number), address="x" * 400_000))
        assert log.stat().st_size < 2 * sqlite.MAX_LOG_BYTES
    assert 2 <= len(checkpoints) <= 6
    database.erase_old_pages(engine)
    assert log.stat().st_size < 10_000
    assert bench.sql("SELECT count(*) FROM login_attempts") == [(20,)]


def test_wrong_query_is_not_tried_for_ever(engine, monkeypatch):
    monkeypatch.setattr("curator_flask.db.retrying.MAX_RETRIES_OF_A_FAULTY_QUERY", 2)
    with pytest.raises(DBAPIError, match="no_such_column"):
        RetryingDatabase(engine).write(lambda connection: connection.execute(text("SELECT no_such_column FROM jobs")))


def test_named_lock_holds_against_a_host_with_another_data_folder(engine, setting, tmp_path):
    def wait_for_the_lock():
        with database.holding_lock(engine, "regrade-1"):
            return True

    with ThreadPoolExecutor() as pool:
        with database.holding_lock(engine, "regrade-1"):
            if not database.is_sqlite(engine):
                setting("home", tmp_path / "other host")
            waiter = pool.submit(wait_for_the_lock)
            assert wait([waiter], timeout=0.5).not_done
        assert waiter.result(60)
