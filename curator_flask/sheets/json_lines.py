"""Reads and writes cases as JSON Lines: `{"id", "input", "expected", "tags"}` on each line."""

import json
import math
import re
from difflib import get_close_matches

from curator_flask.batches.cases import CaseContent, split_tags
from curator_flask.config import settings
from curator_flask.db.cell_values import CellText
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _, translate_message
from curator_flask.names import first_repeat, fold
from curator_flask.sheets import cells, rows
from curator_flask.sheets.column_mapping.columns import (
    NEAR_SPELLING,
    REFERENCE_PRECEDENCE,
    Column,
    KnownHeaders,
    Role,
    check_column_count,
)
from curator_flask.sheets.csv_files.parsing import LINE
from curator_flask.sheets.excel.values import NumberCell
from curator_flask.sheets.locales import REGIONS
from curator_flask.sheets.tables import Row, Table
from graders.support.json import strict_json
from graders.support.json.strict_json import Json, Number
from graders.support.text import trim

KEYS = ("id", "input", "expected", "tags")
# An export adds this key for the references that were dates or numbers in a workbook.
CELLS_KEY = "expected_cells"
ABSENT = cells.Absent()
# A number with a decimal point, such as -12.50. The group is its decimals.
DECIMAL = re.compile(r"-?\d{1,15}\.(\d{1,15})")
MAX_FORMAT_LENGTH = 255  # As in Excel.


def format_line(case: CaseContent, with_cells: bool = False) -> str:
    """Write a case as one line of JSON. `with_cells` adds the stored values of references that came from cells."""
    fields: dict[str, object] = {"id": case.label, "input": case.inputs, "expected": case.references, "tags": case.tags}
    cell_values = {step_name: text.cell for step_name, text in case.references.items() if isinstance(text, CellText)}
    if with_cells and cell_values:
        fields[CELLS_KEY] = {
            step_name: {"number": cell.number, "format": cell.number_format, "locale": cell.locale}
            for step_name, cell in cell_values.items()
        }
    return json.dumps(fields, ensure_ascii=False)


def read_json_lines(text: str, headers: KnownHeaders) -> Table:
    """Return a table with a column for the label, the tags, each step, and each input that any line has."""
    step_names = headers.definition.step_names
    input_names: dict[str, str] = {}  # Each input's first spelling, by its folded name.
    table_rows: list[Row] = []
    ambiguous_key = None
    for number, line in enumerate(LINE.finditer(text), 1):
        if not trim(line[1]):
            continue
        try:
            fields = parse_line(line[1])
            case = _read_case(fields, headers)
            inputs = {}
            for name, value in case.inputs.items():
                first_spelling = input_names.setdefault(fold(name), name)
                inputs[first_spelling] = value
            check_column_count(len(input_names))
        except InputError as problem:
            raise InputError(_("Line %(line)s: %(problem)s", line=number, problem=problem)) from None
        if not ambiguous_key:
            ambiguous_key = next((key for key in fields if key not in case.inputs and headers.is_ambiguous(key)), None)
        references = [case.references.get(step_name, "") for step_name in step_names]
        input_values = [inputs.get(name, ABSENT) for name in input_names.values()]
        table_rows.append(Row(number, [case.label, ",".join(case.tags), *references, *input_values]))
        rows.check_case_count(len(table_rows))

    header = ["id", "tags", *step_names, *input_names.values()]
    for row in table_rows:  # A later line may have added inputs.
        row.values.extend([ABSENT] * (len(header) - len(row.values)))
    columns = _list_columns(list(input_names.values()), headers)
    return Table(Row(0, header), table_rows, columns, ambiguous_key=ambiguous_key)


def _list_columns(input_names: list[str], headers: KnownHeaders) -> list[Column]:
    definition = headers.definition
    undeclared = [name for name in input_names if name not in definition.input_names]
    extra_names = dict(zip(undeclared, headers.extra_names(undeclared), strict=True))
    columns = [Column(Role.LABEL), Column(Role.TAGS)]
    columns += [Column(Role.REFERENCE, step_name) for step_name in definition.step_names]
    for name in input_names:
        columns.append(Column(Role.EXTRA, extra_names[name]) if name in extra_names else Column(Role.INPUT, name))
    return columns


def parse_line(line: str) -> dict[str, Json]:
    """Return the JSON object on one line. Refuse anything else."""
    try:
        value = strict_json.parse(trim(line), settings().max_json_depth)
    except ValueError as problem:
        cause = translate_message(problem)
        if isinstance(problem, json.JSONDecodeError):
            cause = _("%(cause)s, column %(number)s", cause=problem.msg, number=problem.colno)
        raise InputError(_("This is not JSON (%(cause)s). Write one whole object on each line.", cause=cause)) from None
    if not isinstance(value, dict):
        raise InputError(_("This is not a JSON object. Write one whole object on each line."))
    return value


def _read_case(line: dict[str, Json], headers: KnownHeaders) -> CaseContent:
    _check_no_repeated_key(line)
    fields = {fold(key): value for key, value in line.items()}
    inputs = _read_inputs(fields.get("input"), headers)
    references = _read_references(fields.get("expected"), headers)

    # Any other key is read as a column's header would be.
    other_keys = [key for key in line if fold(key) not in (*KEYS, CELLS_KEY)]
    other_columns = headers.columns(other_keys, first_wins=True) if other_keys else []
    extras = {}
    has_reference_key = "expected" in fields
    for key, column in zip(other_keys, other_columns, strict=True):
        if column.role == Role.REFERENCE and column.name not in references:
            references |= _read_reference_under_own_key(key, line[key], column.name, headers)
            has_reference_key = True
        elif column.role == Role.INPUT and column.name not in inputs:
            inputs[column.name] = _read_text(key, line[key])
        elif column.role != Role.IGNORED:
            extras[_read_text("key", key)] = _read_text(key, line[key])

    # An unknown key may be a misspelling, which would drop the case's input or references in silence.
    has_input_key = bool(inputs) or "input" in fields
    if extras and not (has_reference_key and has_input_key):
        raise InputError(
            _(
                "The key %(name)s is not one of %(known)s. Rename it, or list it in ignore_columns.",
                name=quote_names(list(extras)[:1]),
                known=quote_names(KEYS),
            )
        )
    tags = fields.get("tags")
    tag_list = tags if isinstance(tags, list) else [tags]
    exported_cells = fields.get(CELLS_KEY)
    return CaseContent(
        label=_read_text("id", fields.get("id")),
        inputs=extras | inputs,
        references={name: _restore_cell(text, exported_cells, name) for name, text in references.items()},
        tags=split_tags(_read_text("tags", tag) for tag in tag_list),
    )


def _check_no_repeated_key(fields: dict[str, Json]) -> None:
    if repeat := first_repeat(fields):
        raise InputError(_("The key %(name)s appears twice.", name=quote_names([repeat])))


def _read_inputs(value: Json, headers: KnownHeaders) -> dict[str, str]:
    """Read "input", which is either an object of inputs by name, or the first input's value."""
    if value is None:
        return {}
    if not isinstance(value, dict):
        return {headers.definition.input_names[0]: _read_text("input", value)}
    keys = [_read_text("input", key) for key in value]
    inputs = {}
    for key, column, input_value in zip(keys, headers.columns(keys), value.values(), strict=True):
        if column.role != Role.IGNORED:
            name = column.name if column.role == Role.INPUT else key
            inputs[name] = _read_text(key, input_value)
    return inputs


def _read_references(expected: Json, headers: KnownHeaders) -> dict[str, str]:
    """Read "expected", and return the references that are not blank, by step name."""
    step_names = {fold(step_name): step_name for step_name in headers.definition.step_names}
    if isinstance(expected, dict) and _is_keyed_by_step(expected, step_names):
        values_by_step = expected
    else:
        values_by_step = {headers.definition.step_names[-1]: expected}
    _check_no_repeated_key(values_by_step)
    references = {}
    for key, value in values_by_step.items():
        if text := _read_reference(key, value):
            references[step_names[fold(key)]] = text
    return references


def _is_keyed_by_step(expected: dict[str, Json], step_names: dict[str, str]) -> bool:
    """Return whether an object has references by step name, rather than being the last step's reference itself.

    Refuse one that could be either. `step_names` is keyed by folded name.
    """
    unknown_keys = [key for key in expected if fold(key) not in step_names]
    if not unknown_keys:
        return True
    if len(unknown_keys) < len(expected):
        raise InputError(
            _(
                '"expected" names some steps, but %(names)s is none of %(steps)s. Correct the name; or, if the whole '
                "object is one step's reference, put it under that step's name.",
                names=quote_names(unknown_keys[:1]),
                steps=quote_names(step_names.values()),
            )
        )
    if all(get_close_matches(fold(key), step_names, cutoff=NEAR_SPELLING) for key in unknown_keys):
        raise InputError(
            _(
                "The key %(name)s looks like a misspelling of one of the steps %(steps)s. Correct it; or, if the "
                "whole object is one step's reference, put it under that step's name.",
                name=quote_names(unknown_keys[:1]),
                steps=quote_names(step_names.values()),
            )
        )
    return False


def _read_reference_under_own_key(key: str, value: Json, step_name: str, headers: KnownHeaders) -> dict[str, str]:
    """Read a reference that has a key of its own: a step's name, or a usual name such as "target"."""
    if fold(key) not in REFERENCE_PRECEDENCE or len(headers.definition.steps) > 1:
        return _read_references({step_name: value}, headers)
    # Under "ideal" or "target", other tools list answers of which any one is right.
    if isinstance(value, list):
        raise InputError(
            _(
                "%(name)s is a list. If any one of its items is right, join them with | and use the grader one_of. "
                'If the answer is the whole list, rename the key to "expected".',
                name=quote_names([key]),
            )
        )
    return _read_references(value, headers)


def _read_reference(key: str, value: Json) -> str:
    text = _read_text(key, value)
    # JSON has one decimal mark in every locale, so a number keeps its value as a workbook's cell does.
    if isinstance(value, Number) and (decimal := DECIMAL.fullmatch(text)):
        return NumberCell(text, float(text), number_format="0." + "0" * len(decimal[1]), locale="en")
    return text


def _restore_cell(text: str, exported_cells: Json, step_name: str) -> str:
    """Give a reference back the cell that an export wrote beside it. It counts only while it still shows that text."""
    if not isinstance(exported_cells, dict):
        return text
    match exported_cells.get(step_name):
        case {"number": Number() | bool() as stored, "format": str(code), "locale": str(locale)} if locale in REGIONS:
            number = stored if isinstance(stored, bool) else float(stored.spelling)
            if math.isfinite(number) and len(code) <= MAX_FORMAT_LENGTH and not cells.find_problem(code):
                return NumberCell(text, number, code, locale)
    return text


def _read_text(key: str, value: Json) -> str:
    """Return a JSON value as a cell's text. `key` names it in a refusal."""
    return "" if value is None else cells.clean(strict_json.as_text(value), lambda: quote_names([key]))
