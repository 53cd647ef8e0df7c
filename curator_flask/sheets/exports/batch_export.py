"""Writes a batch's cases as a workbook, as JSON Lines, or as a ZIP that has their documents too."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from io import BytesIO
from typing import BinaryIO
from zipfile import ZipFile

from sqlalchemy.orm import Session

from curator_flask.batches import batch_fields, case_search
from curator_flask.batches.cases import CaseContent
from curator_flask.db.records.documents import CaseDocument
from curator_flask.db.tables import Batch
from curator_flask.documents import store
from curator_flask.errors import InputError
from curator_flask.interpreters import versions
from curator_flask.sheets.documents.file_index import assign_paths
from curator_flask.sheets.exports import case_files
from curator_flask.sheets.exports.case_files import ReferenceColumns

ENDINGS = (".xlsx", ".jsonl", ".zip")
DOCUMENTS_FOLDER = "documents"


class BatchExport:
    """The cases of one batch. They are read a few at a time, and again for each pass."""

    def __init__(self, session: Session, batch: Batch) -> None:
        self._session = session
        self._batch = batch
        self._definition = versions.load_batch_definition(session, batch)
        cases = self._iter_stored_cases() if self._definition.document_names else ()
        self._documents = assign_paths(document for case in cases for _name, document in self._pick(case))

    def writer_for(self, ending: str) -> Callable[[BinaryIO], None]:
        return {".xlsx": self._write_workbook, ".jsonl": self._write_json_lines, ".zip": self._write_zip}[ending]

    def _write_workbook(self, file: BinaryIO) -> None:
        declared = batch_fields.list_declared(self._batch, self._definition)
        columns = ReferenceColumns.survey(declared, self._iter_stored_cases())
        case_files.write_workbook(file, self._definition, list(self._batch.tally.extras), self._iter_cases(), columns)

    def _write_json_lines(self, file: BinaryIO) -> None:
        case_files.write_json_lines(file, self._iter_cases())

    def _write_zip(self, file: BinaryIO) -> None:
        """Write the documents with a workbook, or with JSON Lines where a workbook would not import back unchanged."""
        with ZipFile(file, "w") as archive:
            try:
                workbook = BytesIO()
                self._write_workbook(workbook)
                archive.writestr("cases.xlsx", workbook.getvalue())
            except InputError:
                lines = BytesIO()
                self._write_json_lines(lines)
                archive.writestr("cases.jsonl", lines.getvalue())
            self.add_documents(archive)

    def add_documents(self, archive: ZipFile) -> None:
        for (sha256, _name), path in self._documents.items():
            archive.writestr(f"{DOCUMENTS_FOLDER}/{path}", store.load_data(self._session.connection(), sha256) or b"")

    def _iter_stored_cases(self) -> Iterator[CaseContent]:
        return case_search.iter_cases(self._session, self._batch, self._definition)

    def _iter_cases(self) -> Iterator[CaseContent]:
        """Return the cases, with each document as the path that it has in a ZIP."""
        return (with_paths(case, self._documents) for case in self._iter_stored_cases())

    def _pick(self, case: CaseContent) -> Iterable[tuple[str, CaseDocument]]:
        values = ((name, case.inputs.get(name)) for name in self._definition.document_names)
        return [(name, value) for name, value in values if isinstance(value, CaseDocument)]


def with_paths(case: CaseContent, paths: Mapping[tuple[str, str], str]) -> CaseContent:
    """Return the case with each document as its path in a ZIP. `paths` is as `assign_paths` gives them."""
    documents = {
        name: paths.get((value.sha256, value.name), value.name)
        for name, value in case.inputs.items()
        if isinstance(value, CaseDocument)
    }
    return replace(case, inputs=case.inputs | documents)
