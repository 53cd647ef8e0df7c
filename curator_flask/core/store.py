"""The way to the database for whatever holds a paid answer. It outlasts a lock, a full disk or an outage."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import OperationalError

from curator_flask.core import database

MAX_PAUSE_S = 2.0
Result = TypeVar("Result")


class Store:
    """`work` runs in one transaction, again and again until that commits, so it must change nothing in memory."""

    def __init__(self, engine: Engine) -> None:
        self._reader, self._writer = engine, database.for_writing(engine)

    def read(self, work: Callable[[Connection], Result]) -> Result:
        return _persist(self._reader, work)

    def write(self, work: Callable[[Connection], Result]) -> Result:
        return _persist(self._writer, work)


def _persist(engine: Engine, work: Callable[[Connection], Result]) -> Result:
    failures = 0
    while True:
        try:
            with engine.begin() as connection:
                return work(connection)
        except OperationalError as problem:
            if failures % 30 == 0:
                logging.getLogger("runner").warning("A save is waiting for the database: %s", problem.orig)
            failures += 1
            time.sleep(min(failures / 10, MAX_PAUSE_S))
