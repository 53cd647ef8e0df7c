"""Reads an uploaded file by the choices made on the mapping screen, and previews or imports its cases."""

import hashlib
from dataclasses import asdict, replace

from flask import render_template, request

from curator_flask.batches import drafts
from curator_flask.batches.cases import CaseContent, with_labels
from curator_flask.db.tables import Draft, Upload
from curator_flask.errors import FieldError, InputError
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts, versions
from curator_flask.names import fold
from curator_flask.sheets import importing, validation
from curator_flask.sheets.column_mapping import mapping as mappings
from curator_flask.sheets.column_mapping.columns import KnownHeaders
from curator_flask.sheets.column_mapping.mapping import ColumnMapping, ParsedCases
from curator_flask.sheets.importing import ImportMode, TakenLabels
from curator_flask.sheets.reading import CaseFile
from curator_flask.sheets.tables import ReadOptions, SeveralSheetsError, Table
from curator_flask.web.batches.mapping_form import MappingScreen, ReadingForm
from curator_flask.web.batches.wizard_views import finish_draft
from curator_flask.web.database import get_or_404, reading, stop_reading, writing

PREVIEWED_CASES = 5


class MappingPage:
    """An uploaded file, read as far as it can be.

    `table` and `screen` are None if the file cannot be read, and `parsed` is None if its columns give no cases.
    The reason is then an error of the form, or `sheet_question` if the user must pick a sheet.
    """

    def __init__(self, upload: Upload, choices: dict[str, str]) -> None:
        self.upload = upload
        self.batch = drafts.find_batch(reading(), upload)
        self.version = drafts.version_for(reading(), upload)
        self.definition = versions.load_definition(self.version)
        self._steps_needing_no_reference = drafts.steps_needing_no_reference(reading(), upload, self.definition)
        stop_reading()

        self.file = CaseFile(drafts.get_path(upload), upload.name)
        headers = KnownHeaders(self.definition, sent=self.batch.sent_extras if self.batch else ())
        self.reading = ReadingForm(upload, formdata=None)
        self.table: Table | None = None
        self.sheet_question: str | None = None
        self.screen: MappingScreen | None = None
        self.parsed: ParsedCases | None = None
        self.unmapped: list[str] = []  # Required inputs with no column, about which the user is being asked.
        self._read_table(headers)
        if self.table:
            basis = hashlib.sha256(repr((self.version.id, self.table.header.values)).encode()).hexdigest()
            if choices.get("basis") != basis and request.method == "GET":
                choices = drafts.find_earlier_choices(reading(), upload, basis)
            self.screen = MappingScreen(self.table, headers, self.batch, basis, choices)
            with self.screen.form.showing_refusals():
                self.parsed = mappings.build_cases(self.screen.read_mapping(), self.table, self.definition)

    def import_cases(self) -> bool:
        """Import the cases and delete the file. Return False if the page has an error or a question to show instead."""
        screen = self.screen
        if not screen or not self.parsed or not screen.is_valid:
            return False
        mapping = screen.read_mapping()
        with screen.form.showing_refusals():
            if request.form.get("basis") != screen.form.basis.data:
                raise InputError(_("The interpreter or the reading has changed. Check the columns again."))
            mode = ImportMode(screen.form.mode.data)
            unmapped = self._check_inputs(self.parsed, mapping, mode)
            if unmapped and request.form["import"] != "anyway":
                self.unmapped = unmapped
                return False
            self._store(screen, self.parsed, mapping, mode)
            drafts.get_path(self.upload).unlink(missing_ok=True)
            return True
        return False

    def render(self) -> str:
        mapping = self.screen.read_mapping() if self.screen else None
        existing_count = self.batch.tally.cases if self.batch else 0
        cases, warnings = self._preview(mapping, existing_count)
        placed_names = prompts.placed_names(self.definition.steps)
        return render_template(
            "batches/mapping.html",
            page=self,
            form=self.screen.form if self.screen else self.reading,
            mapping=mapping,
            present=existing_count,
            preview_cases=cases[:PREVIEWED_CASES],
            warnings=warnings,
            is_placed=lambda name: fold(name) in placed_names,
        )

    def _read_table(self, headers: KnownHeaders) -> None:
        """Read the file into `table`, and set up the form that changes how it is read."""
        with self.reading.showing_refusals():
            try:
                self.table = self.file.table(headers, ReadOptions(**self.upload.options))
            except SeveralSheetsError as question:
                self.sheet_question = str(question)
            except FileNotFoundError:
                raise InputError(_("The file is no longer on the server. Upload it again.")) from None
        self.reading.set_choices(self.file.sheets, self.table)
        if self.sheet_question:
            self.reading.require_a_sheet(self.file.sheets)

    def _check_inputs(self, parsed: ParsedCases, mapping: ColumnMapping, mode: ImportMode) -> list[str]:
        """Return the required inputs that new cases would lack. Raise FieldError if they would have no input at all."""
        unmapped = mapping.list_unmapped_required_inputs(self.definition)
        lacks_inputs = unmapped or not mapping.inputs
        if lacks_inputs and mode == ImportMode.UPDATE and self.batch:
            update = importing.plan_update(reading(), self.batch, parsed, mapping)
            if not update.new:
                return []  # Every case is in the batch already, with its inputs.
        if not mapping.inputs:
            raise FieldError("input-0", _("Choose a column for at least one input."))
        return unmapped

    def _store(self, screen: MappingScreen, parsed: ParsedCases, mapping: ColumnMapping, mode: ImportMode) -> None:
        """Write the cases and the import's report in one transaction, creating the batch if it is still a draft."""
        with writing() as session:
            upload = get_or_404(session, Upload, self.upload.id)
            if upload.report is not None:
                return  # The form was submitted twice.
            if drafts.version_for(session, upload).id != self.version.id:
                raise InputError(_("The interpreter or the reading has changed. Check the columns again."))
            batch = drafts.find_batch(session, upload)
            if batch is None:
                batch = finish_draft(session, session.get_one(Draft, upload.draft_id))
            if mode == ImportMode.REPLACE and request.form.get("batch_version") != str(batch.version):
                raise InputError(_("The batch has changed since you opened this page. Check what you replace."))
            upload.report = asdict(importing.store_cases(session, batch, parsed, mapping, mode, screen.sent_extras()))

    def _preview(self, mapping: ColumnMapping | None, existing_count: int) -> tuple[list[CaseContent], list[str]]:
        """Return the cases as they would be imported, and the warnings about them."""
        if not self.screen or not self.parsed:
            return [], []
        taken = importing.compare_labels(reading(), self.batch, self.parsed) if self.batch else TakenLabels([], [])
        self.screen.suggest_mode(is_already_in_batch=taken.suggest_an_update)
        mode = self.screen.form.mode.data
        # Cases with no label are numbered after those that the batch keeps.
        kept_count = 0 if mode == ImportMode.REPLACE else existing_count
        cases = with_labels(self.parsed.cases, [""] * kept_count)
        warnings: list[str] = []
        if self.batch and mapping and mode == ImportMode.UPDATE:
            try:
                update = importing.plan_update(reading(), self.batch, self.parsed, mapping)
                warnings = list(importing.describe_overwrites(update))
                cases = update.cases
            except InputError as problem:
                warnings.append(str(problem))
        if mode == ImportMode.APPEND:
            warnings += importing.describe_taken_labels(taken, self.parsed)
        warnings += self.parsed.notes
        warnings += validation.list_warnings(
            self.definition,
            replace(self.parsed, cases=cases),
            self.screen.sent_extras(),
            self._steps_needing_no_reference,
        )
        return cases, warnings
