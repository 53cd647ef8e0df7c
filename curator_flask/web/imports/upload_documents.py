"""Matches the rows of an upload to its documents, for the mapping screen."""

from sqlalchemy.orm import Session

from curator_flask.batches import document_inputs
from curator_flask.db.tables import Batch, Upload
from curator_flask.documents.formats import UnreadableError
from curator_flask.interpreters.definitions import Definition
from curator_flask.sheets.column_mapping.mapping import ParsedCases
from curator_flask.sheets.documents import file_index, linking, uploads
from curator_flask.sheets.documents.file_index import FileIndex
from curator_flask.sheets.documents.linking import FoundFile, Links


class UploadDocuments:
    """The files that an upload's cells can name.

    A sheet that comes with no documents at all can name those that its batch has, so that corrected references need
    no second upload of the files. Otherwise next month's `001.pdf` could be taken for last month's.
    """

    def __init__(self, session: Session, upload: Upload, batch: Batch | None, definition: Definition) -> None:
        self._definition = definition
        self.uploaded = uploads.load_files(session, upload.id)
        self._files = self.uploaded
        if batch and definition.document_names and not self.uploaded:
            in_batch = document_inputs.list_in_batch(session, batch)
            paths = file_index.assign_paths(document for document, _is_scan in in_batch)
            self._files = {
                paths[document.sha256, document.name]: FoundFile(document.sha256, is_scan)
                for document, is_scan in in_batch
            }
        self._index = FileIndex(self._files)

    @property
    def are_the_batchs_own(self) -> bool:
        return bool(self._files) and not self.uploaded

    def link(self, parsed: ParsedCases) -> Links:
        return linking.link(parsed, self._definition, self._index, self._look_up)

    def list_unused(self, links: Links) -> list[str]:
        return [path for path in self.uploaded if path not in links.used_paths]

    def find_text_inputs_with_file_names(self, parsed: ParsedCases) -> list[str]:
        """Return the inputs that are texts, although their cells look like the names of files."""
        text_inputs = [variable.name for variable in self._definition.inputs if not variable.is_document]
        columns = {name: [str(case.inputs.get(name, "")) for case in parsed.cases] for name in text_inputs}
        return [
            name
            for name, cells in columns.items()
            if file_index.holds_file_names(cells) or (self.uploaded and any(map(self._is_uploaded, cells)))
        ]

    def _is_uploaded(self, cell: str) -> bool:
        return len(cell) <= file_index.MAX_PATH_CHARACTERS and bool(self._index.find(cell))

    def _look_up(self, path: str) -> FoundFile:
        found = self._files[path]
        if isinstance(found, str):
            raise UnreadableError(found)
        return found
