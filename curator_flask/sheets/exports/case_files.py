"""Writes cases to files that import back unchanged: a batch's export, and the template."""

from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

from openpyxl import Workbook

from curator_flask.batches.cases import CaseContent
from curator_flask.config import settings
from curator_flask.db.cell_values import CellText
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters.definitions import Definition
from curator_flask.sheets import examples
from curator_flask.sheets.column_mapping.columns import LABEL_HEADERS, TAG_HEADERS, Column, KnownHeaders, Role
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


def write_json_lines(file: BinaryIO, cases: Iterable[CaseContent]) -> None:
    file.writelines(case_lines.format_line(case, with_cells=True).encode() + b"\n" for case in cases)


def write_workbook(file: BinaryIO, definition: Definition, extras: Sequence[str], cases: Iterable[CaseContent]) -> None:
    """Write the cases as an Excel file. Refuse them if it would not import back unchanged."""
    columns = _lay_out_columns(definition, extras)
    names = list(columns)
    has_too_many_columns = len(columns) > settings().max_columns
    if has_too_many_columns or KnownHeaders(definition).columns(names) != list(columns.values()):
        raise InputError(_("These cases' column names would be read back otherwise. Export them as JSON Lines."))
    book = Workbook(write_only=True)
    add_table(book, "cases", _build_headings(columns), (_build_row(case, columns.values()) for case in cases))
    book.save(file)


def write_template(file: BinaryIO, definition: Definition, language: str) -> None:
    """Write an Excel file to fill in: a sheet with example cases, and a sheet that explains each column."""
    columns = _lay_out_columns(definition, ())
    example_rows = examples.EXAMPLE_ROWS.get(language, examples.EXAMPLE_ROWS["en"])
    field_names = [column.role.name.lower() for column in columns.values()]  # An example's fields are named by role.
    rows = [[getattr(example, name) or None for name in field_names] for example in example_rows]
    facts = ((name, text, None) for name, text in _explain_columns(definition, columns))
    book = Workbook(write_only=True)
    add_table(book, "cases", _build_headings(columns), rows)
    add_facts(book, "help", facts, _("What each column means"))
    book.save(file)


def _lay_out_columns(definition: Definition, extras: Sequence[str]) -> dict[str, Column]:
    """Return the file's columns in order, by header."""
    headers = KnownHeaders(definition)
    columns = {
        **_pick_free_header(headers, Role.LABEL, LABEL_HEADERS),
        **{name: Column(Role.INPUT, name) for name in definition.input_names},
        **{name: Column(Role.REFERENCE, name) for name in definition.step_names},
        **_pick_free_header(headers, Role.TAGS, TAG_HEADERS),
        **{name: Column(Role.EXTRA, name) for name in extras},
    }
    expected_count = len(definition.inputs) + len(definition.steps) + len(extras) + 2  # With the label and the tags.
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
    return [Heading(name, COLUMN_WIDTHS[column.role], TEXT_FORMAT) for name, column in columns.items()]


def _build_row(case: CaseContent, columns: Iterable[Column]) -> list[Verbatim | Formatted | None]:
    values = [_get_value(case, column) for column in columns]
    if not all(map(fits_a_cell, values)):
        raise InputError(
            _(
                "The case %(label)s has a text longer than the 32,767 characters of an Excel cell. "
                "Export the batch as JSON Lines.",
                label=quote_names([case.label]),
            )
        )
    return [_build_cell(value) for value in values]


def _get_value(case: CaseContent, column: Column) -> str:
    if column.role == Role.LABEL:
        return case.label
    if column.role == Role.TAGS:
        return ", ".join(case.tags)
    if column.role == Role.REFERENCE:
        return case.references.get(column.name, "")
    return case.inputs.get(column.name, "")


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
        Role.TAGS: _("Optional words for grouping cases, separated by commas."),
    }
    for name, column in columns.items():
        if column.role == Role.INPUT and name not in required_inputs:
            yield name, _("An optional input: text that the models read when it is filled in.")
        else:
            yield name, meanings[column.role]
    yield _("Other columns"), _("They are kept with the case, and reach a model only if you ask for that.")
