"""Supervisors' heartbeats, and the lanes that need one's attention."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, delete, insert, or_, select, update

from curator_flask.config import settings
from curator_flask.db.database import Now
from curator_flask.db.tables import Lane, Receipt, Supervisor
from curator_flask.db.tables.base import utc_now
from curator_flask.lanes.leases import Claim
from curator_flask.scoring.states import ACTIVE, LaneState
from curator_flask.system import locks

RECEIPTS_LAST = timedelta(days=30)  # Longer than any outage.


@dataclass(frozen=True)
class Survey:
    queued: list[int]
    dead: list[Claim]
    silent: list[Claim]
    held: set[Claim]


def beat(connection: Connection, lock: str, job_id: int | None) -> None:
    """Says that this supervisor is alive, and forgets those that are not."""
    lease = {"lease_until": Now() + settings().lease_s}
    if not connection.execute(update(Supervisor).filter_by(lock=lock).values(lease)).rowcount:
        connection.execute(insert(Supervisor).values(lock=lock, job_id=job_id, **lease))
    for other, expired in connection.execute(select(Supervisor.lock, Supervisor.lease_until < Now())).all():
        if expired or locks.is_abandoned(other):
            retire(connection, other)
    connection.execute(delete(Receipt).where(Receipt.signed_at < utc_now() - RECEIPTS_LAST))


def retire(connection: Connection, lock: str) -> None:
    connection.execute(delete(Supervisor).filter_by(lock=lock))
    if locks.is_abandoned(lock):
        locks.remove(lock)


def is_attended(connection: Connection, job_id: int | None) -> bool:
    """Whether a living supervisor will run this job, or with None, tasks."""
    willing = or_(Supervisor.job_id.is_(None), Supervisor.job_id == job_id)
    leased = connection.scalars(select(Supervisor.lock).where(willing, Supervisor.lease_until > Now())).all()
    return any(not locks.is_abandoned(lock) for lock in leased)


def survey(connection: Connection, job_id: int | None) -> Survey:
    """Oldest first. A dead lane's process is known to be gone; a silent one has only let its lease run out."""
    active = select(Lane.id, Lane.epoch, Lane.lock, Lane.state, Lane.lease_until < Now()).where(Lane.state.in_(ACTIVE))
    if job_id is not None:
        active = active.where(Lane.job_id == job_id)
    found = Survey([], [], [], set())
    for lane_id, epoch, lock, state, expired in connection.execute(active.order_by(Lane.id)).all():
        if state == LaneState.QUEUED or lock is None:
            found.queued.append(lane_id)
            continue
        found.held.add(claim := Claim(lane_id, epoch, lock))
        if locks.is_abandoned(lock):
            found.dead.append(claim)
        elif expired:
            found.silent.append(claim)
    return found
