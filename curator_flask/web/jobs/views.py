"""The list of jobs."""

import math

from flask import Blueprint, abort, render_template, request

from curator_flask.core import progress, results
from curator_flask.core.tables import Role
from curator_flask.web.access import allow
from curator_flask.web.database import reading

JOBS_PER_PAGE = 20

blueprint = Blueprint("jobs", __name__)


@blueprint.get("/")
@allow(Role.REVIEWER)
def index() -> str:
    session = reading()
    page, pages = request.args.get("page", 1, type=int), max(1, math.ceil(progress.job_count(session) / JOBS_PER_PAGE))
    if not 1 <= page <= pages:
        abort(404)
    jobs = [
        results.of_job(session, job) for job in progress.newest_jobs(session, JOBS_PER_PAGE, (page - 1) * JOBS_PER_PAGE)
    ]
    unattended = any(progress.is_unattended(session, job.id) for job in jobs)
    return render_template("jobs/index.html", jobs=jobs, page=page, pages=pages, unattended=unattended)
