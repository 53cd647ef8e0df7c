"""A job's result."""

from flask import Blueprint, render_template

from curator_flask.core import progress, results
from curator_flask.core.tables import Job, Role
from curator_flask.web.access import allow
from curator_flask.web.database import found, reading

blueprint = Blueprint("results", __name__)


@blueprint.get("/jobs/<int:job_id>")
@allow(Role.REVIEWER)
def ranking(job_id: int) -> str:
    session = reading()
    result = results.of_job(session, found(session, Job, job_id))
    return render_template("results/ranking.html", result=result, unattended=progress.is_unattended(session, job_id))
