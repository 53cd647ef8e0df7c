"""Decides which process may run a lane, so that two processes never buy the same answer.

A supervisor claims a queued lane. The lane's process renews the lease in each of its transactions, and releases it at
the end. If the process dies or lets the lease run out, any supervisor takes the lane back.

Claiming and taking back both raise the lane's epoch, and only a process with the present epoch may start calls. Every
change of hands is a conditional update, so any number of supervisors can share a database.
"""

from dataclasses import dataclass

from sqlalchemy import Connection, Double, Integer, bindparam, case, exists, func, select, true, update

from curator_flask.config import settings
from curator_flask.connections.causes import Cause
from curator_flask.db.database import Now
from curator_flask.db.fast_statements import Prepared
from curator_flask.db.step_conditions import is_settled
from curator_flask.db.tables import Call, Desired, Job, Lane, Outcome, Step, StepResult
from curator_flask.scoring.looks import Size
from curator_flask.scoring.states import LaneState

# A lane fails once it has been taken back this many times with no progress in between.
MAX_CRASHES = 3
_NOT_LEASED = {"lease_until": None, "lock": None}
HAS_UNGRADED_ANSWER = exists().where(StepResult.lane_id == Lane.id, StepResult.awaiting_grade == true())
IS_READY_TO_START = (Lane.state == LaneState.QUEUED) & (
    Lane.parked_at_limit.is_(None)
    | Lane.parked_at_limit.is_distinct_from(Lane.case_limit)
    | Lane.dropped.is_not(None)
    | HAS_UNGRADED_ANSWER
)
IS_BEING_SCREENED = Lane.case_limit.is_not(None) & Lane.dropped.is_(None)


@dataclass(frozen=True)
class Claim:
    """A process's right to run a lane. `lock` names the file lock that the process holds for as long as it lives."""

    lane_id: int
    epoch: int
    lock: str


@dataclass(frozen=True)
class Orders:
    """What the holder of a claim is to do next."""

    desired: Desired
    cap_reached: bool
    job_size: Size
    case_limit: int | None
    is_dropped: bool

    @property
    def is_being_screened(self) -> bool:
        return self.case_limit is not None and not self.is_dropped


@dataclass(frozen=True)
class Budget:
    """What is unspent of a job's cap, and how much of that its other running lanes have reserved."""

    left_nano: int
    reserved_by_others_nano: int

    def allows(self, cost_nano: int, own_reserve_nano: int) -> bool:
        """Return whether spending this leaves enough for all that is reserved. With no reserve, the cap decides."""
        reserved_nano = self.reserved_by_others_nano + own_reserve_nano
        return not reserved_nano or reserved_nano + cost_nano <= self.left_nano


@dataclass(frozen=True)
class LaneEnd:
    """The state in which a process leaves its lane, and why."""

    state: LaneState
    cause: str | None = None
    detail: str | None = None
    parked_at_limit: int | None = None


@dataclass(frozen=True)
class LanePosition:
    """How far a lane has got, for the live page. The fields are columns of the lane."""

    at_case: int | None = None
    at_step: int | None = None
    furthest_case: int | None = None
    wait_cause: str | None = None


_job_lanes = Lane.__table__.alias()
_SPENT = select(func.sum(_job_lanes.c.spent_nano)).where(_job_lanes.c.job_id == Job.id).scalar_subquery()
_RESERVED_BY_OTHERS = (
    select(func.coalesce(func.sum(_job_lanes.c.reserved_nano), 0))
    .where(_job_lanes.c.job_id == Job.id, _job_lanes.c.state == LaneState.RUNNING, _job_lanes.c.id != bindparam("lane"))
    .scalar_subquery()
)
_BUDGET = select(Job.max_cost_nano - _SPENT, _RESERVED_BY_OTHERS).where(Job.id == bindparam("job"))
_LOCK_CAPPED_JOB = (
    select(Job.id).where(Job.id == bindparam("job"), Job.max_cost_nano.is_not(None)).with_for_update(key_share=True)
)
_RESERVE = Prepared(update(Lane).where(Lane.id == bindparam("lane")))
_CAP_REACHED = case((Job.max_cost_nano.is_(None), False), else_=Job.max_cost_nano <= _SPENT)
_RENEW = Prepared(
    update(Lane)
    .where(Lane.id == bindparam("lane"), Lane.epoch == bindparam("claimed"), Lane.state == LaneState.RUNNING)
    .values(
        lease_until=Now() + bindparam("lease_s", type_=Double),
        waiting_until=Now() + bindparam("wait_s", type_=Double),
        running_s=Lane.running_s + bindparam("elapsed_s"),
        spent_nano=Lane.spent_nano + bindparam("spent"),
        finished_steps=Lane.finished_steps + bindparam("steps", type_=Integer),
        # Any progress clears the count of crashes.
        crashes=case((bindparam("progress", type_=Integer) > 0, 0), else_=Lane.crashes),
    )
)
_ORDERS = Prepared(
    select(Lane.desired, _CAP_REACHED, Job.case_count, Job.repeats, Lane.case_limit, Lane.dropped.is_not(None))
    .join(Job, Job.id == Lane.job_id)
    .where(Lane.id == bindparam("lane"))
)
_LOCK_JOB = Prepared(select(Job.id).where(Job.id == bindparam("job")).with_for_update(key_share=True))
_ADD_REUSED = Prepared(
    update(Lane)
    .where(Lane.id == bindparam("lane"))
    .values(
        running_s=Lane.running_s + bindparam("elapsed_s"),
        finished_steps=Lane.finished_steps + bindparam("steps", type_=Integer),
        crashes=0,
    )
)


def claim(connection: Connection, lane_id: int, lock: str) -> Claim | None:
    """Claim a queued lane for a new process. Return None if it is no longer queued."""
    start_running = (
        update(Lane)
        .where(Lane.id == lane_id, Lane.state == LaneState.QUEUED)
        .values(state=LaneState.RUNNING, epoch=Lane.epoch + 1, lease_until=Now() + settings().lease_s, lock=lock)
    )
    if not connection.execute(start_running).rowcount:
        # Since the caller saw it queued, another supervisor has claimed it, or someone has paused or stopped it.
        return None
    return Claim(lane_id, connection.execute(select(Lane.epoch).filter_by(id=lane_id)).scalar_one(), lock)


def renew(
    connection: Connection,
    claim: Claim,
    *,
    elapsed_s: float,
    steps: int,
    spent_nano: int,
    wait_s: float | None,
    where: LanePosition | None = None,
    other_progress: int = 0,
) -> Orders | None:
    """Extend the lease, add to the lane's totals, and return its orders. Return None if the lane was taken back.

    `other_progress` counts the grades, tool turns and judges' replies being saved. They are progress too.
    """
    values = {
        "lane": claim.lane_id,
        "claimed": claim.epoch,
        "lease_s": settings().lease_s,
        "elapsed_s": elapsed_s,
        "steps": steps,
        "spent": spent_nano,
        "wait_s": wait_s,
        "progress": steps + other_progress,
        **vars(where or LanePosition()),
    }
    if _RENEW.run(connection, values).rowcount:
        [row] = _ORDERS.run(connection, {"lane": claim.lane_id})
        desired, cap_reached, case_count, repeats, case_limit, is_dropped = row
        return Orders(Desired(desired), bool(cap_reached), Size(case_count, repeats), case_limit, bool(is_dropped))

    # The lane was taken back while this process was silent. What the process spent still counts towards the cap.
    connection.execute(update(Lane).filter_by(id=claim.lane_id).values(spent_nano=Lane.spent_nano + spent_nano))
    # It is about to save its last answers, perhaps to a lane that has ended, so the job's cached results must go.
    job_id = select(Lane.job_id).filter_by(id=claim.lane_id).scalar_subquery()
    connection.execute(update(Job).where(Job.id == job_id).values(changes=Job.changes + 1))
    return None


def add_reused(connection: Connection, lane_id: int, steps: int, elapsed_s: float) -> None:
    """Add reused steps to the lane's totals, with the time that buying them would have taken."""
    _ADD_REUSED.run(connection, {"lane": lane_id, "steps": steps, "elapsed_s": elapsed_s})


def take_turns(connection: Connection, job_id: int) -> None:
    """Wait for the job's other lanes to commit. On PostgreSQL, two siblings could otherwise both buy one answer."""
    _LOCK_JOB.run(connection, {"job": job_id}).fetchall()


def has_lane_waiting_for_room(connection: Connection, job_id: int) -> bool:
    """Return whether one of the job's lanes has work that it could do, and no process."""
    return bool(connection.scalar(select(exists().where(Lane.job_id == job_id, IS_READY_TO_START))))


def read_budget(connection: Connection, job_id: int, lane_id: int) -> Budget | None:
    """Return how the job's spending cap stands for one of its lanes, or None if it has no cap."""
    # On PostgreSQL lanes write side by side. Without this lock, two could each reserve all that is left.
    connection.execute(_LOCK_CAPPED_JOB, {"job": job_id})
    left_nano, reserved_nano = connection.execute(_BUDGET, {"job": job_id, "lane": lane_id}).one()
    return None if left_nano is None else Budget(int(left_nano), int(reserved_nano))


def reserve(connection: Connection, lane_id: int, reserved_nano: int) -> None:
    """Set part of the cap aside, so that the job's other lanes leave enough for this one's verdicts."""
    _RESERVE.run(connection, {"lane": lane_id, "reserved_nano": reserved_nano})


def release(connection: Connection, claim: Claim, end: LaneEnd) -> None:
    """Give up the lease, record how the lane ended, and count its finished steps afresh from their rows."""
    round_number = connection.scalar(select(Lane.round).filter_by(id=claim.lane_id)) or 1
    finished = select(func.count()).where(StepResult.lane_id == claim.lane_id, is_settled(round_number))
    connection.execute(
        update(Lane)
        # If the lane was taken back meanwhile, nothing matches, and its new holder is left alone.
        .filter_by(id=claim.lane_id, epoch=claim.epoch, state=LaneState.RUNNING)
        .values(
            finished_steps=finished.scalar_subquery(),
            state=end.state,
            cause=end.cause,
            cause_detail=end.detail,
            parked_at_limit=end.parked_at_limit,
            **_NOT_LEASED,
        )
    )


def take_back(connection: Connection, claim: Claim, only_if_silent: bool = False) -> bool:
    """Requeue a lane whose process died or went silent. Return False if there was nothing to take back."""
    requeue = update(Lane).filter_by(id=claim.lane_id, epoch=claim.epoch, state=LaneState.RUNNING)
    if only_if_silent:
        # The process may have renewed its lease while this transaction waited for its turn to write.
        requeue = requeue.where(Lane.lease_until < Now())
    requeue = requeue.values(state=LaneState.QUEUED, epoch=Lane.epoch + 1, crashes=Lane.crashes + 1, **_NOT_LEASED)
    if not connection.execute(requeue).rowcount:
        # Another supervisor got there first, or the process has renewed or released the lease.
        return False

    # These calls may have been billed, so they stay in the ledger. A process that wakes records how they really ended.
    calls_in_flight = update(Call).filter_by(lane_id=claim.lane_id, outcome=Outcome.IN_FLIGHT)
    connection.execute(calls_in_flight.values(outcome=Outcome.LOST))
    # A lane that keeps crashing would pay for the same calls without end.
    keeps_crashing = update(Lane).where(Lane.id == claim.lane_id, Lane.crashes >= MAX_CRASHES)
    connection.execute(keeps_crashing.values(state=LaneState.FAILED, cause=Cause.CRASHED))
    settle_idle(connection, claim.lane_id)
    return True


def settle_idle(connection: Connection, lane_id: int) -> None:
    """Carry out a request to pause or stop a lane that has no process to do so.

    A lane with an answer that a quick grader has still to grade stays queued, and is run for that grade.
    """
    steps = (
        select(Step.position, Step.key, Job.graders)
        .join(Job, Job.version_id == Step.version_id)
        .join(Job.lanes)
        .where(Lane.id == lane_id)
    )
    quick_positions = [position for position, key, graders in connection.execute(steps) if graders[key].is_quick]
    owes_quick_grade = HAS_UNGRADED_ANSWER.where(StepResult.step_position.in_(quick_positions))
    # A lane that a supervisor has just claimed does not match. Its process reads `desired` when it renews the lease.
    is_idle = (Lane.state == LaneState.QUEUED) & ~owes_quick_grade
    to_pause = update(Lane).where(Lane.id == lane_id, is_idle, Lane.desired == Desired.PAUSE)
    connection.execute(to_pause.values(state=LaneState.PAUSED))
    to_stop = update(Lane).where(
        Lane.id == lane_id, is_idle | (Lane.state == LaneState.PAUSED), Lane.desired == Desired.STOP
    )
    connection.execute(to_stop.values(state=LaneState.INTERRUPTED, cause=Cause.STOPPED, cause_detail=None))


def cap_is_reached(connection: Connection, job_id: int) -> bool:
    return bool(connection.scalar(select(_CAP_REACHED).select_from(Job).where(Job.id == job_id)))
