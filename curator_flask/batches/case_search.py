"""Finds a batch's cases: all of them in order, or those that a search and filters leave."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from sqlalchemy import Select, exists, select
from sqlalchemy.orm import Session

from curator_flask.batches import copies, revisions
from curator_flask.batches.cases import CaseContent
from curator_flask.batches.completeness import is_incomplete
from curator_flask.batches.revisions import StoredCase, is_in_batch
from curator_flask.db.tables import Batch, Case, CaseRevision, CaseTag
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import fold

INCOMPLETE = "incomplete"
DUPLICATES = "duplicates"
# A to Z, ª, º, and the accented letters from À to ſ.
LATIN_LETTERS = [chr(code) for code in (*range(0x41, 0x5B), 0xAA, 0xBA, *range(0xC0, 0x180))]


@dataclass(frozen=True)
class Search:
    """What to look for among a batch's cases. It is false when it would leave them all."""

    text: str = ""
    only: str = ""  # INCOMPLETE, DUPLICATES or blank.
    tag: str = ""

    def __bool__(self) -> bool:
        return bool(self.text or self.only or self.tag)


def case_ids_in_order(session: Session, batch: Batch, limit: int | None = None, offset: int = 0) -> Sequence[int]:
    return session.scalars(
        select(Case.id).where(is_in_batch(batch)).order_by(Case.position).limit(limit).offset(offset)
    ).all()


def filter_to_batch(session: Session, batch: Batch, case_ids: Sequence[int]) -> list[int]:
    """Return those of the ids whose cases are in the batch, in the batch's order."""
    asked_ids = set(case_ids)
    return [case_id for case_id in case_ids_in_order(session, batch) if case_id in asked_ids]


def iter_cases(session: Session, batch: Batch, definition: Definition) -> Iterator[CaseContent]:
    """Return the batch's cases in order, read a few at a time."""
    return (
        revision.stored.content(definition)
        for revision in revisions.load_latest(session, case_ids_in_order(session, batch))
    )


def find_matching(session: Session, batch: Batch, definition: Definition, search: Search) -> list[int]:
    """Return the ids of the cases that pass the search's filters and hold its text, in order."""
    query = select(Case.id).where(is_in_batch(batch), IS_PRESENT_REVISION).order_by(Case.position)
    if search.tag:
        is_of_the_case = CaseTag.revision_id == CaseRevision.id
        tags = select(CaseTag.tag).where(is_in_batch(batch), IS_PRESENT_REVISION, is_of_the_case).distinct()
        spellings = [tag for tag in session.scalars(tags) if fold(tag) == fold(search.tag)]
        query = query.where(exists().where(is_of_the_case, CaseTag.tag.in_(spellings)))
    if search.only == INCOMPLETE:
        case_ids = _find_incomplete(session, query, definition)
    elif search.only == DUPLICATES:
        case_ids = _find_copies(session, query, prompts.sent_extra_names(definition, batch.sent_extras))
    else:
        case_ids = list(session.scalars(query))
    if not search.text:
        return case_ids
    pattern = _compile_pattern(search.text)
    return [
        revision.case_id
        for revision in revisions.load_latest(session, case_ids)
        if any(map(pattern.search, _list_texts(revision.stored.content(definition))))
    ]


def _find_incomplete(session: Session, case_ids: Select[int], definition: Definition) -> list[int]:
    @cache
    def is_shape_incomplete(shape: str) -> bool:
        return is_incomplete(StoredCase.of_shape(shape).content(definition), definition)

    rows = session.execute(case_ids.add_columns(CaseRevision.shape))
    return [case_id for case_id, shape in rows if is_shape_incomplete(shape)]


def _find_copies(session: Session, case_ids: Select[int], sent_names: set[str]) -> list[int]:
    copy_keys = copies.load_keys(session, case_ids, sent_names)
    cases_per_key = Counter(copy_keys.values())
    return [case_id for case_id, copy_key in copy_keys.items() if cases_per_key[copy_key] > 1]


def _list_texts(case: CaseContent) -> list[str]:
    return [case.label, *case.tags, *case.references.values(), *map(str, case.inputs.values())]


def _compile_pattern(text: str) -> re.Pattern[str]:
    """Return a pattern that finds the text in any case, accents and spacing: "sao paulo" finds "São  Paulo".

    Folding the documents instead would take many times as long.
    """

    def match_any_spelling(letter: str) -> str:
        if letter == " ":
            return r"\s+"
        variants = (variant for variant in (*LATIN_LETTERS, *text, *text.upper()) if fold(variant) == letter)
        spellings = "".join(sorted({letter, *variants}))
        return f"[{re.escape(spellings)}][\u0300-\u036f]?"  # An accent may follow as a character of its own.

    return re.compile("".join(map(match_any_spelling, fold(text))))
