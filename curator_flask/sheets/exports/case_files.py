"""Writes cases to files that import back unchanged: a batch's export, and the template."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import BinaryIO

from openpyxl import Workbook

from curator_flask.batches.batch_fields import FieldNames
from curator_flask.batches.cases import CaseContent
from curator_flask.config import settings
from curator_flask.db.records import conversations
from curator_flask.db.records.documents import InputValue
from curator_flask.db.reference_values import CellText, FieldTexts, is_agreed, make_seal
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import full_field_name
from curator_flask.sheets import examples
from curator_flask.sheets.column_mapping.columns import (
    AGREED_HEADER,
    LABEL_HEADERS,
    TAG_HEADERS,
    Column,
    KnownHeaders,
    Role,
)
from curator_flask.sheets.excel.writing import (
    TEXT_FORMAT,
    Formatted,
    Heading,
    Verbatim,
    add_facts,
    add_table,
    fits_a_cell,
)
from curator_flask.sheets.json_files import case_lines

COLUMN_WIDTHS = {Role.LABEL: 20, Role.INPUT: 70, Role.REFERENCE: 32, Role.TAGS: 24, Role.EXTRA: 28}
OTHER_WIDTH = 24


@dataclass
class ReferenceColumns:
    """The columns that some cases' references need."""

    fields: FieldNames = field(default_factory=dict)
    # The steps with fields for which some case has one reference for the whole step.
    whole_steps: set[str] = field(default_factory=set)
    has_agreed: bool = False

    @classmethod
    def survey(cls, declared: FieldNames, cases: Iterable[CaseContent]) -> "ReferenceColumns":
        columns = cls({step_name: list(names) for step_name, names in declared.items()})
        for case in cases:
            columns.has_agreed |= bool(_list_agreed(case))
            for step_name, reference in case.references.items():
                if isinstance(reference, FieldTexts) and step_name in declared:
                    names = columns.fields[step_name]
                    names += [name for name in reference.by_field if name not in names]
                else:
                    columns.whole_steps.add(step_name)
        return columns

    def lay_out(self, definition: Definition) -> Iterator[tuple[str, Column]]:
        """Yield each column with its header."""
        for step_name in definition.step_names:
            if step_name in self.whole_steps or step_name not in self.fields:
                yield step_name, Column(Role.REFERENCE, step_name)
            for name in self.fields.get(step_name, ()):
                yield full_field_name(step_name, name), Column(Role.FIELD, step_name, name)
        if self.has_agreed:
            yield AGREED_HEADER, Column(Role.AGREED)


def write_json_lines(file: BinaryIO, cases: Iterable[CaseContent]) -> None:
    file.writelines(case_lines.format_line(case, with_cells=True).encode() + b"\n" for case in cases)


def write_workbook(
    file: BinaryIO,
    definition: Definition,
    extras: Sequence[str],
    cases: Iterable[CaseContent],
    references: ReferenceColumns | None = None,
) -> None:
    """Write the cases as an Excel file. Refuse them if it would not import back unchanged."""
    references = references or ReferenceColumns()
    columns = _lay_out_columns(definition, extras, references)
    names = list(columns)
    has_too_many_columns = len(columns) > settings().max_columns
    if has_too_many_columns or KnownHeaders(definition, fields=references.fields).columns(names) != list(
        columns.values()
    ):
        raise InputError(
            _("These column names would change meaning if you imported the file again. Export the cases as JSON Lines.")
        )
    book = Workbook(write_only=True)
    add_table(book, "cases", _build_headings(columns), (_build_row(case, columns.values()) for case in cases))
    book.save(file)


def write_template(file: BinaryIO, definition: Definition, language: str, fields: FieldNames | None = None) -> None:
    """Write an Excel file to fill in: a sheet with example cases, and a sheet that explains each column."""
    columns = _lay_out_columns(definition, (), ReferenceColumns(fields or {}))
    example_rows = examples.EXAMPLE_ROWS.get(language, examples.EXAMPLE_ROWS["en"])
    rows = [[_pick_example(example, column, definition) for column in columns.values()] for example in example_rows]
    facts = ((name, text, None) for name, text in _explain_columns(definition, columns))
    book = Workbook(write_only=True)
    add_table(book, "cases", _build_headings(columns), rows)
    add_facts(book, "help", facts, _("What each column means"))
    book.save(file)


def _pick_example(example: examples.Example, column: Column, definition: Definition) -> str | None:
    if column.role == Role.INPUT and column.name in definition.document_names:
        return example.document
    return getattr(example, column.role.name.lower(), None) or None  # An example's other parts are named by role.


def _lay_out_columns(definition: Definition, extras: Sequence[str], references: ReferenceColumns) -> dict[str, Column]:
    """Return the file's columns in order, by header."""
    headers = KnownHeaders(definition, fields=references.fields)
    reference_columns = list(references.lay_out(definition))
    columns = {
        **_pick_free_header(headers, Role.LABEL, LABEL_HEADERS),
        **{name: Column(Role.INPUT, name) for name in definition.input_names},
        **dict(reference_columns),
        **_pick_free_header(headers, Role.TAGS, TAG_HEADERS),
        **{name: Column(Role.EXTRA, name) for name in extras},
    }
    expected_count = len(definition.inputs) + len(reference_columns) + len(extras) + 2  # With the label and the tags.
    if len(columns) != expected_count:
        raise InputError(_("Two columns would have the same name. Use JSON Lines, or rename an input or step."))
    return columns


def _pick_free_header(headers: KnownHeaders, role: Role, aliases: Sequence[str]) -> dict[str, Column]:
    """Return the label or tags column under the first of its aliases that no input or step has as its own name."""
    for alias in aliases:
        if headers.recognise(alias) == Column(role):
            return {alias: Column(role)}
    return {}


def _build_headings(columns: dict[str, Column]) -> list[Heading]:
    return [Heading(name, COLUMN_WIDTHS.get(column.role, OTHER_WIDTH), TEXT_FORMAT) for name, column in columns.items()]


def _build_row(case: CaseContent, columns: Collection[Column]) -> list[Verbatim | Formatted | None]:
    steps_with_fields = {column.name for column in columns if column.role == Role.FIELD}
    values = [_get_value(case, column, steps_with_fields) for column in columns]
    if not all(map(fits_a_cell, values)):
        raise InputError(
            _(
                "The case %(label)s has a text longer than the 32,767 characters of an Excel cell. "
                "Export the batch as JSON Lines.",
                label=quote_names([case.label]),
            )
        )
    if any(map(_would_become_a_conversation, case.inputs.values())):
        raise InputError(
            _(
                "The case %(label)s has a text that would become a conversation if you imported the sheet again. "
                "Export the batch as JSON Lines.",
                label=quote_names([case.label]),
            )
        )
    return [_build_cell(value) for value in values]


def _would_become_a_conversation(value: InputValue) -> bool:
    is_plain_text = isinstance(value, str) and not isinstance(value, conversations.Conversation)
    return is_plain_text and conversations.find_messages(str(value)) is not None


def _get_value(case: CaseContent, column: Column, steps_with_fields: Collection[str]) -> str:
    if column.role == Role.LABEL:
        return case.label
    if column.role == Role.TAGS:
        return ", ".join(case.tags)
    if column.role == Role.AGREED:
        return "\n".join(_list_agreed(case, steps_with_fields))
    if column.role in (Role.INPUT, Role.EXTRA):
        return str(case.inputs.get(column.name, ""))
    reference = case.references.get(column.name, "")
    if isinstance(reference, FieldTexts) and column.name in steps_with_fields:
        return reference.by_field.get(column.field, "")
    return "" if column.field else reference


def _list_agreed(case: CaseContent, steps_with_fields: Collection[str] = ()) -> list[str]:
    """Return the header and the seal of each of the case's references that agreement made, wholly or in part."""
    texts: dict[str, str] = {}
    for step_name, reference in case.references.items():
        by_field = reference.by_field if isinstance(reference, FieldTexts) else {}
        names = [name for name, text in by_field.items() if is_agreed(text)]
        if names and step_name in steps_with_fields:
            texts |= {full_field_name(step_name, name): by_field[name] for name in names}
        elif names or is_agreed(reference):
            texts[step_name] = reference
    return [f"{header} #{make_seal(text)}" for header, text in texts.items()]


def _build_cell(value: str) -> Verbatim | Formatted | None:
    """Return the cell for a value. One that came from a number or a date in a workbook goes back as that."""
    if isinstance(value, CellText):
        return Formatted(value.cell.number, value.cell.number_format)
    return Verbatim(value) if value else None


def _explain_columns(definition: Definition, columns: dict[str, Column]) -> Iterator[tuple[str, str]]:
    """Yield a title and a text for each row of the template's help sheet."""
    required_inputs = {variable.name for variable in definition.inputs if variable.required}
    yield (
        _("How to fill it in"),
        _(
            'Put one case in each row of the sheet "cases". Example rows that you leave untouched are not imported. '
            "The columns are formatted as text, so that 007 and long numbers stay as typed: paste values only."
        ),
    )
    meanings = {
        Role.LABEL: _("A short name for the case, such as a document's number. If blank, it becomes Case 1, 2, …"),
        Role.INPUT: _("An input: text that the models read. Every case needs it."),
        Role.REFERENCE: _(
            "The reference answer: what this step should answer. No model under test sees it. "
            "If blank, the step is left out of accuracy for that case."
        ),
        Role.FIELD: _(
            "The reference for one field of the step's answer. If blank, that field is not graded in that case. "
            "Write N/A where the document does not have it, and put semicolons between the items of a list."
        ),
        Role.TAGS: _("Optional words for grouping cases, separated by commas."),
    }
    for name, column in columns.items():
        if column.role == Role.INPUT and name in definition.document_names:
            yield name, _("A document: the name of its file. Upload the files with this sheet, or all in one ZIP.")
        elif column.role == Role.INPUT and name not in required_inputs:
            yield name, _("An optional input: text that the models read when it is filled in.")
        else:
            yield name, meanings[column.role]
    yield _("Other columns"), _("They are kept with the case, and reach a model only if you ask for that.")
