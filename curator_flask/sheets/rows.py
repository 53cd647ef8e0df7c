"""Turns rows of text into cases: finds the header, and reads each row by it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from curator_flask.core.cases import CaseContent
from curator_flask.core.errors import InputError
from curator_flask.core.language import _
from curator_flask.sheets import cells
from curator_flask.sheets.columns import Column, Headers, Role
from graders.text import trim

HEADER_SEARCH_ROWS = 30


class Row(NamedTuple):
    """`number` is the one that a spreadsheet shows. `values` ends at the last cell that is not blank."""

    number: int
    values: list[str]


def filled_rows(rows: Iterable[Sequence[str]], first_number: int = 1) -> Iterator[Row]:
    for number, values in enumerate(rows, first_number):
        width = len(values)
        while width and not trim(values[width - 1]):
            width -= 1
        if width:
            yield Row(number, list(values[:width]))


def header_score(row: Row, headers: Headers) -> int:
    return len({headers.recognise(value) for value in row.values} - {None})


def find_header(rows: Iterable[Row], headers: Headers) -> Row | None:
    """The first of the top rows that names the most columns. Whatever is above it is a title."""
    top = list(islice(rows, HEADER_SEARCH_ROWS))
    best = max(top, key=lambda row: header_score(row, headers), default=None)
    if best and not header_score(best, headers):
        return max(top, key=lambda row: len(row.values))  # Only to be quoted in the refusal.
    return best


def to_cases(header: Row, rows: Iterable[Row], headers: Headers) -> Iterator[CaseContent]:
    where = _("Row %(row)s", row=header.number)
    names = [cells.clean(value, where) for value in header.values]
    columns = headers.columns([name or f"Column {column_letters(index)}" for index, name in enumerate(names)])
    headers.require_inputs([column.name for column in columns if column.role == Role.INPUT], list(filter(None, names)))
    unnamed = {column for column, name in zip(columns, names, strict=True) if not name}
    for row in rows:
        # Files that were joined end to end repeat their header.
        if (
            row.number > header.number
            and not (len(names) > 1 and row.values == header.values)
            and (case := _case(row, columns, unnamed))
        ):
            yield case


def column_letters(index: int) -> str:
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def _case(row: Row, columns: list[Column], unnamed: set[Column]) -> CaseContent | None:
    if len(row.values) > len(columns):
        place = {"row": row.number, "column": column_letters(len(row.values) - 1)}
        raise InputError(
            _(
                "Row %(row)s has a value in column %(column)s, past the last header. "
                "Give that column a header, or put quotes around a text that holds the separator.",
                **place,
            )
        )
    label, inputs, references, tags = "", {}, {}, []
    for index, column in enumerate(columns):
        if column.role == Role.IGNORED:
            continue
        where = _("Row %(row)s, column %(column)s", row=row.number, column=column_letters(index))
        value = cells.clean(row.values[index], where) if index < len(row.values) else ""
        if column.role == Role.LABEL:
            label = value
        elif column.role == Role.TAGS:
            tags.append(value)
        elif column.role == Role.REFERENCE:
            if value:
                references[column.name] = value
        elif value or column not in unnamed:
            inputs[column.name] = value
    is_blank = not (label or references or any(tags) or any(inputs.values()))
    return None if is_blank else CaseContent(label, inputs, references, cells.split_tags(tags))
