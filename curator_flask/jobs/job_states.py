"""Jobs' states, which follow from their lanes and their review."""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from curator_flask.db.tables import Job, Lane, StepResult
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.scoring.states import JobState, job_state

_HAS_UNREVIEWED = exists().where(StepResult.lane_id == Lane.id, StepResult.tier.is_not(None))
_AWAITING = select(Lane.job_id).join(Job).where(Job.grading_mode == GradingMode.MANUAL, _HAS_UNREVIEWED)


@dataclass(frozen=True)
class Entry:
    id: int
    name: str
    batch_id: int
    is_kept: bool
    models: int
    state: JobState


def review_is_open(session: Session, job: Job) -> bool:
    """While a manual job has an answer that is neither marked nor closed by *Finish review*."""
    return session.scalar(_AWAITING.where(Lane.job_id == job.id).limit(1)) is not None


def list_job_states(session: Session) -> list[Entry]:
    """Newest first."""
    lanes, awaiting = defaultdict(list), set(session.scalars(_AWAITING))
    for job_id, state in session.execute(select(Lane.job_id, Lane.state)):
        lanes[job_id].append(state)
    jobs = session.execute(select(Job.id, Job.name, Job.batch_id, Job.is_kept).order_by(Job.id.desc()))
    return [
        Entry(job_id, name, batch_id, is_kept, len(lanes[job_id]), job_state(lanes[job_id], job_id in awaiting))
        for job_id, name, batch_id, is_kept in jobs
    ]
