"""Our own JSON form of a case, `{"id", "input", "expected", "tags"}`, which exports and `curator cases` write.

`input` and `expected` may each be an object, whose keys are then columns of their own.
"""

import json
import math
from difflib import get_close_matches

from curator_flask.batches.cases import CaseContent
from curator_flask.db.cell_values import CellText
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.names import fold
from curator_flask.sheets import cells
from curator_flask.sheets.column_mapping.columns import NEAR_SPELLING
from curator_flask.sheets.excel.values import NumberCell
from curator_flask.sheets.locales import REGIONS
from graders.support.json.strict_json import Json, Number

ID = "id"
INPUT = "input"
EXPECTED = "expected"
TAGS = "tags"
# An export adds this key for the references that were dates or numbers in a workbook.
EXPECTED_CELLS = "expected_cells"
MAX_FORMAT_LENGTH = 255  # As in Excel.


def format_line(case: CaseContent, with_cells: bool = False) -> str:
    """Write a case as one line of JSON. `with_cells` adds the stored values of references that came from cells."""
    fields: dict[str, object] = {ID: case.label, INPUT: case.inputs, EXPECTED: case.references, TAGS: case.tags}
    cell_values = {step_name: text.cell for step_name, text in case.references.items() if isinstance(text, CellText)}
    if with_cells and cell_values:
        fields[EXPECTED_CELLS] = {
            step_name: {"number": cell.number, "format": cell.number_format, "locale": cell.locale}
            for step_name, cell in cell_values.items()
        }
    return json.dumps(fields, ensure_ascii=False)


def restore_cell(text: str, exported_cells: Json, step_name: str) -> str:
    """Give a reference back the cell that an export wrote beside it. It counts only while it still shows that text."""
    if not isinstance(exported_cells, dict):
        return text
    match exported_cells.get(step_name):
        case {"number": Number() | bool() as stored, "format": str(code), "locale": str(locale)} if locale in REGIONS:
            number = stored if isinstance(stored, bool) else float(stored.spelling)
            if math.isfinite(number) and len(code) <= MAX_FORMAT_LENGTH and not cells.find_problem(code):
                return NumberCell(text, number, code, locale)
    return text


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
                '"expected" names some steps, but %(names)s is none of %(steps)s. Correct the name; or, if the whole '
                "object is one step's reference, put it under that step's name.",
                names=quote_names(unknown_keys[:1]),
                steps=quote_names(step_names),
            )
        )
    if all(get_close_matches(fold(key), folded_names, cutoff=NEAR_SPELLING) for key in unknown_keys):
        raise InputError(
            _(
                "The key %(name)s looks like a misspelling of one of the steps %(steps)s. Correct it; or, if the "
                "whole object is one step's reference, put it under that step's name.",
                name=quote_names(unknown_keys[:1]),
                steps=quote_names(step_names),
            )
        )
    return False
