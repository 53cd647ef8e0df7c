"""A job's result."""

from flask import Blueprint, abort, render_template

from curator_flask.core import jobs, progress, results
from curator_flask.core.errors import InputError
from curator_flask.web.database import reading

blueprint = Blueprint("results", __name__)


@blueprint.get("/jobs/<int:job_id>")
def ranking(job_id: int) -> str:
    session = reading()
    try:
        job = jobs.find(session, job_id)
    except InputError:
        abort(404)
    unattended = progress.is_unattended(session, job.id)
    return render_template("results/ranking.html", result=results.of_job(session, job), unattended=unattended)
