"""Guards the change of an input between text and document, and finds the documents that a batch has already."""

from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import batches
from curator_flask.batches.revisions import is_in_batch
from curator_flask.db.records.documents import CaseDocument, list_documents
from curator_flask.db.tables import Batch, Case, CaseRevision, RevisionFile, StoredDocument, Version
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition


def make_document(session: Session, version: Version, input_name: str) -> None:
    """Save a version in which this input is a document. Refuse if a batch has texts for it."""
    if version.id != versions.latest_version(session, version.interpreter_id).id:
        raise InputError(
            _('This batch is frozen at an earlier version. First choose "Use current instructions" in its settings.')
        )
    if with_texts := _list_batches_with_values(session, version, input_name):
        message = _(
            'The cases of %(batches)s have texts for "%(name)s", so it cannot be a document. Duplicate the '
            "interpreter, and change the copy.",
            batches=quote_names(with_texts),
            name=input_name,
        )
        raise InputError(message)
    definition = versions.load_definition(version)
    inputs = [replace(item, is_document=True) if item.name == input_name else item for item in definition.inputs]
    interpreter = version.interpreter
    batches.save_interpreter(session, interpreter, interpreter.name, Definition(tuple(inputs), definition.steps))


def check_none_becomes_text(session: Session, latest: Version, definition: Definition) -> None:
    """Refuse a new definition that makes a text of an input for which cases have documents. They would lose those."""
    text_keys = {item.key for item in definition.inputs if not item.is_document}
    for item in versions.load_definition(latest).inputs:
        becomes_text = item.is_document and item.key in text_keys
        if becomes_text and (with_documents := _list_batches_with_values(session, latest, item.name)):
            message = _(
                'The cases of %(batches)s have documents for "%(name)s", so it cannot be a text. '
                "To send only their text, change how the model receives documents.",
                batches=quote_names(with_documents),
                name=item.name,
            )
            raise InputError(message)


def _list_batches_with_values(session: Session, latest: Version, input_name: str) -> list[str]:
    """Return the names of the batches that follow the latest version, and fill this input in any case."""
    following = (batch for batch in batches.list_batches(session, latest.interpreter_id) if not batch.pinned_version_id)
    return [batch.name for batch in following if batch.tally.inputs.get(input_name)]


def list_in_batch(session: Session, batch: Batch) -> list[tuple[CaseDocument, bool]]:
    """Return each document of the batch's cases in their order, with whether it is a scan."""
    query = select(CaseRevision.inputs, StoredDocument.sha256, StoredDocument.scanned_pages).where(
        is_in_batch(batch),
        IS_PRESENT_REVISION,
        RevisionFile.revision_id == CaseRevision.id,
        StoredDocument.sha256 == RevisionFile.sha256,
    )
    return [
        (document, scanned_pages > 0)
        for inputs, sha256, scanned_pages in session.execute(query.order_by(Case.position, StoredDocument.sha256))
        for document in list_documents(inputs)
        if document.sha256 == sha256
    ]
