"""The pages that run a job again: all of it, or the best mix of its models."""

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
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.jobs import checking
from curator_flask.web.results import mix_views

blueprint = Blueprint("again", __name__, url_prefix="/jobs/<int:job_id>")


@blueprint.get("/again")
@allow(Role.MEMBER)
def choose(job_id: int) -> str:
    """Offer to run the job again, either exactly as it was or as things are today."""
    session = reading()
    job = get_or_404(session, Job, job_id)
    batch = session.get_one(Batch, job.batch_id)
    choice_values = {
        lane_names.display_name(lane.name): model_choices.find_form_value(session, lane) for lane in job.lanes
    }
    cap = to_usd(job.max_cost_nano)
    cap_text = local_number(f"{cap:.9f}".rstrip("0").rstrip(".")) if cap else cap
    as_now_url = url_for(
        "jobs.start.check",
        batch_id=batch.id,
        model=[value for value in choice_values.values() if value],
        repeats=job.repeats,
        cap=cap_text,
        tags=job.selection.tags,
        sample=job.selection.sample,
        holdout="yes" if job.selection.holdout else None,
        again=job.id,
    )
    return render_template(
        "jobs/again.html",
        job=job,
        batch=batch,
        version=versions.load_batch_version(session, batch),
        latest=versions.latest_version(session, batch.interpreter_id),
        as_now=as_now_url,
        left_out=[name for name, value in choice_values.items() if not value],
    )


@blueprint.route("/again/check", methods=["GET", "POST"])
@allow(Role.MEMBER)
def check(job_id: int) -> ResponseReturnValue:
    """Show what an exact rerun would cost, and start it once that is confirmed."""
    token = checking.launch_token()
    if response := checking.redirect_if_started(token):
        return response
    job = get_or_404(reading(), Job, job_id)
    back_url = url_for(".choose", job_id=job_id)
    try:
        proposal = job_preview.preview_lanes(reading(), job, reruns.draft_lanes(reading(), job), anew=True)
        if not checking.is_confirmed(proposal):
            return checking.render_check(
                replace(proposal, warnings=reruns.list_warnings(reading(), job)), back_url, token
            )
        with writing() as session:
            rerun = reruns.start_rerun(session, get_or_404(session, Job, job_id), token)
    except InputError as problem:
        flash(str(problem), "caution")
        return redirect(back_url)
    return redirect(url_for("jobs.live.show", job_id=rerun.id))


@blueprint.route("/mix/check", methods=["GET", "POST"])
@allow(Role.MEMBER)
def check_mix(job_id: int) -> ResponseReturnValue:
    """Show what running the best mix would cost, and add it to the job as a lane once that is confirmed."""
    job = get_or_404(reading(), Job, job_id)
    form = mix_views.margin_form()
    back_url = url_for("results.mixes.show", job_id=job_id)
    try:
        if not form.validate():
            raise InputError(" ".join(form.margin.errors))
        mix = best_mix.suggest(job, job_result.load_result(reading(), job), float(form.margin.data or 0))
        lane = best_mix.draft_lane(reading(), job, mix)
        proposal = job_preview.preview_lanes(reading(), job, [lane])
        if not checking.is_confirmed(proposal):
            return checking.render_check(proposal, back_url)
        with writing() as session:
            launch.add_lanes(session, get_or_404(session, Job, job_id), [lane])
    except InputError as problem:
        flash(str(problem), "caution")
        return redirect(back_url)
    return redirect(url_for("jobs.live.show", job_id=job_id, model=lane.id))
