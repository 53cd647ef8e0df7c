"""Stores a batch's cases as revisions."""

import hashlib
import json
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import and_, insert, select, update
from sqlalchemy.orm import Session

from curator_flask.core.tables import Base, Case, CaseRevision, CaseTag, ReferenceAnswer

IS_PRESENT_REVISION = and_(CaseRevision.case_id == Case.id, CaseRevision.number == Case.revision)
CASES_PER_INSERT = 500


@dataclass(frozen=True, slots=True)
class CaseContent:
    """`references` is keyed by the steps' addresses, and holds no blank one."""

    label: str
    inputs: dict[str, str]
    references: dict[str, str]
    tags: tuple[str, ...] = ()


class _Stored(NamedTuple):
    id: int
    position: int | None
    revision: int
    digest: str


class _Revision(NamedTuple):
    position: int
    number: int
    digest: str
    content: CaseContent


def replace_all(session: Session, batch_id: int, cases: Sequence[CaseContent], step_keys: Mapping[str, str]) -> bool:
    """Make these the batch's cases, and say whether anything changed.

    A case keeps its identity by its label, so that its results pair up across jobs.
    """
    stored: defaultdict[str, deque[_Stored]] = defaultdict(deque)
    columns = select(CaseRevision.label, Case.id, Case.position, Case.revision, CaseRevision.digest)
    for row in session.execute(columns.where(IS_PRESENT_REVISION, Case.batch_id == batch_id).order_by(Case.id)):
        stored[row.label].append(_Stored(*row[1:]))

    added, revisions = [], []
    updated: list[dict[str, int | None]] = []
    for position, content in enumerate(cases, 1):
        digest = _digest(content, step_keys)
        if not stored[content.label]:
            added.append({"batch_id": batch_id, "position": position, "revision": 1})
            revisions.append(_Revision(position, 1, digest, content))
            continue
        old = stored[content.label].popleft()
        number = old.revision + (old.digest != digest)
        if number != old.revision:
            revisions.append(_Revision(position, number, digest, content))
        if (position, number) != (old.position, old.revision):
            updated.append({"id": old.id, "position": position, "revision": number})
    updated += [{"id": old.id, "position": None} for rest in stored.values() for old in rest if old.position]

    if updated:
        session.execute(update(Case), updated)
    _insert(session, Case, added)
    for chunk in _chunks(revisions):
        _add_revisions(session, batch_id, chunk, step_keys)
    return bool(added or updated)


def _add_revisions(session: Session, batch_id: int, revisions: list[_Revision], step_keys: Mapping[str, str]) -> None:
    these = and_(Case.batch_id == batch_id, Case.position.in_([revision.position for revision in revisions]))
    case_ids = dict(session.execute(select(Case.position, Case.id).where(these)).all())
    rows = [
        {"case_id": case_ids[position], "number": number, "digest": digest, "label": case.label, "inputs": case.inputs}
        for position, number, digest, case in revisions
    ]
    _insert(session, CaseRevision, rows)
    ids = dict(session.execute(select(Case.position, CaseRevision.id).where(these, IS_PRESENT_REVISION)).all())
    references, tags = [], []
    for position, _, _, case in revisions:
        for address, text in case.references.items():
            references.append({"revision_id": ids[position], "step_key": step_keys[address], "text": text})
        tags += [{"revision_id": ids[position], "tag": tag} for tag in case.tags]
    _insert(session, ReferenceAnswer, references)
    _insert(session, CaseTag, tags)


def _digest(case: CaseContent, step_keys: Mapping[str, str]) -> str:
    references = {step_keys[address]: text for address, text in case.references.items()}
    content = json.dumps([case.label, case.inputs, references, sorted(case.tags)], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()


def _insert(session: Session, table: type[Base], rows: list[dict[str, Any]]) -> None:
    if rows:
        session.connection().execute(insert(table), rows)


def _chunks(revisions: list[_Revision]) -> Iterator[list[_Revision]]:
    for start in range(0, len(revisions), CASES_PER_INSERT):
        yield revisions[start : start + CASES_PER_INSERT]
