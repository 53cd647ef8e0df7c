"""Tells which of a batch's stored cases each case of a file is, so that it keeps its identity."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches.cases import is_unlabelled
from curator_flask.batches.revisions import StoredCase
from curator_flask.db.tables import Batch, Case, CaseRevision
from curator_flask.db.tables.batches import IS_PRESENT_REVISION


class KnownCase(NamedTuple):
    """A stored case, without its texts. One that was removed has no position."""

    id: int
    position: int | None
    revision: int
    left_holdout: bool
    label: str
    digest: str
    inputs_digest: str
    extras_digest: str


# The ways to match cases, strongest first. Each gives equal values for the same case, or None where it does not apply.
# `Case 3` only tells a row's place, so the inputs of such a case count before its label.
_MATCH_KEYS: list[Callable[[KnownCase | StoredCase], Hashable]] = [
    lambda case: (case.label, case.inputs_digest, case.extras_digest),
    lambda case: (case.inputs_digest, case.extras_digest) if is_unlabelled(case.label) else None,
    lambda case: case.inputs_digest if is_unlabelled(case.label) else None,
    lambda case: case.label,
]


def load_known_cases(session: Session, batch: Batch) -> list[KnownCase]:
    """Return the batch's cases in order, and then the removed ones that a job still has."""
    rows = session.execute(
        select(
            Case.id,
            Case.position,
            Case.revision,
            Case.left_holdout,
            CaseRevision.label,
            CaseRevision.digest,
            CaseRevision.inputs_digest,
            CaseRevision.extras_digest,
        )
        .where(IS_PRESENT_REVISION, Case.batch_id == batch.id)
        .order_by(Case.position.is_(None), Case.position, Case.id)
    )
    return [KnownCase(*row) for row in rows]


def match(known: Sequence[KnownCase], cases: Sequence[StoredCase]) -> list[KnownCase | None]:
    """Return the known case that each of `cases` is, or None for a new one. No known case is given twice."""
    matches: list[KnownCase | None] = [None] * len(cases)
    for match_key in _MATCH_KEYS:
        matched_ids = {old.id for old in matches if old}
        unmatched: defaultdict[Hashable, deque[KnownCase]] = defaultdict(deque)
        for old in known:
            if old.id not in matched_ids and match_key(old) is not None:
                unmatched[match_key(old)].append(old)
        for index, case in enumerate(cases):
            if matches[index] is None and unmatched.get(match_key(case)):
                matches[index] = unmatched[match_key(case)].popleft()
    return matches
