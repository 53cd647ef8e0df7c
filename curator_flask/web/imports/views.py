"""The pages for importing cases: the upload, the reading of its documents, the mapping screen and the report."""

from dataclasses import asdict

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from curator_flask.batches import batch_fields, document_inputs, drafts
from curator_flask.db.tables import Batch, Role, Upload
from curator_flask.errors import InputError
from curator_flask.interpreters import versions
from curator_flask.lanes import supervisors, tasks
from curator_flask.providers.text import make_storable
from curator_flask.sheets.documents import uploads
from curator_flask.sheets.importing import ImportReport
from curator_flask.web.access import allow
from curator_flask.web.batches.forms import UploadForm
from curator_flask.web.database import get_or_404, reading, stop_reading, writing
from curator_flask.web.forms import held_forms, resubmission
from curator_flask.web.imports import uploading
from curator_flask.web.imports.mapping_form import ReadingForm
from curator_flask.web.imports.mapping_page import MappingPage

NOT_CHOICES = (held_forms.CSRF_FIELD, resubmission.ID_FIELD)

blueprint = Blueprint("imports", __name__)


@blueprint.route("/<int:batch_id>/import", methods=["GET", "POST"])
@allow(Role.MEMBER)
def upload(batch_id: int) -> ResponseReturnValue:
    form = UploadForm()
    if form.validate_on_submit():
        with form.showing_refusals():
            definition = versions.load_batch_definition(reading(), get_or_404(reading(), Batch, batch_id))
            return uploading.accept_files(form, Batch, batch_id, bool(definition.document_names))
    batch = get_or_404(reading(), Batch, batch_id)
    return render_template(
        "batches/upload.html", form=form, batch=batch, version=versions.load_batch_version(reading(), batch)
    )


@blueprint.post("/imports/<int:upload_id>/files")
@allow(Role.MEMBER)
def add_files(upload_id: int) -> Response:
    """Put an upload right with more files, and go back to its mapping screen."""
    get_or_404(reading(), Upload, upload_id)
    form = UploadForm()
    if form.validate():
        with form.showing_refusals():
            stop_reading()
            return uploading.add_to_upload(form, upload_id)
    for message in (*form.file.errors, *form.form_errors):
        flash(message, "caution")
    return redirect(url_for(".mapping", upload_id=upload_id))


@blueprint.route("/imports/<int:upload_id>/documents", methods=["GET", "POST"])
@allow(Role.MEMBER)
def read_documents(upload_id: int) -> ResponseReturnValue:
    """Show how many of an upload's documents have been read. A POST takes up a reading that was cut short."""
    if request.method == "POST":
        with writing() as session:
            uploads.queue_reading(session, get_or_404(session, Upload, upload_id))
        return redirect(url_for(".read_documents", upload_id=upload_id))
    session = reading()
    pending = get_or_404(session, Upload, upload_id)
    unread = uploads.count_unread(session, upload_id)
    if not unread:
        return redirect(url_for(".mapping", upload_id=upload_id))
    task = uploads.find_task(session, pending)
    return render_template(
        "batches/reading_documents.html",
        task=task,
        is_under_way=task is not None and task.state in tasks.OPEN,
        total=uploads.count_files(session, upload_id),
        unread=unread,
        unattended=not supervisors.is_attended(session.connection(), None),
    )


@blueprint.post("/imports/<int:upload_id>/document-input")
@allow(Role.MEMBER)
def make_document_input(upload_id: int) -> Response:
    """Make a text input of the upload's interpreter a document, as the mapping screen suggests."""
    try:
        with writing() as session:
            version = drafts.version_for(session, get_or_404(session, Upload, upload_id))
            document_inputs.make_document(session, version, request.form["input"])
    except InputError as problem:
        flash(str(problem), "caution")
    return redirect(url_for(".mapping", upload_id=upload_id))


@blueprint.post("/imports/<int:upload_id>/reading")
@allow(Role.MEMBER)
def read_again(upload_id: int) -> Response:
    """Save how the file is to be read, such as its sheet or encoding, and go back to the mapping screen."""
    form = ReadingForm(get_or_404(reading(), Upload, upload_id))
    form.set_choices([], None)
    if form.validate():
        with writing() as session:
            get_or_404(session, Upload, upload_id).options = asdict(form.to_read_options())
    for field in form:
        for message in field.errors:
            flash(f"{field.label.text}: {message}", "caution")
    return redirect(url_for(".mapping", upload_id=upload_id))


@blueprint.route("/imports/<int:upload_id>", methods=["GET", "POST"])
@allow(Role.MEMBER)
def mapping(upload_id: int) -> ResponseReturnValue:
    """Show the mapping screen, remember its choices, and import the file when *Import* is pressed."""
    submitted = {name: make_storable(value) for name, value in request.form.items() if name not in NOT_CHOICES}
    if request.method == "POST":
        with writing() as session:
            get_or_404(session, Upload, upload_id).choices = submitted
        if "import" not in request.form:
            return redirect(url_for(".mapping", upload_id=upload_id, _anchor="preview"))
    pending = get_or_404(reading(), Upload, upload_id)
    if pending.report is not None:
        return redirect(url_for(".report", upload_id=upload_id))
    if uploads.count_unread(reading(), upload_id):
        return redirect(url_for(".read_documents", upload_id=upload_id))
    page = MappingPage(pending, submitted or pending.choices or {})
    # Of two clicks at once, the first may have imported the file and removed it before the second could read it.
    if request.method == "POST" and (
        page.import_cases() or get_or_404(reading(), Upload, upload_id).report is not None
    ):
        return redirect(url_for(".report", upload_id=upload_id))
    return page.render()


@blueprint.get("/imports/<int:upload_id>/report")
@allow(Role.MEMBER)
def report(upload_id: int) -> ResponseReturnValue:
    """Show what a finished import did."""
    imported = get_or_404(reading(), Upload, upload_id)
    if imported.report is None:
        return redirect(url_for(".mapping", upload_id=upload_id))
    batch = drafts.find_batch(reading(), imported)
    return render_template(
        "batches/report.html",
        steps_without_schema=batch_fields.list_steps_without_schema(reading(), batch) if batch else {},
        upload=imported,
        report=ImportReport(**imported.report),
        batch=batch,
    )
