"""Our own JSON form of a case, `{"id", "input", "expected", "tags"}`, which exports and `curator cases` write.

`input` and `expected` may each be an object, whose keys are then columns of their own.
"""

import json
import math
from difflib import get_close_matches

from curator_flask.batches.cases import CaseContent
from curator_flask.db.records.conversations import Conversation
from curator_flask.db.records.documents import InputValue
from curator_flask.db.reference_values import AgreedText, CellText, FieldTexts, join_fields, make_seal
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.names import fold
from curator_flask.sheets import cells
from curator_flask.sheets.column_mapping.columns import NEAR_SPELLING
from curator_flask.sheets.excel.values import NumberCell
from curator_flask.sheets.locales import REGIONS
from graders.support.json import strict_json
from graders.support.json.strict_json import Json, Number
from graders.support.text import trim

ID = "id"
INPUT = "input"
EXPECTED = "expected"
TAGS = "tags"
# An export adds this key for the references that carry more than their text: see `db.reference_values`.
EXPECTED_CELLS = "expected_cells"
MAX_FORMAT_LENGTH = 255  # As in Excel.


def format_line(case: CaseContent, with_cells: bool = False) -> str:
    """Write a case as one line of JSON. `with_cells` adds what its references carry beside their text."""
    fields: dict[str, object] = {
        ID: case.label,
        INPUT: {name: _describe_input(value) for name, value in case.inputs.items()},
        EXPECTED: case.references,
        TAGS: case.tags,
    }
    details = {step_name: _describe_reference(text) for step_name, text in case.references.items()}
    if with_cells and any(details.values()):
        fields[EXPECTED_CELLS] = {step_name: detail for step_name, detail in details.items() if detail}
    return json.dumps(fields, ensure_ascii=False)


def _describe_input(value: InputValue) -> object:
    """Return a conversation as its list of messages, a document as its file's name, and a text as it is."""
    return value.messages if isinstance(value, Conversation) else str(value)


def _describe_reference(text: str) -> dict[str, object]:
    if isinstance(text, CellText):
        return {"number": text.cell.number, "format": text.cell.number_format, "locale": text.cell.locale}
    if isinstance(text, FieldTexts):
        return {"fields": {name: _describe_reference(field_text) for name, field_text in text.by_field.items()}}
    return {"agreed": make_seal(text)} if isinstance(text, AgreedText) else {}


def restore_cell(text: str, exported_cells: Json, name: str) -> str:
    """Give a step's or a field's reference back what an export wrote beside it.

    That counts only while the text is unchanged.
    """
    if not isinstance(exported_cells, dict):
        return text
    match exported_cells.get(name):
        case {"number": Number() | bool() as stored, "format": str(code), "locale": str(locale)} if locale in REGIONS:
            number = stored if isinstance(stored, bool) else float(stored.spelling)
            if math.isfinite(number) and len(code) <= MAX_FORMAT_LENGTH and not cells.find_problem(code):
                return NumberCell(text, number, code, locale)
        case {"agreed": seal} if trim(text) and seal == make_seal(text):
            return AgreedText(trim(text))
        case {"fields": dict(field_cells)}:
            return _restore_fields(text, field_cells)
    return text


def _restore_fields(text: str, field_cells: Json) -> str:
    texts = strict_json.parse_container(text)
    if not isinstance(texts, dict) or not all(isinstance(value, str) for value in texts.values()):
        return text
    if any(cells.find_problem(f"{name}{value}") for name, value in texts.items()):
        return text
    restored = {name: restore_cell(str(value), field_cells, name) for name, value in texts.items()}
    return join_fields(
        {name: cell.as_reference() if isinstance(cell, NumberCell) else cell for name, cell in restored.items()}
    )


def is_keyed_by_step(expected: Json, step_names: list[str]) -> bool:
    """Return whether "expected" has references by step name, rather than being the last step's reference itself.

    Refuse an object that could be either.
    """
    if not isinstance(expected, dict):
        return False
    folded_names = list(map(fold, step_names))
    unknown_keys = [key for key in expected if fold(key) not in folded_names]
    if not unknown_keys:
        return True
    if len(unknown_keys) < len(expected):
        raise InputError(
            _(
                '"expected" names some steps, but %(names)s is not one of %(steps)s. Correct the name. If the whole '
                "object is the reference of one step, put it under that step's name.",
                names=quote_names(unknown_keys[:1]),
                steps=quote_names(step_names),
            )
        )
    if all(get_close_matches(fold(key), folded_names, cutoff=NEAR_SPELLING) for key in unknown_keys):
        raise InputError(
            _(
                "The key %(name)s looks like a misspelling of one of the steps %(steps)s. Correct it. If the whole "
                "object is the reference of one step, put it under that step's name.",
                name=quote_names(unknown_keys[:1]),
                steps=quote_names(step_names),
            )
        )
    return False
