"""Sets PostgreSQL up to give the same guarantees as SQLite, except that lanes write side by side."""

from typing import Any

from sqlalchemy import Connection, Engine, event, text

from curator_flask.config import settings

# Without the time-outs, a server that vanished would be waited for until the kernel gives up, after many minutes.
CONNECTING = {"connect_timeout": 10, "keepalives_idle": 15, "keepalives_interval": 5, "tcp_user_timeout": 30_000}
OPTIONS: dict[str, Any] = {"pool_pre_ping": True, "connect_args": CONNECTING | {"client_encoding": "utf8"}}
WRITERS_LOCK = 0x43555241544F52  # "CURATOR". An advisory lock belongs to one database.


def configure(engine: Engine) -> None:
    event.listen(engine, "connect", _set_up)
    event.listen(engine, "begin", _begin)


def _set_up(connection: Any, _: Any) -> None:
    from psycopg.adapt import Loader

    class Number(Loader):
        """No column is a decimal, but sums and averages of whole numbers come as such."""

        def load(self, data: Any) -> float:
            return float(bytes(data)) if b"." in bytes(data) else int(bytes(data))

    connection.adapters.register_loader("numeric", Number)


def _begin(connection: Connection) -> None:
    options = connection.get_execution_options()
    if not options.get("writes"):
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        return
    # The server ends the transaction of a frozen process, which would otherwise hold every writer up.
    idle_s = settings().frozen_s if options["is_lane"] else max(60, settings().lease_s)
    connection.exec_driver_sql(
        "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;"
        f"SET LOCAL lock_timeout = {options['lock_timeout_s'] * 1000:.0f};"
        f"SET LOCAL idle_in_transaction_session_timeout = {idle_s * 1000:.0f};"
        "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';"
        f"SELECT pg_advisory_xact_lock{'_shared' if options['is_lane'] else ''}({WRITERS_LOCK})"
    )


def last_id(connection: Connection, table: str) -> int:
    last = text("SELECT pg_sequence_last_value(CAST(pg_get_serial_sequence(:table, 'id') AS regclass))")
    return connection.scalar(last, {"table": table}) or 0


def set_last_id(connection: Connection, table: str, last: int) -> None:
    change = text("SELECT setval(pg_get_serial_sequence(:table, 'id'), :last)")
    connection.execute(change, {"table": table, "last": last})
