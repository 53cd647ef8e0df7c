"""The list of batches, and a batch's cases, settings and downloads. Its other pages are registered here."""

from functools import partial

from flask import Blueprint, Response, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from curator_flask.batches import batch_fields, batch_warnings, batches, case_search, revisions
from curator_flask.config import settings
from curator_flask.db.tables import Batch, Role, Version
from curator_flask.documents import formats
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _, reader
from curator_flask.interpreters import versions
from curator_flask.providers.text import one_line
from curator_flask.sheets import file_types
from curator_flask.sheets.exports import case_files
from curator_flask.sheets.exports.batch_export import BatchExport
from curator_flask.web import deletion, downloads
from curator_flask.web.access import allow
from curator_flask.web.batches import case_views, grader_views, rule_views, wizard_views
from curator_flask.web.batches.settings_form import SettingsEditor
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.imports import views as import_views
from curator_flask.web.paging import Paging, query_int

PER_PAGE = 20

blueprint = Blueprint("batches", __name__, url_prefix="/batches")
for part in (wizard_views, import_views, case_views, rule_views, grader_views):
    blueprint.register_blueprint(part.blueprint)


@blueprint.context_processor
def add_template_names() -> dict[str, object]:
    return {
        "grader_of": batches.get_grader,
        "batch_warnings": batch_warnings,
        "endings": list({**file_types.FILE_TYPE_BY_EXTENSION, **formats.MEDIA_TYPE_BY_ENDING, ".zip": None}),
        "limits": settings(),
    }


@blueprint.get("")
@allow(Role.MEMBER)
def index() -> str:
    batch_ids = reading().scalars(select(Batch.id).order_by(Batch.id.desc())).all()
    paging = Paging.from_request(len(batch_ids), PER_PAGE)
    page_of_batches = [reading().get_one(Batch, batch_id) for batch_id in paging.items_on_page(batch_ids)]
    return render_template("batches/index.html", batches=page_of_batches, paging=paging)


@blueprint.get("/<int:batch_id>")
@allow(Role.MEMBER)
def show(batch_id: int) -> str:
    """List a page of the batch's cases, or of those that match the search."""
    session = reading()
    search = case_views.search_from_query()
    batch = get_or_404(session, Batch, batch_id)
    version = versions.load_batch_version(session, batch)
    definition = versions.load_definition(version)
    if search:
        matching = case_search.find_matching(session, batch, definition, search)
        paging = Paging.from_request(len(matching), PER_PAGE)
        case_ids = paging.items_on_page(matching)
    else:
        paging = Paging.from_request(batch.tally.cases, PER_PAGE)
        case_ids = case_search.case_ids_in_order(session, batch, paging.size, paging.offset)
    cases = {
        revision.case_id: revision.stored.content(definition) for revision in revisions.load_latest(session, case_ids)
    }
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
    batch = get_or_404(reading(), Batch, batch_id)
    version = versions.load_batch_version(reading(), batch)
    definition = versions.load_definition(version)
    editor = SettingsEditor(batch, version)
    form = editor.form
    if form.validate_on_submit():
        with form.showing_refusals():
            new_settings = editor.read_settings(versions.latest_version(reading(), batch.interpreter_id))
            with writing() as session:
                batch = get_or_404(session, Batch, batch_id)
                version_before = batch.version
                batches.configure(session, batch, **new_settings)
                if batch.version != version_before and form.based_on.data != str(version_before):
                    form.based_on.data = str(version_before)
                    raise InputError(
                        _("The batch was changed while you were editing. Save again to apply your settings.")
                    )
            flash(_("Saved. Jobs that have already started keep their own settings."))
            return redirect(url_for(".configure", batch_id=batch_id))
    batch = get_or_404(reading(), Batch, batch_id)
    return render_template(
        "batches/settings.html",
        form=form,
        editor=editor,
        copy=batches.name_for_copy(reading(), batch),
        batch=batch,
        version=versions.load_batch_version(reading(), batch),
        latest=versions.latest_version(reading(), batch.interpreter_id),
        definition=definition,
    )


@blueprint.get("/<int:batch_id>/export.<any(xlsx, jsonl, zip):ending>")
@allow(Role.MEMBER)
def export(batch_id: int, ending: str) -> Response:
    batch = get_or_404(reading(), Batch, batch_id)
    return downloads.build_and_send(BatchExport(reading(), batch).writer_for(f".{ending}"), batch.name, f".{ending}")


@blueprint.get("/templates/<int:version_id>")
@allow(Role.MEMBER)
def template(version_id: int) -> Response:
    """Download a blank spreadsheet with a column for each input, step and field of this version and `?batch=`."""
    version = get_or_404(reading(), Version, version_id)
    definition = versions.load_definition(version)
    batch = get_or_404(reading(), Batch, query_int("batch")) if query_int("batch") else None
    example = batch_fields.find_example(reading(), version.interpreter_id, batch, definition)
    fields = batch_fields.list_expected(example, definition)
    write = partial(case_files.write_template, definition=definition, language=reader.get().language[:2], fields=fields)
    return downloads.build_and_send(write, _("%(name)s template", name=version.interpreter.name), ".xlsx")


@blueprint.post("/<int:batch_id>/duplicate")
@allow(Role.MEMBER)
def duplicate(batch_id: int) -> ResponseReturnValue:
    with writing() as session:
        batch = get_or_404(session, Batch, batch_id)
        copy_name = one_line(request.form["copy"], 200) or abort(400)
        copy = batches.duplicate(session, batch, copy_name)
    flash(_("This is the copy. The jobs stay with the original."))
    return redirect(url_for(".show", batch_id=copy.id))


@blueprint.route("/<int:batch_id>/delete", methods=["GET", "POST"])
@allow(Role.MEMBER)
def delete(batch_id: int) -> ResponseReturnValue:
    back_url = url_for(".configure", batch_id=batch_id)
    return deletion.confirm_and_delete(Batch, batch_id, back_url, next_url=url_for(".index"))
