"""Stores files in the database, once for each distinct content, and deletes those that nothing uses any more."""

from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, delete, exists, insert, select

from curator_flask.db.chunks import chunks
from curator_flask.db.records.documents import CaseDocument, InputValue, list_documents
from curator_flask.db.tables import RevisionFile, StoredDocument, StoredFile, TriedFile, UploadedFile
from curator_flask.documents.formats import Document

# A case's inputs with each document loaded, as a prompt is built from them.
LoadedInputs = Mapping[str, str | Document]


def has_file(connection: Connection, sha256: str) -> bool:
    return connection.scalar(select(StoredFile.sha256).filter_by(sha256=sha256)) is not None


def has_files(connection: Connection, hashes: Iterable[str]) -> bool:
    return all(has_file(connection, sha256) for sha256 in hashes)


def add_file(connection: Connection, sha256: str, data: bytes) -> None:
    """Store a file's bytes, unless they are there. Something must use it by the end of the transaction."""
    if not has_file(connection, sha256):
        connection.execute(insert(StoredFile), {"sha256": sha256, "data": data})


def add_document(connection: Connection, document: Document) -> None:
    """Store what reading a stored file found. If it was read before, that reading stands."""
    if connection.scalar(select(StoredDocument.sha256).filter_by(sha256=document.sha256)) is None:
        connection.execute(insert(StoredDocument), vars(document))


def load_data(connection: Connection, sha256: str) -> bytes | None:
    return connection.scalar(select(StoredFile.data).filter_by(sha256=sha256))


def load_documents(connection: Connection, hashes: Iterable[str]) -> dict[str, Document]:
    """Return those of these documents that are stored, by hash. Each holds its text, so ask for few."""
    documents: dict[str, Document] = {}
    for chunk in chunks(list(set(hashes))):
        rows = connection.execute(select(StoredDocument.__table__).where(StoredDocument.sha256.in_(chunk)))
        documents |= {row["sha256"]: Document(**row) for row in rows.mappings()}
    return documents


def load_inputs(connection: Connection, inputs: Mapping[str, InputValue]) -> LoadedInputs:
    """Return a case's inputs with its documents loaded. A case that has none costs no query."""
    documents = load_documents(connection, (document.sha256 for document in list_documents(inputs)))
    return {
        name: documents[value.sha256] if isinstance(value, CaseDocument) else value for name, value in inputs.items()
    }


def extract_texts(inputs: LoadedInputs) -> dict[str, str]:
    """Return the inputs as a grader gets them, with each document as its text, and each conversation as its JSON."""
    return {name: str(value) if isinstance(value, str) else value.text for name, value in inputs.items()}


def delete_unused(connection: Connection) -> None:
    """Delete the files that no revision of a case, no try and no waiting upload has."""
    unused = [~exists().where(table.sha256 == StoredFile.sha256) for table in (RevisionFile, TriedFile, UploadedFile)]
    connection.execute(delete(StoredFile).where(*unused))
