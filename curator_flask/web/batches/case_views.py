"""Adding and editing one case, and acting on several."""

from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session
from werkzeug import Response

from curator_flask.batches import case_editing, case_search, holdout, revisions
from curator_flask.batches.case_search import Search
from curator_flask.batches.cases import CaseContent, split_tags
from curator_flask.batches.revisions import Revision, StoredCase
from curator_flask.db.tables import Batch, Case, Role
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _, ngettext
from curator_flask.interpreters import versions
from curator_flask.names import fold
from curator_flask.providers.text import one_line
from curator_flask.web.access import allow
from curator_flask.web.batches.forms import CaseForm
from curator_flask.web.database import found, reading, writing
from curator_flask.web.forms.base import Text, form_with, one_break
from curator_flask.web.paging import argument, keeping_filters

blueprint = Blueprint("cases", __name__, url_prefix="/<int:batch_id>/cases")


def search_asked() -> Search:
    return Search(argument("q")[:200], argument("only"), argument("tag"))


class _Editor:
    """Fields are named by key, so that a form opened before a rename or a move still fills the right ones."""

    def __init__(self, session: Session, batch: Batch, old: Revision | None) -> None:
        self.definition = definition = versions.definition_for(session, batch)
        self.was = was = old.stored.content(definition) if old else CaseContent("", {}, {})
        self.inputs = {f"input-{fold(variable.key).encode().hex()}": variable.name for variable in definition.inputs}
        extras = {f"input-{fold(name).encode().hex()}": name for name in batch.tally.extras}
        self.extras = {f"{key}-extra" if key in self.inputs else key: name for key, name in extras.items()}
        self.references = {f"reference-{key}": address for address, key in definition.step_keys_by_name.items()}
        self._old = {key: was.inputs.get(name, "") for key, name in (self.inputs | self.extras).items()}
        self._old |= {key: was.references.get(address, "") for key, address in self.references.items()}
        self._old |= {"label": was.label, "tags": ", ".join(was.tags)}
        fields: dict[str, Any] = {
            key: Text(name) for key, name in (self.inputs | self.extras | self.references).items()
        }
        self.form = form_with(CaseForm, fields, data=self._old | {"based_on": old.number if old else batch.version})

    def typed(self) -> CaseContent:
        def text(key: str) -> str:
            is_untouched = self.form[key].data == one_break(self._old[key])
            return self._old[key] if is_untouched else str(self.form[key].data)

        if any(
            key.startswith(("input-", "reference-")) and key not in self.form and value
            for key, value in request.form.items()
        ):
            raise InputError(_("A step or input that you filled in has been removed meanwhile. Save again without it."))
        inputs = {name: text(key) for key, name in (self.inputs | self.extras).items() if text(key)}
        references = {address: text(key) for key, address in self.references.items() if text(key)}
        if not inputs and not references:
            raise InputError(_("Fill in at least one input."))
        return CaseContent(text("label") or self.was.label, inputs, references, split_tags([text("tags")]))


@blueprint.route("/new", methods=["GET", "POST"])
@allow(Role.MEMBER)
def add(batch_id: int) -> ResponseReturnValue:
    editor = _Editor(reading(), found(reading(), Batch, batch_id), None)
    form = editor.form
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                batch = found(session, Batch, batch_id)
                case = _Editor(session, batch, None).typed()
                last = next(revisions.load_latest(session, case_search.case_ids_in_order(session, batch)[-1:]), None)
                is_the_last = last and last.stored.inputs_digest == StoredCase.of(case, editor.definition).inputs_digest
                if is_the_last and form.based_on.data != str(batch.version):
                    flash(_("That case has been added already."))
                else:
                    flash(
                        _("Added %(label)s.", label=one_line(case_editing.append(session, batch, [case])[0].label, 60))
                    )
            return redirect(url_for(".add" if "another" in request.form else "batches.show", batch_id=batch_id))
    return render_template("batches/case.html", form=form, editor=editor, batch=found(reading(), Batch, batch_id))


@blueprint.route("/<int:case_id>", methods=["GET", "POST"])
@allow(Role.MEMBER)
def edit(batch_id: int, case_id: int) -> ResponseReturnValue:
    editor = _Editor(reading(), found(reading(), Batch, batch_id), _present(reading(), batch_id, case_id))
    form = editor.form
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                batch, old = found(session, Batch, batch_id), _present(session, batch_id, case_id)
                now = _Editor(session, batch, old)
                new = StoredCase.of(now.typed(), now.definition, old.stored)
                if form.based_on.data != str(old.number) and new.digest != old.stored.digest:
                    form.based_on.data = str(old.number)
                    raise InputError(
                        _("This case was changed while you were editing. Save again to replace it with yours.")
                    )
                case_editing.change(session, batch, [case_id], lambda _old: new)
            flash(_("Saved %(label)s.", label=one_line(new.label, 60)))
            return _back(batch_id)
    return render_template(
        "batches/case.html", form=form, editor=editor, batch=found(reading(), Batch, batch_id), case_id=case_id
    )


@blueprint.post("/tags")
@allow(Role.MEMBER)
def retag(batch_id: int) -> Response:
    case_ids, tags = _chosen(batch_id), split_tags([one_line(request.form.get("tags", ""))])
    if not tags:
        flash(_("Type the tag to add or remove."), "caution")
        return _back(batch_id)
    with writing() as session:
        change = {"drop" if "drop" in request.form else "add": tags}
        count = case_editing.retag(session, found(session, Batch, batch_id), case_ids, **change)
    flash(ngettext("Changed the tags of %(num)s case.", "Changed the tags of %(num)s cases.", count))
    return _back(batch_id)


@blueprint.post("/release")
@allow(Role.MEMBER)
def release(batch_id: int) -> Response:
    case_ids = _chosen(batch_id)
    with writing() as session:
        count = holdout.move_out(session, found(session, Batch, batch_id), case_ids)
    flash(ngettext("Moved %(num)s case out of the holdout.", "Moved %(num)s cases out of the holdout.", count))
    return _back(batch_id)


@blueprint.post("/remove")
@allow(Role.MEMBER)
def remove(batch_id: int) -> ResponseReturnValue:
    case_ids = _chosen(batch_id)
    if "confirmed" in request.form:
        with writing() as session:
            count = case_editing.remove(session, found(session, Batch, batch_id), case_ids)
        flash(ngettext("Removed %(num)s case.", "Removed %(num)s cases.", count))
        return _back(batch_id)
    labels = [revision.stored.label for revision in revisions.load_latest(reading(), case_ids[:10])]
    return render_template(
        "batches/remove_cases.html", batch=found(reading(), Batch, batch_id), ids=case_ids, labels=labels
    )


def _present(session: Session, batch_id: int, case_id: int) -> Revision:
    case = found(session, Case, case_id)
    if case.batch_id != batch_id or case.position is None:
        abort(404)
    return next(revisions.load_latest(session, [case_id]))


def _chosen(batch_id: int) -> list[int]:
    session = reading()
    batch = found(session, Batch, batch_id)
    if request.form.get("scope") == "all":
        case_ids = case_search.find_matching(session, batch, versions.definition_for(session, batch), search_asked())
    else:
        words = " ".join(request.form.getlist("case")).split()
        case_ids = case_search.still_in(session, batch, [int(word[:12]) for word in words if word.isdecimal()])
    if not case_ids:
        flash(_("No case of this batch was ticked, so nothing was changed."), "caution")
        abort(_back(batch_id))
    return case_ids


def _back(batch_id: int) -> Response:
    return redirect(keeping_filters(url_for("batches.show", batch_id=batch_id)))
