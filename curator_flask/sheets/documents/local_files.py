"""Reads the documents that a suite's cases name, from a folder or a ZIP on this machine."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace

from sqlalchemy import Connection

from curator_flask.documents import containers, reader, store
from curator_flask.documents.containers import Entry
from curator_flask.documents.formats import Document, UnreadableError
from curator_flask.errors import InputError, quote_names
from curator_flask.interpreters.definitions import Definition
from curator_flask.sheets.column_mapping.mapping import ParsedCases
from curator_flask.sheets.documents import linking
from curator_flask.sheets.documents.file_index import FileIndex
from curator_flask.sheets.documents.linking import FoundFile

# Is given the paths to read, and yields them one by one. It can show the progress.
Track = Callable[[Sequence[str]], Iterable[str]]


def add_documents(
    parsed: ParsedCases, definition: Definition, entries: Iterable[Entry], place: str, has_rows: bool, track: Track
) -> ParsedCases:
    """Return the cases with their documents. Refuse them all, naming each file, if any is missing or unusable."""
    entries_by_path = {entry.path: entry for entry in entries}
    index = FileIndex(entries_by_path)
    paths = linking.list_named_paths(parsed.cases, definition, index)
    containers.check_total((entries_by_path[path].size for path in paths), place)
    with closing(reader.read_all(entries_by_path[path] for path in paths)) as found:
        readings = dict(zip(track(paths), found, strict=True))

    def look_up(path: str) -> FoundFile:
        reading = readings[path]
        if isinstance(reading, UnreadableError):
            raise reading
        return FoundFile(reading.sha256, reading.is_scan)

    links = linking.link(parsed, definition, index, look_up)
    if links.rows_by_problem:
        lines = "\n".join(f"  - {line}" for line in links.describe_problems(parsed.row_kind if has_rows else None))
        raise InputError(
            f"Nothing was stored, as some documents in {place} cannot be used ({links.summarise()}):\n{lines}"
        )
    files = [(entries_by_path[path], reading) for path, reading in readings.items() if isinstance(reading, Document)]
    return replace(links.parsed, files=files)


def store_documents(connection: Connection, parsed: ParsedCases) -> None:
    """Store the cases' documents that the database lacks. They are read again, so that only one is in memory."""
    for entry, document in parsed.files:
        if not store.has_file(connection, document.sha256):
            store.add_file(connection, document.sha256, _read_unchanged(entry, document))
        store.add_document(connection, document)


def _read_unchanged(entry: Entry, document: Document) -> bytes:
    try:
        data = entry.read()
    except UnreadableError:
        data = b""
    if hashlib.sha256(data).hexdigest() != document.sha256:
        raise InputError(f"{quote_names([entry.path])} changed while it was being imported. Run the command again.")
    return data
