"""Sets PostgreSQL up to give the same guarantees as SQLite, except that lanes write side by side."""

from typing import Any

from sqlalchemy import Connection, Engine, event, text

from curator_flask.config import settings

# Without the time-outs, a server that vanished would be waited for until the kernel gives up, after many minutes.
CONNECTION_TIMEOUTS = {
    "connect_timeout": 10,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "tcp_user_timeout": 30_000,
}
OPTIONS: dict[str, Any] = {"pool_pre_ping": True, "connect_args": CONNECTION_TIMEOUTS | {"client_encoding": "utf8"}}
# The id of the advisory lock that every writer takes, which spells "CURATOR". Such a lock belongs to one database.
WRITERS_LOCK = 0x43555241544F52
INSUFFICIENT_PRIVILEGE = "42501"


def configure(engine: Engine) -> None:
    event.listen(engine, "connect", _set_up_connection)
    event.listen(engine, "begin", _begin_transaction)


def _set_up_connection(connection: Any, _: Any) -> None:
    from psycopg.adapt import Loader

    class NumericLoader(Loader):
        """Reads a decimal as an int or a float. No column is one, but sums and averages of whole numbers are."""

        def load(self, data: Any) -> float:
            return float(bytes(data)) if b"." in bytes(data) else int(bytes(data))

    connection.adapters.register_loader("numeric", NumericLoader)


def _begin_transaction(connection: Connection) -> None:
    """Give a reader one unchanging view of the database, and a writer the writers' lock."""
    options = connection.get_execution_options()
    if not options.get("writes"):
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        return
    # The server ends the transaction of a frozen process, which would otherwise hold every writer up.
    idle_s = settings().frozen_s if options["is_lane"] else max(60, settings().lease_s)
    # Lanes share the lock, since each writes only its own rows. Any other writer has it alone.
    lock_function = "pg_advisory_xact_lock_shared" if options["is_lane"] else "pg_advisory_xact_lock"
    connection.exec_driver_sql(
        "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;"
        f"SET LOCAL lock_timeout = {options['lock_timeout_s'] * 1000:.0f};"
        f"SET LOCAL idle_in_transaction_session_timeout = {idle_s * 1000:.0f};"
        "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';"
        f"SELECT {lock_function}({WRITERS_LOCK})"
    )


def take_named_lock(connection: Connection, name: str) -> None:
    """Wait for an advisory lock, which is held until the connection's transaction ends."""
    connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
    connection.execute(text("SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))"), {"name": name})


def lacks_privilege(error: BaseException | None) -> bool:
    return getattr(error, "sqlstate", None) == INSUFFICIENT_PRIVILEGE


def read_last_id(connection: Connection, table: str) -> int:
    """Return the last id that the table has given out, even if that row is deleted, or 0."""
    query = text("SELECT pg_sequence_last_value(CAST(pg_get_serial_sequence(:table, 'id') AS regclass))")
    return connection.scalar(query, {"table": table}) or 0


def set_last_id(connection: Connection, table: str, last_id: int) -> None:
    """Make the table's new ids start after `last_id`."""
    statement = text("SELECT setval(pg_get_serial_sequence(:table, 'id'), :last)")
    connection.execute(statement, {"table": table, "last": last_id})
