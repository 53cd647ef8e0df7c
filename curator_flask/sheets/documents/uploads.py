"""Keeps an upload's documents in the database until they are imported, and has a task read them.

The bytes of a file that is refused are dropped at once. The others wait, so that the upload can be put right.
"""

import hashlib
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from sqlalchemy import Engine, delete, func, select, update
from sqlalchemy.orm import Session

from curator_flask.batches import drafts
from curator_flask.db import database
from curator_flask.db.chunks import chunks
from curator_flask.db.tables import StoredDocument, Task, TaskKind, Upload, UploadedFile
from curator_flask.documents import containers, reader, store
from curator_flask.documents.containers import Entry
from curator_flask.documents.formats import Document, UnreadableError
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.lanes import tasks
from curator_flask.sheets.documents.file_index import FileIndex
from curator_flask.sheets.documents.linking import FoundFile

# Files are stored, and their readings saved, a few at a time. Lanes can write in between.
BYTES_AT_ONCE = 20_000_000
SECONDS_BETWEEN_SAVES = 0.5


class _Received(NamedTuple):
    entry: Entry
    content: bytes | UnreadableError


def add_files(engine: Engine, upload_id: int, entries: Sequence[Entry]) -> int:
    """Store these files with an upload, and queue their reading. Return how many earlier files they replace."""
    with database.reading(engine) as session:
        earlier = session.execute(select(UploadedFile.__table__).filter_by(upload_id=upload_id)).all()
    replaced_paths = _find_replaced(FileIndex(file.path for file in earlier), entries)
    kept_sizes = [file.size for file in earlier if file.path not in replaced_paths and file.sha256]
    containers.check_total([*kept_sizes, *(entry.size for entry in entries)], _("this upload"))
    for group in _receive(entries):
        with database.writing(engine) as session:
            _load_waiting(session, upload_id)
            session.add_all(_store(session, upload_id, received) for received in group)
    with database.writing(engine) as session:
        replaced_ids = [file.id for file in earlier if file.path in replaced_paths]
        for chunk in chunks(replaced_ids):
            session.execute(delete(UploadedFile).where(UploadedFile.id.in_(chunk)))
        store.delete_unused(session.connection())
        queue_reading(session, _load_waiting(session, upload_id))
    return len(replaced_ids)


def _find_replaced(earlier: FileIndex, entries: Sequence[Entry]) -> set[str]:
    """Return the earlier paths that these files correct: the same path, or the only one of a loose file's name."""
    replaced = set()
    for entry in entries:
        matches = earlier.find_exactly(f"./{entry.path}")
        if len(matches) == 1:
            replaced.update(matches)
    return replaced


def _receive(entries: Sequence[Entry]) -> Iterator[list[_Received]]:
    """Unpack the files, and yield them in groups that fit in memory."""
    group: list[_Received] = []
    size = 0
    for entry in entries:
        try:
            reader.check_name_and_size(entry.path, entry.size)
            group.append(_Received(entry, entry.read()))
            size += entry.size
        except UnreadableError as problem:
            group.append(_Received(entry, problem))
        if size >= BYTES_AT_ONCE:
            yield group
            group = []
            size = 0
    yield group


def _store(session: Session, upload_id: int, received: _Received) -> UploadedFile:
    file = UploadedFile(upload_id=upload_id, path=received.entry.path, size=received.entry.size)
    if isinstance(received.content, UnreadableError):
        file.is_read = True
        file.problem = str(received.content)
    else:
        file.sha256 = hashlib.sha256(received.content).hexdigest()
        store.add_file(session.connection(), file.sha256, received.content)
    return file


def _load_waiting(session: Session, upload_id: int) -> Upload:
    upload = session.get(Upload, upload_id)
    if upload is None or upload.report is not None:
        raise InputError(_("This upload has been imported or deleted meanwhile. Upload the files again."))
    return upload


def count_files(session: Session, upload_id: int) -> int:
    return session.execute(select(func.count()).select_from(UploadedFile).filter_by(upload_id=upload_id)).scalar_one()


def count_unread(session: Session, upload_id: int) -> int:
    unread = select(func.count()).select_from(UploadedFile).filter_by(upload_id=upload_id, is_read=False)
    return session.execute(unread).scalar_one()


def find_task(session: Session, upload: Upload) -> Task | None:
    return session.get(Task, upload.task_id) if upload.task_id else None


def queue_reading(session: Session, upload: Upload) -> None:
    """Queue a task for the files that are not read yet, if there are any."""
    if unread := count_unread(session, upload.id):
        interpreter_id = drafts.version_for(session, upload).interpreter_id
        request = {"upload_id": upload.id}
        task = tasks.queue(
            session, TaskKind.DOCUMENTS, secrets.token_hex(), request, unread, interpreter_id=interpreter_id
        )
        upload.task_id = task.id


def read_files(engine: Engine, upload_id: int, on_progress: Callable[[int], object]) -> None:
    """Read each of an upload's unread files. What has been saved stands if this is cut short."""
    with database.reading(engine) as session:
        query = select(UploadedFile.__table__).filter_by(upload_id=upload_id, is_read=False).order_by(UploadedFile.id)
        unread = session.execute(query).all()
    entries = (Entry(file.path, file.size, partial(_load_data, engine, file.sha256)) for file in unread)
    readings: dict[int, Document | UnreadableError] = {}
    saved_at = time.monotonic()
    with closing(reader.read_all(entries)) as found:
        for done, (file, reading) in enumerate(zip(unread, found, strict=True), 1):
            readings[file.id] = reading
            if done == len(unread) or time.monotonic() - saved_at >= SECONDS_BETWEEN_SAVES:
                _save_readings(engine, readings)
                readings = {}
                saved_at = time.monotonic()
                on_progress(done)


def _load_data(engine: Engine, sha256: str) -> bytes:
    with engine.connect() as connection:
        return store.load_data(connection, sha256) or b""


def _save_readings(engine: Engine, readings: dict[int, Document | UnreadableError]) -> None:
    """Save each file's document, or why it is refused. A file may have been replaced or read meanwhile."""
    with database.writing(engine) as session:
        connection = session.connection()
        for file_id, reading in readings.items():
            this_file = update(UploadedFile).filter_by(id=file_id, is_read=False).values(is_read=True)
            if isinstance(reading, UnreadableError):
                connection.execute(this_file.values(sha256=None, problem=str(reading)))
            elif connection.execute(this_file.filter_by(sha256=reading.sha256)).rowcount:
                store.add_document(connection, reading)
        if any(isinstance(reading, UnreadableError) for reading in readings.values()):
            store.delete_unused(connection)


def load_files(session: Session, upload_id: int) -> dict[str, FoundFile | str]:
    """Return what each of an upload's read files is, or why it was refused, by its path."""
    columns = select(UploadedFile.path, UploadedFile.problem, StoredDocument.sha256, StoredDocument.scanned_pages)
    query = columns.outerjoin(StoredDocument, StoredDocument.sha256 == UploadedFile.sha256)
    rows = session.execute(
        query.where(UploadedFile.upload_id == upload_id, UploadedFile.is_read).order_by(UploadedFile.id)
    )
    return {path: problem or FoundFile(sha256, scanned > 0) for path, problem, sha256, scanned in rows}


def release_files(session: Session, upload_id: int) -> None:
    """Forget an upload's files once it is imported. Those that no case has are deleted."""
    session.execute(delete(UploadedFile).filter_by(upload_id=upload_id))
    store.delete_unused(session.connection())
