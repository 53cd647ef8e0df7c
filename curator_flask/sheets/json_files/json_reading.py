"""Reads the text of a JSON or JSON Lines file as a table, with a row for each record and a column for each key."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from curator_flask.db.records import conversations
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.names import fold
from curator_flask.providers.json_fields import dig
from curator_flask.sheets import cells
from curator_flask.sheets.column_mapping.columns import Column, KnownHeaders, Role, check_column_count
from curator_flask.sheets.excel.values import NumberCell
from curator_flask.sheets.json_files import case_lines
from curator_flask.sheets.json_files.case_lines import EXPECTED, EXPECTED_CELLS, ID, INPUT, TAGS
from curator_flask.sheets.json_files.records import Record, find_records
from curator_flask.sheets.json_files.synonyms import merge_synonyms
from curator_flask.sheets.tables import ReadOptions, Row, Table
from graders.support.json import strict_json
from graders.support.json.strict_json import Json, Number

ABSENT = cells.Absent()
MAX_INNER_KEYS = 30
# A number with a decimal point, such as -12.50. The group is its decimals.
DECIMAL = re.compile(r"-?\d{1,15}\.(\d{1,15})")


class Field(NamedTuple):
    """One value of a record. `column` is set where our own form of a case says what the value is for."""

    key: str
    value: Json
    column: Column | None = None


def read_json(text: str, headers: KnownHeaders, options: ReadOptions, array_keys: list[str]) -> Table:
    """Return the file's table. `array_keys` is filled in with the keys of the arrays that could hold its records."""
    records = find_records(text, headers, options.sheet, array_keys)
    reader = _FieldReader([record for _number, record in records.numbered], headers)
    table = Table(Row(0, []), [], row_kind=records.kind, sheet=records.key)
    index_by_identity: dict[tuple[str, Column | None], int] = {}
    for number, record in records.numbered:
        try:
            cells_by_index = {}
            for field in reader.list_fields(record):
                index = index_by_identity.setdefault((fold(field.key), field.column), len(index_by_identity))
                if index == len(table.header.values):
                    _add_column(table, field)
                if index in cells_by_index:
                    raise InputError(_("The key %(name)s appears twice.", name=quote_names([field.key])))
                cells_by_index[index] = _make_cell(field, record.get(EXPECTED_CELLS))
        except InputError as problem:
            raise InputError(f"{records.kind.name_rows([number])}: {problem}") from None
        table.rows.append(Row(number, [cells_by_index.get(index, ABSENT) for index in range(len(index_by_identity))]))
    for row in table.rows:  # A later record may have added columns.
        row.values.extend([ABSENT] * (len(index_by_identity) - len(row.values)))
    return merge_synonyms(table, headers)


def _add_column(table: Table, field: Field) -> None:
    if field.column:
        table.declared_columns[len(table.header.values)] = field.column
    table.header.values.append(cells.clean(field.key, lambda: quote_names([field.key])))
    check_column_count(len(table.header.values))


class _FieldReader:
    """Lists the fields of a file's records, with those inside "input" and "expected" brought up to the top."""

    def __init__(self, records: list[Record], headers: KnownHeaders) -> None:
        self._headers = headers
        self._definition = headers.definition
        self._step_names = {fold(name): name for name in self._definition.step_names}
        self._inner_keys = _find_inner_keys(records)
        own_fields = [(fold(key), value) for record in records for key, value in record.items()]
        self._nests_inputs = any(key == INPUT and isinstance(value, dict) for key, value in own_fields)
        self._nests_references = any(key == EXPECTED and self._names_a_step(value) for key, value in own_fields)
        self._own_columns = {
            ID: Column(Role.LABEL),
            TAGS: Column(Role.TAGS),
            EXPECTED: Column(Role.REFERENCE, self._definition.step_names[-1]),
        }
        is_own_form = self._nests_inputs or any(key == EXPECTED for key, _value in own_fields)
        if not is_own_form:  # As in any table, an input's or a step's own name then wins.
            for name in (*self._definition.input_names, *self._definition.step_names):
                self._own_columns.pop(fold(name), None)

    def list_fields(self, record: Record) -> Iterator[Field]:
        for key, value in record.items():
            name = fold(key)
            if name == INPUT and self._nests_inputs:
                yield from self._list_inputs(value)
            elif name == EXPECTED and not self._headers.is_overridden(key):
                yield from self._list_references(key, value)
            elif name != EXPECTED_CELLS:
                yield Field(key, value, self._own_columns.get(name))
                # An object's parts are columns too, but only for whoever asks for them.
                for inner_key in self._inner_keys.get(key, ()):
                    yield Field(f"{key}.{inner_key}", dig(value, inner_key), Column(Role.IGNORED))

    def _list_inputs(self, value: Json) -> Iterator[Field]:
        """Yield the values of "input", which is an object of inputs by name, or else the first input's value."""
        values_by_key = value if isinstance(value, dict) else {self._definition.input_names[0]: value}
        for key, input_value in values_by_key.items():
            column = self._headers.recognise(key)
            is_an_input = column is not None and column.role == Role.INPUT
            yield Field(key, input_value, None if is_an_input else Column(Role.EXTRA, fold(key)))

    def _list_references(self, key: str, value: Json) -> Iterator[Field]:
        """Yield the values of "expected", which is an object of references by step, or else the last step's."""
        if case_lines.is_keyed_by_step(value, self._definition.step_names) and isinstance(value, dict):
            for step_key, reference in value.items():
                yield Field(step_key, reference, Column(Role.REFERENCE, self._step_names[fold(step_key)]))
        else:
            last_step = self._own_columns[EXPECTED]
            yield Field(last_step.name if self._nests_references else key, value, last_step)

    def _names_a_step(self, value: Json) -> bool:
        return isinstance(value, dict) and any(fold(key) in self._step_names for key in value)


def _find_inner_keys(records: list[Record]) -> dict[str, list[str]]:
    """Return the keys that each object has in every record, unless there are too many to choose from."""
    inner_keys = {key: list(value) for key, value in records[0].items() if isinstance(value, dict)}
    for record in records:
        for key, candidates in inner_keys.items():
            value = record.get(key)
            candidates[:] = [inner for inner in candidates if isinstance(value, dict) and inner in value]
    return inner_keys if sum(map(len, inner_keys.values())) <= MAX_INNER_KEYS else {}


def _make_cell(field: Field, exported_cells: Json) -> str:
    """Return a value as a cell's text, with what else a reference or a tag needs to know of it."""
    value = field.value
    if value is None:
        return ""
    text = strict_json.as_text(value)
    if conversations.is_meant_as_messages(value):
        return cells.MessagesCell(text)
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        return cells.ListCell(text, [strict_json.as_text(item) for item in value if item is not None])
    # JSON has one decimal mark in every locale, so a number keeps its value as a workbook's cell does.
    if isinstance(value, Number) and (decimal := DECIMAL.fullmatch(text)):
        text = NumberCell(text, float(text), number_format="0." + "0" * len(decimal[1]), locale="en")
    if field.column and field.column.role == Role.REFERENCE:
        return case_lines.restore_cell(text, exported_cells, field.column.name)
    return text
