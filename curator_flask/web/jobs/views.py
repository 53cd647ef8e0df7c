"""The list of jobs."""

from flask import Blueprint, render_template

from curator_flask.core import progress, results
from curator_flask.core.tables import Role
from curator_flask.web.access import allow
from curator_flask.web.database import reading
from curator_flask.web.paging import Paging

JOBS_PER_PAGE = 20

blueprint = Blueprint("jobs", __name__)


@blueprint.get("/")
@allow(Role.REVIEWER)
def index() -> str:
    session = reading()
    paging = Paging.of(progress.job_count(session), JOBS_PER_PAGE)
    jobs = [results.of_job(session, job) for job in progress.newest_jobs(session, paging.size, paging.offset)]
    unattended = any(progress.is_unattended(session, job.id) for job in jobs)
    return render_template("jobs/index.html", jobs=jobs, paging=paging, unattended=unattended)
