"""Starting a job, and adding models to one: choose, check what it will cost, then start."""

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
from curator_flask.web.database import found, reading, writing
from curator_flask.web.jobs import checking
from curator_flask.web.jobs.forms import ModelsForm, StartForm
from curator_flask.web.paging import number

blueprint = Blueprint("start", __name__)


@blueprint.context_processor
def prices() -> dict[str, object]:
    return {"price_of": models.price_of}


@blueprint.get("/batches/<int:batch_id>/run")
@allow(Role.MEMBER)
def choose(batch_id: int) -> str:
    batch = found(reading(), Batch, batch_id)
    return _choosing(_start_form(reading(), batch), batch)


@blueprint.route("/batches/<int:batch_id>/run/check", methods=["GET", "POST"])
@allow(Role.MEMBER)
def check(batch_id: int) -> ResponseReturnValue:
    if started := checking.to_started_job(token := checking.launch_token()):
        return started
    session = reading()
    batch = found(session, Batch, batch_id)
    form = _start_form(session, batch)
    if form.validate():
        with form.showing_refusals():
            proposal = job_preview.preview_new_job(
                session, batch, form.chosen(), form.selection(), form.trials, form.cap_nano
            )
            if not checking.is_confirmed(proposal):
                return checking.page(proposal, url_for(".choose", batch_id=batch_id), token)
            chosen = [(choice.name, choice.model.id if choice.model else None) for choice in form.chosen()]
            with writing() as session:
                batch = _unchanged(found(session, Batch, batch_id), proposal, session)
                job = launch.start_job(
                    session,
                    batch,
                    _contenders(session, chosen),
                    launch_token=token,
                    repeats=form.trials,
                    max_cost_nano=form.cap_nano,
                    selection=form.selection(),
                )
                original = select(Job.id).where(Job.id == number("again"), Job.batch_id == batch_id, Job.id < job.id)
                job.rerun_of_id = session.scalar(original)
            return redirect(url_for("jobs.live.show", job_id=job.id))
    batch = found(reading(), Batch, batch_id)
    form.choices = _start_form(reading(), batch).choices
    return _choosing(form, batch)


@blueprint.get("/jobs/<int:job_id>/models")
@allow(Role.MEMBER)
def add(job_id: int) -> str:
    job = found(reading(), Job, job_id)
    return render_template("jobs/add_models.html", form=_adding_form(reading(), job), job=job)


@blueprint.route("/jobs/<int:job_id>/models/check", methods=["GET", "POST"])
@allow(Role.MEMBER)
def check_added(job_id: int) -> ResponseReturnValue:
    job = found(reading(), Job, job_id)
    form = _adding_form(reading(), job)
    if request.method == "POST" and form.chosen() and all(choice.is_in_job for choice in form.chosen()):
        flash(_("The job has those models already."))
        return redirect(url_for("jobs.live.show", job_id=job_id))
    if form.validate():
        with form.showing_refusals():
            drafts = [lane_drafts.draft_lane(reading(), job.version, choice.contender) for choice in form.chosen()]
            proposal = job_preview.preview_lanes(reading(), job, drafts)
            if not checking.is_confirmed(proposal):
                return checking.page(proposal, url_for(".add", job_id=job_id))
            with writing() as session:
                job = found(session, Job, job_id)
                launch.add_lanes(session, job, drafts)
                newest = job.lanes[-1].id
            flash(
                _("Added %(names)s.", names=quote_names(lane_names.display_name(lane.name) for lane in proposal.lanes))
            )
            return redirect(url_for("jobs.live.show", job_id=job_id, model=newest))
    job = found(reading(), Job, job_id)
    form.choices = _adding_form(reading(), job).choices
    return render_template("jobs/add_models.html", form=form, job=job)


def _start_form(session: Session, batch: Batch) -> StartForm:
    choices = model_choices.for_definition(session, versions.definition_for(session, batch))
    return StartForm(choices, batch.tally.tags, formdata=request.args or None)


def _adding_form(session: Session, job: Job) -> ModelsForm:
    return ModelsForm(model_choices.for_job(session, job), formdata=request.args or None)


def _choosing(form: StartForm, batch: Batch) -> str:
    return render_template("jobs/start.html", form=form, batch=batch, tally=batch.tally)


def _unchanged(batch: Batch, proposal: JobPreview, session: Session) -> Batch:
    if (batch.version, versions.version_for(session, batch).id) != proposal.versions:
        raise InputError(_("The batch or its interpreter has just been changed. Check the job again."))
    return batch


def _contenders(session: Session, chosen: list[tuple[str, int | None]]) -> list[LaneModels]:
    return [LaneModels(name, found(session, Model, model_id) if model_id else None) for name, model_id in chosen]
