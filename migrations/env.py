"""Runs migrations in one transaction, so that a failed one leaves the database as it was."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import event

from curator_flask.db import database
from curator_flask.db.tables.base import Base, UtcDateTime

engine = database.connect(context.config.attributes.get("url"))
is_sqlite = database.is_sqlite(engine)


def turn_off_foreign_keys(connection: Any, _: Any) -> None:
    # SQLite alters a table by copying it and dropping the old one, which would delete every row that it owns.
    connection.execute("PRAGMA foreign_keys=OFF")


def render_item(kind: str, item: Any, _: Any) -> str | Literal[False]:
    """Have a generated migration write `UtcDateTime` as a plain type. False leaves an item to Alembic."""
    return "sa.DateTime()" if kind == "type" and isinstance(item, UtcDateTime) else False


if is_sqlite:
    event.listen(engine, "connect", turn_off_foreign_keys)
with database.for_writing(engine).begin() as connection:
    context.configure(connection, target_metadata=Base.metadata, render_as_batch=True, render_item=render_item)
    context.run_migrations()
    if is_sqlite and (violation := connection.exec_driver_sql("PRAGMA foreign_key_check").first()):
        table, _row_id, parent_table, _constraint_id = violation
        raise RuntimeError(f"The migration would leave a row of {table} without its row of {parent_table}.")
engine.dispose()
