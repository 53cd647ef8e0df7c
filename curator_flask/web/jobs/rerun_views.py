"""Running what a job has measured once more: all of it, or the best mix of its models."""

from dataclasses import replace

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from curator_flask.db.tables import Batch, Job, Role
from curator_flask.errors import InputError
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import local_number
from curator_flask.interpreters import versions
from curator_flask.jobs import launch, reruns
from curator_flask.jobs.planning import job_preview, model_choices
from curator_flask.providers.prices import to_usd
from curator_flask.results import best_mix, job_result
from curator_flask.web.access import allow
from curator_flask.web.database import found, reading, writing
from curator_flask.web.jobs import checking
from curator_flask.web.results import mix_views

blueprint = Blueprint("again", __name__, url_prefix="/jobs/<int:job_id>")


@blueprint.get("/again")
@allow(Role.MEMBER)
def choose(job_id: int) -> str:
    session = reading()
    job = found(session, Job, job_id)
    batch = session.get_one(Batch, job.batch_id)
    values = {lane_names.display_name(lane.name): model_choices.value_of(session, lane) for lane in job.lanes}
    cap = to_usd(job.max_cost_nano)
    as_now = url_for(
        "jobs.start.check",
        batch_id=batch.id,
        model=[value for value in values.values() if value],
        repeats=job.repeats,
        cap=cap and local_number(f"{cap:.9f}".rstrip("0").rstrip(".")),
        tags=job.selection.tags,
        sample=job.selection.sample,
        holdout="yes" if job.selection.holdout else None,
        again=job.id,
    )
    return render_template(
        "jobs/again.html",
        job=job,
        batch=batch,
        version=versions.version_for(session, batch),
        latest=versions.latest_version(session, batch.interpreter_id),
        as_now=as_now,
        left_out=[name for name, value in values.items() if not value],
    )


@blueprint.route("/again/check", methods=["GET", "POST"])
@allow(Role.MEMBER)
def check(job_id: int) -> ResponseReturnValue:
    if started := checking.to_started_job(token := checking.launch_token()):
        return started
    job, back = found(reading(), Job, job_id), url_for(".choose", job_id=job_id)
    try:
        proposal = job_preview.preview_lanes(reading(), job, reruns.draft_lanes(reading(), job), anew=True)
        if not checking.is_confirmed(proposal):
            return checking.page(replace(proposal, warnings=reruns.warnings(reading(), job)), back, token)
        with writing() as session:
            new = reruns.start_rerun(session, found(session, Job, job_id), token)
    except InputError as problem:
        flash(str(problem), "caution")
        return redirect(back)
    return redirect(url_for("jobs.live.show", job_id=new.id))


@blueprint.route("/mix/check", methods=["GET", "POST"])
@allow(Role.MEMBER)
def check_mix(job_id: int) -> ResponseReturnValue:
    job, form, back = (
        found(reading(), Job, job_id),
        mix_views.margin_form(),
        url_for("results.mixes.show", job_id=job_id),
    )
    try:
        if not form.validate():
            raise InputError(" ".join(form.margin.errors))
        mix = best_mix.suggest(job, job_result.load_result(reading(), job), float(form.margin.data or 0))
        lane = best_mix.draft(reading(), job, mix)
        if not checking.is_confirmed(proposal := job_preview.preview_lanes(reading(), job, [lane])):
            return checking.page(proposal, back)
        with writing() as session:
            launch.add_lanes(session, found(session, Job, job_id), [lane])
    except InputError as problem:
        flash(str(problem), "caution")
        return redirect(back)
    return redirect(url_for("jobs.live.show", job_id=job_id, model=lane.id))
