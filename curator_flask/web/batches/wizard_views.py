"""The wizard for a new batch. Each stage saves to a draft, so that Back and a refresh lose nothing."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session
from werkzeug import Response
from wtforms import SelectChoice

from curator_flask.batches import batches, drafts
from curator_flask.db.tables import Batch, Draft, Interpreter, Role
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.errors import quote_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.web.access import allow
from curator_flask.web.batches.forms import CURRENT, FROZEN, GradingForm, InstructionsForm, NameForm, UploadForm
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.imports import uploading

blueprint = Blueprint("wizard", __name__, url_prefix="/new")


@blueprint.route("", methods=["GET", "POST"])
@blueprint.route("/<int:draft_id>/name", methods=["GET", "POST"])
@allow(Role.MEMBER)
def name(draft_id: int | None = None) -> ResponseReturnValue:
    """Ask for the batch's name and interpreter (stage 1), and create the draft."""
    draft = _load_open_draft(reading(), draft_id) if draft_id else None
    data = {"name": draft.name, "interpreter": str(draft.interpreter_id)} if draft else request.args.to_dict()
    form = NameForm(data=data)
    interpreters = versions.list_interpreters(reading())
    form.interpreter.choices = [SelectChoice(str(interpreter.id), interpreter.name) for interpreter in interpreters]
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                draft = _load_open_draft(session, draft_id) if draft_id else Draft()
                draft.interpreter_id = get_or_404(session, Interpreter, int(form.interpreter.data)).id
                draft.name = form.name.text
                batches.check_name(session, draft.interpreter_id, draft.name)
                session.add(draft)
            return redirect(url_for(".grading", draft_id=draft.id))
    return render_template("batches/wizard/name.html", form=form)


@blueprint.route("/<int:draft_id>/grading", methods=["GET", "POST"])
@allow(Role.MEMBER)
def grading(draft_id: int) -> ResponseReturnValue:
    """Ask whether answers are graded automatically or by people (stage 2)."""
    draft = _load_open_draft(reading(), draft_id)
    form = GradingForm(data={"grading_mode": draft.grading_mode.value})
    if form.validate_on_submit():
        with writing() as session:
            _load_open_draft(session, draft_id).grading_mode = GradingMode(form.grading_mode.data)
        return redirect(url_for(".instructions", draft_id=draft_id))
    return render_template("batches/wizard/grading.html", form=form, draft=draft)


@blueprint.route("/<int:draft_id>/instructions", methods=["GET", "POST"])
@allow(Role.MEMBER)
def instructions(draft_id: int) -> ResponseReturnValue:
    """Ask whether the batch follows its interpreter, or is frozen at today's version (stage 3)."""
    draft = _load_open_draft(reading(), draft_id)
    form = InstructionsForm(data={"instructions": FROZEN if draft.is_frozen else CURRENT})
    if form.validate_on_submit():
        with writing() as session:
            _load_open_draft(session, draft_id).is_frozen = form.instructions.data == FROZEN
        return redirect(url_for(".cases", draft_id=draft_id))
    return render_template("batches/wizard/instructions.html", form=form, draft=draft)


@blueprint.route("/<int:draft_id>/cases", methods=["GET", "POST"])
@allow(Role.MEMBER)
def cases(draft_id: int) -> ResponseReturnValue:
    """Take a case file (stage 4), or create the batch with no cases."""
    form = UploadForm()
    latest = versions.latest_version(reading(), _load_open_draft(reading(), draft_id).interpreter_id)
    takes_documents = any(variable.is_document for variable in latest.inputs)
    with form.showing_refusals():
        if "skip" in request.form:
            with writing() as session:
                batch = finish_draft(session, get_or_404(session, Draft, draft_id))
                batch.version = max(1, batch.version)
            return _redirect_to_batch(batch.id)
        if form.validate_on_submit():
            return uploading.accept_files(form, Draft, draft_id, takes_documents)
    draft = _load_open_draft(reading(), draft_id)
    version = versions.latest_version(reading(), draft.interpreter_id)
    return render_template("batches/wizard/cases.html", form=form, draft=draft, version=version)


def finish_draft(session: Session, draft: Draft) -> Batch:
    """Create a draft's batch, and tell the user if it had to take another name."""
    batch = drafts.finish(session, draft)
    if batch.name != draft.name:
        message = _("Another batch has taken that name, so this one is %(name)s.", name=quote_names([batch.name]))
        flash(message, "caution")
    return batch


def _load_open_draft(session: Session, draft_id: int) -> Draft:
    """Return the draft. If it has become a batch already, abort with a redirect to that batch."""
    draft = get_or_404(session, Draft, draft_id)
    if draft.batch_id:
        abort(_redirect_to_batch(draft.batch_id))
    return draft


def _redirect_to_batch(batch_id: int) -> Response:
    return redirect(url_for("batches.show", batch_id=batch_id))
