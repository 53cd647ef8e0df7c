"""Names the rows of a case file in messages, in the terms of the program that its user would open it with."""

from collections.abc import Iterable
from enum import Enum, auto
from itertools import groupby

from curator_flask.i18n.translate import ngettext
from curator_flask.names import join_names


class RowKind(Enum):
    """What a row's number counts: a sheet's rows, a file's lines, or an array's records."""

    ROW = auto()
    LINE = auto()
    RECORD = auto()

    def name_rows(self, numbers: Iterable[int]) -> str:
        """Name all of these rows, as in "Row 2" or "Rows 2, 5–9 and 12"."""
        ordered = sorted(numbers)
        listed = join_names(_abridge(ordered))
        if self == RowKind.LINE:
            return ngettext("Line %(numbers)s", "Lines %(numbers)s", len(ordered), numbers=listed)
        if self == RowKind.RECORD:
            return ngettext("Record %(numbers)s", "Records %(numbers)s", len(ordered), numbers=listed)
        return ngettext("Row %(numbers)s", "Rows %(numbers)s", len(ordered), numbers=listed)


def _abridge(ordered: list[int]) -> list[str]:
    """Write numbers as text, with each run of more than three as a range."""
    parts = []
    for _offset, pairs in groupby(enumerate(ordered), key=lambda pair: pair[1] - pair[0]):
        run = [str(number) for _index, number in pairs]
        parts += [f"{run[0]}–{run[-1]}"] if len(run) > 3 else run
    return parts
