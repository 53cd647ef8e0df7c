"""Statements that a lane runs for every step. SQLAlchemy writes each once, and the driver then runs it directly.

SQLAlchemy's own execution takes several times as long as the database does, all of it inside the write lock.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import ClauseElement, Connection, Dialect
from sqlalchemy.exc import DBAPIError


def execute(connection: Connection, sql: str, values: Any = ()) -> Any:
    """Returns the driver's cursor, and raises SQLAlchemy's errors."""
    try:
        cursor = connection.connection.cursor()
        cursor.execute(sql, values)
    except connection.dialect.loaded_dbapi.Error as problem:
        raise DBAPIError.instance(sql, None, problem, connection.dialect.loaded_dbapi.Error) from problem
    return cursor


class _Written(NamedTuple):
    sql: str
    constants: dict[str, Any]
    converters: list[tuple[str, Callable[[Any], Any]]]
    order: list[str] | None


class Prepared:
    """The names of the values choose the columns of an insert or update. It fills in no default."""

    def __init__(self, statement: ClauseElement, suffix: str = "") -> None:
        self._statement, self._suffix = statement, suffix
        self._written: dict[tuple[str, ...], _Written] = {}

    def run(self, connection: Connection, values: Mapping[str, Any]) -> Any:
        """In a transaction that has begun. Returns the driver's cursor."""
        key = (connection.dialect.name, *values)
        if not (written := self._written.get(key)):
            written = self._written[key] = self._write(connection.dialect, list(values))
        sql, constants, converters, order = written
        sent = {**constants, **values}
        for name, convert in converters:
            if sent[name] is not None:
                sent[name] = convert(sent[name])
        return execute(connection, sql, [*map(sent.__getitem__, order)] if order else sent)

    def _write(self, dialect: Dialect, names: list[str]) -> _Written:
        compiled: Any = self._statement.compile(dialect=dialect, column_keys=names)
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        converters = {name: bind.type.dialect_impl(dialect).bind_processor(dialect) for name, bind in binds.items()}
        return _Written(
            f"{compiled}{self._suffix}",
            {name: bind.value for name, bind in binds.items() if bind.value is not None},
            [(name, convert) for name, convert in converters.items() if convert],
            compiled.positiontup,
        )
