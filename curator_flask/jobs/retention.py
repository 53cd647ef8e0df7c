"""Keeps the number of jobs within an admin's limits."""

from collections.abc import Sequence

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from curator_flask.db.tables import Job, Lane, Mark, ReferenceReport, StepResult, Task
from curator_flask.jobs import deletion, job_states, preferences
from curator_flask.lanes import purge, tasks
from curator_flask.scoring.ranking import UNSETTLED
from curator_flask.scoring.states import JobState


def find_jobs_to_delete(session: Session) -> list[int]:
    """Return the ids of the oldest jobs beyond the limits. Jobs that must stay count towards the limits too."""
    limits = preferences.load(session)
    oldest_first = job_states.list_job_states(session)[::-1]
    staying = _jobs_that_stay(session, oldest_first)
    going: list[int] = []
    for limit, least_models in ((limits.max_jobs_with_several_models, 2), (limits.max_jobs, 1)):
        counted = [job for job in oldest_first if job.models >= least_models and job.id not in going]
        free = [job.id for job in counted if job.id not in staying]
        going += free[: 0 if limit is None else max(0, len(counted) - limit)]
    return going


def prune(session: Session) -> None:
    """Delete the overdue jobs. A supervisor erases those of their answers that do not fit in one chunk."""
    for job_id in (going := find_jobs_to_delete(session)):
        deletion.remove(session, session.get_one(Job, job_id))
    if going:
        purge.purge_some(session.connection())


def _jobs_that_stay(session: Session, jobs: Sequence[job_states.Entry]) -> set[int]:
    """Return the jobs that are kept, unfinished or busy, hold people's work, or are their batch's record."""
    is_reviewed = exists().where(Mark.job_id == Job.id) | exists().where(ReferenceReport.job_id == Job.id)
    is_busy = exists().where(Task.job_id == Job.id, Task.state.in_(tasks.OPEN))
    staying = {job.id for job in jobs if job.is_kept or job.state in UNSETTLED}
    staying.update(session.scalars(select(Job.id).where(is_reviewed | is_busy)))
    return staying | _batch_records(session, jobs, staying)


def _batch_records(session: Session, jobs: Sequence[job_states.Entry], staying: set[int]) -> set[int]:
    """Return one job of each batch: with answers and completed if possible, then one that stays anyway, or the newest.

    A job that has only just started may yet fail, so it does not take the place of the one before it.
    """
    has_answers = exists().where(StepResult.lane_id == Lane.id, StepResult.answer.is_not(None))
    answered = set(session.scalars(select(Lane.job_id).where(has_answers)))

    def worth(job: job_states.Entry) -> tuple[bool, bool, bool, int]:
        return job.id in answered, job.state == JobState.COMPLETED, job.id in staying, job.id

    return set({job.batch_id: job.id for job in sorted(jobs, key=worth)}.values())
