"""The mapping screen's questions about a column of answers that were given already: to which step, and by whom."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from wtforms import SelectChoice, SelectField

from curator_flask.errors import FieldError, InputError
from curator_flask.i18n.translate import _
from curator_flask.names import fold
from curator_flask.providers.text import one_line
from curator_flask.recordings.columns import AnswerColumns
from curator_flask.sheets import cells, damage
from curator_flask.sheets.column_mapping.mapping import ParsedCases
from curator_flask.sheets.tables import Row, Table
from curator_flask.web.forms.base import Form, Line

MAX_NAME_LENGTH = 60


def build_fields(index: int, header: str, step_names: Sequence[str]) -> dict[str, Any]:
    """Return the two fields of one column. With one step, each column is a system of its own, named by its header."""
    has_one_step = len(step_names) == 1
    named_steps = [name for name in step_names if has_one_step or fold(name) in fold(header)]
    steps = [SelectChoice("", _("Choose a step")), *(SelectChoice(name, name) for name in step_names)]
    usual_name = one_line(header, MAX_NAME_LENGTH) if has_one_step else _("Production")
    return {
        f"answer-step-{index}": SelectField(
            _("The step that it answers"), choices=steps, default=max(named_steps, key=len, default="")
        ),
        f"answer-name-{index}": Line(_("Whose answers are they?"), default=usual_name),
    }


def read(form: Form, table: Table, parsed: ParsedCases, indexes: Sequence[int]) -> AnswerColumns:
    """Return the cells of these columns for each of the file's cases. Refuse choices that are missing or clash."""
    rows_by_number = {row.number: row for row in table.rows} if indexes else {}
    columns: dict[str, dict[str, list[str]]] = {}
    for index in indexes:
        step = form[f"answer-step-{index}"]
        name_field = form[f"answer-name-{index}"]
        typed_name = name_field.text or name_field.default
        name = next((known for known in columns if fold(known) == fold(typed_name)), typed_name)
        if not step.data or step.errors:
            raise FieldError(step.name, _("Choose the step that this column answers."))
        if step.data in columns.setdefault(name, {}):
            raise FieldError(name_field.name, _("Another column answers this step under this name. Choose another."))
        columns[name][step.data] = [_read_cell(table, rows_by_number[number], index) for number in parsed.row_numbers]
    return columns


def _read_cell(table: Table, row: Row, index: int) -> str:
    """Return a cell's text. One that Excel has damaged would make a right answer look wrong, and is refused."""
    place = partial(cells.describe_place, row.number, index)
    text = cells.clean(table.cell(row, index), place)
    if problem := damage.find_damage(text, table, True):
        raise InputError(f"{place()} {problem}")
    return str(text)
