"""Importing a file: the upload, the mapping screen with its preview, and the report."""

import hashlib
from dataclasses import asdict

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from curator_flask.core import drafts, interpreters, prompts, tallies
from curator_flask.core.cases import labelled
from curator_flask.core.errors import FieldError, InputError
from curator_flask.core.language import _
from curator_flask.core.names import fold
from curator_flask.core.tables import Batch, Draft, Role, Upload
from curator_flask.providers.text import storable
from curator_flask.sheets import importing, validation
from curator_flask.sheets import mapping as mappings
from curator_flask.sheets.columns import Headers
from curator_flask.sheets.importing import Mode, Report
from curator_flask.sheets.mapping import Found
from curator_flask.sheets.reading import CaseFile
from curator_flask.sheets.tables import Options
from curator_flask.web.access import allow
from curator_flask.web.batches import uploading
from curator_flask.web.batches.forms import UploadForm
from curator_flask.web.batches.mapping_form import MappingScreen, ReadingForm
from curator_flask.web.database import found, reading, stop_reading, writing

PREVIEWED = 5

blueprint = Blueprint("imports", __name__)


@blueprint.route("/<int:batch_id>/import", methods=["GET", "POST"])
@allow(Role.MEMBER)
def upload(batch_id: int) -> ResponseReturnValue:
    form = UploadForm()
    if form.validate_on_submit():
        with form.showing_refusals():
            return uploading.accept(form, Batch, found(reading(), Batch, batch_id).id)
    batch = found(reading(), Batch, batch_id)
    return render_template(
        "batches/upload.html", form=form, batch=batch, version=interpreters.version_for(reading(), batch)
    )


@blueprint.post("/imports/<int:upload_id>/reading")
@allow(Role.MEMBER)
def read_again(upload_id: int) -> Response:
    form = ReadingForm(found(reading(), Upload, upload_id))
    form.offer([], None)
    if form.validate():
        with writing() as session:
            found(session, Upload, upload_id).options = asdict(form.options())
    for field in form:
        for message in field.errors:
            flash(f"{field.label.text}: {message}", "caution")
    return redirect(url_for(".mapping", upload_id=upload_id))


@blueprint.route("/imports/<int:upload_id>", methods=["GET", "POST"])
@allow(Role.MEMBER)
def mapping(upload_id: int) -> ResponseReturnValue:
    typed = {name: storable(value) for name, value in request.form.items() if name != "csrf_token"}
    if request.method == "POST":
        with writing() as session:
            found(session, Upload, upload_id).choices = typed
        if "import" not in request.form:
            return redirect(url_for(".mapping", upload_id=upload_id, _anchor="preview"))
    pending = found(reading(), Upload, upload_id)
    if pending.report is not None:
        return redirect(url_for(".report", upload_id=upload_id))
    page = _MappingPage(pending, typed or pending.choices or {})
    if request.method == "POST" and page.store():
        return redirect(url_for(".report", upload_id=upload_id))
    return page.render()


@blueprint.get("/imports/<int:upload_id>/report")
@allow(Role.MEMBER)
def report(upload_id: int) -> ResponseReturnValue:
    done = found(reading(), Upload, upload_id)
    if done.report is None:
        return redirect(url_for(".mapping", upload_id=upload_id))
    return render_template(
        "batches/report.html", upload=done, report=Report(**done.report), batch=drafts.batch_of(reading(), done)
    )


class _MappingPage:
    def __init__(self, pending: Upload, choices: dict[str, str]) -> None:
        self.upload, self.batch = pending, drafts.batch_of(reading(), pending)
        self.version = drafts.version_for(reading(), pending)
        self.definition = interpreters.definition_of(self.version)
        stop_reading()
        self.file, headers = CaseFile(drafts.path_of(pending), pending.name), Headers(self.definition)
        self.reading = ReadingForm(pending, formdata=None)
        self.screen: MappingScreen | None = None
        self.found: Found | None = None
        self.table, self.unmapped = None, list[str]()
        with self.reading.showing_refusals():
            try:
                self.table = self.file.table(headers, Options(**pending.options))
            except FileNotFoundError:
                raise InputError(_("The file is no longer on the server. Upload it again.")) from None
        self.reading.offer(self.file.sheets, self.table)
        if self.table:
            basis = hashlib.sha256(repr((self.version.id, self.table.sheet, self.table.header)).encode()).hexdigest()
            sent = self.batch.sent_extras if self.batch else []
            self.screen = MappingScreen(self.table, headers, sent, basis, choices)
            with self.screen.form.showing_refusals():
                self.found = mappings.apply(self.screen.mapping(), self.table, self.definition)

    def store(self) -> bool:
        screen = self.screen
        if not screen or not self.found or not screen.is_valid:
            return False
        chosen = screen.mapping()
        with screen.form.showing_refusals():
            if request.form.get("basis") != screen.form.basis.data:
                raise InputError(_("The interpreter or the reading has changed. Check the columns again."))
            if not chosen.inputs:
                raise FieldError("input-0", _("Choose a column for at least one input."))
            unmapped = chosen.unmapped_required(self.definition)
            if unmapped and request.form["import"] != "anyway":
                self.unmapped = unmapped
                return False
            with writing() as session:
                pending = found(session, Upload, self.upload.id)
                if pending.report is None:  # Or it was submitted twice.
                    if drafts.version_for(session, pending).id != self.version.id:
                        raise InputError(_("The interpreter or the reading has changed. Check the columns again."))
                    batch = drafts.batch_of(session, pending) or drafts.finish(
                        session, session.get_one(Draft, pending.draft_id)
                    )
                    mode = Mode(screen.form.mode.data)
                    pending.report = asdict(importing.store(session, batch, self.found, chosen, mode, screen.sent()))
            drafts.path_of(self.upload).unlink(missing_ok=True)
            return True
        return False

    def render(self) -> str:
        present = tallies.of(self.batch).cases if self.batch else 0
        shown, warnings, chosen = [], [], self.screen.mapping() if self.screen else None
        if self.screen and self.found:
            earlier = [""] * (0 if self.screen.form.mode.data == Mode.REPLACE else present)
            cases = labelled(self.found.cases, earlier)
            shown = cases[:PREVIEWED]
            warnings = [*self.found.notes, *validation.warnings(self.definition, cases, self.screen.sent())]
        placed = prompts.placed_names(self.definition.steps)
        return render_template(
            "batches/mapping.html",
            page=self,
            form=self.screen.form if self.screen else self.reading,
            mapping=chosen,
            present=present,
            shown=shown,
            warnings=warnings,
            is_placed=lambda name: fold(name) in placed,
        )
