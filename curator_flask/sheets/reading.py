"""Reads a case file of any format, for the pages and the command line. It reads all of a file, or refuses it."""

import codecs
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from curator_flask.batches.batch_fields import FieldNames
from curator_flask.batches.cases import with_labels
from curator_flask.config import settings
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.interpreters.definitions import Definition
from curator_flask.sheets import file_types
from curator_flask.sheets.column_mapping import mapping
from curator_flask.sheets.column_mapping.columns import KnownHeaders
from curator_flask.sheets.column_mapping.mapping import ColumnMapping, ParsedCases
from curator_flask.sheets.csv_files.csv_reading import read_csv
from curator_flask.sheets.excel.workbook_reading import read_workbook
from curator_flask.sheets.file_types import FileType
from curator_flask.sheets.json_files.json_reading import read_json
from curator_flask.sheets.tables import ReadOptions, SeveralSheetsError, Table
from curator_flask.system.encodings import detect_encoding


class CaseFile:
    """A file of cases on disk. `name` is the one that the user gave it, and decides its format."""

    def __init__(self, path: Path, name: str) -> None:
        self.kind = file_types.get_type_by_name(name)
        self._path = path
        # A workbook's sheets, or a JSON file's arrays. Reading fills them in, even when it ends in a refusal.
        self.sheets: list[str] = []

    def check(self) -> bytes:
        """Return the file's bytes. Refuse a file that is empty, too large, or not what its name says."""
        limit = settings().max_file_mb * 1_000_000
        with self._path.open("rb") as file:
            raw = file.read(limit + 1)
        if len(raw) > limit:
            raise InputError(_("The file is larger than the limit of %(limit)s MB.", limit=settings().max_file_mb))
        if not raw or raw.isspace():
            raise InputError(_("The file is empty."))
        file_types.check_content(raw, self.kind)
        return raw

    def table(self, headers: KnownHeaders, options: ReadOptions) -> Table:
        """Read the file as a table of text."""
        raw = self.check()
        if self.kind.is_workbook:
            return read_workbook(raw, self.kind, headers, options, sheet_names=self.sheets)
        text, encoding = _decode(raw, options.encoding)
        if self.kind == FileType.JSON:
            table = read_json(text, headers, options, array_keys=self.sheets)
        else:
            table = read_csv(text, headers, options)
        table.encoding = encoding
        table.is_encoding_a_guess = not options.encoding and codecs.lookup(encoding).name == "cp1252"
        return table


def read_file(
    path: Path,
    definition: Definition,
    ignored: Collection[str] = (),
    options: ReadOptions | None = None,
    renamed: dict[str, str] | None = None,
    sent: Collection[str] = (),
    steps_with_alternatives: Collection[str] = (),
    fields: FieldNames | None = None,
    shown_as: str | None = None,
) -> ParsedCases:
    """Read a suite's case file. Map the columns by their headers alone, and refuse where a person would have to choose.

    `ignored`, `renamed`, `sent` and `fields` are as in `KnownHeaders`, and `steps_with_alternatives` as in
    `ColumnMapping`. `shown_as` names the file in messages, if it is only a temporary copy.
    """
    headers = KnownHeaders(definition, ignored, renamed, sent, fields)
    try:
        table = CaseFile(path, path.name).table(headers, options or ReadOptions())
        column_mapping = ColumnMapping.from_columns(
            headers.columns(mapping.column_names(table), table.declared_columns)
        )
        column_mapping.steps_with_alternatives = set(steps_with_alternatives)
        headers.require_inputs(column_mapping.inputs, [name for name in table.header.values if name])
        parsed = mapping.build_cases(column_mapping, table, definition)
    except SeveralSheetsError as problem:
        raise InputError(f'{shown_as or path}: {problem} Give its name as "sheet" in the suite.') from None
    except InputError as problem:
        raise InputError(f"{shown_as or path}: {problem}") from None
    except OSError as problem:
        raise InputError(
            _("The case file %(path)s cannot be read: %(cause)s.", path=path, cause=problem.strerror)
        ) from None
    return replace(
        parsed,
        cases=with_labels(parsed.cases),
        ambiguous_header=mapping.find_ambiguous_header(column_mapping, table, headers),
        doubtful_lists={
            step_name: table.header.values[index]
            for step_name, index in column_mapping.references.items()
            if step_name not in steps_with_alternatives and mapping.may_list_alternatives(table, index, step_name)
        },
    )


def _decode(raw: bytes, chosen_encoding: str | None) -> tuple[str, str]:
    """Return a file's text and its encoding, which is detected unless the user chose one."""
    encoding = chosen_encoding or detect_encoding(raw)
    try:
        if encoding:
            return raw.decode(encoding).removeprefix("\ufeff"), encoding
    except UnicodeError:
        if chosen_encoding:
            raise InputError(
                _("The file is not in the encoding %(name)s. Choose another.", name=chosen_encoding)
            ) from None
    raise InputError(_("The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8."))
