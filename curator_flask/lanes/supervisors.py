"""Records which supervisors are alive, and finds the lanes that one should start or take back."""

from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import Connection, delete, insert, or_, select, update

from curator_flask.config import settings
from curator_flask.db.database import Now
from curator_flask.db.tables import Lane, Receipt, Supervisor
from curator_flask.db.tables.base import utc_now
from curator_flask.lanes.leases import IS_BEING_SCREENED, IS_READY_TO_START, Claim
from curator_flask.scoring.states import ACTIVE
from curator_flask.system import locks

# A receipt tells a writer whether its unconfirmed commit went through, so it must outlast any outage.
RECEIPT_LIFETIME = timedelta(days=30)


@dataclass(frozen=True)
class LaneSurvey:
    """The lanes that are queued or running, oldest first."""

    # A lane that is parked until screening lets it go on is not among these.
    queued_ids: list[int] = field(default_factory=list)
    # The jobs that have a lane under screening, parked or not.
    screened_job_ids: set[int] = field(default_factory=set)
    # Every running lane, with the dead and the silent ones.
    running: set[Claim] = field(default_factory=set)
    # The process is known to be gone, because its file lock is free.
    dead: list[Claim] = field(default_factory=list)
    # The lease has run out, but the process may only be frozen, or on another host.
    silent: list[Claim] = field(default_factory=list)


def record_heartbeat(connection: Connection, lock: str, job_id: int | None) -> None:
    """Record that this supervisor is alive. Forget those that are not, and old receipts too."""
    lease_until = Now() + settings().lease_s
    if not connection.execute(update(Supervisor).filter_by(lock=lock).values(lease_until=lease_until)).rowcount:
        # This is its first heartbeat, or it was silent for so long that another supervisor retired it.
        connection.execute(insert(Supervisor).values(lock=lock, job_id=job_id, lease_until=lease_until))
    for other_lock, is_expired in connection.execute(select(Supervisor.lock, Supervisor.lease_until < Now())).all():
        if is_expired or locks.is_abandoned(other_lock):
            retire(connection, other_lock)
    connection.execute(delete(Receipt).where(Receipt.signed_at < utc_now() - RECEIPT_LIFETIME))


def retire(connection: Connection, lock: str) -> None:
    """Forget a supervisor, and remove its lock's file if its process is gone."""
    connection.execute(delete(Supervisor).filter_by(lock=lock))
    if locks.is_abandoned(lock):
        locks.remove(lock)


def is_attended(connection: Connection, job_id: int | None) -> bool:
    """Return whether a living supervisor will run this job. With None, return whether one will run tasks."""
    would_run_it = or_(Supervisor.job_id.is_(None), Supervisor.job_id == job_id)
    leased_locks = connection.scalars(select(Supervisor.lock).where(would_run_it, Supervisor.lease_until > Now())).all()
    return any(not locks.is_abandoned(lock) for lock in leased_locks)


def survey_lanes(connection: Connection, job_id: int | None) -> LaneSurvey:
    """Sort the active lanes of one job, or with None of every job, by what a supervisor should do about them.

    This only reads, so it may be out of date at once. `leases.claim` and `leases.take_back` check again as they write.
    """
    active = select(Lane.id, Lane.job_id, Lane.epoch, Lane.lock, (Lane.lease_until < Now()).label("is_expired"))
    active = active.add_columns(IS_READY_TO_START.label("is_ready"), IS_BEING_SCREENED.label("is_screened"))
    active = active.where(Lane.state.in_(ACTIVE))
    if job_id is not None:
        active = active.where(Lane.job_id == job_id)
    survey = LaneSurvey()
    for lane in connection.execute(active.order_by(Lane.id)).all():
        if lane.is_screened:
            survey.screened_job_ids.add(lane.job_id)
        if lane.is_ready:
            survey.queued_ids.append(lane.id)
        if lane.lock is None:
            continue
        claim = Claim(lane.id, lane.epoch, lane.lock)
        survey.running.add(claim)
        if locks.is_abandoned(lane.lock):
            survey.dead.append(claim)
        elif lane.is_expired:
            survey.silent.append(claim)
    return survey
