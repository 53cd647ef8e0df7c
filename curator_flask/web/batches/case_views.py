"""The pages for adding and editing one case, and the actions on several: tag, release and remove."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session
from werkzeug import Response

from curator_flask.batches import case_editing, case_search, holdout, revisions
from curator_flask.batches.case_search import Search
from curator_flask.batches.cases import split_tags
from curator_flask.batches.revisions import Revision, StoredCase
from curator_flask.db.tables import Batch, Case, Role
from curator_flask.db.tables.base import MAX_ID
from curator_flask.documents import store
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _, ngettext
from curator_flask.interpreters import versions
from curator_flask.providers.text import one_line
from curator_flask.web.access import allow
from curator_flask.web.batches.case_form import CaseEditor
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.paging import keeping_filters, query_text

blueprint = Blueprint("cases", __name__, url_prefix="/<int:batch_id>/cases")


def search_from_query() -> Search:
    """Return the search and the filters that the URL asks for."""
    return Search(text=query_text("q")[:200], only=query_text("only"), tag=query_text("tag"))


@blueprint.route("/new", methods=["GET", "POST"])
@allow(Role.MEMBER)
def add(batch_id: int) -> ResponseReturnValue:
    editor = CaseEditor(reading(), get_or_404(reading(), Batch, batch_id), None)
    form = editor.form
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                batch = get_or_404(session, Batch, batch_id)
                case = CaseEditor(session, batch, None).read_case(editor.store_documents(session))
                last = next(revisions.load_latest(session, case_search.case_ids_in_order(session, batch)[-1:]), None)
                repeats_last = (
                    last and last.stored.inputs_digest == StoredCase.from_content(case, editor.definition).inputs_digest
                )
                if repeats_last and form.based_on.data != str(batch.version):  # The form was submitted twice.
                    flash(_("That case has been added already."))
                    store.delete_unused(session.connection())
                else:
                    added = case_editing.append(session, batch, [case])[0]
                    flash(_("Added %(label)s.", label=one_line(added.label, 60)))
            return redirect(url_for(".add" if "another" in request.form else "batches.show", batch_id=batch_id))
    return render_template("batches/case.html", form=form, editor=editor, batch=get_or_404(reading(), Batch, batch_id))


@blueprint.route("/<int:case_id>", methods=["GET", "POST"])
@allow(Role.MEMBER)
def edit(batch_id: int, case_id: int) -> ResponseReturnValue:
    if request.method == "POST" and _is_removed(reading(), case_id):
        return _offer_to_add_again(batch_id)
    editor = CaseEditor(
        reading(), get_or_404(reading(), Batch, batch_id), _load_latest_revision(reading(), batch_id, case_id)
    )
    form = editor.form
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                batch = get_or_404(session, Batch, batch_id)
                old = _load_latest_revision(session, batch_id, case_id)
                fresh_editor = CaseEditor(session, batch, old)
                case = fresh_editor.read_case(editor.store_documents(session))
                new = StoredCase.from_content(case, fresh_editor.definition, old.stored)
                if form.based_on.data != str(old.number) and new.digest != old.stored.digest:
                    form.based_on.data = str(old.number)
                    raise InputError(
                        _("This case was changed while you were editing. Save again to replace it with yours.")
                    )
                case_editing.change(session, batch, [case_id], lambda _old: new)
            flash(_("Saved %(label)s.", label=one_line(new.label, 60)))
            return _redirect_to_batch(batch_id)
    return render_template(
        "batches/case.html", form=form, editor=editor, batch=get_or_404(reading(), Batch, batch_id), case_id=case_id
    )


@blueprint.post("/tags")
@allow(Role.MEMBER)
def retag(batch_id: int) -> Response:
    """Add tags to the selected cases, or drop tags from them."""
    case_ids = _selected_case_ids(batch_id)
    tags = split_tags([one_line(request.form.get("tags", ""))])
    if not tags:
        flash(_("Type the tag to add or remove."), "caution")
        return _redirect_to_batch(batch_id)
    with writing() as session:
        batch = get_or_404(session, Batch, batch_id)
        if "drop" in request.form:
            count = case_editing.retag(session, batch, case_ids, drop=tags)
        else:
            count = case_editing.retag(session, batch, case_ids, add=tags)
    flash(ngettext("Changed the tags of %(num)s case.", "Changed the tags of %(num)s cases.", count))
    return _redirect_to_batch(batch_id)


@blueprint.post("/release")
@allow(Role.MEMBER)
def release(batch_id: int) -> Response:
    """Move the selected cases out of the holdout."""
    case_ids = _selected_case_ids(batch_id)
    with writing() as session:
        count = holdout.move_out(session, get_or_404(session, Batch, batch_id), case_ids)
    flash(ngettext("Moved %(num)s case out of the holdout.", "Moved %(num)s cases out of the holdout.", count))
    return _redirect_to_batch(batch_id)


@blueprint.post("/remove")
@allow(Role.MEMBER)
def remove(batch_id: int) -> ResponseReturnValue:
    """Ask whether to remove the selected cases, and remove them once that is confirmed."""
    case_ids = _selected_case_ids(batch_id)
    if "confirmed" in request.form:
        with writing() as session:
            count = case_editing.remove(session, get_or_404(session, Batch, batch_id), case_ids)
        flash(ngettext("Removed %(num)s case.", "Removed %(num)s cases.", count))
        return _redirect_to_batch(batch_id)
    labels = [revision.stored.label for revision in revisions.load_latest(reading(), case_ids[:10])]
    return render_template(
        "batches/remove_cases.html", batch=get_or_404(reading(), Batch, batch_id), ids=case_ids, labels=labels
    )


def _is_removed(session: Session, case_id: int) -> bool:
    case = session.get(Case, case_id) if case_id <= MAX_ID else None
    return case is None or case.position is None


def _offer_to_add_again(batch_id: int) -> str:
    """Show what was typed for a case that has since been removed, in the form that adds one."""
    batch = get_or_404(reading(), Batch, batch_id)
    editor = CaseEditor(reading(), batch, None)
    editor.form.based_on.data = str(batch.version)
    editor.form.form_errors.append(
        _("This case was removed while you were editing. Save again to add it as a new one.")
    )
    action = url_for(".add", batch_id=batch_id)
    return render_template("batches/case.html", form=editor.form, editor=editor, batch=batch, action=action)


def _load_latest_revision(session: Session, batch_id: int, case_id: int) -> Revision:
    """Return a case's latest revision. Abort with 404 if it is not in this batch, or has been removed."""
    case = get_or_404(session, Case, case_id)
    if case.batch_id != batch_id or case.position is None:
        abort(404)
    return next(revisions.load_latest(session, [case_id]))


def _selected_case_ids(batch_id: int) -> list[int]:
    """Return the ticked cases, or all that match the search. With none, abort back to the batch's page."""
    session = reading()
    batch = get_or_404(session, Batch, batch_id)
    if request.form.get("scope") == "all":
        case_ids = case_search.find_matching(
            session, batch, versions.load_batch_definition(session, batch), search_from_query()
        )
    else:
        words = " ".join(request.form.getlist("case")).split()
        case_ids = case_search.filter_to_batch(session, batch, [int(word[:12]) for word in words if word.isdecimal()])
    if not case_ids:
        flash(_("No case of this batch was ticked, so nothing was changed."), "caution")
        abort(_redirect_to_batch(batch_id))
    return case_ids


def _redirect_to_batch(batch_id: int) -> Response:
    return redirect(keeping_filters(url_for("batches.show", batch_id=batch_id)))
