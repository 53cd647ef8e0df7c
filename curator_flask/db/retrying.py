"""Retries database work until it commits, so that no paid answer is lost to a lock, a full disk or an outage."""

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
LOCK_TIMEOUT_S = 1.0
MAX_PAUSE_S = 1.0
FAILURES_BEFORE_A_WARNING = 5
FAILURES_BETWEEN_WARNINGS = 60
# About ten seconds, in case a table is only being changed.
MAX_RETRIES_OF_A_FAULTY_QUERY = 15
Result = TypeVar("Result")
# Records the number of a writer's transaction. It changes no row if that number is recorded already.
_SIGN_RECEIPT = text(
    "INSERT INTO receipts (writer, number, signed_at) VALUES (:writer, :number, now() AT TIME ZONE 'UTC') "
    "ON CONFLICT (writer) DO UPDATE SET number = :number, signed_at = excluded.signed_at "
    "WHERE receipts.number < :number"
)


class RetryingDatabase:
    """Runs a function, `work`, in one transaction, again and again until that commits.

    `work` may run several times, so it must change nothing in memory. A lane gives its `write_lock`, which is held
    around each write.
    """

    def __init__(self, engine: Engine, write_lock: AbstractContextManager[None] | None = None) -> None:
        self._is_lane = write_lock is not None
        self._engine = database.for_writing(engine, is_lane=self._is_lane, lock_timeout_s=LOCK_TIMEOUT_S)
        self._lane_connection: Connection | None = None
        self._write_lock = write_lock or nullcontext()
        self._writer_id = secrets.token_hex(16)
        self._write_number = 0

    def read(self, work: Callable[[Connection], Result]) -> Result:
        """Run `work` in a transaction that only reads, and return its result."""

        def attempt() -> Result:
            with self._open_connection() as connection, connection.execution_options(writes=False).begin():
                return work(connection)

        return retry_while_unavailable(attempt)

    def write(self, work: Callable[[Connection], Result]) -> Result:
        """Run `work` in a write transaction, and return its result from the attempt that committed."""
        self._write_number += 1
        # Kept across attempts: one that finds the work committed returns the result of the attempt that did it.
        results: list[Result] = []

        def attempt() -> Result:
            with (
                self._open_connection() as connection,
                self._write_lock,
                connection.execution_options(writes=True).begin(),
            ):
                if self._sign_receipt(connection):
                    results.append(work(connection))
            return results[-1]

        return retry_while_unavailable(attempt)

    def _open_connection(self) -> AbstractContextManager[Connection]:
        """Return a connection for one attempt.

        A lane keeps one for everything. If lanes needed a second, they could wait for each other's for ever.
        """
        if not self._is_lane:
            return self._engine.connect()
        if self._lane_connection is None:
            self._lane_connection = self._engine.connect()  # It connects again by itself after a break.
        return nullcontext(self._lane_connection)

    def _sign_receipt(self, connection: Connection) -> bool:
        """Record this write's number along with the write. Return False if an earlier attempt has committed it.

        A server can commit and then fail to say so. Doing the work again would count its costs twice.
        """
        if database.is_sqlite(self._engine):
            return True
        receipt = {"writer": self._writer_id, "number": self._write_number}
        return connection.execute(_SIGN_RECEIPT, receipt).rowcount != 0


def retry_while_unavailable(attempt: Callable[[], Result]) -> Result:
    """Call `attempt` until the database lets it through, pausing after each failure, and return its result."""
    failures = 0
    while True:
        try:
            return attempt()
        except (IntegrityError, DataError):  # The work itself is at fault, so it would fail again.
            raise
        except DBAPIError as problem:
            if database.is_faulty_query(problem) and failures >= MAX_RETRIES_OF_A_FAULTY_QUERY:
                raise
            if failures % FAILURES_BETWEEN_WARNINGS == FAILURES_BEFORE_A_WARNING:
                logging.getLogger("runner").warning(
                    "Work is waiting for the database: %s", database.describe_cause(problem)
                )
            failures += 1
            time.sleep(min(failures / 10, MAX_PAUSE_S))
