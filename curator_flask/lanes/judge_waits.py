"""Stores the waits that judges have asked for, so that they hold across a pause or a restart."""

from collections.abc import Mapping

from sqlalchemy import Connection, select, update

from curator_flask.db.database import Now
from curator_flask.db.tables import Lane


def save(connection: Connection, lane_id: int, waits_s: Mapping[str, float]) -> None:
    """Record that each judge, named by `CallTarget.identity`, is to be left alone for that many seconds from now."""
    stored, now = connection.execute(select(Lane.judge_waits, Now()).where(Lane.id == lane_id)).one()
    ends = dict(stored or {})
    for judge, wait_s in waits_s.items():
        ends[judge] = max(ends.get(judge, 0), now + wait_s)
    connection.execute(update(Lane).where(Lane.id == lane_id).values(judge_waits=ends))


def load_remaining(connection: Connection, job_id: int) -> dict[str, float]:
    """Return the seconds that are left of each judge's wait, whichever of the job's lanes was asked for it."""
    remaining_s: dict[str, float] = {}
    for ends, now in connection.execute(select(Lane.judge_waits, Now()).where(Lane.job_id == job_id)):
        for judge, end in (ends or {}).items():
            remaining_s[judge] = max(remaining_s.get(judge, 0), end - now)
    return remaining_s
