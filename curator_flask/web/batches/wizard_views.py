"""The wizard for a new batch. Each stage saves to a draft, so that Back and a refresh lose nothing."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session
from werkzeug import Response
from wtforms import SelectChoice

from curator_flask.batches import batches, drafts
from curator_flask.db.tables import Draft, Interpreter, Role
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.interpreters import versions
from curator_flask.web.access import allow
from curator_flask.web.batches import uploading
from curator_flask.web.batches.forms import CURRENT, FROZEN, GradingForm, InstructionsForm, NameForm, UploadForm
from curator_flask.web.database import found, reading, writing

blueprint = Blueprint("wizard", __name__, url_prefix="/new")


@blueprint.route("", methods=["GET", "POST"])
@blueprint.route("/<int:draft_id>/name", methods=["GET", "POST"])
@allow(Role.MEMBER)
def name(draft_id: int | None = None) -> ResponseReturnValue:
    draft = _open(reading(), draft_id) if draft_id else None
    data = {"name": draft.name, "interpreter": str(draft.interpreter_id)} if draft else request.args.to_dict()
    form = NameForm(data=data)
    form.interpreter.choices = [SelectChoice(str(each.id), each.name) for each in versions.list_interpreters(reading())]
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                draft = _open(session, draft_id) if draft_id else Draft()
                draft.name, draft.interpreter_id = (
                    form.name.text,
                    found(session, Interpreter, int(form.interpreter.data)).id,
                )
                batches.check_name(session, draft.interpreter_id, draft.name)
                session.add(draft)
            return redirect(url_for(".grading", draft_id=draft.id))
    return render_template("batches/wizard/name.html", form=form)


@blueprint.route("/<int:draft_id>/grading", methods=["GET", "POST"])
@allow(Role.MEMBER)
def grading(draft_id: int) -> ResponseReturnValue:
    draft = _open(reading(), draft_id)
    form = GradingForm(data={"grading_mode": draft.grading_mode.value})
    if form.validate_on_submit():
        with writing() as session:
            _open(session, draft_id).grading_mode = GradingMode(form.grading_mode.data)
        return redirect(url_for(".instructions", draft_id=draft_id))
    return render_template("batches/wizard/grading.html", form=form, draft=draft)


@blueprint.route("/<int:draft_id>/instructions", methods=["GET", "POST"])
@allow(Role.MEMBER)
def instructions(draft_id: int) -> ResponseReturnValue:
    draft = _open(reading(), draft_id)
    form = InstructionsForm(data={"instructions": FROZEN if draft.is_frozen else CURRENT})
    if form.validate_on_submit():
        with writing() as session:
            _open(session, draft_id).is_frozen = form.instructions.data == FROZEN
        return redirect(url_for(".cases", draft_id=draft_id))
    return render_template("batches/wizard/instructions.html", form=form, draft=draft)


@blueprint.route("/<int:draft_id>/cases", methods=["GET", "POST"])
@allow(Role.MEMBER)
def cases(draft_id: int) -> ResponseReturnValue:
    form = UploadForm()
    _open(reading(), draft_id)
    with form.showing_refusals():
        if "skip" in request.form:
            with writing() as session:
                batch = drafts.finish(session, found(session, Draft, draft_id))
                batch.version = max(1, batch.version)
            return _to_batch(batch.id)
        if form.validate_on_submit():
            return uploading.accept(form, Draft, draft_id)
    draft = _open(reading(), draft_id)
    version = versions.latest_version(reading(), draft.interpreter_id)
    return render_template("batches/wizard/cases.html", form=form, draft=draft, version=version)


def _open(session: Session, draft_id: int) -> Draft:
    draft = found(session, Draft, draft_id)
    return abort(_to_batch(draft.batch_id)) if draft.batch_id else draft


def _to_batch(batch_id: int) -> Response:
    return redirect(url_for("batches.show", batch_id=batch_id))
