"""Deals with JSON records that call one input or reference by different keys, as those of two joined files may."""

from collections import defaultdict
from dataclasses import replace
from difflib import get_close_matches

from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.names import fold
from curator_flask.sheets.cells import Absent
from curator_flask.sheets.column_mapping.columns import NEAR_SPELLING, Column, KnownHeaders, Role
from curator_flask.sheets.tables import Row, Table


def merge_synonyms(table: Table, headers: KnownHeaders) -> Table:
    """Make one column of the keys that stand for the same thing and are never in one record. Refuse a misspelt one."""
    indexes_by_column: defaultdict[Column | None, list[int]] = defaultdict(list)
    for index, key in enumerate(table.header.values):
        declared = None if headers.is_overridden(key) else table.declared_columns.get(index)
        indexes_by_column[declared or headers.recognise(key)].append(index)
    unknown_indexes = indexes_by_column.pop(None, [])
    merged_away = set()
    for column, indexes in indexes_by_column.items():
        if column is None or column.role not in (Role.INPUT, Role.REFERENCE):
            continue
        if len(indexes) > 1 and all(len(_list_present(row, indexes)) <= 1 for row in table.rows):
            for row in table.rows:
                row.values[indexes[0]] = next(iter(_list_present(row, indexes)), Absent())
            merged_away |= set(indexes[1:])
        _refuse_misspelling(table, indexes, unknown_indexes)
    return _without_columns(table, merged_away)


def _refuse_misspelling(table: Table, indexes: list[int], unknown_indexes: list[int]) -> None:
    """Refuse a record that lacks one of these keys, and has an unknown one that is spelt nearly the same."""
    known_keys = [fold(table.header.values[index]) for index in indexes]
    for index in unknown_indexes:
        key = table.header.values[index]
        matches = get_close_matches(fold(key), known_keys, n=1, cutoff=NEAR_SPELLING)
        rows = [row for row in table.rows if _list_present(row, [index])] if matches else []
        if rows and not any(_list_present(row, indexes) for row in rows):
            message = _(
                "The key %(name)s looks like a misspelling of %(known)s. Correct it.",
                name=quote_names([key]),
                known=quote_names(matches),
            )
            raise InputError(f"{table.row_kind.name_rows([rows[0].number])}: {message}")


def _list_present(row: Row, indexes: list[int]) -> list[str]:
    return [row.values[index] for index in indexes if not isinstance(row.values[index], Absent)]


def _without_columns(table: Table, dropped: set[int]) -> Table:
    kept = [index for index in range(len(table.header.values)) if index not in dropped]
    header, *rows = (row._replace(values=[row.values[index] for index in kept]) for row in (table.header, *table.rows))
    declared = {new: table.declared_columns[old] for new, old in enumerate(kept) if old in table.declared_columns}
    return replace(table, header=header, rows=rows, declared_columns=declared)
