"""Sets SQLite up so that many processes can write to it.

SQLite has one write lock. Busy lanes pass it straight on to each other, so any other writer would wait for many
seconds. Such a writer therefore holds a shared file lock on the database's folder while it waits, and a lane that sees
that lock gives way.

Before 3.51.3, SQLite can lose commits when one connection restarts the write-ahead log just as another begins a
checkpoint: its "WAL-reset bug". So SQLite makes no checkpoint by itself here. Each is made under the write lock,
when nobody can restart the log.
"""

import fcntl
import os
import sqlite3
import time
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, event, text

from curator_flask.db import fast_statements

OPTIONS: dict[str, Any] = {}
# The longest that a lane holds back for other writers. One that waits tries again every 0.1 s at the longest.
MAX_GIVE_WAY_S = 0.15
# A log that has grown past this is checkpointed, and then cut back to it. SQLite's own limit is about the same.
MAX_LOG_BYTES = 4_000_000
PRAGMAS = (
    "busy_timeout=30000",
    "synchronous=FULL",
    "foreign_keys=ON",
    "secure_delete=ON",
    "wal_autocheckpoint=0",
    f"journal_size_limit={MAX_LOG_BYTES}",
)


def configure(engine: Engine) -> None:
    event.listen(engine, "connect", _set_up_connection)
    event.listen(engine, "begin", _begin_transaction)


def use_write_ahead_log(engine: Engine) -> None:
    """Turn on the write-ahead log, so that readers and a writer do not block each other.

    The file remembers this, so do it only to a database that this release may change.
    """
    with engine.connect() as connection:
        fast_statements.execute(connection, "PRAGMA journal_mode=WAL")


def _set_up_connection(connection: Any, _: Any) -> None:
    connection.isolation_level = None  # _begin_transaction begins transactions instead.
    for pragma in PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _begin_transaction(connection: Connection) -> None:
    """Begin a transaction. One that is for writing takes the write lock at once."""
    options = connection.get_execution_options()
    if not options.get("writes"):
        fast_statements.execute(connection, "BEGIN")
        return
    if connection.info.get("lock_timeout_s") != options["lock_timeout_s"]:
        fast_statements.execute(connection, f"PRAGMA busy_timeout={options['lock_timeout_s'] * 1000:.0f}")
        connection.info["lock_timeout_s"] = options["lock_timeout_s"]
    _take_write_lock(connection)
    path = str(connection.engine.url.database)
    if _measure_log(path) > MAX_LOG_BYTES:
        try:
            _checkpoint(path)
        finally:
            fast_statements.execute(connection, "ROLLBACK")
        _take_write_lock(connection)  # Only a transaction that begins after the checkpoint can restart the log.


def _take_write_lock(connection: Connection) -> None:
    # A plain transaction that reads and then writes fails at once when another has written, whatever the time-out.
    if connection.get_execution_options()["is_lane"]:
        _give_way_to_waiting_writers(_open_folder_once(connection.engine.url.database))
        fast_statements.execute(connection, "BEGIN IMMEDIATE")
        return
    folder_fd = _open_folder(connection.engine.url.database)
    try:
        _announce_waiting(folder_fd)
        fast_statements.execute(connection, "BEGIN IMMEDIATE")
    finally:
        os.close(folder_fd)


def _measure_log(database_path: str) -> int:
    try:
        return Path(f"{database_path}-wal").stat().st_size
    except FileNotFoundError:
        return 0


def _checkpoint(database_path: str) -> None:
    """Copy as much of the log into the database as readers allow. Another connection must hold the write lock."""
    # One that fails, as on a full disk, loses nothing, and the next writer tries again.
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(database_path)) as helper:
        helper.execute("PRAGMA synchronous=FULL")
        helper.execute("PRAGMA wal_checkpoint(PASSIVE)")


def empty_log(database_path: str) -> None:
    """Empty the write-ahead log, unless a reader or a busy writer prevents it."""
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(database_path, timeout=1)) as writer:
        _set_up_connection(writer, None)
        writer.executescript("PRAGMA busy_timeout=1000; PRAGMA journal_size_limit=0")
        writer.execute("BEGIN IMMEDIATE")
        _checkpoint(database_path)
        writer.execute("ROLLBACK")
        writer.execute("PRAGMA user_version=0")  # Any write now restarts the log, and cuts it to the limit.


def is_faulty_query(error: BaseException | None) -> bool:
    """Return whether the driver's error is SQLite's general one, as for a column that does not exist."""
    return getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR


def _open_folder(database_path: Any) -> int:
    """Return a file descriptor of the database's folder.

    The folder is locked in place of the file, as closing a descriptor of the file would drop SQLite's own locks.
    """
    return os.open(Path(database_path).parent, os.O_RDONLY)


# A lane begins many transactions, so it keeps the folder open.
_open_folder_once = cache(_open_folder)


def _announce_waiting(folder_fd: int) -> None:
    """Tell lanes that a writer is waiting, until the descriptor is closed."""
    with suppress(BlockingIOError):
        fcntl.flock(folder_fd, fcntl.LOCK_SH | fcntl.LOCK_NB)


def _give_way_to_waiting_writers(folder_fd: int) -> None:
    """Sleep until no writer has announced that it is waiting, or for `MAX_GIVE_WAY_S` at the longest."""
    deadline = time.monotonic() + MAX_GIVE_WAY_S
    while time.monotonic() < deadline:
        try:
            fcntl.flock(folder_fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.002)
        else:
            fcntl.flock(folder_fd, fcntl.LOCK_UN)
            return


def read_last_id(connection: Connection, table: str) -> int:
    """Return the last id that the table has given out, even if that row is deleted, or 0 if SQLite keeps no count."""
    return connection.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = :table"), {"table": table}) or 0


def set_last_id(connection: Connection, table: str, last_id: int) -> None:
    """Make the table's new ids start after `last_id`."""
    connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), {"table": table})
    connection.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), {"table": table, "last": last_id})
