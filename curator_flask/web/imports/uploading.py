"""Takes in a case file, documents or both, for the wizard, the batch editor and an upload that is being put right."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from flask import flash, redirect, url_for
from werkzeug import Response
from werkzeug.datastructures import FileStorage

from curator_flask.batches import drafts
from curator_flask.db.tables import Batch, Draft, Upload
from curator_flask.documents import containers, formats
from curator_flask.documents.containers import Entry
from curator_flask.errors import FieldError, InputError
from curator_flask.i18n.translate import _, ngettext
from curator_flask.providers.text import one_line
from curator_flask.sheets.documents import bundles, uploads
from curator_flask.sheets.reading import CaseFile
from curator_flask.sheets.tables import ReadOptions
from curator_flask.web import locale
from curator_flask.web.batches.forms import UploadForm
from curator_flask.web.database import db, get_or_404, writing


class _Received(NamedTuple):
    """What one form sent: a case file, which has been checked and saved, and documents, which have not."""

    name: str
    path: Path | None
    documents: list[Entry]


def accept_files(form: UploadForm, table: type[Batch | Draft], row_id: int, takes_documents: bool) -> Response:
    """Start an upload for a batch or a draft, and redirect to its mapping screen."""
    received = _receive(form, takes_documents)
    options = asdict(ReadOptions(locale=locale.guess_spreadsheet_locale()))
    with writing() as session:
        drafts.clear_old(session)
        owner_id = get_or_404(session, table, row_id).id
        upload = Upload(name=received.name, stored_as=received.path.name if received.path else "", options=options)
        if table is Batch:
            upload.batch_id = owner_id
        else:
            upload.draft_id = owner_id
        session.add(upload)
        session.flush()
        if corrected := drafts.find_corrected(session, upload):
            upload.options = _carry_over(corrected.options)
    return _add_documents(upload.id, received.documents)


def add_to_upload(form: UploadForm, upload_id: int) -> Response:
    """Add files to an upload that has not been imported. A case file replaces the one that it had."""
    received = _receive(form, takes_documents=True)
    if received.path:
        with writing() as session:
            upload = get_or_404(session, Upload, upload_id)
            if upload.report is None:
                upload.name = received.name
                upload.stored_as = received.path.name
                upload.options = _carry_over(upload.options)
    return _add_documents(upload_id, received.documents)


def _carry_over(options: dict[str, object]) -> dict[str, object]:
    """Return how to read a corrected file. Saving it again may have changed its encoding, separator or header's row."""
    return asdict(ReadOptions()) | {name: options.get(name) for name in ("sheet", "locale")}


def _add_documents(upload_id: int, documents: list[Entry]) -> Response:
    if documents and (replaced := uploads.add_files(db.engine, upload_id, documents)):
        flash(ngettext("Replaced %(num)s file of this upload.", "Replaced %(num)s files of this upload.", replaced))
    return redirect(url_for("batches.imports.mapping", upload_id=upload_id))


def _receive(form: UploadForm, takes_documents: bool) -> _Received:
    try:
        files: list[FileStorage] = form.file.data
        entries = containers.with_distinct_paths(entry for file in files for entry in _list_entries(file))
        if not entries:
            raise InputError(_("There is no file to import in it."))
        containers.check_total((entry.size for entry in entries), files[0].filename or "")
        if len(files) == 1 and _is_meant_as_case_file(files[0].filename or "", takes_documents):
            return _save_case_file(entries[0], documents=[])
        case_file, documents = bundles.split(entries)
        return _save_case_file(case_file, documents) if case_file else _Received("", None, documents)
    except InputError as problem:
        raise FieldError("file", str(problem)) from None


def _is_meant_as_case_file(name: str, takes_documents: bool) -> bool:
    """Return whether a file that came alone is a case file, if only one with the wrong ending. A .txt can be either."""
    if name.lower().endswith(".txt"):
        return not takes_documents
    return not containers.is_zip(name) and formats.find_media_type(name) is None


def _list_entries(file: FileStorage) -> list[Entry]:
    name = containers.file_name(containers.clean_path(file.filename or ""))
    if containers.is_zip(name):
        return containers.list_zip(file.stream, name)
    size = file.stream.seek(0, os.SEEK_END)
    file.stream.seek(0)
    return [Entry(name, size, file.stream.read)]


def _save_case_file(entry: Entry, documents: list[Entry]) -> _Received:
    name = one_line(containers.file_name(entry.path)[-200:])
    path = drafts.store_file(bundles.read_case_file(entry))
    try:
        CaseFile(path, name).check()
    except InputError as problem:
        path.unlink()
        raise InputError(f"{name}: {problem}" if documents else str(problem)) from None
    return _Received(name, path, documents)
