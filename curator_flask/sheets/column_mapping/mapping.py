"""Turns a table into cases, given which column holds which part of a case."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from curator_flask.batches.cases import CaseContent, split_tags
from curator_flask.db.records.documents import InputValue
from curator_flask.db.reference_values import AgreedText, CellText, FieldTexts, join_fields, make_seal
from curator_flask.documents.containers import Entry
from curator_flask.documents.formats import Document
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import fold, full_field_name
from curator_flask.sheets import cells, damage, examples, rows
from curator_flask.sheets.column_mapping.columns import Column, KnownHeaders, Role
from curator_flask.sheets.column_mapping.conversation_cells import ConversationReader
from curator_flask.sheets.excel.values import NumberCell
from curator_flask.sheets.places import RowKind
from curator_flask.sheets.tables import Row, Table
from graders.one_of import join_alternatives
from graders.support.text import trim


@dataclass
class ColumnMapping:
    """The index of the column, counting from 0, that gives each part of a case.

    Inputs and extra inputs are keyed by their names, and references by step name.
    """

    label: int | None = None
    inputs: dict[str, int] = field(default_factory=dict)
    references: dict[str, int] = field(default_factory=dict)
    fields: dict[str, dict[str, int]] = field(default_factory=dict)  # By step name, and then by field.
    agreed: int | None = None
    tags: list[int] = field(default_factory=list)
    extras: dict[str, int] = field(default_factory=dict)
    # The steps for which a list holds answers of which any one is right. For any other, it is the one answer.
    steps_with_alternatives: set[str] = field(default_factory=set)

    @classmethod
    def from_columns(cls, columns: Sequence[Column]) -> "ColumnMapping":
        def index_by_name(role: Role) -> dict[str, int]:
            return {column.name: index for index, column in enumerate(columns) if column.role == role}

        fields: dict[str, dict[str, int]] = {}
        for index, column in enumerate(columns):
            if column.role == Role.FIELD:
                fields.setdefault(column.name, {})[column.field] = index
        return cls(
            fields=fields,
            agreed=index_by_name(Role.AGREED).get(""),
            label=index_by_name(Role.LABEL).get(""),
            inputs=index_by_name(Role.INPUT),
            references=index_by_name(Role.REFERENCE),
            tags=[index for index, column in enumerate(columns) if column.role == Role.TAGS],
            extras=index_by_name(Role.EXTRA),
        )

    @property
    def main_columns(self) -> set[int]:
        """The columns that give the label, an input or a reference."""
        indexes = {*self.inputs.values(), *self.references.values()}
        if self.label is not None:
            indexes.add(self.label)
        return indexes

    @property
    def field_columns(self) -> list[int]:
        return [index for columns in self.fields.values() for index in columns.values()]

    def list_unmapped_required_inputs(self, definition: Definition) -> list[str]:
        """List the required inputs that have no column."""
        return [item.name for item in definition.inputs if item.required and item.name not in self.inputs]


@dataclass
class ParsedCases:
    """The cases read from a file, with warnings about the reading as `notes`. A label is blank where its cell was."""

    cases: list[CaseContent]
    notes: list[str]
    row_numbers: list[int]  # One for each case.
    row_kind: RowKind
    # The header of the references, if nobody chose that column and its name may mean something else.
    ambiguous_header: str | None = None
    # By step name, the header of references that are lists, and were kept whole although they may be alternatives.
    doubtful_lists: dict[str, str] = field(default_factory=dict)
    # The documents of a suite's cases, which have been read and are still to be stored.
    files: list[tuple[Entry, Document]] = field(default_factory=list)

    @property
    def has_cells(self) -> bool:
        """Whether the file is a sheet, in which a missing value is a blank. A JSON record leaves it out."""
        return self.row_kind == RowKind.ROW


def column_names(table: Table) -> list[str]:
    """Return each column's header, or a name such as "Column C" where it has none."""
    return [name or f"Column {cells.column_letters(index)}" for index, name in enumerate(table.header.values)]


def find_ambiguous_header(mapping: ColumnMapping, table: Table, headers: KnownHeaders) -> str | None:
    """Return the header that references come from, if it may mean something else."""
    names = [table.header.values[index] for index in mapping.references.values()]
    return next(filter(headers.is_ambiguous, names), None)


def holds_lists(table: Table, index: int) -> bool:
    """Return whether a column of references has a JSON list that could be read as alternatives."""
    return any(isinstance(table.cell(row, index), cells.ListCell) for row in table.rows)


def may_list_alternatives(table: Table, index: int, step_name: str) -> bool:
    """Return whether a column's lists may be alternatives, as other tools' are under "ideal" or "answers".

    Under "expected" or the step's own name, a list is the answer.
    """
    return fold(table.header.values[index]) not in ("expected", fold(step_name)) and holds_lists(table, index)


def build_cases(mapping: ColumnMapping, table: Table, definition: Definition) -> ParsedCases:
    """Make a case of each row that has a value in a mapped column. Refuse a table with a damaged cell there."""
    used_columns = sorted({*mapping.main_columns, *mapping.field_columns, *mapping.tags, *mapping.extras.values()})
    # The interpreter's names come first, so that the order of a file's columns makes no difference.
    input_columns = {name: mapping.inputs[name] for name in definition.input_names if name in mapping.inputs}
    input_columns |= dict(sorted(mapping.extras.items()))
    all_reference_columns = {*mapping.references.values(), *mapping.field_columns}

    cases = []
    row_numbers = []
    example_remover = examples.ExampleRemover()
    conversation_reader = ConversationReader(table)
    for row in table.rows:
        values = example_remover.remove_examples(_read_values(table, row, used_columns), row.number)
        if not any(values.values()):
            continue
        for index in (*mapping.inputs.values(), *all_reference_columns):
            if problem := damage.find_damage(values.get(index, ""), table, index in all_reference_columns):
                raise InputError(f"{_describe_place(table, row, index)} {problem}")
        label = "" if mapping.label is None else values.get(mapping.label, "")
        inputs: dict[str, InputValue] = {}
        for name, index in input_columns.items():
            if index not in values:
                continue
            try:
                inputs[name] = conversation_reader.read(table.cell(row, index), values[index], name in mapping.extras)
            except ValueError as fault:
                problem = _("cannot be sent as a conversation. %(cause)s", cause=fault)
                raise InputError(f"{_describe_place(table, row, index)} {problem}") from None
        filled_columns = {index for index, text in values.items() if text}
        references = {
            name: _read_reference(mapping, table, row, filled_columns, name) for name in definition.step_names
        }
        tag_cells = [table.cell(row, index) for index in mapping.tags if values.get(index)]
        tags = split_tags(text for cell in tag_cells for text in _list_items(cell))
        cases.append(CaseContent(label, inputs, {name: text for name, text in references.items() if text}, tags))
        row_numbers.append(row.number)
    rows.check_case_count(len(cases))
    notes = [*table.notes, *example_remover.describe_removals(), *conversation_reader.describe_omissions()]
    return ParsedCases(cases, notes, row_numbers, table.row_kind)


def _read_reference(mapping: ColumnMapping, table: Table, row: Row, filled_columns: set[int], step_name: str) -> str:
    """Return a step's reference in one row, from its own column or from those of its fields. It may be blank."""
    agreed = set() if mapping.agreed is None else set(map(fold, table.cell(row, mapping.agreed).splitlines()))

    def read(index: int, name: str, lists_alternatives: bool) -> str:
        text = _make_reference(table.cell(row, index), lists_alternatives)
        is_agreed = agreed and fold(f"{name} #{make_seal(text)}") in agreed
        return AgreedText(text) if is_agreed and not isinstance(text, CellText) else text

    by_field = {
        name: read(index, full_field_name(step_name, name), lists_alternatives=False)
        for name, index in mapping.fields.get(step_name, {}).items()
        if index in filled_columns
    }
    own_column = mapping.references.get(step_name)
    if own_column is None or own_column not in filled_columns:
        return join_fields(by_field)
    if by_field:
        problem = _(
            'is a reference for the whole step "%(step)s", but its fields have references too. Keep only one kind.',
            step=step_name,
        )
        raise InputError(f"{_describe_place(table, row, own_column)} {problem}")
    return read(own_column, step_name, step_name in mapping.steps_with_alternatives)


def _make_reference(cell: str, lists_alternatives: bool) -> str:
    if isinstance(cell, AgreedText | FieldTexts):  # An export's own JSON gives these.
        return cell
    if isinstance(cell, NumberCell):
        return cell.as_reference()
    if isinstance(cell, cells.ListCell) and lists_alternatives:
        return join_alternatives(cell.items)
    return trim(cell)


def _list_items(cell: str) -> list[str]:
    return cell.items if isinstance(cell, cells.ListCell) else [cell]


def _describe_place(table: Table, row: Row, index: int) -> str:
    """Name a cell by its row and column, or in JSON by its record and key."""
    if table.row_kind == RowKind.ROW:
        return cells.describe_place(row.number, index)
    return f"{table.row_kind.name_rows([row.number])}: {quote_names([table.header.values[index]])}"


def _read_values(table: Table, row: Row, used_columns: list[int]) -> dict[int, str]:
    """Return a row's cleaned values by column. A blank is left out if it has no header, or is an absent key."""
    if len(row.values) > len(table.header.values):
        raise _make_too_wide_error(table, row)
    values = {}
    for index in used_columns:
        cell = table.cell(row, index)
        text = cells.clean(cell, partial(_describe_place, table, row, index))
        if text or (table.header.values[index] and not isinstance(cell, cells.Absent)):
            values[index] = text
    return values


def _make_too_wide_error(table: Table, row: Row) -> InputError:
    problem = _(
        "Row %(row)s has a value in column %(column)s, past the last header.",
        row=row.number,
        column=cells.column_letters(len(row.values) - 1),
    )
    if table.separator:
        advice = _("Give that column a header, or put quotes around a text that holds the separator.")
    else:
        advice = _("Give that column a header, or clear it.")
    return InputError(f"{problem} {advice}")
