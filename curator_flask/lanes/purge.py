"""Erases the lanes of deleted jobs, in chunks that hold no other writer up. No page shows those lanes meanwhile."""

import time

from sqlalchemy import Connection, Engine, delete, exists, select

from curator_flask.db import database
from curator_flask.db.tables import Call, Lane, StepResult

ROWS_AT_ONCE = 5000
PAUSE_S = 0.1  # How long a writer that waits for SQLite may sleep before it looks again.
_IS_DELETED = Lane.job_id.is_(None)


def has_deleted_lanes(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(_IS_DELETED))))


def purge_some(connection: Connection) -> bool:
    """Erase one chunk of rows, and return whether there may be more. The lanes themselves go last."""
    deleted_lane_ids = select(Lane.id).where(_IS_DELETED)
    room = ROWS_AT_ONCE
    for table in (StepResult, Call):
        chunk_ids = select(table.id).where(table.lane_id.in_(deleted_lane_ids)).limit(room).correlate(None)
        room -= connection.execute(delete(table).where(table.id.in_(chunk_ids))).rowcount
        if not room:
            return True
    connection.execute(delete(Lane).where(_IS_DELETED))
    return False


def purge_all(engine: Engine) -> None:
    """Erase every deleted lane, pausing after each chunk so that other writers get their turn."""
    while True:
        with database.for_writing(engine).begin() as connection:
            if not purge_some(connection):
                return
        time.sleep(PAUSE_S)
