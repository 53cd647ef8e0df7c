"""Who may run a lane. Every move is a conditional update, so any number of supervisors can share a database."""

from dataclasses import dataclass

from sqlalchemy import Connection, Double, Integer, bindparam, case, exists, func, select, true, update

from curator_flask.config import settings
from curator_flask.connections.causes import Cause
from curator_flask.db.database import Now
from curator_flask.db.fast_statements import Prepared
from curator_flask.db.step_conditions import is_settled
from curator_flask.db.tables import Call, Desired, Job, Lane, Outcome, Step, StepResult
from curator_flask.scoring.states import LaneState

MAX_CRASHES = 3
NOT_LEASED = {"lease_until": None, "lock": None}
HAS_UNGRADED_ANSWER = exists().where(StepResult.lane_id == Lane.id, StepResult.awaiting_grade == true())


@dataclass(frozen=True)
class Claim:
    lane_id: int
    epoch: int
    lock: str


@dataclass(frozen=True)
class Orders:
    """What the holder of a claim is to do next."""

    desired: Desired
    cap_reached: bool


@dataclass(frozen=True)
class Budget:
    """What is unspent of a job's cap, and how much of that its other running lanes have reserved."""

    left_nano: int
    reserved_by_others_nano: int

    def allows(self, cost_nano: int, own_reserve_nano: int) -> bool:
        """Whether spending this leaves enough for all that is reserved. With no reserve, the cap alone decides."""
        reserved_nano = self.reserved_by_others_nano + own_reserve_nano
        return not reserved_nano or reserved_nano + cost_nano <= self.left_nano


@dataclass(frozen=True)
class LaneEnd:
    state: LaneState
    cause: str | None = None
    detail: str | None = None


@dataclass(frozen=True)
class LanePosition:
    """For the live page. These are columns of the lane."""

    at_case: int | None = None
    at_step: int | None = None
    furthest_case: int | None = None
    wait_cause: str | None = None


_spenders = Lane.__table__.alias()
_SPENT = select(func.sum(_spenders.c.spent_nano)).where(_spenders.c.job_id == Job.id).scalar_subquery()
_RESERVED_BY_OTHERS = (
    select(func.coalesce(func.sum(_spenders.c.reserved_nano), 0))
    .where(_spenders.c.job_id == Job.id, _spenders.c.state == LaneState.RUNNING, _spenders.c.id != bindparam("lane"))
    .scalar_subquery()
)
_BUDGET = select(Job.max_cost_nano - _SPENT, _RESERVED_BY_OTHERS).where(Job.id == bindparam("job"))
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
        crashes=case((bindparam("gains", type_=Integer) > 0, 0), else_=Lane.crashes),
    )
)
_ORDERS = Prepared(
    select(Lane.desired, _CAP_REACHED).join(Job, Job.id == Lane.job_id).where(Lane.id == bindparam("lane"))
)


def claim(connection: Connection, lane_id: int, lock: str) -> Claim | None:
    """None when another supervisor was first."""
    taken = update(Lane).where(Lane.id == lane_id, Lane.state == LaneState.QUEUED)
    taken = taken.values(
        state=LaneState.RUNNING, epoch=Lane.epoch + 1, lease_until=Now() + settings().lease_s, lock=lock
    )
    if not connection.execute(taken).rowcount:
        return None
    return Claim(lane_id, connection.execute(select(Lane.epoch).filter_by(id=lane_id)).scalar_one(), lock)


def renew(
    connection: Connection,
    held: Claim,
    *,
    elapsed_s: float,
    steps: int,
    spent_nano: int,
    wait_s: float | None,
    where: LanePosition | None = None,
    other_gains: int = 0,
) -> Orders | None:
    """Adds to the lane's totals and reads its orders. None when the lane has been given to another process.

    `other_gains` counts the grades, tool turns and judges' replies being saved. They are progress too.
    """
    values = {"elapsed_s": elapsed_s, "steps": steps, "spent": spent_nano, "wait_s": wait_s}
    values["gains"] = steps + other_gains
    lease = {"lane": held.lane_id, "claimed": held.epoch, "lease_s": settings().lease_s}
    if _RENEW.run(connection, values | lease | vars(where or LanePosition())).rowcount:
        [(desired, cap_reached)] = _ORDERS.run(connection, {"lane": held.lane_id})
        return Orders(Desired(desired), bool(cap_reached))
    connection.execute(update(Lane).filter_by(id=held.lane_id).values(spent_nano=Lane.spent_nano + spent_nano))
    its_job = select(Lane.job_id).filter_by(id=held.lane_id).scalar_subquery()
    connection.execute(update(Job).where(Job.id == its_job).values(changes=Job.changes + 1))
    return None


def read_budget(connection: Connection, job_id: int, lane_id: int) -> Budget | None:
    """Return how the job's spending cap stands for one of its lanes, or None if it has no cap."""
    left_nano, reserved_nano = connection.execute(_BUDGET, {"job": job_id, "lane": lane_id}).one()
    return None if left_nano is None else Budget(int(left_nano), int(reserved_nano))


def reserve(connection: Connection, lane_id: int, reserved_nano: int) -> None:
    """Set part of the cap aside, so that the job's other lanes leave enough for this one's verdicts."""
    _RESERVE.run(connection, {"lane": lane_id, "reserved_nano": reserved_nano})


def release(connection: Connection, held: Claim, end: LaneEnd) -> None:
    round_number = connection.scalar(select(Lane.round).filter_by(id=held.lane_id)) or 1
    finished = select(func.count()).where(StepResult.lane_id == held.lane_id, is_settled(round_number))
    mine = update(Lane).filter_by(id=held.lane_id, epoch=held.epoch, state=LaneState.RUNNING)
    ended = {"state": end.state, "cause": end.cause, "cause_detail": end.detail}
    connection.execute(mine.values(finished_steps=finished.scalar_subquery(), **ended, **NOT_LEASED))


def take_back(connection: Connection, dead: Claim, only_if_silent: bool = False) -> bool:
    """Requeues a lane whose process died or went silent, and enters its calls in flight as lost."""
    held = update(Lane).filter_by(id=dead.lane_id, epoch=dead.epoch, state=LaneState.RUNNING)
    if only_if_silent:  # It may have spoken while this transaction waited.
        held = held.where(Lane.lease_until < Now())
    requeued = held.values(state=LaneState.QUEUED, epoch=Lane.epoch + 1, crashes=Lane.crashes + 1, **NOT_LEASED)
    if not connection.execute(requeued).rowcount:
        return False
    in_flight = update(Call).filter_by(lane_id=dead.lane_id, outcome=Outcome.IN_FLIGHT)
    connection.execute(in_flight.values(outcome=Outcome.LOST))
    hopeless = update(Lane).where(Lane.id == dead.lane_id, Lane.crashes >= MAX_CRASHES)
    connection.execute(hopeless.values(state=LaneState.FAILED, cause=Cause.CRASHED))
    settle_idle(connection, dead.lane_id)
    return True


def settle_idle(connection: Connection, lane_id: int) -> None:
    """Pauses or stops a lane that has no process to do it. One with a quick grade still to make is run for that."""
    its_steps = (
        select(Step.position, Step.key, Job.graders).join(Job, Job.version_id == Step.version_id).join(Job.lanes)
    )
    quick = [
        at
        for at, key, graders in connection.execute(its_steps.where(Lane.id == lane_id))
        if graders[key].grades_at_once
    ]
    is_ready = (Lane.state == LaneState.QUEUED) & ~HAS_UNGRADED_ANSWER.where(StepResult.step_position.in_(quick))
    to_pause = update(Lane).where(Lane.id == lane_id, is_ready, Lane.desired == Desired.PAUSE)
    connection.execute(to_pause.values(state=LaneState.PAUSED))
    to_stop = update(Lane).where(
        Lane.id == lane_id, is_ready | (Lane.state == LaneState.PAUSED), Lane.desired == Desired.STOP
    )
    connection.execute(to_stop.values(state=LaneState.INTERRUPTED, cause=Cause.STOPPED, cause_detail=None))


def cap_is_reached(connection: Connection, job_id: int) -> bool:
    return bool(connection.scalar(select(_CAP_REACHED).select_from(Job).where(Job.id == job_id)))
