"""Sets SQLite up so that many processes can write to it."""

import fcntl
import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, event, text

from curator_flask.db import fast_statements

OPTIONS: dict[str, Any] = {}
GIVING_WAY_S = 0.15  # A writer that waits looks again every 0.1 s at the longest.
PRAGMAS = ("busy_timeout=30000", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON")


def configure(engine: Engine) -> None:
    event.listen(engine, "connect", _set_up)
    event.listen(engine, "begin", _begin)


def use_write_ahead_log(engine: Engine) -> None:
    """The file remembers this, so it is done only to a database that this release may change."""
    with engine.connect() as connection:
        fast_statements.execute(connection, "PRAGMA journal_mode=WAL")


def _set_up(connection: Any, _: Any) -> None:
    connection.isolation_level = None  # _begin begins transactions instead.
    for pragma in PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    options = connection.get_execution_options()
    if not options.get("writes"):
        fast_statements.execute(connection, "BEGIN")
        return
    if connection.info.get("lock_timeout_s") != options["lock_timeout_s"]:
        fast_statements.execute(connection, f"PRAGMA busy_timeout={options['lock_timeout_s'] * 1000:.0f}")
        connection.info["lock_timeout_s"] = options["lock_timeout_s"]
    # A plain transaction that reads and then writes fails at once when another has written, whatever the time-out.
    if options["is_lane"]:
        _give_way(_kept_open(connection.engine.url.database))
        fast_statements.execute(connection, "BEGIN IMMEDIATE")
        return
    folder = _open_folder(connection.engine.url.database)
    try:
        _ask_for_way(folder)
        fast_statements.execute(connection, "BEGIN IMMEDIATE")
    finally:
        os.close(folder)


def _open_folder(file: Any) -> int:
    return os.open(Path(file).parent, os.O_RDONLY)


_kept_open = cache(_open_folder)


def _ask_for_way(folder: int) -> None:
    """Busy lanes pass the write lock straight on, so anyone else would wait for many seconds.

    Those who wait therefore hold a shared lock on the database's folder. Closing the file itself would unlock it.
    """
    with suppress(BlockingIOError):
        fcntl.flock(folder, fcntl.LOCK_SH | fcntl.LOCK_NB)


def _give_way(folder: int) -> None:
    deadline = time.monotonic() + GIVING_WAY_S
    while time.monotonic() < deadline:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.002)
        else:
            fcntl.flock(folder, fcntl.LOCK_UN)
            return


def last_id(connection: Connection, table: str) -> int:
    return connection.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = :table"), {"table": table}) or 0


def set_last_id(connection: Connection, table: str, last: int) -> None:
    connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), {"table": table})
    connection.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), {"table": table, "last": last})
