"""How far jobs have got. Read from the lanes' running totals, so it costs the same for any size of job."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from curator_flask.core import jobs, supervisors
from curator_flask.core.database import Now
from curator_flask.core.tables import Job, Lane
from curator_flask.scoring.states import ACTIVE, JobState, LaneState, job_state


@dataclass(frozen=True)
class LaneProgress:
    name: str
    state: LaneState
    finished_steps: int
    planned_steps: int
    wait_s: float  # How much longer the provider has asked the lane to wait.


@dataclass(frozen=True)
class JobProgress:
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


def of_job(session: Session, job: Job) -> JobProgress:
    now = session.execute(select(Now())).scalar_one()
    lanes = [
        LaneProgress(
            name=lane.name,
            state=lane.state,
            finished_steps=min(lane.finished_steps, job.planned_steps),
            planned_steps=job.planned_steps,
            wait_s=max(0.0, (lane.waiting_until or 0) - now) if lane.state in ACTIVE else 0.0,
        )
        for lane in jobs.lanes_of(session, job)
    ]
    state = job_state([lane.state for lane in lanes], job.review_open)
    return JobProgress(job.id, job.name, job.created_at, state, lanes)


def is_unattended(session: Session, job_id: int) -> bool:
    """Whether the job has work to do, and no supervisor to do it."""
    has_work = session.scalar(select(exists().where(Lane.job_id == job_id, Lane.state.in_(ACTIVE))))
    return bool(has_work) and not supervisors.is_attended(session.connection(), job_id)


def newest_jobs(session: Session, limit: int | None = None, offset: int = 0) -> list[Job]:
    return list(session.scalars(select(Job).order_by(Job.id.desc()).limit(limit).offset(offset)))


def job_count(session: Session) -> int:
    return session.execute(select(func.count(Job.id))).scalar_one()
