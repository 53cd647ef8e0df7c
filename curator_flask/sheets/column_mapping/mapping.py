"""Which column of a table gives which part of a case, and the cases that this makes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from curator_flask.batches.cases import CaseContent, split_tags
from curator_flask.errors import InputError, quoted
from curator_flask.i18n.translate import _
from curator_flask.interpreters.definitions import Definition
from curator_flask.sheets import cells, damage, examples, rows
from curator_flask.sheets.column_mapping.columns import Column, Headers, Role
from curator_flask.sheets.excel.values import NumberCell
from curator_flask.sheets.tables import Row, Table
from graders.support.text import trim


@dataclass
class ColumnMapping:
    """Columns count from 0. Inputs and extra inputs are keyed by name, and references by the step's address."""

    label: int | None = None
    inputs: dict[str, int] = field(default_factory=dict)
    references: dict[str, int] = field(default_factory=dict)
    tags: list[int] = field(default_factory=list)
    extras: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, columns: Sequence[Column]) -> "ColumnMapping":
        def having(role: Role) -> dict[str, int]:
            return {column.name: index for index, column in enumerate(columns) if column.role == role}

        tags = [index for index, column in enumerate(columns) if column.role == Role.TAGS]
        return cls(having(Role.LABEL).get(""), having(Role.INPUT), having(Role.REFERENCE), tags, having(Role.EXTRA))

    @property
    def in_blocks(self) -> set[int]:
        """The columns that give the label, an input or a reference."""
        return {*self.inputs.values(), *self.references.values(), *([] if self.label is None else [self.label])}

    def unmapped_required(self, definition: Definition) -> list[str]:
        return [item.name for item in definition.inputs if item.required and item.name not in self.inputs]


@dataclass
class ParsedCases:
    """A case's label is blank where its cell was. `notes` are warnings about the reading."""

    cases: list[CaseContent]
    notes: list[str]
    has_cells: bool = True  # In JSON Lines a reference is left out, not left blank.
    # The header of the references, if nobody chose that column and its name may mean something else.
    ambiguous_header: str | None = None


def column_names(table: Table) -> list[str]:
    return [name or f"Column {cells.column_letters(index)}" for index, name in enumerate(table.header.values)]


def find_ambiguous_header(mapping: ColumnMapping, table: Table, headers: Headers) -> str | None:
    """Return the header that references come from, if it may mean something else."""
    names = [table.header.values[index] for index in mapping.references.values()]
    return table.ambiguous_key or next(filter(headers.is_ambiguous, names), None)


def apply(mapping: ColumnMapping, table: Table, definition: Definition) -> ParsedCases:
    used = sorted({*mapping.in_blocks, *mapping.tags, *mapping.extras.values()})
    # The interpreter's names come first, so that the order of a file's columns makes no difference.
    inputs = {name: mapping.inputs[name] for name in definition.input_names if name in mapping.inputs}
    inputs |= dict(sorted(mapping.extras.items()))
    references = {name: mapping.references[name] for name in definition.step_names if name in mapping.references}
    cases, tidier = [], examples.Tidier()
    for row in table.rows:
        values = tidier.without_examples(dict(_cells(table, row, used)), row.number)
        if not any(values.values()):
            continue
        for index in (*mapping.inputs.values(), *references.values()):
            if problem := damage.problem_with(values.get(index, ""), table, index in references.values()):
                raise InputError(f"{_place(table, row, index)} {problem}")
        cases.append(
            CaseContent(
                "" if mapping.label is None else values.get(mapping.label, ""),
                {name: values[index] for name, index in inputs.items() if index in values},
                {name: _reference(table.cell(row, index)) for name, index in references.items() if values.get(index)},
                split_tags(values.get(index, "") for index in mapping.tags),
            )
        )
    rows.check_length(len(cases))
    return ParsedCases(cases, [*table.notes, *tidier.notes()], has_cells=table.columns is None)


def _reference(cell: str) -> str:
    return cell.as_reference() if isinstance(cell, NumberCell) else trim(cell)


def _place(table: Table, row: Row, index: int) -> str:
    if table.columns is None:
        return cells.place(row.number, index)
    return _("Line %(line)s: %(problem)s", line=row.number, problem=quoted([table.header.values[index]]))


def _cells(table: Table, row: Row, used: list[int]) -> Iterator[tuple[int, str]]:
    if len(row.values) > len(table.header.values):
        raise InputError(_too_wide(table, row))
    for index in used:
        value = table.cell(row, index)
        text = cells.clean(value, partial(cells.place, row.number, index))
        if text or (table.header.values[index] and not isinstance(value, cells.Absent)):
            yield index, text


def _too_wide(table: Table, row: Row) -> str:
    place = {"row": row.number, "column": cells.column_letters(len(row.values) - 1)}
    advice = (
        _("Give that column a header, or put quotes around a text that holds the separator.")
        if table.separator
        else _("Give that column a header, or clear it.")
    )
    return _("Row %(row)s has a value in column %(column)s, past the last header.", **place) + f" {advice}"
