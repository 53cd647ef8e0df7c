"""Keeps the number of jobs within an admin's limits."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.core import deleting, job_states, leftovers, preferences, tasks
from curator_flask.core.tables import Job, Task
from curator_flask.scoring.ranking import UNSETTLED


def overdue(session: Session) -> list[int]:
    """The oldest jobs beyond the limits. One that is unfinished, awaiting review, busy or marked Keep never is."""
    limits, left = preferences.present(session), job_states.of_all(session)[::-1]
    busy = set(session.scalars(select(Task.job_id).where(Task.state.in_(tasks.OPEN))))
    going: list[int] = []
    for limit, least_models in ((limits.max_jobs_with_several_models, 2), (limits.max_jobs, 1)):
        counted = [job for job in left if job.models >= least_models and job.id not in going]
        free = [job.id for job in counted if not (job.is_kept or job.state in UNSETTLED or job.id in busy)]
        going += free[: 0 if limit is None else max(0, len(counted) - limit)]
    return going


def prune(session: Session) -> None:
    """A supervisor erases what one chunk leaves."""
    for job_id in (going := overdue(session)):
        deleting.remove(session, session.get_one(Job, job_id))
    if going:
        leftovers.erase_some(session.connection())
