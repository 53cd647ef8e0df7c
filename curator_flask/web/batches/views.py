"""Batches: the list, a batch's cases and settings, and its files. The wizard, imports and cases are beside this."""

from functools import partial

from flask import Blueprint, Response, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from curator_flask.batches import batch_warnings, batches, case_search, revisions
from curator_flask.config import settings
from curator_flask.db.tables import Batch, Role, Version
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _, reader
from curator_flask.interpreters import versions
from curator_flask.providers.text import one_line
from curator_flask.sheets import file_types
from curator_flask.sheets.exports import case_files
from curator_flask.web import deletion, downloads
from curator_flask.web.access import allow
from curator_flask.web.batches import case_views, grader_views, import_views, rule_views, wizard_views
from curator_flask.web.batches.settings_form import Settings
from curator_flask.web.database import found, reading, writing
from curator_flask.web.paging import Paging

PER_PAGE = 20

blueprint = Blueprint("batches", __name__, url_prefix="/batches")
for part in (wizard_views, import_views, case_views, rule_views, grader_views):
    blueprint.register_blueprint(part.blueprint)


@blueprint.context_processor
def shared() -> dict[str, object]:
    return {
        "grader_of": batches.grader_of,
        "batch_warnings": batch_warnings,
        "endings": list(file_types.FILE_TYPE_BY_EXTENSION),
        "limits": settings(),
    }


@blueprint.get("")
@allow(Role.MEMBER)
def index() -> str:
    every = reading().scalars(select(Batch.id).order_by(Batch.id.desc())).all()
    paging = Paging.of(len(every), PER_PAGE)
    shown = [reading().get_one(Batch, batch_id) for batch_id in paging.part(every)]
    return render_template("batches/index.html", batches=shown, paging=paging)


@blueprint.get("/<int:batch_id>")
@allow(Role.MEMBER)
def show(batch_id: int) -> str:
    session, search = reading(), case_views.search_asked()
    batch = found(session, Batch, batch_id)
    version = versions.version_for(session, batch)
    definition = versions.definition_of(version)
    if search:
        matching = case_search.find_matching(session, batch, definition, search)
        paging = Paging.of(len(matching), PER_PAGE)
        case_ids = paging.part(matching)
    else:
        paging = Paging.of(batch.tally.cases, PER_PAGE)
        case_ids = case_search.case_ids_in_order(session, batch, paging.size, paging.offset)
    cases = {each.case_id: each.stored.content(definition) for each in revisions.load_latest(session, case_ids)}
    return render_template(
        "batches/show.html",
        batch=batch,
        version=version,
        definition=definition,
        cases=cases,
        search=search,
        paging=paging,
    )


@blueprint.route("/<int:batch_id>/settings", methods=["GET", "POST"])
@allow(Role.MEMBER)
def configure(batch_id: int) -> ResponseReturnValue:
    batch = found(reading(), Batch, batch_id)
    version = versions.version_for(reading(), batch)
    definition = versions.definition_of(version)
    page = Settings(batch, version)
    if page.form.validate_on_submit():
        with page.form.showing_refusals():
            chosen = page.chosen(versions.latest_version(reading(), batch.interpreter_id))
            with writing() as session:
                batch = found(session, Batch, batch_id)
                before = batch.version
                batches.configure(session, batch, **chosen)
                if batch.version != before and page.form.based_on.data != str(before):
                    page.form.based_on.data = str(before)
                    raise InputError(
                        _("The batch was changed while you were editing. Save again to apply your settings.")
                    )
            flash(_("Saved. Jobs that have already started keep their own settings."))
            return redirect(url_for(".configure", batch_id=batch_id))
    batch = found(reading(), Batch, batch_id)
    return render_template(
        "batches/settings.html",
        form=page.form,
        page=page,
        copy=batches.name_for_copy(reading(), batch),
        batch=batch,
        version=versions.version_for(reading(), batch),
        latest=versions.latest_version(reading(), batch.interpreter_id),
        definition=definition,
    )


@blueprint.get("/<int:batch_id>/export.<any(xlsx, jsonl):ending>")
@allow(Role.MEMBER)
def export(batch_id: int, ending: str) -> Response:
    batch = found(reading(), Batch, batch_id)
    definition = versions.definition_for(reading(), batch)
    cases = case_search.iter_cases(reading(), batch, definition)
    if ending == "jsonl":
        return downloads.built(partial(case_files.write_json_lines, cases=cases), batch.name, ".jsonl")
    write = partial(case_files.write_workbook, definition=definition, extras=list(batch.tally.extras), cases=cases)
    return downloads.built(write, batch.name, ".xlsx")


@blueprint.get("/templates/<int:version_id>")
@allow(Role.MEMBER)
def template(version_id: int) -> Response:
    version = found(reading(), Version, version_id)
    language = reader.get().language[:2]
    write = partial(case_files.write_template, definition=versions.definition_of(version), language=language)
    return downloads.built(write, _("%(name)s template", name=version.interpreter.name), ".xlsx")


@blueprint.post("/<int:batch_id>/duplicate")
@allow(Role.MEMBER)
def duplicate(batch_id: int) -> ResponseReturnValue:
    with writing() as session:
        copy = batches.duplicate(
            session, found(session, Batch, batch_id), one_line(request.form["copy"], 200) or abort(400)
        )
    flash(_("This is the copy. The jobs stay with the original."))
    return redirect(url_for(".show", batch_id=copy.id))


@blueprint.route("/<int:batch_id>/delete", methods=["GET", "POST"])
@allow(Role.MEMBER)
def delete(batch_id: int) -> ResponseReturnValue:
    return deletion.confirm_and_delete(Batch, batch_id, url_for(".configure", batch_id=batch_id), url_for(".index"))
