"""Finds a batch's cases: all of them in order, or those that a search and filters leave."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from sqlalchemy import Select, exists, func, select
from sqlalchemy.orm import Session

from curator_flask.batches import revisions
from curator_flask.batches.case_counts import copy_digest
from curator_flask.batches.cases import HOLDOUT, CaseContent
from curator_flask.batches.completeness import is_incomplete
from curator_flask.batches.revisions import StoredCase, is_in_batch
from curator_flask.db.tables import Batch, Case, CaseRevision, CaseTag
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import fold

INCOMPLETE, DUPLICATES = "incomplete", "duplicates"
LATIN_LETTERS = [chr(code) for code in (*range(0x41, 0x5B), 0xAA, 0xBA, *range(0xC0, 0x180))]


@dataclass(frozen=True)
class Search:
    """`only` is INCOMPLETE, DUPLICATES or blank."""

    text: str = ""
    only: str = ""
    tag: str = ""

    def __bool__(self) -> bool:
        return bool(self.text or self.only or self.tag)


def case_ids_in_order(session: Session, batch: Batch, limit: int | None = None, offset: int = 0) -> Sequence[int]:
    return session.scalars(
        select(Case.id).where(is_in_batch(batch)).order_by(Case.position).limit(limit).offset(offset)
    ).all()


def still_in(session: Session, batch: Batch, case_ids: Sequence[int]) -> list[int]:
    wanted = set(case_ids)
    return [case_id for case_id in case_ids_in_order(session, batch) if case_id in wanted]


def iter_cases(session: Session, batch: Batch, definition: Definition) -> Iterator[CaseContent]:
    return (
        revision.stored.content(definition)
        for revision in revisions.load_latest(session, case_ids_in_order(session, batch))
    )


def find_matching(session: Session, batch: Batch, definition: Definition, search: Search) -> list[int]:
    columns: Select[int, str, str] = select(
        Case.id, CaseRevision.shape, copy_digest(batch, definition).label("digest")
    ).where(is_in_batch(batch), IS_PRESENT_REVISION)
    if search.tag:
        is_it = func.lower(CaseTag.tag) == HOLDOUT if search.tag == HOLDOUT else CaseTag.tag == search.tag
        columns = columns.where(exists().where(CaseTag.revision_id == CaseRevision.id, is_it))
    rows = session.execute(columns.order_by(Case.position)).all()
    if search.only == INCOMPLETE:
        lacks = cache(lambda shape: is_incomplete(StoredCase.of_shape(shape).content(definition), definition))
        rows = [row for row in rows if lacks(row.shape)]
    elif search.only == DUPLICATES:
        copies = Counter(row.digest for row in rows)
        rows = [row for row in rows if copies[row.digest] > 1]
    found = [row.id for row in rows]
    if not search.text:
        return found
    pattern = _pattern(search.text)
    return [
        revision.case_id
        for revision in revisions.load_latest(session, found)
        if any(map(pattern.search, _texts(revision.stored.content(definition))))
    ]


def _texts(case: CaseContent) -> list[str]:
    return [case.label, *case.tags, *case.references.values(), *case.inputs.values()]


def _pattern(text: str) -> re.Pattern[str]:
    """Blind to case, accents and spacing. Folding the documents instead would take many times as long."""

    def spellings(letter: str) -> str:
        same = {letter, *(other for other in (*LATIN_LETTERS, *text, *text.upper()) if fold(other) == letter)}
        return r"\s+" if letter == " " else f"[{re.escape(''.join(sorted(same)))}][\u0300-\u036f]?"

    return re.compile("".join(map(spellings, fold(text))))
