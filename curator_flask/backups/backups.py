"""Writes and restores backups.

A backup is a zip file of the database, the secret key and the uploads that wait to be imported. Its database is a
SQLite file whichever kind it came from, and restores into either.
"""

import os
import shutil
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, is_zipfile

from sqlalchemy import URL, Connection, Engine, func, select, update
from sqlalchemy.exc import DBAPIError

from curator_flask.backups import copy_rows
from curator_flask.batches import drafts
from curator_flask.config import settings
from curator_flask.db import database, migrate, stored_secrets
from curator_flask.db.tables import Batch, Call, Job, Lane, Outcome, StepResult, TaskState, User
from curator_flask.errors import InputError
from curator_flask.lanes import leases, supervisors, tasks
from curator_flask.lanes.leases import Claim
from curator_flask.scoring.states import ACTIVE, LaneState
from curator_flask.system import encryption, files

# The names inside the zip file.
DATABASE = "curator.db"
SECRET = "secret.key"
UPLOADS = "uploads"
# This comment tells a backup from a zip of the data folder. That has the same names, but its newest answers are in a
# log beside the database.
ZIP_COMMENT = b"A backup of Curator Benchmarks"


@dataclass(frozen=True)
class Contents:
    """What a backup holds, for the command to report."""

    users: int
    batches: int
    jobs: int
    answers: int
    # The ids of the jobs that were queued or running.
    running_jobs: list[int]
    # The number of API keys, webhook URLs and mail passwords that the secret key cannot decrypt.
    unreadable_keys: int


def write(path: Path) -> Contents:
    """Write a backup of one moment to `path`, while jobs go on, and return what it holds.

    An earlier backup at `path` is replaced only by a complete one.
    """
    if path.exists() and not _is_backup(path):
        raise InputError(f"{path} exists and is not a backup, so it was left as it is. Name another file.")
    engine = _open_existing()
    try:
        with TemporaryDirectory(dir=path.parent, prefix=".curator-backup-") as folder:
            snapshot = Path(folder, DATABASE)
            zip_path = Path(folder, "backup.zip")
            _take_snapshot(engine, snapshot)
            with _open_sqlite_file(snapshot) as copy, database.reading(copy) as session:
                contents = _count_contents(session.connection())
                uploads = drafts.waiting_files(session)
            _pack(zip_path, snapshot, uploads)
            zip_path.replace(path)
    except (OSError, sqlite3.Error) as problem:
        raise InputError(f"{path} cannot be written: {getattr(problem, 'strerror', problem)}.") from None
    return contents


def restore(path: Path) -> Contents:
    """Restore all of a backup or none of it, and return what it held. The database must be empty."""
    if not _is_backup(path):
        cause = "was not written by `curator backup`, or is incomplete" if path.exists() else "does not exist"
        raise InputError(f"{path} {cause}.")
    engine = database.connect()
    sqlite_file = settings().home / database.FILE_NAME
    if not database.is_sqlite(engine) and sqlite_file.exists():
        raise InputError(
            f"Nothing was restored, as any command without CURATOR_DATABASE_URL would keep using {sqlite_file}. "
            f"Stop the server, and move {database.FILE_NAME}* out of that folder first."
        )
    with migrate.setting_up(engine), TemporaryDirectory(dir=settings().home, prefix=".restoring-") as folder:
        unpacked = Path(folder)
        _unpack(path, unpacked)
        with _open_sqlite_file(unpacked / DATABASE) as source:
            _bring_up_to_date(path, source)
            migrate.migrate(engine)
            with source.begin() as reader, database.for_writing(engine).begin() as writer:
                _check_unused(writer)
                copy_rows.copy(reader, writer)
                _take_back_work(writer)
                _put_files_back(unpacked)
                return _count_contents(writer)


def _open_existing() -> Engine:
    """Open the database to back up, refusing if it or its secret key is missing.

    A mistyped CURATOR_HOME must not give a backup of nothing, nor a lost secret key a backup with a new one.
    """
    engine = database.connect()
    is_absent = database.is_sqlite(engine) and not Path(str(engine.url.database)).exists()
    if not is_absent:
        with migrate.setting_up(engine):
            is_absent = migrate.read_revision(engine) is None
    if is_absent:
        place = migrate.describe_database(engine)
        raise InputError(f"There is nothing to back up at {place}. Check CURATOR_HOME and CURATOR_DATABASE_URL.")
    encryption.check_secret()
    return migrate.open_database()


def _is_backup(path: Path) -> bool:
    with suppress(OSError, BadZipFile):
        if path.is_file() and is_zipfile(path):
            with ZipFile(path) as archive:
                return archive.comment == ZIP_COMMENT and {DATABASE, SECRET} <= set(archive.namelist())
    return False


@contextmanager
def _open_sqlite_file(file: Path) -> Iterator[Engine]:
    engine = database.connect(URL.create("sqlite", database=str(file)))
    try:
        yield engine
    finally:
        engine.dispose()


def _take_snapshot(engine: Engine, file: Path) -> None:
    """Copy one moment of the database into a new SQLite file."""
    if database.is_sqlite(engine):
        with closing(engine.raw_connection()) as connection:
            connection.cursor().execute("VACUUM INTO ?", [str(file)])
        return
    with _open_sqlite_file(file) as snapshot:
        migrate.migrate(snapshot)
        with engine.begin() as reader, database.for_writing(snapshot).begin() as writer:
            copy_rows.copy(reader, writer)


def _pack(zip_path: Path, snapshot: Path, uploads: set[Path]) -> None:
    """Write the zip file, readable by its owner alone, and wait until it is on the disk."""
    zip_path.touch(0o600)
    with zip_path.open("wb") as file:
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            archive.comment = ZIP_COMMENT
            archive.write(snapshot, DATABASE)
            archive.write(encryption.secret_path(), SECRET)
            for upload in uploads:
                with suppress(FileNotFoundError):  # It was imported meanwhile.
                    archive.write(upload, f"{UPLOADS}/{upload.name}")
        file.flush()
        os.fsync(file.fileno())


def _unpack(path: Path, folder: Path) -> None:
    try:
        with ZipFile(path) as archive:
            uploads = [name for name in archive.namelist() if PurePosixPath(name).parent.name == UPLOADS]
            archive.extractall(folder, [DATABASE, SECRET, *uploads])
    except (BadZipFile, EOFError, NotImplementedError, RuntimeError, zlib.error) as problem:
        raise InputError(f"{path} is damaged, so nothing was restored: {problem}.") from None


def _bring_up_to_date(path: Path, source: Engine) -> None:
    """Migrate the unpacked database of the backup at `path`, refusing one that is damaged or too new."""
    try:
        revision = migrate.read_revision(source)
    except DBAPIError:
        revision = None
    if revision is None:
        raise InputError(f"{path} is damaged, so nothing was restored: its database cannot be read.")
    if revision not in migrate.list_revisions():
        raise InputError(f"{path} was written by a newer release of Curator Benchmarks. Upgrade this installation.")
    migrate.migrate(source)


def _check_unused(connection: Connection) -> None:
    """Refuse a database that holds data, or that a server is using."""
    if not copy_rows.is_empty(connection):
        raise InputError(
            f"The database {migrate.describe_database(connection.engine)} already holds data, so nothing was restored. "
            "Set CURATOR_HOME to an empty folder, or CURATOR_DATABASE_URL to an empty database."
        )
    if supervisors.is_attended(connection, None):
        raise InputError("A server is using this database, so nothing was restored. Stop it first.")


def _take_back_work(connection: Connection) -> None:
    """Requeue the lanes that were running, count their calls in flight as lost, and fail the running tasks.

    The processes that were running are not here, so nothing need wait for their leases.
    """
    connection.execute(update(Lane).values(crashes=0))
    for lane_id, epoch in connection.execute(select(Lane.id, Lane.epoch).filter_by(state=LaneState.RUNNING)).all():
        leases.take_back(connection, Claim(lane_id, epoch, lock=""))
    connection.execute(update(Call).filter_by(outcome=Outcome.IN_FLIGHT).values(outcome=Outcome.LOST))
    for task_id in tasks.list_running(connection):
        tasks.end(connection, task_id, TaskState.FAILED)


def _put_files_back(unpacked: Path) -> None:
    """Put the backup's secret key and uploads into the data folder."""
    secret = (unpacked / SECRET).read_bytes()
    secret_path = encryption.secret_path()
    if secret_path.exists() and secret_path.read_bytes() != secret:
        # Keep the key that is replaced, as another database may depend on it.
        files.publish(secret_path.with_name(f"{SECRET}.before-restore"), secret_path.read_bytes())
    files.publish(secret_path, secret)
    if (unpacked / UPLOADS).is_dir():
        shutil.copytree(unpacked / UPLOADS, settings().home / UPLOADS, dirs_exist_ok=True)


def _count_contents(connection: Connection) -> Contents:
    running_job_ids = select(Lane.job_id).where(Lane.state.in_(ACTIVE)).distinct().order_by(Lane.job_id)
    encrypted_keys = stored_secrets.list_encrypted(connection)
    return Contents(
        users=connection.execute(select(func.count(User.id))).scalar_one(),
        batches=connection.execute(select(func.count(Batch.id))).scalar_one(),
        jobs=connection.execute(select(func.count(Job.id))).scalar_one(),
        # The joins leave out the answers of deleted jobs, which have yet to be purged.
        answers=connection.execute(select(func.count(StepResult.answer)).join(Lane).join(Job)).scalar_one(),
        running_jobs=list(connection.scalars(running_job_ids)),
        unreadable_keys=sum(1 for key in encrypted_keys if not encryption.can_decrypt(key)),
    )
