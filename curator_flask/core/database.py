"""Connections to the database, set up so that many processes can write to SQLite."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from sqlalchemy import URL, Connection, Double, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import Session
from sqlalchemy.sql.functions import FunctionElement

from curator_flask.core.errors import InputError
from curator_flask.core.settings import settings

BUSY_TIMEOUT_MS = 30_000
PRAGMAS = (
    f"busy_timeout={BUSY_TIMEOUT_MS}",
    "journal_mode=WAL",
    "synchronous=FULL",
    "foreign_keys=ON",
    "secure_delete=ON",
)
ENGINE_OPTIONS: dict[str, Any] = {
    "json_serializer": partial(json.dumps, ensure_ascii=False),
    "hide_parameters": True,  # Or an error's message would carry documents into the log.
}


class Now(FunctionElement[float]):
    """The database's clock, in seconds since 1970. Leases use it, so that hosts' clocks need not agree."""

    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "CAST(EXTRACT(EPOCH FROM clock_timestamp()) AS double precision)"


def url() -> URL:
    if settings().database_url:
        return make_url(settings().database_url)
    return URL.create("sqlite", database=str(settings().home / "curator.db"))


def connect() -> Engine:
    """An engine for a database that is already migrated."""
    try:
        return configure(create_engine(url(), **ENGINE_OPTIONS))
    except (ArgumentError, ImportError, ValueError) as problem:
        raise InputError(f"CURATOR_DATABASE_URL cannot be used: {problem}") from None


def configure(engine: Engine) -> Engine:
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _set_up_sqlite)
        event.listen(engine, "begin", _begin_sqlite)
    return engine


def for_writing(engine: Engine) -> Engine:
    return engine.execution_options(writes=True)


@contextmanager
def writing(engine: Engine) -> Iterator[Session]:
    """One transaction: all of it is stored, or none."""
    with Session(for_writing(engine), expire_on_commit=False) as session, session.begin():
        yield session


def reading(engine: Engine) -> Session:
    """Sees one moment of the database until it is closed."""
    return Session(engine)


def _set_up_sqlite(connection: Any, _: Any) -> None:
    connection.isolation_level = None  # _begin_sqlite begins transactions instead.
    for pragma in PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A plain transaction that reads and then writes fails at once when another has written, whatever the time-out.
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")
