"""Connects to the database, and opens its two kinds of transaction: `reading` and `writing`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Double, Engine, create_engine, make_url
from sqlalchemy.exc import (
    ArgumentError,
    DBAPIError,
    InterfaceError,
    InternalError,
    OperationalError,
    ProgrammingError,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import Session
from sqlalchemy.sql.functions import FunctionElement

from curator_flask.config import settings
from curator_flask.db import postgresql, sqlite
from curator_flask.errors import InputError
from curator_flask.system import locks

FILE_NAME = "curator.db"
LOCK_TIMEOUT_S = 30.0
# A lock, a full disk, a restart or a change of primary server: the same work may succeed later.
DATABASE_UNAVAILABLE = (OperationalError, InterfaceError, InternalError)
# SQLAlchemy's driver for each scheme that CURATOR_DATABASE_URL may have.
DRIVERS = {"sqlite": "sqlite", "postgres": "postgresql+psycopg", "postgresql": "postgresql+psycopg"}
COMMON_OPTIONS: dict[str, Any] = {
    "json_serializer": json.JSONEncoder(ensure_ascii=False).encode,
    "hide_parameters": True,  # Or an error's message would carry documents into the log.
}


class Now(FunctionElement[float]):
    """The database's clock, in seconds since 1970. Leases use it, so that hosts' clocks need not agree."""

    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    # 2440587.5 is the Julian day on which 1970 began.
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "CAST(EXTRACT(EPOCH FROM clock_timestamp()) AS double precision)"


def database_url() -> URL:
    """Return the database's URL: CURATOR_DATABASE_URL, or else that of a SQLite file in the data folder."""
    if not settings().database_url:
        return URL.create("sqlite", database=str(settings().home / FILE_NAME))
    try:
        url = make_url(settings().database_url)
        scheme = url.drivername.partition("+")[0].lower()
        return url.set(drivername=DRIVERS[scheme])
    except (ArgumentError, KeyError, ValueError):  # The URL is not repeated, as it may hold a password.
        raise InputError("CURATOR_DATABASE_URL must look like postgresql://user:password@host:5432/name.") from None


def engine_options(url: URL) -> dict[str, Any]:
    """Return the keyword arguments for `create_engine`."""
    return COMMON_OPTIONS | (sqlite.OPTIONS if url.drivername == "sqlite" else postgresql.OPTIONS)


def connect(url: URL | None = None) -> Engine:
    """Return an engine for the database, without migrating it. To do both, call `migrate.open_database`."""
    url = url or database_url()
    try:
        return configure(create_engine(url, **engine_options(url)))
    except ImportError:
        raise InputError(
            "PostgreSQL needs the extra `postgres`. In the clone, run: .venv/bin/pip install -e '.[postgres]'"
        ) from None
    except (ArgumentError, ValueError) as problem:
        raise InputError(f"CURATOR_DATABASE_URL cannot be used: {problem}") from None


def configure(engine: Engine) -> Engine:
    """Set how the engine opens connections and begins transactions, and return it."""
    if is_sqlite(engine):
        sqlite.configure(engine)
    else:
        postgresql.configure(engine)
    return engine


def is_sqlite(engine: Engine) -> bool:
    return engine.dialect.name == "sqlite"


def for_writing(engine: Engine, *, is_lane: bool = False, lock_timeout_s: float = LOCK_TIMEOUT_S) -> Engine:
    """Return a copy of the engine whose transactions begin by taking the write lock.

    `lock_timeout_s` is how long to wait for other writers. `is_lane` promises that the writer is a lane, which writes
    only its own rows.
    """
    return engine.execution_options(writes=True, is_lane=is_lane, lock_timeout_s=lock_timeout_s)


@contextmanager
def writing(engine: Engine) -> Iterator[Session]:
    """Open a session with one write transaction. All of it is stored when the block ends, or none if it raises."""
    with Session(for_writing(engine), expire_on_commit=False) as session, session.begin():
        yield session


def reading(engine: Engine) -> Session:
    """Return a session that sees one moment of the database until it is closed."""
    return Session(engine)


@contextmanager
def holding_lock(engine: Engine, name: str) -> Iterator[None]:
    """Wait for a named lock, and hold it against every process of every host. It is freed if its holder dies."""
    if is_sqlite(engine):  # Only one host can use the file.
        with locks.holding(name):
            yield
    else:
        with engine.connect() as connection:
            postgresql.take_named_lock(connection, name)
            yield


def erase_old_pages(engine: Engine) -> None:
    """Finish erasing what was deleted. SQLite blanks it, but its log holds the old pages until they are overwritten."""
    if is_sqlite(engine):
        sqlite.empty_log(str(engine.url.database))


def is_faulty_query(problem: DBAPIError) -> bool:
    """Return whether a query names what does not exist or is not valid SQL, rather than the database being away."""
    if isinstance(problem, ProgrammingError):
        return not postgresql.lacks_privilege(problem.orig)  # An admin can grant that while the work waits.
    return sqlite.is_faulty_query(problem.orig)


def describe_cause(problem: DBAPIError) -> str:
    """Return the first line of the driver's message. PostgreSQL's further lines may quote a row."""
    return str(problem.orig).strip().partition("\n")[0]
