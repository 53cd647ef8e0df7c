"""The lanes of deleted jobs. No page shows them, and their rows are erased in chunks that hold no other writer up."""

import time

from sqlalchemy import Connection, Engine, delete, exists, select

from curator_flask.db import database
from curator_flask.db.tables import Call, Lane, StepResult

ROWS_AT_ONCE = 5000
PAUSE_S = 0.1  # How long a writer that waits for SQLite may sleep before it looks again.
_IS_LEFT = Lane.job_id.is_(None)


def has_deleted_lanes(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(_IS_LEFT))))


def purge_some(connection: Connection) -> bool:
    """Whether there may be more."""
    room = ROWS_AT_ONCE
    for table in (StepResult, Call):
        some = select(table.id).where(table.lane_id.in_(select(Lane.id).where(_IS_LEFT))).limit(room).correlate(None)
        room -= connection.execute(delete(table).where(table.id.in_(some))).rowcount
        if not room:
            return True
    connection.execute(delete(Lane).where(_IS_LEFT))
    return False


def purge_all(engine: Engine) -> None:
    while True:
        with database.for_writing(engine).begin() as connection:
            if not purge_some(connection):
                return
        time.sleep(PAUSE_S)
