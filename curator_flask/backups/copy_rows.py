"""Copies every row from one database to another of the same revision, whichever kind each is."""

from sqlalchemy import Connection, Table, exists, func, insert, select

from curator_flask.db import database, postgresql, sqlite
from curator_flask.db.tables import Base

ROWS_AT_ONCE = 200
# About the processes that were running, and of no use to any other.
TRANSIENT_TABLES = ("supervisors", "receipts", "login_attempts")


def lasting_tables() -> list[Table]:
    """Each after those that it points to."""
    return [table for table in Base.metadata.sorted_tables if table.name not in TRANSIENT_TABLES]


def is_empty(connection: Connection) -> bool:
    return not any(connection.scalar(select(exists().select_from(table))) for table in lasting_tables())


def copy(source: Connection, target: Connection) -> None:
    """Ids that were used and deleted stay used."""
    reader, writer = (sqlite if database.is_sqlite(each.engine) else postgresql for each in (source, target))
    for table in lasting_tables():
        rows = select(table).order_by(*table.primary_key).execution_options(yield_per=ROWS_AT_ONCE)
        for some in source.execute(rows).mappings().partitions():
            target.execute(insert(table), [dict(row) for row in some])
        if "id" in table.c:
            highest = source.scalar(select(func.max(table.c.id))) or 0
            if last := max(highest, reader.last_id(source, table.name)):
                writer.set_last_id(target, table.name, last)
