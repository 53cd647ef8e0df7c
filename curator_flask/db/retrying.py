"""The way to the database for whatever holds a paid answer. It outlasts a lock, a full disk or an outage."""

import logging
import secrets
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from sqlalchemy import Connection, Engine, text
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError

from curator_flask.db import database

# Short, so that a lane which waits for others is not taken for one that froze.
TIMEOUT_S = 1.0
MAX_PAUSE_S = 1.0
FAILURES_BEFORE_A_WARNING, FAILURES_BETWEEN_WARNINGS = 5, 60
Result = TypeVar("Result")
_SIGN = text(
    "INSERT INTO receipts (writer, number, signed_at) VALUES (:writer, :number, now() AT TIME ZONE 'UTC') "
    "ON CONFLICT (writer) DO UPDATE SET number = :number, signed_at = excluded.signed_at "
    "WHERE receipts.number < :number"
)


class RetryingDatabase:
    """`work` runs in one transaction, again and again until that commits, so it must change nothing in memory.

    A lane gives its `write_lock`, which is held around each write.
    """

    def __init__(self, engine: Engine, write_lock: AbstractContextManager[None] | None = None) -> None:
        self._is_lane = write_lock is not None
        self._engine = database.for_writing(engine, is_lane=self._is_lane, lock_timeout_s=TIMEOUT_S)
        self._kept: Connection | None = None
        self._write_lock = write_lock or nullcontext()
        self._receipt, self._writes = {"writer": secrets.token_hex(16)}, 0

    def read(self, work: Callable[[Connection], Result]) -> Result:
        def attempt() -> Result:
            with self._connected() as connection, connection.execution_options(writes=False).begin():
                return work(connection)

        return retry_while_unavailable(attempt)

    def write(self, work: Callable[[Connection], Result]) -> Result:
        self._writes += 1
        results: list[Result] = []

        def attempt() -> Result:
            with self._connected() as connection, self._write_lock, connection.execution_options(writes=True).begin():
                if self._is_still_to_do(connection):
                    results.append(work(connection))
            return results[-1]

        return retry_while_unavailable(attempt)

    def _connected(self) -> AbstractContextManager[Connection]:
        """A lane keeps one connection for everything. Needing a second, lanes could wait for each other's for ever."""
        if not self._is_lane:
            return self._engine.connect()
        self._kept = self._kept or self._engine.connect()  # It connects again by itself after a break.
        return nullcontext(self._kept)

    def _is_still_to_do(self, connection: Connection) -> bool:
        """A server can commit and then fail to say so. Doing the work again would count its costs twice."""
        if database.is_sqlite(self._engine):
            return True
        return bool(connection.execute(_SIGN, self._receipt | {"number": self._writes}).rowcount)


def retry_while_unavailable(attempt: Callable[[], Result]) -> Result:
    failures = 0
    while True:
        try:
            return attempt()
        except (IntegrityError, DataError):
            raise
        except DBAPIError as problem:
            if failures % FAILURES_BETWEEN_WARNINGS == FAILURES_BEFORE_A_WARNING:
                logging.getLogger("runner").warning("Work is waiting for the database: %s", database.cause_of(problem))
            failures += 1
            time.sleep(min(failures / 10, MAX_PAUSE_S))
