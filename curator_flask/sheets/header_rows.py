"""Makes a table of a file's rows: finds the header, and leaves out a title and the header's repeats."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.names import fold
from curator_flask.sheets import cells
from curator_flask.sheets.column_mapping.columns import Headers
from curator_flask.sheets.tables import Row, Table
from graders.support.text import trim

HEADER_SEARCH_ROWS = 30
LONGEST_USUAL_HEADER = 60
# A line drawn under a header, or a hint such as (R$).
RULE_OR_UNIT = re.compile(r":?[-–—_]+:?|\([^\d()]{1,12}\)")
NUMBER_BUT_NO_YEAR = re.compile(r"(?!(?:19|20)\d\d$)\d[\d.,/-]*")


def header_score(row: Row, headers: Headers) -> int:
    return len({headers.recognise(value) for value in row.values} - {None})


def find_header(rows: Sequence[Row], headers: Headers) -> Row:
    """The first of the top rows that names the most columns. Whatever is above it is a title."""
    top = rows[:HEADER_SEARCH_ROWS]

    def score(index: int) -> int:
        named = header_score(top[index], headers)
        return 0 if named == 1 and _is_inside_a_table(top, index) else named

    best = max(range(len(top)), key=score)
    return top[best] if score(best) else _unknown_header(top)


def to_table(rows: list[Row], headers: Headers, header_row: int | None) -> Table:
    if header_row is None:
        found = find_header(rows, headers)
    elif chosen := [row for row in rows if row.number == header_row]:
        found = chosen[0]
    else:
        raise InputError(_("Row %(row)s is empty, so it cannot be the header.", row=header_row))
    names = [cells.clean(value, partial(cells.place, found.number, index)) for index, value in enumerate(found.values)]
    below = (row for row in rows if row.number > found.number)
    table = Table(found._replace(values=names), list(_without_repeats(found, below, headers)))
    if table.rows and all(RULE_OR_UNIT.fullmatch(value) for value in map(trim, table.rows[0].values) if value):
        skipped = table.rows.pop(0)
        table.notes.append(_("Row %(row)s is taken as part of the header, and is left out.", row=skipped.number))
    if header_row is None:
        _check_title(rows[: rows.index(found)], table, headers)
    full = max(2, _filled(found)) if header_score(found, headers) else 2
    if any(row.number < found.number and _filled(row) >= full for row in rows[:HEADER_SEARCH_ROWS]):
        table.notes.append(
            _("Row %(row)s is taken as the header, so the rows above it are left out.", row=found.number)
        )
    return table


def _check_title(above: Sequence[Row], table: Table, headers: Headers) -> None:
    """Refuse rows above the header that are cases, as when a sheet was sorted together with its header."""
    columns = _filled_columns(table.header)
    below = {cell for row in table.rows[:HEADER_SEARCH_ROWS] for cell in enumerate(row.values) if trim(cell[1])}
    full = [row for row in above if len(columns & _filled_columns(row)) >= max(2, len(columns) - 1)]
    full = [row for row in full if not _is_captioned(row) and not header_score(row, headers)]
    cases = [row for row in full if below & set(enumerate(row.values))]
    if not cases and len(columns) > 2:
        whole = [row for row in full if _filled_columns(row) == columns]
        cases = whole if len(whole) > 1 else []
    if cases:
        raise InputError(
            _(
                "Row %(row)s looks like a case, but is above the header in row %(header)s. "
                "Move the header to the top, or choose the header row to leave out the rows above it.",
                row=cases[0].number,
                header=table.header.number,
            )
        )


def _unknown_header(top: Sequence[Row]) -> Row:
    """The first of the widest rows, unless that is a case: one with a stray cell, or one under unnamed columns."""
    index = top.index(max(top, key=lambda row: _filled(row) * (not _is_captioned(row))))
    shapes = Counter(_filled_columns(row) for row in top if _filled(row) > 1)
    if shapes and shapes[_filled_columns(top[index])] < max(shapes.values()):
        usual = max(shapes, key=shapes.__getitem__)
        above = [row for row in top[:index] if usual <= _filled_columns(row) and not _is_a_title(row, top)]
        index = top.index(above[0]) if above else index
    while (
        index
        and top[index - 1].number + 1 == top[index].number
        and len(top[index - 1].values) > 1
        and _is_data(top, index)
    ):
        index -= 1
    return top[index]


def _is_a_title(row: Row, top: Sequence[Row]) -> bool:
    """Whether a row starts with a caption, or has an empty row under it in a table that has few."""
    below = [other.number for other in top if other.number > row.number]
    has_few_gaps = 3 * len(below) > 2 * (below[-1] - below[0] + 1)
    return (below[0] > row.number + 1 and has_few_gaps) or trim(row.values[0]).endswith(":")


def _is_captioned(row: Row) -> bool:
    """Like a title's `Setor:;Jurídico;Por:;Ana`."""
    return [trim(value).endswith(":") for value in row.values[:4]] == [True, False, True, False]


def _is_data(top: Sequence[Row], index: int) -> bool:
    row = top[index]
    below = [other for other in top[index + 1 :] if other.values != row.values]
    return (
        _recurs([row, *below], 0)
        or any(NUMBER_BUT_NO_YEAR.fullmatch(trim(value)) for value in row.values)
        or any(
            min(map(len, pair)) > LONGEST_USUAL_HEADER
            for other in below[:1]
            for pair in zip(row.values, other.values, strict=False)
        )
    )


def _without_repeats(header: Row, below: Iterable[Row], headers: Headers) -> Iterator[Row]:
    """Files that were joined end to end repeat their header, perhaps spelt otherwise."""
    longest = max(4 * max(map(len, header.values)), LONGEST_USUAL_HEADER)

    def meaning(value: str) -> object:
        return value if len(value) > longest else headers.recognise(value) or fold(value)

    own = list(map(meaning, header.values))
    named, spellings = set(own) - {""}, {fold(value[:longest]) for value in header.values if value}
    for row in below:
        if row.values == header.values:
            continue
        its = list(map(meaning, row.values)) if meaning(row.values[0]) in own else []
        given = set(its) - {""}
        is_header = len(given & named) > 1 and (given <= named or named <= given)
        if not is_header or spellings.isdisjoint(fold(value[:longest]) for value in row.values):
            yield row
        elif its != own[: len(its)]:
            raise InputError(
                _(
                    "Row %(row)s is a second header, with other columns than row %(header)s. "
                    "Put the rows below it in the first header's columns, and remove it.",
                    row=row.number,
                    header=header.number,
                )
            )


def _is_inside_a_table(top: Sequence[Row], index: int) -> bool:
    """One known word there is a value, such as the class OFICIO in a file whose input is "oficio"."""
    above = [row.number for row in top[:index] if _filled(row) >= max(2, _filled(top[index]))]
    if len(above) != 1:
        return bool(above)
    return above[0] + 1 == top[index].number or _recurs(top, index)


def _recurs(top: Sequence[Row], index: int) -> bool:
    """Whether one of that row's values comes again further down its column."""
    cells_of = [{(at, value) for at, value in enumerate(row.values) if value} for row in top[index:]]
    return any(cells_of[0] & below for below in cells_of[1:])


def _filled(row: Row) -> int:
    return len(_filled_columns(row))


def _filled_columns(row: Row) -> frozenset[int]:
    return frozenset(index for index, value in enumerate(row.values) if trim(value))
