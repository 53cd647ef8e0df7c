"""Finds a job by its id, and its steps and lanes by their names. Each refuses with what there is instead."""

from sqlalchemy.orm import Session

from curator_flask.db.tables import Job, Lane, Step
from curator_flask.db.tables.base import MAX_ID
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.names import fold


def find_job(session: Session, job_id: int) -> Job:
    job = session.get(Job, job_id) if 0 < job_id <= MAX_ID else None
    if job is None:
        raise InputError(_("There is no job %(id)s.", id=job_id))
    return job


def find_step(job: Job, name: str) -> Step:
    """Return the job's step of this name, or refuse with the names that it has."""
    names = versions.load_definition(job.version).step_names
    for step, step_name in zip(job.version.steps, names, strict=True):
        if fold(step_name) == fold(name):
            return step
    raise InputError(
        _(
            "Job %(id)s has no step %(name)s. It has %(known)s.",
            id=job.id,
            name=quote_names([name]),
            known=quote_names(names),
        )
    )


def find_lane(job: Job, name: str) -> Lane:
    """Return the job's lane of this name, or refuse with the names that it has."""
    for lane in job.lanes:
        if fold(lane.name) == fold(name):
            return lane
    known = quote_names(lane.name for lane in job.lanes)
    raise InputError(
        _("Job %(id)s has no model %(name)s. It has %(known)s.", id=job.id, name=quote_names([name]), known=known)
    )
