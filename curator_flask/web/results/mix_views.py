"""The pages for the best mix of a job's models, and for making a lane's models and wording the interpreter's own."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session
from werkzeug.datastructures import MultiDict

from curator_flask.db.tables import Job, Lane, Role
from curator_flask.errors import InputError
from curator_flask.experiments import applying
from curator_flask.i18n.translate import _
from curator_flask.interpreters import version_diff, versions
from curator_flask.jobs.planning import model_choices
from curator_flask.results import best_mix, job_result
from curator_flask.scoring.mix import DEFAULT_MARGIN_POINTS
from curator_flask.web.access import allow
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.forms.base import Form
from curator_flask.web.results.forms import MarginForm

blueprint = Blueprint("mixes", __name__)


def margin_form() -> MarginForm:
    """Return the form with the margin from the URL, or with the default one."""
    return MarginForm(MultiDict({"margin": request.args.get("margin", str(DEFAULT_MARGIN_POINTS))}))


@blueprint.get("/mix")
@allow(Role.REVIEWER)
def show(job_id: int) -> str:
    """Suggest a model for each step."""
    job = get_or_404(reading(), Job, job_id)
    form = margin_form()
    result = job_result.load_result(reading(), job)
    mix = None
    obstacle = None
    try:
        mix = best_mix.suggest(job, result, float(form.margin.data or 0)) if form.validate() else None
    except InputError as problem:
        obstacle = str(problem)
    return render_template("results/mix.html", job=job, result=result, form=form, mix=mix, obstacle=obstacle)


@blueprint.route("/models/<int:lane_id>/apply", methods=["GET", "POST"])
@allow(Role.MEMBER)
def apply(job_id: int, lane_id: int) -> ResponseReturnValue:
    """Show how a lane's models and wording differ from the interpreter's, and save them as its next version."""
    form = Form()
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                job, lane = get_job_and_lane(session, job_id, lane_id)
                version, warnings = applying.apply(session, job, lane)
            flash(_("Saved as version %(number)s. To run it, tick As configured in a new job.", number=version.number))
            for warning in warnings:
                flash(warning, "caution")
            return redirect(url_for("interpreters.versions", interpreter_id=version.interpreter_id))
    job, lane = get_job_and_lane(reading(), job_id, lane_id)
    latest = versions.latest_version(reading(), job.version.interpreter_id)
    names = model_choices.names_by_id(reading())
    steps = []
    changes = []
    warnings = []
    if not form.errors:
        with form.showing_refusals():
            proposed, warnings = applying.plan(reading(), job, lane)
            steps = list(zip(proposed.step_names, latest.steps, proposed.steps, strict=True))
            # With no names, the models make no difference here. The page has a table of its own for those.
            changes = list(version_diff.find_changes(versions.load_definition(latest), proposed, model_names={}))
    return render_template(
        "results/apply.html",
        job=job,
        lane=lane,
        form=form,
        latest=latest,
        steps=steps,
        names=names,
        changes=changes,
        warnings=warnings,
    )


def get_job_and_lane(session: Session, job_id: int, lane_id: int) -> tuple[Job, Lane]:
    lane = get_or_404(session, Lane, lane_id)
    if lane.job_id != job_id:
        abort(404)
    return get_or_404(session, Job, job_id), lane
