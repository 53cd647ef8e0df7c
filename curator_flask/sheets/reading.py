"""The one reader of case files. It returns every case of a file, or refuses the file."""

from collections.abc import Collection
from pathlib import Path

import chardet

from curator_flask.core.cases import CaseContent
from curator_flask.core.definitions import Definition
from curator_flask.core.errors import InputError, quoted
from curator_flask.core.language import _
from curator_flask.core.settings import settings
from curator_flask.sheets import delimited, json_lines
from curator_flask.sheets.columns import Headers

READERS = {".csv": delimited.read, ".tsv": delimited.read, ".txt": delimited.read, ".jsonl": json_lines.read}
# Among all encodings, chardet misreads some Windows-1252 files as those of other alphabets.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def read_file(path: Path, definition: Definition, ignored: Collection[str] = ()) -> list[CaseContent]:
    try:
        return _read(path, Headers(definition, ignored))
    except InputError as problem:
        raise InputError(f"{path}: {problem}") from None
    except OSError as problem:
        raise InputError(
            _("The case file %(path)s cannot be read: %(cause)s.", path=path, cause=problem.strerror)
        ) from None


def _read(path: Path, headers: Headers) -> list[CaseContent]:
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(_("A case file's name must end in one of %(endings)s.", endings=quoted(READERS)))
    limit = settings().max_file_mb * 1_000_000
    with path.open("rb") as file:
        raw = file.read(limit + 1)
    if len(raw) > limit:
        raise InputError(_("The file is larger than the limit of %(limit)s MB.", limit=settings().max_file_mb))

    cases: list[CaseContent] = []
    for number, case in enumerate(reader(_decode(raw), headers), 1):
        if number > settings().max_cases:
            raise InputError(_("The file has more cases than the limit of %(limit)s.", limit=settings().max_cases))
        inputs = _in_order(case.inputs, headers.definition.input_names)
        references = _in_order(case.references, headers.definition.addresses)
        cases.append(CaseContent(case.label or f"Case {number}", inputs, references, case.tags))
    return cases


def _in_order(values: dict[str, str], names: list[str]) -> dict[str, str]:
    """The interpreter's names first, so that the order of a file's columns makes no difference."""
    return {name: values[name] for name in (*names, *sorted(values)) if name in values}


def _decode(raw: bytes) -> str:
    if not raw.strip():
        raise InputError(_("The file is empty."))
    encoding = chardet.detect(raw, max_bytes=len(raw), include_encodings=ENCODINGS)["encoding"]
    try:
        if encoding:
            return raw.decode(encoding)
    except UnicodeDecodeError:
        pass
    raise InputError(_("The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8."))
