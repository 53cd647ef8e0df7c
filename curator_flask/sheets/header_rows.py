"""Makes a table of a file's rows: finds the header, and leaves out a title and the header's repeats."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from curator_flask.core.errors import InputError
from curator_flask.core.language import _
from curator_flask.core.names import fold
from curator_flask.sheets import cells
from curator_flask.sheets.columns import Headers
from curator_flask.sheets.tables import Row, Table
from graders.text import trim

HEADER_SEARCH_ROWS = 30
LONGEST_USUAL_HEADER = 60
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
    full = max(2, _filled(found)) if header_score(found, headers) else 2
    if any(row.number < found.number and _filled(row) >= full for row in rows[:HEADER_SEARCH_ROWS]):
        table.notes.append(
            _("Row %(row)s is taken as the header, so the rows above it are left out.", row=found.number)
        )
    return table


def _unknown_header(top: Sequence[Row]) -> Row:
    """The first of the widest rows, unless that is a case under a header that leaves some columns unnamed."""
    index = top.index(max(top, key=lambda row: _filled(row) * (not _is_captioned(row))))
    while (
        index
        and top[index - 1].number + 1 == top[index].number
        and len(top[index - 1].values) > 1
        and _is_data(top, index)
    ):
        index -= 1
    return top[index]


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
    return sum(bool(trim(value)) for value in row.values)
