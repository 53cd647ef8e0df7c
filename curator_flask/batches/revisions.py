"""A case as it is stored: by its inputs' and steps' keys, so that it follows them through renaming and moving."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, func, insert, select
from sqlalchemy.orm import Session

from curator_flask.batches.cases import HOLDOUT, CaseContent
from curator_flask.db import cell_values
from curator_flask.db.tables import Base, Batch, Case, CaseRevision, CaseTag, ReferenceAnswer
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters.definitions import Definition

LONGEST_TAG = 500  # PostgreSQL cannot index much more.
COLUMNS = ("label", "digest", "inputs_digest", "extras_digest", "shape", "inputs", "extras")
ROWS_AT_ONCE = 200
_SORTED = json.JSONEncoder(sort_keys=True)
Item = TypeVar("Item")


@dataclass(frozen=True)
class StoredCase:
    """`inputs` has every input that there was when it was written, even a blank one. `extras` is keyed by name."""

    label: str
    inputs: dict[str, str]
    extras: dict[str, str]
    references: dict[str, str]
    tags: tuple[str, ...] = ()

    @classmethod
    def of(cls, case: CaseContent, definition: Definition, old: "StoredCase | None" = None) -> "StoredCase":
        """The `old` references of steps that the definition lacks are kept, for when one is restored."""
        keys = definition.step_keys_by_name
        dormant = {key: text for key, text in old.references.items() if key not in keys.values()} if old else {}
        earlier = old.references if old else {}
        references = {
            keys[address]: cell_values.keep_value(text, earlier.get(keys[address]))
            for address, text in case.references.items()
        }
        return cls(
            case.label,
            {variable.key: case.inputs.get(variable.name, "") for variable in definition.inputs},
            {name: value for name, value in case.inputs.items() if value and name not in definition.input_names},
            dormant | references,
            tuple(sorted(case.tags)),
        )

    @classmethod
    def of_shape(cls, shape: str) -> "StoredCase":
        return cls("", *json.loads(shape))

    def content(self, definition: Definition) -> CaseContent:
        keys = definition.step_keys_by_name
        references = {address: self.references[key] for address, key in keys.items() if key in self.references}
        return CaseContent(self.label, definition.named_inputs(self.inputs, self.extras), references, self.tags)

    @property
    def shape(self) -> str:
        """The case with an x for each text. Few shapes stand for a whole batch, so counting them is quick."""
        parts = (self.inputs, self.extras, self.references)
        return json.dumps([{key: text and "x" for key, text in sorted(part.items())} for part in parts])

    @cached_property
    def inputs_digest(self) -> str:
        return _digest_of_texts(self.inputs)

    @cached_property
    def extras_digest(self) -> str:
        return _digest_of_texts(self.extras)

    @cached_property
    def digest(self) -> str:
        references = {key: cell_values.pack(text) for key, text in self.references.items()}
        return _digest([self.label, self.inputs_digest, self.extras_digest, references, self.tags])


class Revision(NamedTuple):
    case_id: int
    number: int
    stored: StoredCase


def is_in_batch(batch: Batch) -> ColumnElement[bool]:
    """True of its cases that have not been removed."""
    return (Case.batch_id == batch.id) & Case.position.is_not(None)


def holdout_ids(session: Session, batch: Batch) -> set[int]:
    tagged = (CaseTag.revision_id == CaseRevision.id, func.lower(CaseTag.tag) == HOLDOUT)
    return set(session.scalars(select(Case.id).where(is_in_batch(batch), IS_PRESENT_REVISION, *tagged)))


def add(session: Session, revisions: Sequence[Revision]) -> None:
    for chunk in chunks(revisions):
        rows = [
            {"case_id": case_id, "number": number} | {name: getattr(case, name) for name in COLUMNS}
            for case_id, number, case in chunk
        ]
        insert_rows(session, CaseRevision, rows)
        these = CaseRevision.case_id.in_([revision.case_id for revision in chunk])
        found = session.execute(select(CaseRevision.case_id, CaseRevision.number, CaseRevision.id).where(these))
        ids = {(case_id, number): revision_id for case_id, number, revision_id in found}
        references, tags = [], []
        for case_id, number, case in chunk:
            owner = {"revision_id": ids[case_id, number]}
            references += [owner | {"step_key": key, "text": text} for key, text in case.references.items()]
            if any(len(tag) > LONGEST_TAG for tag in case.tags):
                values = {"label": quote_names([case.label]), "limit": LONGEST_TAG}
                raise InputError(_("The case %(label)s has a tag of more than %(limit)s characters.", **values))
            tags += [owner | {"tag": tag} for tag in case.tags]
        insert_rows(session, ReferenceAnswer, references)
        insert_rows(session, CaseTag, tags)


def load_latest(session: Session, case_ids: Sequence[int]) -> Iterator[Revision]:
    """In the order given, read a few at a time."""
    for chunk in chunks(case_ids):
        columns = select(Case.id, Case.revision, CaseRevision.id).where(Case.id.in_(chunk), IS_PRESENT_REVISION)
        found = {case_id: (number, revision_id) for case_id, number, revision_id in session.execute(columns)}
        stored = load_by_id(session, [revision_id for _, revision_id in found.values()])
        yield from (Revision(case_id, found[case_id][0], stored[found[case_id][1]]) for case_id in chunk)


def load_by_id(session: Session, revision_ids: Sequence[int]) -> dict[int, StoredCase]:
    references: defaultdict[int, dict[str, str]] = defaultdict(dict)
    tags = defaultdict(list)
    for row in session.execute(select(ReferenceAnswer.__table__).where(ReferenceAnswer.revision_id.in_(revision_ids))):
        references[row.revision_id][row.step_key] = row.text
    for row in session.execute(select(CaseTag.__table__).where(CaseTag.revision_id.in_(revision_ids))):
        tags[row.revision_id].append(row.tag)
    columns = select(CaseRevision.id, CaseRevision.label, CaseRevision.inputs, CaseRevision.extras)
    return {
        found: StoredCase(label, inputs, extras, references[found], tuple(sorted(tags[found])))
        for found, label, inputs, extras in session.execute(columns.where(CaseRevision.id.in_(revision_ids)))
    }


def insert_rows(session: Session, table: type[Base], rows: list[Any]) -> None:
    if rows:
        session.connection().execute(insert(table), rows)


def chunks(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + ROWS_AT_ONCE] for start in range(0, len(items), ROWS_AT_ONCE))


def _digest(value: object) -> str:
    return hashlib.sha256(_SORTED.encode(value).encode()).hexdigest()


def _digest_of_texts(texts: dict[str, str]) -> str:
    """Without writing documents out as JSON, which takes longer than hashing them. No text holds a NUL."""
    return hashlib.sha256(
        "".join(f"{key}\0{text}\0" for key, text in sorted(texts.items()) if text).encode()
    ).hexdigest()
