"""Reads an upload by the choices made on the mapping screen, and previews or imports its cases."""

import hashlib
from dataclasses import asdict, replace

from flask import render_template, request

from curator_flask.batches import batch_fields, drafts
from curator_flask.batches.cases import CaseContent, with_labels
from curator_flask.db.records.documents import list_documents
from curator_flask.db.tables import Draft, Upload
from curator_flask.documents import store
from curator_flask.errors import FieldError, InputError
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts, versions
from curator_flask.names import fold
from curator_flask.sheets import importing, validation
from curator_flask.sheets.column_mapping import mapping as mappings
from curator_flask.sheets.column_mapping.columns import KnownHeaders
from curator_flask.sheets.column_mapping.mapping import ColumnMapping, ParsedCases
from curator_flask.sheets.documents import bundles, uploads
from curator_flask.sheets.documents.linking import Links
from curator_flask.sheets.importing import ImportMode, TakenLabels
from curator_flask.sheets.reading import CaseFile
from curator_flask.sheets.tables import ReadOptions, SeveralSheetsError, Table
from curator_flask.web.batches.forms import UploadForm
from curator_flask.web.batches.wizard_views import finish_draft
from curator_flask.web.database import get_or_404, reading, stop_reading, writing
from curator_flask.web.imports.mapping_form import MappingScreen, ReadingForm
from curator_flask.web.imports.upload_documents import UploadDocuments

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
        self.documents = UploadDocuments(reading(), upload, self.batch, self.definition)
        example = batch_fields.find_example(reading(), self.version.interpreter_id, self.batch, self.definition)
        fields = batch_fields.list_expected(example, self.definition)
        known_graders = example.graders if example else {}
        stop_reading()

        self.file = CaseFile(drafts.get_path(upload), upload.name) if upload.name else None
        headers = KnownHeaders(self.definition, sent=self.batch.sent_extras if self.batch else (), fields=fields)
        self.reading = ReadingForm(upload, formdata=None)
        self.table: Table | None = None
        self.sheet_question: str | None = None
        self.screen: MappingScreen | None = None
        self.parsed: ParsedCases | None = None
        self.links: Links | None = None  # For an interpreter that has documents.
        self.file_name_inputs: list[str] = []  # Text inputs that should perhaps be documents.
        self.unmapped: list[str] = []  # Required inputs with no column, about which the user is being asked.
        self._read_table(headers)
        if self.table:
            basis = hashlib.sha256(repr((self.version.id, self.table.header.values)).encode()).hexdigest()
            if choices.get("basis") != basis and request.method == "GET":
                choices = drafts.find_earlier_choices(reading(), upload, basis)
            self.screen = MappingScreen(
                self.table,
                headers,
                self.batch,
                basis,
                choices,
                user_locale=ReadOptions(**upload.options).locale,
                known_graders=known_graders,
                has_files=bool(self.documents.uploaded),
            )
            with self.screen.form.showing_refusals():
                self._build_cases(self.screen, self.table)
                if self._guess_would_change_inputs(self.screen):
                    self.screen.take_back_guessed_inputs()
                    self._build_cases(self.screen, self.table)

    def import_cases(self) -> bool:
        """Import the cases and delete the file. Return False if the page has an error or a question to show instead."""
        screen = self.screen
        if not screen or not self.parsed or not screen.is_valid:
            return False
        mapping = screen.read_mapping()
        with screen.form.showing_refusals():
            if request.form.get("basis") != screen.form.basis.data:
                raise InputError(
                    _("The interpreter, or the way that the file is read, has changed. Check the columns again.")
                )
            mode = ImportMode(screen.form.mode.data)
            self._check_documents(screen, self.parsed)
            unmapped = self._check_inputs(self.parsed, mapping, mode)
            if unmapped and request.form["import"] != "anyway":
                self.unmapped = unmapped
                return False
            self._store(screen, self.parsed, mapping, mode)
            if self.file:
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
            more_files=UploadForm(formdata=None),
            present=existing_count,
            preview_cases=cases[:PREVIEWED_CASES],
            warnings=warnings,
            is_placed=lambda name: fold(name) in placed_names,
        )

    def _read_table(self, headers: KnownHeaders) -> None:
        """Read the file into `table`, and set up the form that changes how it is read."""
        if self.file is None:
            input_name = [*self.definition.document_names, *self.definition.input_names][0]
            self.table = bundles.build_table(self.documents.uploaded, input_name)
            return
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

    def _build_cases(self, screen: MappingScreen, table: Table) -> None:
        screen.field_columns.check(screen.free_columns())
        self.parsed = mappings.build_cases(screen.read_mapping(), table, self.definition)
        self.file_name_inputs = self.documents.find_text_inputs_with_file_names(self.parsed)
        if self.definition.document_names:
            self.links = self.documents.link(self.parsed)
            self.parsed = self.links.parsed

    def _guess_would_change_inputs(self, screen: MappingScreen) -> bool:
        """Return whether a guessed column gives most rows other inputs than the batch has under their labels.

        Such a column is more likely to hold answers or notes, and an update would write it over the inputs.
        """
        if not (self.batch and self.parsed and any(map(screen.is_a_guess, screen.inputs))):
            return False
        taken = importing.compare_labels(reading(), self.batch, self.parsed)
        return 2 * len(taken.other_inputs) > len(self.parsed.cases)

    def _check_documents(self, screen: MappingScreen, parsed: ParsedCases) -> None:
        """Refuse to import rows without their files, unless the user has chosen to leave those rows out."""
        if self.documents.uploaded and not self.definition.document_names:
            raise InputError(
                _("No input is a document, so the models would not get the files. Change one input to a document.")
            )
        if not self.links or not self.links.rows_by_problem:
            return
        if not parsed.cases:
            raise InputError(_("No case has its document. Add the files."))
        if not screen.form.leave_out.data:
            raise FieldError("leave_out", _("Some documents are missing or refused. Add them, or tick this box."))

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
        answers = screen.read_answer_columns(parsed)
        with writing() as session:
            upload = get_or_404(session, Upload, self.upload.id)
            if upload.report is not None:
                return  # The form was submitted twice.
            if drafts.version_for(session, upload).id != self.version.id:
                raise InputError(
                    _("The interpreter, or the way that the file is read, has changed. Check the columns again.")
                )
            batch = drafts.find_batch(session, upload)
            if batch is None:
                batch = finish_draft(session, session.get_one(Draft, upload.draft_id))
            if mode == ImportMode.REPLACE and request.form.get("batch_version") != str(batch.version):
                raise InputError(_("The batch has changed since you opened this page. Check what you replace."))
            if (
                not store.has_files(session.connection(), _list_hashes(parsed))
                or upload.stored_as != self.upload.stored_as
            ):
                raise InputError(_("The files have changed since you opened this page. Check them again."))
            if self.links:
                parsed = replace(parsed, notes=[*parsed.notes, *self._describe_left_out(self.links)])
            comparisons = screen.field_columns.read_comparisons(screen.form, mapping)
            report = importing.store_cases(
                session, batch, parsed, mapping, mode, screen.sent_extras(), comparisons, answers
            )
            upload.report = asdict(report)
            uploads.release_files(session, upload.id)

    def _describe_left_out(self, links: Links) -> list[str]:
        problems = links.describe_problems(links.parsed.row_kind if self.file else None)
        return [_("Left out: %(problem)s", problem=problem) for problem in problems]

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
                return [], [str(problem)]
        if mode == ImportMode.APPEND:
            warnings += importing.describe_taken_labels(taken, self.parsed)
        warnings += self.parsed.notes
        warnings += validation.list_warnings(
            self.definition,
            replace(self.parsed, cases=cases),
            self.screen.sent_extras(),
            self._steps_needing_no_reference if self.file else self.definition.step_names,
        )
        return cases, warnings


def _list_hashes(parsed: ParsedCases) -> set[str]:
    return {document.sha256 for case in parsed.cases for document in list_documents(case.inputs)}
