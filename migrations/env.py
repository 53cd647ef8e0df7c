"""Runs migrations in one transaction, so that a failed one leaves the database as it was."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import event

from curator_flask.db import database
from curator_flask.db.tables.base import Base, UtcDateTime

engine = database.connect(context.config.attributes.get("address"))
is_sqlite = database.is_sqlite(engine)


def without_foreign_keys(connection: Any, _: Any) -> None:
    # SQLite alters a table by copying it and dropping the old one, which would delete every row that it owns.
    connection.execute("PRAGMA foreign_keys=OFF")


def render_item(kind: str, item: Any, _: Any) -> str | Literal[False]:
    return "sa.DateTime()" if kind == "type" and isinstance(item, UtcDateTime) else False


if is_sqlite:
    event.listen(engine, "connect", without_foreign_keys)
with database.for_writing(engine).begin() as connection:
    context.configure(connection, target_metadata=Base.metadata, render_as_batch=True, render_item=render_item)
    context.run_migrations()
    if is_sqlite and (broken := connection.exec_driver_sql("PRAGMA foreign_key_check").first()):
        raise RuntimeError(f"The migration would leave a row of {broken[0]} without its row of {broken[2]}.")
engine.dispose()
