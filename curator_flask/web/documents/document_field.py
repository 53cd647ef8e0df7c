"""The form field that takes one document, for a case and for *Try one case*."""

from typing import Any

from flask_wtf.file import FileField
from sqlalchemy.orm import Session
from wtforms.validators import StopValidation

from curator_flask.config import settings
from curator_flask.db.records.documents import CaseDocument
from curator_flask.documents import containers, formats, store
from curator_flask.documents.formats import Document, UnreadableError
from curator_flask.documents.reader import Reader
from curator_flask.errors import quote_names
from curator_flask.i18n.translate import translate_message


class DocumentField(FileField):  # type: ignore[misc]
    """A file chooser. Validating it reads the file. Where none is chosen, the `present` document stays."""

    def __init__(self, label: str, present: CaseDocument | None, **options: Any) -> None:
        super().__init__(label, render_kw={"accept": ",".join(formats.MEDIA_TYPE_BY_ENDING)}, **options)
        self.present = present
        self._new: tuple[CaseDocument, Document, bytes] | None = None

    def pre_validate(self, form: Any) -> None:
        if not self.data:
            return
        name = containers.file_name(containers.clean_path(self.data.filename))[-200:]
        data = self.data.stream.read(settings().max_document_mb * 1_000_000 + 1)
        try:
            with Reader() as reader:
                document = reader.read(name, data)
        except UnreadableError as problem:
            raise StopValidation(f"{quote_names([name])}: {translate_message(problem)}") from None
        self._new = (CaseDocument(document.sha256, name), document, data)

    @property
    def document(self) -> CaseDocument | None:
        return self._new[0] if self._new else self.present

    def store(self, session: Session) -> None:
        """Store the chosen file, if there is one. Something must use it by the end of the transaction."""
        if self._new:
            _case_document, document, data = self._new
            store.add_file(session.connection(), document.sha256, data)
            store.add_document(session.connection(), document)
