"""A job's result, its scorecard and its matrix."""

from dataclasses import asdict

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from curator_flask.batches import decision_rule
from curator_flask.comparisons import trends
from curator_flask.db.tables import Batch, Job, Role
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.jobs import progress
from curator_flask.reports import charts, large_reports
from curator_flask.results import job_result, matrix, scorecards
from curator_flask.results.matrix import Filters
from curator_flask.results.scorecards import Slice
from curator_flask.web.access import allow, visitor
from curator_flask.web.database import found, reading, writing
from curator_flask.web.paging import argument, number
from curator_flask.web.results import compare_views, mix_views, offer_views, step_views, task_views
from curator_flask.web.results.forms import VolumeForm

blueprint = Blueprint("results", __name__, url_prefix="/jobs/<int:job_id>")
for part in (step_views, task_views, mix_views, compare_views, offer_views):
    blueprint.register_blueprint(part.blueprint)


@blueprint.get("")
@allow(Role.REVIEWER)
def ranking(job_id: int) -> str:
    session = reading()
    job = found(session, Job, job_id)
    result = job_result.load_result(session, job)
    metrics = charts.metric_charts(result)
    return render_template(
        "results/ranking.html",
        job=job,
        result=result,
        form=VolumeForm.of(session.get_one(Batch, job.batch_id)),
        metrics=metrics,
        chart_data=[asdict(metric) for metric in metrics],
        trade_off=charts.trade_off_chart(result),
        charts=charts,
        other_job=trends.find_nearest_job(session, job),
        is_large=large_reports.is_large(session, job),
        unattended=progress.is_unattended(session, job_id),
    )


@blueprint.post("/volume")
@allow(Role.MEMBER)
def volume(job_id: int) -> ResponseReturnValue:
    form = VolumeForm()
    if not form.validate():
        return render_template("results/volume.html", job=found(reading(), Job, job_id), form=form)
    with writing() as session:
        form.save(session.get_one(Batch, found(session, Job, job_id).batch_id))
    return redirect(url_for(".ranking", job_id=job_id))


@blueprint.post("/rule")
@allow(Role.MEMBER)
def apply_rule(job_id: int) -> Response:
    with writing() as session:
        decision_rule.copy_from_batch(session, found(session, Job, job_id), visitor().email)
    flash(_("The job now has its batch's rule, and its result says that the rule was changed."))
    return redirect(url_for(".ranking", job_id=job_id))


@blueprint.get("/scorecard")
@allow(Role.REVIEWER)
def scorecard(job_id: int) -> str:
    session = reading()
    result = job_result.load_result(session, job := found(session, Job, job_id))
    part = Slice(argument("tag") or None, _step(job))
    shown = result.evidence.whole if part == Slice() else scorecards.score_slice(session, job, result.models, part)
    return render_template("results/scorecard.html", job=job, result=result, part=part, scores=shown)


@blueprint.get("/cases")
@allow(Role.REVIEWER)
def cases(job_id: int) -> str:
    session = reading()
    job = found(session, Job, job_id)
    now, addresses = progress.load_progress(session, job), versions.definition_of(job.version).step_names
    lanes = [lane for lane in now.lanes if lane.id == number("model")] or now.lanes
    filters = Filters([lane.id for lane in lanes], argument("show"), _step(job), argument("tag"))
    return render_template(
        "results/matrix.html",
        job=job,
        now=now,
        lanes=lanes,
        addresses=addresses,
        steps={at: address for at, address in enumerate(addresses, 1) if filters.step in (None, at)},
        filters=filters,
        page=matrix.load_page(session, job, filters, number("after"), number("before") or None),
    )


def _step(job: Job) -> int | None:
    return number("step") if 0 < number("step") <= len(job.graders) else None
