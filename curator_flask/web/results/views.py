"""The pages for a job's ranking, its scorecard and its matrix of cases. Its other result pages are registered here."""

from dataclasses import asdict

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from curator_flask.batches import decision_rule
from curator_flask.comparisons import trends
from curator_flask.db.tables import Batch, Job, Role
from curator_flask.experiments import extending
from curator_flask.i18n.translate import _
from curator_flask.jobs import progress
from curator_flask.reports import charts, decision, large_reports, verdict
from curator_flask.results import job_result, matrix, scorecards
from curator_flask.results.matrix import Filters
from curator_flask.results.scorecards import Slice
from curator_flask.web.access import allow, current_visitor
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.paging import query_int, query_text
from curator_flask.web.results import compare_views, mix_views, next_step, offer_views, step_views, task_views
from curator_flask.web.results.forms import VolumeForm

blueprint = Blueprint("results", __name__, url_prefix="/jobs/<int:job_id>")
for part in (step_views, task_views, mix_views, compare_views, offer_views):
    blueprint.register_blueprint(part.blueprint)


@blueprint.get("")
@allow(Role.REVIEWER)
def ranking(job_id: int) -> str:
    """Show the job's result: the decision, the models in order and the charts. The URL may have a volume to try."""
    session = reading()
    job = get_or_404(session, Job, job_id)
    saved = job_result.load_result(session, job)
    form = VolumeForm.from_query(saved)
    result = form.try_on(saved)
    announced = verdict.write_verdict(result)
    is_member = current_visitor().is_member
    extension = extending.find_offer(session, job, result) if is_member else None
    metrics = charts.build_metric_charts(result)
    return render_template(
        "results/ranking.html",
        job=job,
        result=result,
        verdict=announced,
        decision=decision.write_decision(result, announced),
        next_step=next_step.choose(session, job, result, announced, is_member),
        form=form,
        is_trying_a_volume=(result.monthly_volume, result.fix_cost_nano) != (saved.monthly_volume, saved.fix_cost_nano),
        metrics=metrics,
        chart_data=[asdict(metric) for metric in metrics],
        trade_off=charts.build_trade_off_chart(result),
        charts=charts,
        extension=extension,
        other_job=trends.find_nearest_job(session, job),
        is_large=large_reports.is_large(session, job),
        unattended=progress.is_unattended(session, job_id),
    )


@blueprint.post("/volume")
@allow(Role.MEMBER)
def volume(job_id: int) -> ResponseReturnValue:
    """Save the monthly volume and the cost of a fix in the job's batch."""
    form = VolumeForm()
    if not form.validate():
        return render_template("results/volume.html", job=get_or_404(reading(), Job, job_id), form=form)
    with writing() as session:
        form.save(session.get_one(Batch, get_or_404(session, Job, job_id).batch_id))
    return redirect(url_for(".ranking", job_id=job_id))


@blueprint.post("/rule")
@allow(Role.MEMBER)
def apply_rule(job_id: int) -> Response:
    """Replace the job's decision rule with the one that its batch has."""
    with writing() as session:
        decision_rule.copy_from_batch(session, get_or_404(session, Job, job_id), current_visitor().email)
    flash(_("The job now has its batch's rule, and its result says that the rule was changed."))
    return redirect(url_for(".ranking", job_id=job_id))


@blueprint.get("/scorecard")
@allow(Role.REVIEWER)
def scorecard(job_id: int) -> str:
    """Show every model's figures, for the whole job or for one tag or step."""
    session = reading()
    job = get_or_404(session, Job, job_id)
    result = job_result.load_result(session, job)
    job_slice = Slice(tag=query_text("tag") or None, step=_requested_step(job))
    if job_slice == Slice():
        scores = result.evidence.whole
    else:
        scores = scorecards.score_slice(session, job, result.models, job_slice)
    return render_template("results/scorecard.html", job=job, result=result, part=job_slice, scores=scores)


@blueprint.get("/cases")
@allow(Role.REVIEWER)
def cases(job_id: int) -> str:
    """Show the matrix of cases by model and step, with the models in ranking order."""
    session = reading()
    job = get_or_404(session, Job, job_id)
    result = job_result.load_result(session, job)
    lanes = [model for model in result.models if model.id == query_int("model")] or result.models
    wrong_field = result.by_field.find(query_text("field"))
    filters = Filters(
        lane_ids=[lane.id for lane in lanes],
        show=query_text("show"),
        step=wrong_field.step_position if wrong_field else _requested_step(job),
        tag=query_text("tag"),
        field=wrong_field,
    )
    shown_steps = {
        position: name for position, name in enumerate(result.step_names, 1) if filters.step in (None, position)
    }
    return render_template(
        "results/matrix.html",
        job=job,
        result=result,
        lanes=lanes,
        steps={wrong_field.step_position: wrong_field.full_name} if wrong_field else shown_steps,
        filters=filters,
        field_names=[job_field.full_name for job_field in result.by_field.fields],
        page=matrix.load_page(session, job, filters, query_int("after"), query_int("before") or None),
    )


def _requested_step(job: Job) -> int | None:
    """Return the step position in `?step=`, or None if the job has no such step."""
    position = query_int("step")
    return position if 0 < position <= len(job.graders) else None
