"""Cases as JSON Lines: `{"id", "input", "expected", "tags"}` on each line."""

import json
import math
import re
from difflib import get_close_matches

from curator_flask.batches.cases import CaseContent, split_tags
from curator_flask.config import settings
from curator_flask.db.cell_values import CellText
from curator_flask.errors import InputError, quoted
from curator_flask.i18n.translate import _, translate_message
from curator_flask.names import first_repeat, fold
from curator_flask.sheets import cells, rows
from curator_flask.sheets.column_mapping.columns import REFERENCE_PRECEDENCE, Column, Headers, Role, check_width
from curator_flask.sheets.csv_files.delimited import LINE
from curator_flask.sheets.excel.values import NumberCell
from curator_flask.sheets.locales import REGIONS
from curator_flask.sheets.tables import Row, Table
from graders.support.json import strict_json
from graders.support.json.strict_json import Json, Number
from graders.support.text import trim

KEYS = ("id", "input", "expected", "tags")
# An export adds this key for the references that were dates or numbers in a workbook.
CELLS = "expected_cells"
ABSENT = cells.Absent()
DECIMAL = re.compile(r"-?\d{1,15}\.(\d{1,15})")
LONGEST_FORMAT = 255  # As in Excel.


def line_of(case: CaseContent, with_cells: bool = False) -> str:
    fields: dict[str, object] = dict(zip(KEYS, (case.label, case.inputs, case.references, case.tags), strict=True))
    typed = {address: text.cell for address, text in case.references.items() if isinstance(text, CellText)}
    if with_cells and typed:
        fields[CELLS] = {
            address: {"number": cell.number, "format": cell.number_format, "locale": cell.locale}
            for address, cell in typed.items()
        }
    return json.dumps(fields, ensure_ascii=False)


def read(text: str, headers: Headers) -> Table:
    """A column for the label, the tags, each step, and each input that any line has."""
    definition = headers.definition
    fixed = [Column(Role.LABEL), Column(Role.TAGS), *(Column(Role.REFERENCE, name) for name in definition.step_names)]
    names: dict[str, str] = {}  # Inputs by their folded names.
    found: list[Row] = []
    ambiguous_key = None
    for number, line in enumerate(LINE.finditer(text), 1):
        if trim(line[1]):
            try:
                fields = parse_line(line[1])
                case = _case(fields, headers)
                inputs = {names.setdefault(fold(name), name): value for name, value in case.inputs.items()}
                check_width(len(names))
            except InputError as problem:
                raise InputError(_("Line %(line)s: %(problem)s", line=number, problem=problem)) from None
            used_keys = (key for key in fields if key not in case.inputs)
            ambiguous_key = ambiguous_key or next(filter(headers.is_ambiguous, used_keys), None)
            references = [case.references.get(address, "") for address in definition.step_names]
            values = [inputs.get(name, ABSENT) for name in names.values()]
            found.append(Row(number, [case.label, ",".join(case.tags), *references, *values]))
            rows.check_length(len(found))
    header = ["id", "tags", *definition.step_names, *names.values()]
    for row in found:
        row.values.extend([ABSENT] * (len(header) - len(row.values)))
    others = [name for name in names.values() if name not in definition.input_names]
    extras = dict(zip(others, headers.extra_names(others), strict=True))
    columns = [
        Column(Role.EXTRA, extras[name]) if name in extras else Column(Role.INPUT, name) for name in names.values()
    ]
    return Table(Row(0, header), found, fixed + columns, ambiguous_key=ambiguous_key)


def parse_line(line: str) -> dict[str, Json]:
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


def _case(line: dict[str, Json], headers: Headers) -> CaseContent:
    if repeat := first_repeat(line):
        raise InputError(_("The key %(name)s appears twice.", name=quoted([repeat])))
    fields = {fold(key): value for key, value in line.items()}
    inputs = _inputs(fields.get("input"), headers)
    references = _references(fields.get("expected"), headers)
    others = [key for key in line if fold(key) not in (*KEYS, CELLS)]
    extras = {}
    has_reference_key = "expected" in fields
    for key, column in zip(others, headers.columns(others, first_wins=True) if others else [], strict=True):
        if column.role == Role.REFERENCE and column.name not in references:
            references |= _reference_under(key, line[key], column.name, headers)
            has_reference_key = True
        elif column.role == Role.INPUT and column.name not in inputs:
            inputs[column.name] = _text(key, line[key])
        elif column.role != Role.IGNORED:
            extras[_text("key", key)] = _text(key, line[key])
    # It may be a misspelling, which would drop the case's input or references in silence.
    if extras and not (has_reference_key and (inputs or "input" in fields)):
        raise InputError(
            _(
                "The key %(name)s is not one of %(known)s. Rename it, or list it in ignore_columns.",
                name=quoted(list(extras)[:1]),
                known=quoted(KEYS),
            )
        )
    tags = fields.get("tags")
    return CaseContent(
        label=_text("id", fields.get("id")),
        inputs=extras | inputs,
        references={address: _with_cell(text, fields.get(CELLS), address) for address, text in references.items()},
        tags=split_tags(_text("tags", tag) for tag in (tags if isinstance(tags, list) else [tags])),
    )


def _inputs(value: Json, headers: Headers) -> dict[str, str]:
    if not isinstance(value, dict):
        return {} if value is None else {headers.definition.input_names[0]: _text("input", value)}
    names = [_text("input", key) for key in value]
    inputs = {}
    for name, column, item in zip(names, headers.columns(names), value.values(), strict=True):
        if column.role != Role.IGNORED:
            inputs[column.name if column.role == Role.INPUT else name] = _text(name, item)
    return inputs


def _references(value: Json, headers: Headers) -> dict[str, str]:
    addresses = {fold(address): address for address in headers.definition.step_names}
    others = [key for key in value if fold(key) not in addresses] if isinstance(value, dict) else []
    if not isinstance(value, dict) or (others and len(others) == len(value)):
        if others and all(get_close_matches(fold(key), addresses, cutoff=0.8) for key in others):
            raise InputError(
                _(
                    "The key %(name)s looks like a misspelling of one of the steps %(steps)s. Correct it; or, if the "
                    "whole object is one step's reference, put it under that step's name.",
                    name=quoted(others[:1]),
                    steps=quoted(addresses.values()),
                )
            )
        value = {headers.definition.step_names[-1]: value}
    elif others:
        raise InputError(
            _(
                '"expected" names some steps, but %(names)s is none of %(steps)s. Correct the name; or, if the whole '
                "object is one step's reference, put it under that step's name.",
                names=quoted(others[:1]),
                steps=quoted(addresses.values()),
            )
        )
    if repeat := first_repeat(value):
        raise InputError(_("The key %(name)s appears twice.", name=quoted([repeat])))
    return {addresses[fold(key)]: text for key, item in value.items() if (text := _reference(key, item))}


def _reference_under(key: str, value: Json, address: str, headers: Headers) -> dict[str, str]:
    """Read a reference that has a key of its own: a step's name, or a usual name such as "target"."""
    if fold(key) not in REFERENCE_PRECEDENCE or len(headers.definition.steps) > 1:
        return _references({address: value}, headers)
    # Under "ideal" or "target", other tools list answers of which any one is right.
    if isinstance(value, list):
        raise InputError(
            _(
                "%(name)s is a list. If any one of its items is right, join them with | and use the grader one_of. "
                'If the answer is the whole list, rename the key to "expected".',
                name=quoted([key]),
            )
        )
    return _references(value, headers)


def _reference(key: str, value: Json) -> str:
    """JSON has one decimal mark in every locale, so a number keeps its value as a workbook's cell does."""
    text = _text(key, value)
    if isinstance(value, Number) and (decimal := DECIMAL.fullmatch(text)):
        return NumberCell(text, float(text), "0." + "0" * len(decimal[1]), "en")
    return text


def _with_cell(text: str, exported: Json, address: str) -> str:
    """Give a reference back the cell that an export wrote beside it. It counts only while it still shows that text."""
    match exported.get(address) if isinstance(exported, dict) else None:
        case {"number": Number() | bool() as written, "format": str(code), "locale": str(locale)} if locale in REGIONS:
            number = written if isinstance(written, bool) else float(written.spelling)
            if math.isfinite(number) and len(code) <= LONGEST_FORMAT and not cells.problem_with(code):
                return NumberCell(text, number, code, locale)
    return text


def _text(key: str, value: Json) -> str:
    return "" if value is None else cells.clean(strict_json.as_text(value), lambda: quoted([key]))
