"""The pages for starting a job, and for adding models to one: choose, check what it will cost, then start."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.connections import models
from curator_flask.db.tables import Batch, Job, Model, Role
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.jobs import launch
from curator_flask.jobs.planning import job_preview, lane_drafts, model_choices
from curator_flask.jobs.planning.job_preview import JobPreview
from curator_flask.jobs.planning.lane_drafts import LaneModels
from curator_flask.web.access import allow
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.jobs import checking
from curator_flask.web.jobs.forms import ModelsForm, StartForm
from curator_flask.web.paging import query_int

blueprint = Blueprint("start", __name__)


@blueprint.context_processor
def add_template_names() -> dict[str, object]:
    return {"price_of": models.find_price}


@blueprint.get("/batches/<int:batch_id>/run")
@allow(Role.MEMBER)
def choose(batch_id: int) -> str:
    """Ask which models and cases a new job runs."""
    batch = get_or_404(reading(), Batch, batch_id)
    return _render_start(_build_start_form(reading(), batch), batch)


@blueprint.route("/batches/<int:batch_id>/run/check", methods=["GET", "POST"])
@allow(Role.MEMBER)
def check(batch_id: int) -> ResponseReturnValue:
    """Show what the job would cost, and start it once that is confirmed."""
    token = checking.launch_token()
    if response := checking.redirect_if_started(token):
        return response
    session = reading()
    batch = get_or_404(session, Batch, batch_id)
    form = _build_start_form(session, batch)
    if form.validate():
        with form.showing_refusals():
            proposal = job_preview.preview_new_job(
                session, batch, form.ticked_models(), form.selection(), form.repeat_count, form.cap_nano
            )
            if not checking.is_confirmed(proposal):
                return checking.render_check(proposal, url_for(".choose", batch_id=batch_id), token)
            job = _start_job(batch_id, form, proposal, token)
            checking.refresh_retirements(job.id)
            return redirect(url_for("jobs.live.show", job_id=job.id))
    # A refused write has closed the read session, so the page's rows are read again.
    batch = get_or_404(reading(), Batch, batch_id)
    form.choices = _build_start_form(reading(), batch).choices
    return _render_start(form, batch)


@blueprint.get("/jobs/<int:job_id>/models")
@allow(Role.MEMBER)
def add(job_id: int) -> str:
    """Ask which models to add to a job."""
    job = get_or_404(reading(), Job, job_id)
    return render_template("jobs/add_models.html", form=_build_models_form(reading(), job), job=job)


@blueprint.route("/jobs/<int:job_id>/models/check", methods=["GET", "POST"])
@allow(Role.MEMBER)
def check_added(job_id: int) -> ResponseReturnValue:
    """Show what the added models would cost, and add their lanes once that is confirmed."""
    job = get_or_404(reading(), Job, job_id)
    form = _build_models_form(reading(), job)
    ticked = form.ticked_models()
    if request.method == "POST" and ticked and all(choice.is_in_job for choice in ticked):
        flash(_("The job has those models already."))
        return redirect(url_for("jobs.live.show", job_id=job_id))
    if form.validate():
        with form.showing_refusals():
            drafts = [lane_drafts.draft_lane(reading(), job.version, choice.contender) for choice in ticked]
            proposal = job_preview.preview_lanes(reading(), job, drafts)
            if not checking.is_confirmed(proposal):
                return checking.render_check(proposal, url_for(".add", job_id=job_id))
            with writing() as session:
                job = get_or_404(session, Job, job_id)
                launch.add_lanes(session, job, drafts)
                newest_lane_id = job.lanes[-1].id
            checking.refresh_retirements(job_id)
            flash(
                _("Added %(names)s.", names=quote_names(lane_names.display_name(lane.name) for lane in proposal.lanes))
            )
            return redirect(url_for("jobs.live.show", job_id=job_id, model=newest_lane_id))
    job = get_or_404(reading(), Job, job_id)
    form.choices = _build_models_form(reading(), job).choices
    return render_template("jobs/add_models.html", form=form, job=job)


def _build_start_form(session: Session, batch: Batch) -> StartForm:
    choices = model_choices.list_for_new_job(session, versions.load_batch_definition(session, batch))
    return StartForm(choices, batch.tally.tags, formdata=request.args or None)


def _build_models_form(session: Session, job: Job) -> ModelsForm:
    return ModelsForm(model_choices.list_for_job(session, job), formdata=request.args or None)


def _render_start(form: StartForm, batch: Batch) -> str:
    return render_template("jobs/start.html", form=form, batch=batch, tally=batch.tally)


def _start_job(batch_id: int, form: StartForm, proposal: JobPreview, token: str) -> Job:
    """Start the job that was confirmed. Refuse if its batch or interpreter has changed since the proposal."""
    # Only ids are carried into the write transaction, where the models are read again.
    names_and_ids = [(choice.name, choice.model.id if choice.model else None) for choice in form.ticked_models()]
    with writing() as session:
        batch = get_or_404(session, Batch, batch_id)
        if (batch.version, versions.load_batch_version(session, batch).id) != proposal.versions:
            raise InputError(_("The batch or its interpreter has just been changed. Check the job again."))
        lane_models = [
            LaneModels(name, get_or_404(session, Model, model_id) if model_id else None)
            for name, model_id in names_and_ids
        ]
        job = launch.start_job(
            session,
            batch,
            lane_models,
            launch_token=token,
            repeats=form.repeat_count,
            max_cost_nano=form.cap_nano,
            selection=form.selection(),
        )
        # `?again=` names the job that this one repeats. It counts only if that is an earlier job of this batch.
        original = select(Job.id).where(Job.id == query_int("again"), Job.batch_id == batch_id, Job.id < job.id)
        job.rerun_of_id = session.scalar(original)
    return job
