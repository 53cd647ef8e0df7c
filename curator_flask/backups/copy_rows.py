"""Copies every row from one database to another of the same revision, whichever kind each is."""

from sqlalchemy import Connection, Table, exists, func, insert, select

from curator_flask.db import database, postgresql, sqlite
from curator_flask.db.tables import Base, StoredFile

ROWS_AT_ONCE = 200
# These are not copied. They are about the processes that were running, and of no use to any other.
TRANSIENT_TABLES = ("supervisors", "receipts", "login_attempts", "submissions")


def lasting_tables() -> list[Table]:
    """Return the tables that are copied, each after those that it points to."""
    return [table for table in Base.metadata.sorted_tables if table.name not in TRANSIENT_TABLES]


def is_empty(connection: Connection) -> bool:
    return not any(connection.scalar(select(exists().select_from(table))) for table in lasting_tables())


def copy(source: Connection, target: Connection) -> None:
    """Copy the rows of every lasting table. Ids that were used and deleted stay used."""
    source_dialect = sqlite if database.is_sqlite(source.engine) else postgresql
    target_dialect = sqlite if database.is_sqlite(target.engine) else postgresql
    for table in lasting_tables():
        rows_at_once = 1 if table is StoredFile.__table__ else ROWS_AT_ONCE  # Each file can be tens of megabytes.
        query = select(table).order_by(*table.primary_key).execution_options(yield_per=rows_at_once)
        for rows in source.execute(query).mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])
        if "id" in table.c:
            highest_id = source.scalar(select(func.max(table.c.id))) or 0
            last_id = max(highest_id, source_dialect.read_last_id(source, table.name))
            if last_id:
                target_dialect.set_last_id(target, table.name, last_id)
