"""Tells the case file from the documents in a ZIP, a folder or an upload. Without one, each file is a case."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from curator_flask.config import settings
from curator_flask.documents import containers, formats
from curator_flask.documents.containers import Entry
from curator_flask.documents.formats import UnreadableError
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _, translate_message
from curator_flask.sheets import file_types
from curator_flask.sheets.column_mapping.columns import Column, Role
from curator_flask.sheets.tables import Row, Table


def is_case_file(path: str) -> bool:
    """Return whether a file is a sheet of cases. Among documents, a .txt is one of them."""
    ending = PurePosixPath(path).suffix.lower()
    return ending in file_types.FILE_TYPE_BY_EXTENSION and formats.find_media_type(path) is None


def split(entries: Sequence[Entry]) -> tuple[Entry | None, list[Entry]]:
    """Return the case file, if there is one, and all the other files."""
    case_files = [entry for entry in entries if is_case_file(entry.path)]
    if len(case_files) > 1:
        names = quote_names(entry.path for entry in case_files)
        raise InputError(_("There are several case files: %(names)s. Keep only the one to import.", names=names))
    return next(iter(case_files), None), [entry for entry in entries if not is_case_file(entry.path)]


def read_case_file(entry: Entry) -> bytes:
    limit = settings().max_file_mb
    if entry.size > limit * 1_000_000:
        raise InputError(_("The file is larger than the limit of %(limit)s MB.", limit=limit))
    try:
        return entry.read()
    except UnreadableError as problem:
        raise InputError(f"{quote_names([entry.path])}: {translate_message(problem)}") from None


def build_table(paths: Collection[str], input_name: str) -> Table:
    """Return a table with a case for each file, labelled with its name, or with its path where names repeat."""
    name_counts = Counter(map(containers.file_name, paths))
    rows = []
    for number, path in enumerate(sorted(paths, key=_natural_order), 1):
        name = containers.file_name(path)
        rows.append(Row(number, [name if name_counts[name] == 1 else path, f"./{path}"]))
    columns = {0: Column(Role.LABEL), 1: Column(Role.INPUT, input_name)}
    return Table(Row(0, [_("File name"), _("File")]), rows, declared_columns=columns)


def _natural_order(path: str) -> list[str]:
    """Return a sort key that puts 2.pdf before 10.pdf."""
    return [part.zfill(30) if part.isdecimal() else part for part in re.split(r"(\d+)", path.casefold())]
