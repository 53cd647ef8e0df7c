"""The mapping screen: reads the uploaded file by the choices made, and previews it or imports it."""

import hashlib
from dataclasses import asdict

from flask import render_template, request

from curator_flask.batches import drafts
from curator_flask.batches.case_editing import Update
from curator_flask.batches.cases import with_labels
from curator_flask.db.tables import Batch, Draft, Upload
from curator_flask.errors import FieldError, InputError
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts, versions
from curator_flask.names import fold
from curator_flask.sheets import importing, validation
from curator_flask.sheets.column_mapping import mapping as mappings
from curator_flask.sheets.column_mapping.columns import KnownHeaders
from curator_flask.sheets.column_mapping.mapping import ColumnMapping, ParsedCases
from curator_flask.sheets.importing import ImportMode
from curator_flask.sheets.reading import CaseFile
from curator_flask.sheets.tables import ReadOptions, SeveralSheetsError
from curator_flask.web.batches.mapping_form import MappingScreen, ReadingForm
from curator_flask.web.database import found, reading, stop_reading, writing

PREVIEWED = 5


class MappingPage:
    def __init__(self, pending: Upload, choices: dict[str, str]) -> None:
        self.upload, self.batch = pending, drafts.batch_of(reading(), pending)
        self.version = drafts.version_for(reading(), pending)
        self.definition = versions.definition_of(self.version)
        self.free = drafts.steps_needing_no_reference(reading(), pending, self.definition)
        stop_reading()
        self.file = CaseFile(drafts.path_of(pending), pending.name)
        headers = KnownHeaders(self.definition, sent=self.batch.sent_extras if self.batch else ())
        self.reading = ReadingForm(pending, formdata=None)
        self.screen: MappingScreen | None = None
        self.found: ParsedCases | None = None
        self.table, self.unmapped = None, list[str]()
        self.sheet_question: str | None = None
        with self.reading.showing_refusals():
            try:
                self.table = self.file.table(headers, ReadOptions(**pending.options))
            except SeveralSheetsError as question:
                self.sheet_question = str(question)
            except FileNotFoundError:
                raise InputError(_("The file is no longer on the server. Upload it again.")) from None
        self.reading.offer(self.file.sheets, self.table)
        if self.sheet_question:
            self.reading.require_a_sheet(self.file.sheets)
        if self.table:
            basis = hashlib.sha256(repr((self.version.id, self.table.sheet, self.table.header)).encode()).hexdigest()
            self.screen = MappingScreen(self.table, headers, self.batch, basis, choices)
            with self.screen.form.showing_refusals():
                self.found = mappings.build_cases(self.screen.mapping(), self.table, self.definition)

    def store(self) -> bool:
        screen = self.screen
        if not screen or not self.found or not screen.is_valid:
            return False
        chosen = screen.mapping()
        with screen.form.showing_refusals():
            if request.form.get("basis") != screen.form.basis.data:
                raise InputError(_("The interpreter or the reading has changed. Check the columns again."))
            mode = ImportMode(screen.form.mode.data)
            unmapped = chosen.unmapped_required(self.definition)
            lacks_inputs = unmapped or not chosen.inputs
            if (
                lacks_inputs
                and mode == ImportMode.UPDATE
                and self.batch
                and not self._update(self.batch, self.found, chosen).new
            ):
                unmapped = []  # Every case is in the batch already, with its inputs.
            elif not chosen.inputs:
                raise FieldError("input-0", _("Choose a column for at least one input."))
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
                    if mode == ImportMode.REPLACE and request.form.get("batch_version") != str(batch.version):
                        raise InputError(_("The batch has changed since you opened this page. Check what you replace."))
                    pending.report = asdict(importing.store(session, batch, self.found, chosen, mode, screen.sent()))
            drafts.path_of(self.upload).unlink(missing_ok=True)
            return True
        return False

    def _update(self, batch: Batch, file: ParsedCases, chosen: ColumnMapping) -> Update:
        return importing.plan_update(reading(), batch, file, chosen)

    def render(self) -> str:
        present = self.batch.tally.cases if self.batch else 0
        shown, warnings, chosen = [], [], self.screen.mapping() if self.screen else None
        if self.screen and self.found:
            earlier = [""] * (0 if self.screen.form.mode.data == ImportMode.REPLACE else present)
            cases = with_labels(self.found.cases, earlier)
            if self.batch and chosen and self.screen.form.mode.data == ImportMode.UPDATE:
                try:
                    plan = self._update(self.batch, self.found, chosen)
                    cases, warnings = plan.cases, list(importing.overwritten(plan))
                except InputError as problem:
                    warnings.append(str(problem))
            shown = cases[:PREVIEWED]
            warnings += [
                *self.found.notes,
                *validation.list_warnings(self.definition, cases, self.screen.sent(), self.free),
            ]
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
