"""Finds the records in JSON text: an object on each line, an array of objects, or such an array under one key."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from curator_flask.config import settings
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _, translate_message
from curator_flask.sheets import rows
from curator_flask.sheets.column_mapping.columns import KnownHeaders, Role
from curator_flask.sheets.places import RowKind
from curator_flask.sheets.tables import SeveralSheetsError
from graders.support.json import strict_json
from graders.support.json.json_wording import describe_syntax_error
from graders.support.json.strict_json import Json

# Spaces, comments, Markdown's code fences, and the byte order marks of files that were joined end to end.
GAP_BETWEEN_VALUES = re.compile(r"(?:[\s\ufeff]+|(?:#|//|```)[^\r\n]*)*+")
LINE_BREAK = re.compile(r"\r\n?|\n")

Record = dict[str, Json]


@dataclass
class Records:
    """A file's records, each with the number of its line or its place in an array."""

    kind: RowKind
    numbered: list[tuple[int, Record]] = field(default_factory=list)
    # The key of the array that they are in. It plays the part of a workbook's sheet.
    key: str | None = None


def find_records(text: str, headers: KnownHeaders, chosen_key: str | None, keys: list[str]) -> Records:
    """Return the file's records. The content decides its form, as many a file named .json has a record on each line.

    `keys` is filled in with those of the file's arrays, so that another can be offered.
    """
    values = _parse_values(text)
    first_two = list(islice(values, 2))
    if len(first_two) == 1:
        [(_line, document)] = first_two
        if isinstance(document, list):
            return _collect(RowKind.RECORD, enumerate(document, 1))
        if isinstance(document, dict):
            _refuse_columns(document, headers)
            if arrays := _find_arrays(document, headers):
                keys[:] = arrays
                key = _choose_array(keys, chosen_key)
                return _collect(RowKind.RECORD, enumerate(arrays[key], 1), key)
    return _collect(RowKind.LINE, chain(first_two, values))


def _parse_values(text: str) -> Iterator[tuple[int, Json]]:
    """Yield each of the text's JSON values, with the line on which it starts."""
    line = 1
    start = end = 0
    while gap := GAP_BETWEEN_VALUES.match(text, end):
        if gap.end() == len(text):
            return
        line += len(LINE_BREAK.findall(text, start, gap.end()))
        start = gap.end()
        try:
            value, end = strict_json.parse_at(text, start, settings().max_json_depth)
        except ValueError as problem:
            message = _("This is not JSON: %(cause)s.", cause=translate_message(describe_syntax_error(problem)))
            # A record that is cut short fails only on the next line. An array's first line would tell nothing.
            place = "" if text[start] == "[" else f"{RowKind.LINE.name_rows([line])}: "
            raise InputError(place + message) from None
        yield line, value


def _refuse_columns(document: Record, headers: KnownHeaders) -> None:
    """Refuse a table that is written by column, as pandas does by default. It would pass for a single record."""
    sizes = {len(value) if isinstance(value, dict | list) else 0 for value in document.values()}
    holds_objects = any(_is_array_of_records(value) for value in document.values())
    is_own_format = isinstance(document.get("input"), dict) and _names_an_input(document["input"], headers)
    if len(sizes) == 1 and min(sizes) > 1 and not holds_objects and not is_own_format:
        raise InputError(
            _("The file holds no list of cases. Write an array with an object for each case, or one on each line.")
        )


def _find_arrays(document: Record, headers: KnownHeaders) -> dict[str, list[Json]]:
    """Return an object's arrays of records by key. One that names an input is itself a record, and has none."""
    if _names_an_input(document, headers):
        return {}
    return {key: value for key, value in document.items() if isinstance(value, list) and _is_array_of_records(value)}


def _names_an_input(value: Json, headers: KnownHeaders) -> bool:
    columns = map(headers.recognise, value if isinstance(value, dict) else ())
    return any(column and column.role == Role.INPUT for column in columns)


def _is_array_of_records(value: Json) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _choose_array(keys: list[str], chosen_key: str | None) -> str:
    if chosen_key in keys:
        return chosen_key
    if len(keys) > 1:
        raise SeveralSheetsError(
            _("The file has several lists: %(names)s. Choose the one to import.", names=quote_names(keys))
        )
    return keys[0]


def _collect(kind: RowKind, numbered_values: Iterable[tuple[int, Json]], key: str | None = None) -> Records:
    """Gather the records. Refuse any other value, and a file with too many or none."""
    records = Records(kind, key=key)
    for number, value in numbered_values:
        if not isinstance(value, dict):
            message = _("This is not a JSON object. Write each case as one, with a key for each column.")
            raise InputError(f"{kind.name_rows([number])}: {message}")
        records.numbered.append((number, value))
        rows.check_case_count(len(records.numbered))
    if not records.numbered:
        raise InputError(_("The file is empty."))
    return records
