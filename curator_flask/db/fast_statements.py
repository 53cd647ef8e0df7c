"""Runs quickly the statements that a lane needs for every step.

SQLAlchemy compiles each once, and the driver then runs it directly. SQLAlchemy's own execution takes several times as
long as the database does, all of it inside the write lock.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import ClauseElement, Connection, Dialect
from sqlalchemy.exc import DBAPIError


def execute(connection: Connection, sql: str, values: Any = ()) -> Any:
    """Run SQL on the driver and return the driver's cursor. Its errors are raised as SQLAlchemy's."""
    try:
        cursor = connection.connection.cursor()
        cursor.execute(sql, values)
    except connection.dialect.loaded_dbapi.Error as problem:
        raise DBAPIError.instance(sql, None, problem, connection.dialect.loaded_dbapi.Error) from problem
    return cursor


class _Compiled(NamedTuple):
    """A statement's SQL for one kind of database, and what is needed to bind its parameters."""

    sql: str
    # The parameters whose values are part of the statement itself.
    constants: dict[str, Any]
    # The parameters whose values must be converted for the driver, each with the function that does it.
    converters: list[tuple[str, Callable[[Any], Any]]]
    # The parameters' names in order, or None if the driver takes them by name.
    parameter_order: list[str] | None


class Prepared:
    """A statement that is compiled once for each set of value names. `suffix` is SQL to add at its end.

    The names of the values choose the columns of an insert or update. Columns' defaults are not filled in.
    """

    def __init__(self, statement: ClauseElement, suffix: str = "") -> None:
        self._statement = statement
        self._suffix = suffix
        self._cache: dict[tuple[str, ...], _Compiled] = {}

    def run(self, connection: Connection, values: Mapping[str, Any]) -> Any:
        """Run the statement and return the driver's cursor. The connection's transaction must have begun."""
        cache_key = (connection.dialect.name, *values)
        compiled = self._cache.get(cache_key)
        if compiled is None:
            compiled = self._compile(connection.dialect, list(values))
            self._cache[cache_key] = compiled
        parameters = {**compiled.constants, **values}
        for name, convert in compiled.converters:
            if parameters[name] is not None:
                parameters[name] = convert(parameters[name])
        if compiled.parameter_order:
            return execute(connection, compiled.sql, [parameters[name] for name in compiled.parameter_order])
        return execute(connection, compiled.sql, parameters)

    def _compile(self, dialect: Dialect, names: list[str]) -> _Compiled:
        compiled: Any = self._statement.compile(dialect=dialect, column_keys=names)
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        converters = {name: bind.type.dialect_impl(dialect).bind_processor(dialect) for name, bind in binds.items()}
        return _Compiled(
            sql=f"{compiled}{self._suffix}",
            constants={name: bind.value for name, bind in binds.items() if bind.value is not None},
            converters=[(name, convert) for name, convert in converters.items() if convert],
            parameter_order=compiled.positiontup,
        )
