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
from curator_flask.sheets import examples, json_lines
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

WIDTHS = {Role.LABEL: 20, Role.INPUT: 70, Role.REFERENCE: 32, Role.TAGS: 24, Role.EXTRA: 28}


def write_json_lines(file: BinaryIO, cases: Iterable[CaseContent]) -> None:
    file.writelines(json_lines.format_line(case, with_cells=True).encode() + b"\n" for case in cases)


def write_workbook(file: BinaryIO, definition: Definition, extras: Sequence[str], cases: Iterable[CaseContent]) -> None:
    """Refuses what a workbook would change."""
    columns = _columns(definition, extras)
    names = list(columns)
    if len(columns) > settings().max_columns or KnownHeaders(definition).columns(names) != list(columns.values()):
        raise InputError(_("These cases' column names would be read back otherwise. Export them as JSON Lines."))
    book = Workbook(write_only=True)
    add_table(book, "cases", _headings(columns), (_row(case, columns.values()) for case in cases))
    book.save(file)


def write_template(file: BinaryIO, definition: Definition, language: str) -> None:
    columns = _columns(definition, ())
    rows = [
        [getattr(example, column.role.name.lower()) or None for column in columns.values()]
        for example in examples.EXAMPLE_ROWS.get(language, examples.EXAMPLE_ROWS["en"])
    ]
    book = Workbook(write_only=True)
    add_table(book, "cases", _headings(columns), rows)
    add_facts(
        book, "help", ((name, text, None) for name, text in _help(definition, columns)), _("What each column means")
    )
    book.save(file)


def _columns(definition: Definition, extras: Sequence[str]) -> dict[str, Column]:
    """By header. An input or step that is itself named "label" or "tags" leaves those columns an alias."""
    headers = KnownHeaders(definition)

    def alias(role: Role, names: Sequence[str]) -> dict[str, Column]:
        return {name: Column(role) for name in [name for name in names if headers.recognise(name) == Column(role)][:1]}

    parts = [
        alias(Role.LABEL, LABEL_HEADERS),
        {name: Column(Role.INPUT, name) for name in definition.input_names},
        {address: Column(Role.REFERENCE, address) for address in definition.step_names},
        alias(Role.TAGS, TAG_HEADERS),
        {name: Column(Role.EXTRA, name) for name in extras},
    ]
    columns = {name: column for part in parts for name, column in part.items()}
    if len(columns) != len(definition.inputs) + len(definition.steps) + len(extras) + 2:
        raise InputError(_("Two columns would have the same name. Use JSON Lines, or rename an input or step."))
    return columns


def _headings(columns: dict[str, Column]) -> list[Heading]:
    return [Heading(name, WIDTHS[column.role], TEXT_FORMAT) for name, column in columns.items()]


def _row(case: CaseContent, columns: Iterable[Column]) -> list[Verbatim | Formatted | None]:
    parts = {Role.LABEL: {"": case.label}, Role.TAGS: {"": ", ".join(case.tags)}, Role.REFERENCE: case.references}
    values = [parts.get(role, case.inputs).get(name, "") for role, name in columns]
    if not all(map(fits_a_cell, values)):
        raise InputError(
            _(
                "The case %(label)s has a text longer than the 32,767 characters of an Excel cell. "
                "Export the batch as JSON Lines.",
                label=quote_names([case.label]),
            )
        )
    return [_cell(value) for value in values]


def _cell(value: str) -> Verbatim | Formatted | None:
    if isinstance(value, CellText):
        return Formatted(value.cell.number, value.cell.number_format)
    return Verbatim(value) if value else None


def _help(definition: Definition, columns: dict[str, Column]) -> Iterator[tuple[str, str]]:
    required = {variable.name for variable in definition.inputs if variable.required}
    yield (
        _("How to fill it in"),
        _(
            'Put one case in each row of the sheet "cases". Example rows that you leave untouched are not imported. '
            "The columns are formatted as text, so that 007 and long numbers stay as typed: paste values only."
        ),
    )
    for name, column in columns.items():
        meanings = {
            Role.LABEL: _("A short name for the case, such as a document's number. If blank, it becomes Case 1, 2, …"),
            Role.INPUT: _("An input: text that the models read. Every case needs it.")
            if name in required
            else _("An optional input: text that the models read when it is filled in."),
            Role.REFERENCE: _(
                "The reference answer: what this step should answer. No model under test sees it. "
                "If blank, the step is left out of accuracy for that case."
            ),
            Role.TAGS: _("Optional words for grouping cases, separated by commas."),
        }
        yield name, meanings[column.role]
    yield _("Other columns"), _("They are kept with the case, and reach a model only if you ask for that.")
