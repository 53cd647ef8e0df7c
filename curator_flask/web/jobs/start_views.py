"""The pages for starting a job, and for adding models to one: choose, check what it will cost, then start."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.config import settings
from curator_flask.connections import models
from curator_flask.db.tables import Batch, Job, Role
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.jobs import launch
from curator_flask.jobs.launch import JobDraft
from curator_flask.jobs.planning import job_preview, lane_drafts, model_choices, variant_choices
from curator_flask.web.access import allow
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.jobs import checking
from curator_flask.web.jobs.forms import ModelsForm, StartForm
from curator_flask.web.jobs.subscribing import subscribe_visitor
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
            draft = launch.draft_job(session, batch, form.list_candidates(), form.options())
            proposal = job_preview.preview_new_job(session, draft)
            if not checking.is_confirmed(proposal):
                return checking.render_check(proposal, url_for(".choose", batch_id=batch_id), token)
            job = _start_job(batch_id, draft, token)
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
            drafts = [lane_drafts.draft_lane(reading(), job.version, candidate) for candidate in form.list_candidates()]
            proposal = job_preview.preview_lanes(reading(), job, drafts)
            if not checking.is_confirmed(proposal):
                return checking.render_check(proposal, url_for(".add", job_id=job_id))
            with writing() as session:
                job = get_or_404(session, Job, job_id)
                launch.add_lanes(session, job, drafts)
                subscribe_visitor(session, job_id)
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
    version = versions.load_batch_version(session, batch)
    choices = model_choices.list_for_new_job(session, versions.load_definition(version), batch.id)
    wordings = variant_choices.list_for_new_job(session, version, _find_repeated_job(session, batch.id))
    return StartForm(choices, wordings, batch.tally.tags, formdata=request.args or None)


def _build_models_form(session: Session, job: Job) -> ModelsForm:
    choices = model_choices.list_for_job(session, job)
    return ModelsForm(choices, variant_choices.list_for_job(job), formdata=request.args or None)


def _render_start(form: StartForm, batch: Batch) -> str:
    return render_template(
        "jobs/start.html",
        form=form,
        batch=batch,
        tally=batch.tally,
        has_documents=bool(versions.load_batch_definition(reading(), batch).document_names),
        reuse_days=settings().reuse_days,
    )


def _start_job(batch_id: int, confirmed: JobDraft, token: str) -> Job:
    """Start the job that was confirmed. Refuse if its batch or interpreter has changed since."""
    confirmed_versions = (confirmed.job.batch_version, confirmed.job.version.id)
    with writing() as session:
        batch = get_or_404(session, Batch, batch_id)
        form = _build_start_form(session, batch)  # Its models are read again, in the write transaction.
        if not form.validate() or (batch.version, versions.load_batch_version(session, batch).id) != confirmed_versions:
            raise InputError(_("The batch or its interpreter has just been changed. Check the job again."))
        job = launch.queue_job(session, launch.draft_job(session, batch, form.list_candidates(), form.options()), token)
        if (original := _find_repeated_job(session, batch_id)) and original.id < job.id:
            job.rerun_of_id = original.id
        subscribe_visitor(session, job.id)
    return job


def _find_repeated_job(session: Session, batch_id: int) -> Job | None:
    """Return the job that `?again=` names, if it is one of this batch."""
    return session.scalar(select(Job).filter_by(id=query_int("again"), batch_id=batch_id))
