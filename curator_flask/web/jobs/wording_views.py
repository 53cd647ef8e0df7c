"""The page for typing another wording of an interpreter's steps. It keeps the start page's choices in its URL."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from curator_flask.db.tables import Batch, Role, SavedWording
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition
from curator_flask.jobs.planning import variant_choices
from curator_flask.web.access import allow
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.forms.base import Text, build_form
from curator_flask.web.jobs.forms import WordingForm
from curator_flask.web.paging import keeping_filters, query_int

blueprint = Blueprint("wordings", __name__)


@blueprint.route("/batches/<int:batch_id>/run/wording", methods=["GET", "POST"])
@allow(Role.MEMBER)
def edit(batch_id: int) -> ResponseReturnValue:
    """Type a new wording, or change or remove the one that `?wording=` names. Jobs keep their own copies."""
    batch = get_or_404(reading(), Batch, batch_id)
    version = versions.load_batch_version(reading(), batch)
    version_id = version.id
    definition = versions.load_definition(version)
    saved = _find_saved(reading(), batch)
    if saved and "remove" in request.form:
        return _remove(batch_id)
    form = _build_form(definition, saved)
    if form.validate_on_submit():
        with form.showing_refusals():
            return _back_to_start(batch_id, ticked=f"w{_save(batch_id, form)}")
    return render_template(
        "jobs/wording.html",
        form=form,
        version_id=version_id,
        definition=definition,
        is_saved=saved is not None,
        back=keeping_filters(url_for("jobs.start.choose", batch_id=batch_id), wording=None),
    )


def _find_saved(session: Session, batch: Batch) -> SavedWording | None:
    saved = get_or_404(session, SavedWording, query_int("wording")) if query_int("wording") else None
    if saved and saved.version.interpreter_id != batch.interpreter_id:
        abort(404)
    return saved


def _build_form(definition: Definition, saved: SavedWording | None) -> WordingForm:
    shown = variant_choices.load_reworded(saved, definition) if saved else definition
    fields = {
        f"step-{step.key}": Text(name, _("Write an instruction."), default=step.instruction)
        for name, step in zip(shown.step_names, shown.steps, strict=True)
    }
    form: WordingForm = build_form(WordingForm, fields, name=saved.name if saved else "")
    return form


def _save(batch_id: int, form: WordingForm) -> int:
    with writing() as session:
        batch = get_or_404(session, Batch, batch_id)
        version = versions.load_batch_version(session, batch)
        if request.form.get("version", type=int) != version.id:
            raise InputError(_("The interpreter has just been changed. Check these instructions, and save again."))
        instructions = {step.key: form[f"step-{step.key}"].data for step in version.steps}
        saved = _find_saved(session, batch)
        return variant_choices.save(session, saved, version, form.name.text, instructions, batch.tally.extras).id


def _remove(batch_id: int) -> ResponseReturnValue:
    with writing() as session:
        session.delete(_find_saved(session, get_or_404(session, Batch, batch_id)))
    flash(_("The wording has been removed. The jobs that ran it keep their copies."))
    return _back_to_start(batch_id, ticked=None)


def _back_to_start(batch_id: int, ticked: str | None) -> ResponseReturnValue:
    others = [value for value in request.args.getlist("variant") if value != f"w{query_int('wording')}"]
    start_url = url_for("jobs.start.choose", batch_id=batch_id)
    return redirect(keeping_filters(start_url, wording=None, variant=[*others, *filter(None, [ticked])]) + "#compare")
