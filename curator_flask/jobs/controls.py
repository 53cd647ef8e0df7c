"""Pauses, resumes, stops and retries lanes, and sets a job's spending cap.

Each control returns the lanes that it applied to, and leaves alone any whose state has moved on.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, and_, delete, exists, func, select, update
from sqlalchemy.orm import Session

from curator_flask.connections.causes import JUDGE_PREFIX, Cause
from curator_flask.db.step_conditions import IS_BLOCKED, IS_PERMANENT, Tier
from curator_flask.db.tables import Desired, Job, JobSubscription, Lane, MonitorRun, StepResult
from curator_flask.errors import InputError
from curator_flask.grading import judges
from curator_flask.grading.step_grader import GRADER_FAILED
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _
from curator_flask.jobs.planning.lane_drafts import check_priced
from curator_flask.lanes import leases, moved_servers
from curator_flask.providers.prices import to_usd
from curator_flask.scoring.states import ACTIVE, UNENDED, LaneState

# The values that put a lane back in the queue.
REQUEUED = {
    "desired": Desired.RUN,
    "state": LaneState.QUEUED,
    "cause": None,
    "cause_detail": None,
    "crashes": 0,
    "parked_at_limit": None,
}


class CapReachedError(InputError):
    """A job cannot go on until its spending cap is raised."""


def pause(session: Session, lanes: Sequence[Lane]) -> list[Lane]:
    """Ask the active lanes to pause. One that no runner holds is paused at once."""
    changed = _update_where(
        session, lanes, Lane.state.in_(ACTIVE) & (Lane.desired != Desired.STOP), desired=Desired.PAUSE
    )
    for lane in changed:
        leases.settle_idle(session.connection(), lane.id)
    return changed


def stop(session: Session, lanes: Sequence[Lane]) -> list[Lane]:
    """Ask the lanes that have not ended to stop. One that no runner holds is stopped at once."""
    changed = _update_where(session, lanes, Lane.state.in_(UNENDED), desired=Desired.STOP)
    for lane in changed:
        leases.settle_idle(session.connection(), lane.id)
    if changed:
        _unsubscribe_if_all_stopped(session, changed[0].job_id)
    return changed


def _unsubscribe_if_all_stopped(session: Session, job_id: int) -> None:
    """See that nobody is emailed about an ending that a person asked for."""
    goes_on = exists().where(Lane.job_id == job_id, Lane.state.in_(UNENDED), Lane.desired != Desired.STOP)
    session.connection().execute(delete(JobSubscription).where(JobSubscription.job_id == job_id, ~goes_on))


def resume(session: Session, job: Job, lanes: Sequence[Lane]) -> list[Lane]:
    """Let paused lanes go on. Refuse if the spending cap or a changed base URL prevents that."""
    # A lane that is still saving its last calls simply goes on.
    changed = _update_where(
        session, lanes, Lane.state.in_(ACTIVE) & (Lane.desired == Desired.PAUSE), desired=Desired.RUN
    )
    changed += _requeue_where(session, lanes, Lane.state == LaneState.PAUSED)
    if changed:
        _check_below_cap(session, job)
        _check_servers(session, job, changed)
    return changed


def retry(session: Session, job: Job, lanes: Sequence[Lane]) -> list[Lane]:
    """Start a new round on each idle lane that lacks an answer or a judge's verdict that no person has supplied.

    One that screening dropped then runs to the end.
    """
    idle_ids = select(Lane.id).where(Lane.id.in_([lane.id for lane in lanes]), Lane.state.not_in(ACTIVE))
    unjudged = update(StepResult).where(StepResult.lane_id.in_(idle_ids), _judge_failed(job))
    session.connection().execute(unjudged.values(awaiting_grade=True, flag=None, reason=None))

    kept_steps = _count_steps(IS_PERMANENT)
    blocked_steps = _count_steps(StepResult.answer.is_(None), ~IS_PERMANENT, IS_BLOCKED)
    has_work = (kept_steps + blocked_steps < job.planned_steps) | leases.HAS_UNGRADED_ANSWER
    changed = _requeue_where(
        session,
        lanes,
        Lane.state.not_in(ACTIVE) & has_work,
        round=Lane.round + 1,
        finished_steps=kept_steps,
        at_case=None,
        at_step=None,
    )
    if changed:
        _update_where(session, changed, Lane.dropped.is_not(None), dropped=None, case_limit=None)
        _check_below_cap(session, job)
        _check_servers(session, job, changed)
    return changed


def requeue_completed(session: Session, job: Job) -> None:
    """Queue the lanes that had run to the end of a job that has since grown. Those that were dropped stay so."""
    _update_where(session, job.lanes, Lane.parked_at_limit.is_not(None), parked_at_limit=None)
    has_run_to_the_end = (Lane.state == LaneState.COMPLETED) & Lane.dropped.is_(None)
    if changed := _requeue_where(session, job.lanes, has_run_to_the_end, case_limit=None):
        _check_below_cap(session, job)
        _check_servers(session, job, changed)


def _count_steps(*conditions: ColumnElement[bool]) -> ColumnElement[int]:
    """Return a subquery that counts such results in the lane that is being updated."""
    return select(func.count()).where(StepResult.lane_id == Lane.id, *conditions).correlate(Lane).scalar_subquery()


def complete_graded(session: Session, job: Job) -> None:
    """Complete the lanes that were halted with only grading left to do, once a regrade has done it."""
    is_halted = (Lane.state == LaneState.PAUSED) | (Lane.cause == Cause.STOPPED) | Lane.cause.startswith(JUDGE_PREFIX)
    is_halted |= Lane.cause == Cause.JUDGE_MOVED
    is_finished = (Lane.finished_steps == job.planned_steps) & ~leases.HAS_UNGRADED_ANSWER
    _update_where(
        session, job.lanes, is_halted & is_finished, state=LaneState.COMPLETED, desired=Desired.RUN, cause=None
    )


def set_cap(session: Session, job: Job, max_cost_nano: int) -> None:
    """Set the job's spending cap. Refuse if a model or a judge has no price."""
    job.max_cost_nano = max_cost_nano
    check_priced(job.lanes, job.graders)


def capped_lanes(job: Job) -> list[Lane]:
    """Return the lanes that the spending cap paused, and that no person has paused or stopped."""
    return [lane for lane in job.lanes if lane.cause == Cause.SPENDING_CAP and lane.desired == Desired.RUN]


def raise_cap_and_resume(session: Session, job: Job, max_cost_nano: int) -> None:
    """Raise the cap, and resume the lanes that it paused. A model that someone paused stays paused."""
    if max_cost_nano < (job.max_cost_nano or 0):
        cap = figures.dollars(to_usd(job.max_cost_nano))
        raise InputError(_("The cap is %(cap)s now, so that would lower it. Enter a larger amount.", cap=cap))
    capped = capped_lanes(job)
    set_cap(session, job, max_cost_nano)
    _check_below_cap(session, job)
    resume(session, job, capped)


def has_steps_to_retry(session: Session, job: Job, lane_id: int) -> bool:
    """Return whether Retry would have anything to do in this lane.

    It goes by the running total and the index of errors, so that the live page need not count.
    """
    lane = session.get_one(Lane, lane_id)
    unanswered = exists().where(StepResult.lane_id == lane_id, StepResult.answer.is_(None), ~IS_PERMANENT, ~IS_BLOCKED)
    unjudged = exists().where(StepResult.lane_id == lane_id, _judge_failed(job))
    pending = select(unanswered | unjudged | leases.HAS_UNGRADED_ANSWER).where(Lane.id == lane_id)
    return lane.finished_steps < job.planned_steps or bool(session.scalar(pending))


def _judge_failed(job: Job) -> ColumnElement[bool]:
    """Return the SQL condition for answers that a judge gave no verdict on, and that wait for a person."""
    return and_(
        StepResult.tier == Tier.DOUBTFUL,
        StepResult.flag == GRADER_FAILED,
        StepResult.step_position.in_(judges.judged_positions(job)),
    )


def _check_servers(session: Session, job: Job, lanes: Sequence[Lane]) -> None:
    """Refuse if a changed base URL keeps all these lanes from going on. If only some, each says so as it starts."""
    moves = [move for lane in lanes if (move := moved_servers.find_move(session, job, lane))]
    if len(moves) == len(lanes):
        raise moves[0]
    moved_servers.record_judge_urls(session, job)


def _check_below_cap(session: Session, job: Job) -> None:
    session.flush()
    if leases.cap_is_reached(session.connection(), job.id):
        cap = figures.dollars(to_usd(job.max_cost_nano))
        raise CapReachedError(_("The job has reached its spending cap of %(cap)s. Raise the cap to continue.", cap=cap))


def _requeue_where(
    session: Session, lanes: Sequence[Lane], condition: ColumnElement[bool], **values: Any
) -> list[Lane]:
    """Queue each lane that still meets the condition, and return those. A monitor's run is then assessed again."""
    changed = _update_where(session, lanes, condition, **REQUEUED, **values)
    reopen = update(MonitorRun).where(MonitorRun.job_id.in_({lane.job_id for lane in changed})).values(assessed_at=None)
    session.connection().execute(reopen)
    return changed


def _update_where(session: Session, lanes: Sequence[Lane], condition: ColumnElement[bool], **values: Any) -> list[Lane]:
    """Set these values on each lane that still meets the condition, and return those lanes."""
    statement = update(Lane).where(condition).values(values)
    changed = []
    for lane in lanes:
        if session.connection().execute(statement.where(Lane.id == lane.id)).rowcount:
            changed.append(lane)
    return changed
