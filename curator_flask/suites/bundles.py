"""Packs a suite with its cases, documents and answers into one ZIP, and unpacks one that was sent to the server.

The server reads nothing but the ZIP: every path that the suite gives is replaced by a fixed name.
"""

import shutil
import zlib
from pathlib import Path
from typing import IO, BinaryIO, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from curator_flask.config import settings
from curator_flask.db.records.documents import list_documents
from curator_flask.errors import InputError
from curator_flask.jobs import launch
from curator_flask.sheets.column_mapping.mapping import ParsedCases
from curator_flask.sheets.documents.file_index import assign_paths
from curator_flask.sheets.exports import case_files
from curator_flask.sheets.exports.batch_export import DOCUMENTS_FOLDER, with_paths
from curator_flask.suites import loading, remote_models
from curator_flask.suites.loading import MAX_SUITE_BYTES, Suite

SUITE_FILE = "suite.toml"
CASE_FILE = "cases.jsonl"
# How to read a case file. The one in the ZIP is in our own form, whatever the suite's own file was like.
READING_KEYS: dict[str, object] = {
    "columns": {},
    "ignore_columns": [],
    **dict.fromkeys(("sheet", "header_row", "separator", "encoding", "locale")),
}


def pack(suite: Suite, parsed: ParsedCases | None, file: IO[bytes]) -> None:
    """Write the ZIP. `parsed` has the suite's cases, unless it names a batch."""
    with ZipFile(file, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.write(suite.path, SUITE_FILE)
        for number, entry in enumerate(suite.file.models, 1):
            if entry.answers:
                path = suite.path.parent / entry.answers
                if not path.is_file():
                    raise InputError(f"There is no file of answers {path}.")
                archive.write(path, _name_answers(number))
        if parsed:
            _pack_cases(archive, parsed)


def unpack(path: Path) -> Suite:
    """Return the suite in a ZIP that is alone in its folder. Its other files are put beside it, under fixed names."""
    try:
        with ZipFile(path) as archive:
            suite = loading.load(_extract(archive, SUITE_FILE, path.parent, MAX_SUITE_BYTES))
            remote_models.check(suite.file)
            if suite.file.cases:
                _extract(archive, CASE_FILE, path.parent, settings().max_file_mb * 1_000_000)
            launch.check_size(steps_per_model=0, models=len(suite.file.models))
            room = settings().max_unpacked_mb * 1_000_000  # For all the files of answers together.
            entries = []
            for number, entry in enumerate(suite.file.models, 1):
                if entry.answers:
                    room -= _extract(archive, _name_answers(number), path.parent, room).stat().st_size
                    entry = entry.model_copy(update={"answers": _name_answers(number)})
                entries.append(entry)
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError):
        raise InputError("The request's body must be a complete ZIP file with no password.") from None
    return Suite(suite.path, suite.file, is_remote=True).with_keys(
        **READING_KEYS,
        cases=CASE_FILE if suite.file.cases else None,
        documents=suite.file.documents or [],
        documents_folder=path.name,
        models=entries,
    )


def _name_answers(model_number: int) -> str:
    return f"answers-{model_number}.jsonl"


def _pack_cases(archive: ZipFile, parsed: ParsedCases) -> None:
    paths = assign_paths(document for case in parsed.cases for document in list_documents(case.inputs))
    with archive.open(CASE_FILE, "w", force_zip64=True) as file:
        case_files.write_json_lines(cast(BinaryIO, file), (with_paths(case, paths) for case in parsed.cases))
    entries_by_hash = {document.sha256: entry for entry, document in parsed.files}
    for (sha256, _name), path in paths.items():
        archive.writestr(f"{DOCUMENTS_FOLDER}/{path}", entries_by_hash[sha256].read())


def _extract(archive: ZipFile, name: str, folder: Path, max_bytes: int) -> Path:
    if name not in archive.namelist():
        raise InputError(f"The ZIP file has no {name}.")
    if archive.getinfo(name).header_offset < 0:  # Reading it would raise the same error as a faulty disk.
        raise BadZipFile
    if archive.getinfo(name).compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # Others are unpacked without a bound.
        raise InputError(f"{name} must be packed with the ordinary method, deflate.")
    if archive.getinfo(name).file_size > max_bytes:  # No more than this stated size is ever read.
        raise InputError(f"{name} is larger than the limit of {max_bytes // 1_000_000} MB.")
    with archive.open(name) as packed, (folder / name).open("wb") as file:
        shutil.copyfileobj(packed, file)
    return folder / name
