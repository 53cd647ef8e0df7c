"""The part of the mapping screen in which columns are ticked as the fields of a step."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from wtforms import BooleanField

from curator_flask.db.records.graders import GraderChoice
from curator_flask.errors import InputError, quote_names
from curator_flask.grading import comparison_choice, step_fields
from curator_flask.grading.step_fields import Comparison
from curator_flask.i18n.translate import _
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import first_repeat, fold
from curator_flask.providers.text import CONTROLS, one_line
from curator_flask.sheets.column_mapping import suggestions
from curator_flask.sheets.column_mapping.mapping import ColumnMapping, column_names
from curator_flask.sheets.excel.values import NumberCell
from curator_flask.sheets.tables import Table
from curator_flask.web.forms.base import NO_AUTOFILL, Line
from curator_flask.web.forms.comparison_field import ComparisonField
from graders.support.text import trim


class FieldColumns:
    """A tick box for each step and column, and a key and a comparison for each that is ticked. All go by index."""

    def __init__(
        self,
        table: Table,
        definition: Definition,
        known_graders: Mapping[str, GraderChoice],
        suggested: ColumnMapping,
        choices: Mapping[str, str] | None,
    ) -> None:
        """`known_graders` gives the fields that are known already, by step key. `choices` is None in a new form."""
        self._choices = choices or {}
        self._table = table
        self._step_names = definition.step_names
        self._headers = column_names(table)
        self._known = [
            step_fields.list_comparisons(known_graders.get(step.key, GraderChoice())) for step in definition.steps
        ]
        self._suggested = [
            {column: name for name, column in suggested.fields.get(step_name, {}).items()}
            for step_name in self._step_names
        ]
        self._ticked = [
            [column for column in range(len(self._headers)) if self._is_ticked(step, column, choices)]
            for step in range(len(self._step_names))
        ]

    def build_fields(self, user_locale: str) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for step, ticked in enumerate(self._ticked):
            for column, header in enumerate(self._headers):
                fields[f"field-{step}-{column}"] = BooleanField(one_line(header, 60), default=column in ticked)
            suggested = comparison_choice.suggest_all(
                {column: self._list_values(column) for column in ticked}, user_locale
            )
            for column in ticked:
                name = self._name(step, column)
                shown = one_line(self._headers[column], 60)
                title = _("Name of %(column)s in the answer", column=shown)
                fields[f"key-{step}-{column}"] = Line(title, default=name, render_kw=NO_AUTOFILL)
                comparison = self._known[step].get(name, suggested[column])
                fields[f"compare-{step}-{column}"] = ComparisonField(
                    _("How to compare %(field)s", field=shown), comparison
                )
        return fields

    def read_columns(self, free_columns: Sequence[int]) -> dict[str, dict[str, int]]:
        """Return the ticked columns among those that nothing else has taken, by step name and field."""
        columns_by_step = {}
        for step, step_name in enumerate(self._step_names):
            if columns := [column for column in self._ticked[step] if column in free_columns]:
                columns_by_step[step_name] = {self._name(step, column): column for column in columns}
        return columns_by_step

    def check(self, free_columns: Sequence[int]) -> None:
        for step, ticked in enumerate(self._ticked):
            if repeat := first_repeat(self._name(step, column) for column in ticked if column in free_columns):
                raise InputError(
                    _("Two columns are ticked for the field %(name)s. Untick one.", name=quote_names([repeat]))
                )

    def read_comparisons(self, form: Any, mapping: ColumnMapping) -> dict[str, dict[str, Comparison]]:
        return {
            step_name: {
                name: form[f"compare-{self._step_names.index(step_name)}-{column}"].comparison
                for name, column in columns.items()
            }
            for step_name, columns in mapping.fields.items()
        }

    def _list_values(self, column: int) -> Iterator[comparison_choice.Value]:
        for row in self._table.rows:
            cell = self._table.cell(row, column)
            yield comparison_choice.Value(cell.strip(), is_typed=not isinstance(cell, NumberCell))

    def _is_ticked(self, step: int, column: int, choices: Mapping[str, str] | None) -> bool:
        return column in self._suggested[step] if choices is None else f"field-{step}-{column}" in choices

    def _name(self, step: int, column: int) -> str:
        """Return the name of the field that a column gives. One that the batch has keeps the batch's spelling."""
        typed = trim(CONTROLS.sub(" ", self._choices.get(f"key-{step}-{column}", "")))
        name = (
            typed
            or self._suggested[step].get(column)
            or suggestions.name_field(self._headers[column], self._step_names[step])
        )
        return next((known for known in self._known[step] if fold(known) == fold(name)), name)
