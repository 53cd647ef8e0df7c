"""A job's result, its matrix, and each step's detail."""

from dataclasses import asdict

from flask import Blueprint, render_template, request

from curator_flask.core import charts, interpreters, matrix, progress, reports, results
from curator_flask.core.jobs import MAX_ID
from curator_flask.core.matrix import Filters
from curator_flask.core.tables import Job, Role
from curator_flask.web.access import allow
from curator_flask.web.database import found, reading
from curator_flask.web.paging import argument
from curator_flask.web.results import step_views, task_views

blueprint = Blueprint("results", __name__, url_prefix="/jobs/<int:job_id>")
for part in (step_views, task_views):
    blueprint.register_blueprint(part.blueprint)


@blueprint.get("")
@allow(Role.REVIEWER)
def ranking(job_id: int) -> str:
    session = reading()
    job = found(session, Job, job_id)
    result = results.of_job(session, job)
    metrics = charts.of_result(result)
    return render_template(
        "results/ranking.html",
        job=job,
        result=result,
        metrics=metrics,
        chart_data=[asdict(metric) for metric in metrics],
        is_large=reports.is_large(session, job),
        unattended=progress.is_unattended(session, job_id),
    )


@blueprint.get("/cases")
@allow(Role.REVIEWER)
def cases(job_id: int) -> str:
    session = reading()
    job = found(session, Job, job_id)
    now, addresses = progress.of_job(session, job), interpreters.definition_of(job.version).addresses
    lanes = [lane for lane in now.lanes if lane.id == _number("model")] or now.lanes
    step = _number("step") if _number("step") <= len(addresses) else 0
    filters = Filters([lane.id for lane in lanes], argument("show"), step or None, argument("tag"))
    return render_template(
        "results/matrix.html",
        job=job,
        now=now,
        lanes=lanes,
        addresses=addresses,
        steps={at: address for at, address in enumerate(addresses, 1) if step in (0, at)},
        filters=filters,
        page=matrix.page(session, job, filters, _number("after"), _number("before") or None),
    )


def _number(name: str) -> int:
    return min(max(0, request.args.get(name, 0, type=int)), MAX_ID)
