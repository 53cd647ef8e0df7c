"""Reports how far jobs have got. It reads the lanes' running totals, so it costs the same for any size of job."""

import math
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from curator_flask.connections import causes
from curator_flask.db.database import Now
from curator_flask.db.records.candidates import Drop
from curator_flask.db.tables import Desired, Job, Lane, LaneStep
from curator_flask.jobs import job_states
from curator_flask.jobs.colours import load_colours
from curator_flask.lanes import supervisors
from curator_flask.providers.catalogue import DEMO
from curator_flask.scoring.states import ACTIVE, JobState, LaneState, job_state


@dataclass(frozen=True)
class LaneProgress:
    """How far one lane has got, and why it is waiting or has halted."""

    id: int
    name: str
    colour: int
    is_demo: bool
    state: LaneState
    desired: Desired
    round: int
    cause: str | None  # Why it halted, in words for users.
    fault: str | None  # The same in a word or two, if that was a fault.
    is_capped: bool  # The spending cap paused it.
    finished_steps: int
    planned_steps: int
    wait_s: float  # How much longer it must wait before its next call.
    wait_cause: str | None
    at_case: int | None
    at_step: int | None
    furthest_case: int | None
    spent_nano: int
    drop: Drop | None  # Set once screening has dropped it.


@dataclass(frozen=True)
class JobProgress:
    """How far a job has got, lane by lane."""

    id: int
    name: str
    created_at: datetime
    state: JobState
    lanes: list[LaneProgress]

    @property
    def finished_steps(self) -> int:
        return sum(lane.finished_steps for lane in self.lanes)

    @property
    def planned_steps(self) -> int:
        return sum(lane.planned_steps for lane in self.lanes)


def load_progress(session: Session, job: Job) -> JobProgress:
    now = session.execute(select(Now())).scalar_one()
    demo_lane_ids = set(
        session.scalars(select(Lane.id).filter_by(job_id=job.id).join(Lane.steps).where(LaneStep.provider == DEMO))
    )
    colours = load_colours(session, job)
    lanes = [
        LaneProgress(
            id=lane.id,
            name=lane.name,
            colour=colours[lane.id],
            is_demo=lane.id in demo_lane_ids,
            state=lane.state,
            desired=lane.desired,
            round=lane.round,
            cause=causes.describe(lane.cause, lane.cause_detail) if lane.cause else None,
            fault=causes.name_fault(lane.cause),
            is_capped=lane.cause == causes.Cause.SPENDING_CAP,
            finished_steps=min(lane.finished_steps, count_planned_steps(job, lane)),
            planned_steps=count_planned_steps(job, lane),
            wait_s=max(0.0, (lane.waiting_until or 0) - now) if lane.state in ACTIVE else 0.0,
            wait_cause=lane.wait_cause,
            at_case=lane.at_case,
            at_step=lane.at_step,
            furthest_case=lane.furthest_case,
            spent_nano=lane.spent_nano,
            drop=lane.dropped,
        )
        for lane in job.lanes
    ]
    state = job_state([lane.state for lane in lanes], job_states.review_is_open(session, job))
    return JobProgress(job.id, job.name, job.created_at, state, lanes)


def count_planned_steps(job: Job, lane: Lane) -> int:
    return math.prod(job.size_of(lane)) * len(job.graders)


def is_unattended(session: Session, job_id: int) -> bool:
    """Return whether the job has work to do, and no supervisor to do it."""
    has_work = session.scalar(select(exists().where(Lane.job_id == job_id, Lane.state.in_(ACTIVE))))
    return bool(has_work) and not supervisors.is_attended(session.connection(), job_id)


def list_jobs(session: Session) -> list[Job]:
    return list(session.scalars(select(Job).order_by(Job.id.desc())))
