"""Writes and reads revisions, which are the saved states of a case.

Values are stored under the keys of inputs and steps, so that they follow those through renaming and moving.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, insert, select
from sqlalchemy.orm import Session

from curator_flask.batches.cases import HOLDOUT, CaseContent
from curator_flask.db import reference_values
from curator_flask.db.chunks import chunks
from curator_flask.db.records.conversations import Conversation
from curator_flask.db.records.documents import CaseDocument, InputValue, list_documents
from curator_flask.db.tables import Base, Batch, Case, CaseRevision, CaseTag, ReferenceAnswer, RevisionFile
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters.definitions import Definition

MAX_TAG_LENGTH = 500  # PostgreSQL cannot index much more.
# The attributes of a StoredCase that are columns of CaseRevision.
COLUMNS = ("label", "digest", "inputs_digest", "extras_digest", "shape", "inputs", "extras")
ROWS_AT_ONCE = 200
# The SQL condition that a revision has a conversation, which is a "c" in its shape.
HAS_A_CONVERSATION = CaseRevision.shape.contains(': "c"')
_SORTED_JSON = json.JSONEncoder(sort_keys=True)


@dataclass(frozen=True)
class StoredCase:
    """A case as it is stored."""

    label: str
    inputs: dict[str, InputValue]  # By key. It has every input that there was when it was written, even a blank one.
    extras: dict[str, InputValue]  # By name.
    references: dict[str, str]  # By step key.
    tags: tuple[str, ...] = ()

    @classmethod
    def from_content(cls, case: CaseContent, definition: Definition, old: "StoredCase | None" = None) -> "StoredCase":
        """Convert a case to its stored form.

        The `old` references of steps that the definition lacks are kept, for when one is restored.
        """
        keys = definition.step_keys_by_name
        old_references = old.references if old else {}
        hidden_references = {key: text for key, text in old_references.items() if key not in keys.values()}
        references = {
            keys[step_name]: reference_values.keep_value(text, old_references.get(keys[step_name]))
            for step_name, text in case.references.items()
        }
        return cls(
            label=case.label,
            inputs={variable.key: case.inputs.get(variable.name, "") for variable in definition.inputs},
            extras={name: value for name, value in case.inputs.items() if value and name not in definition.input_names},
            references=hidden_references | references,
            tags=tuple(sorted(case.tags)),
        )

    @classmethod
    def of_shape(cls, shape: str) -> "StoredCase":
        """Return a stand-in for the cases that have this `shape`."""
        inputs, extras, references = json.loads(shape)

        def stand_in(part: dict[str, str]) -> dict[str, InputValue]:
            return {key: CaseDocument("", "") if kind == "d" else kind for key, kind in part.items()}

        return cls("", stand_in(inputs), stand_in(extras), references)

    def content(self, definition: Definition) -> CaseContent:
        """Return the case under the names that this definition gives its inputs and steps."""
        keys = definition.step_keys_by_name
        references = {step_name: self.references[key] for step_name, key in keys.items() if key in self.references}
        return CaseContent(self.label, definition.named_inputs(self.inputs, self.extras), references, self.tags)

    @property
    def shape(self) -> str:
        """The case as JSON with a letter for each value. Few shapes stand for a whole batch, so counting is quick."""
        parts = (self.inputs, self.extras, self.references)
        return json.dumps([{key: _letter_for(part[key]) for key in sorted(part)} for part in parts])

    @property
    def documents(self) -> list[CaseDocument]:
        return [*list_documents(self.inputs), *list_documents(self.extras)]

    @cached_property
    def inputs_digest(self) -> str:
        return _digest_values(self.inputs)

    @cached_property
    def extras_digest(self) -> str:
        return _digest_values(self.extras)

    @cached_property
    def digest(self) -> str:
        """A hash of the whole case, which tells whether it has changed."""
        references = {key: reference_values.pack(text) for key, text in self.references.items()}
        file_names = sorted(document.name for document in self.documents)
        return _digest_json([self.label, self.inputs_digest, self.extras_digest, references, self.tags, *file_names])


class Revision(NamedTuple):
    """One saved state of a case. `number` counts from 1."""

    case_id: int
    number: int
    stored: StoredCase


def is_in_batch(batch: Batch) -> ColumnElement[bool]:
    """Return the SQL condition for the batch's cases that have not been removed."""
    return (Case.batch_id == batch.id) & Case.position.is_not(None)


def load_holdout_ids(session: Session, batch: Batch) -> set[int]:
    """Return the ids of the batch's cases that are in its holdout."""
    tagged = (CaseTag.revision_id == CaseRevision.id, func.lower(CaseTag.tag) == HOLDOUT)
    return set(session.scalars(select(Case.id).where(is_in_batch(batch), IS_PRESENT_REVISION, *tagged)))


def add(session: Session, revisions: Sequence[Revision]) -> None:
    """Insert these revisions with their references, tags and files. The caller makes each its case's present one."""
    for chunk in chunks(revisions):
        rows = [
            {"case_id": case_id, "number": number} | {name: getattr(case, name) for name in COLUMNS}
            for case_id, number, case in chunk
        ]
        insert_rows(session, CaseRevision, rows)
        is_in_chunk = CaseRevision.case_id.in_([revision.case_id for revision in chunk])
        id_rows = session.execute(select(CaseRevision.case_id, CaseRevision.number, CaseRevision.id).where(is_in_chunk))
        ids = {(case_id, number): revision_id for case_id, number, revision_id in id_rows}
        references = []
        tags = []
        files = []
        for case_id, number, case in chunk:
            _check_tag_lengths(case)
            owner = {"revision_id": ids[case_id, number]}
            references += [owner | {"step_key": key, "text": text} for key, text in case.references.items()]
            tags += [owner | {"tag": tag} for tag in case.tags]
            files += [owner | {"sha256": document.sha256} for document in set(case.documents)]
        insert_rows(session, ReferenceAnswer, references)
        insert_rows(session, CaseTag, tags)
        insert_rows(session, RevisionFile, files)


def _check_tag_lengths(case: StoredCase) -> None:
    if any(len(tag) > MAX_TAG_LENGTH for tag in case.tags):
        label = quote_names([case.label])
        raise InputError(
            _("The case %(label)s has a tag of more than %(limit)s characters.", label=label, limit=MAX_TAG_LENGTH)
        )


def load_latest(session: Session, case_ids: Sequence[int]) -> Iterator[Revision]:
    """Yield each case's present revision, in the order given. They are read a few at a time."""
    for chunk in chunks(case_ids):
        query = select(Case.id, Case.revision, CaseRevision.id).where(Case.id.in_(chunk), IS_PRESENT_REVISION)
        latest = {case_id: (number, revision_id) for case_id, number, revision_id in session.execute(query)}
        stored = load_by_id(session, [revision_id for _number, revision_id in latest.values()])
        for case_id in chunk:
            number, revision_id = latest[case_id]
            yield Revision(case_id, number, stored[revision_id])


def load_by_id(session: Session, revision_ids: Sequence[int]) -> dict[int, StoredCase]:
    """Return these revisions by their ids. All are read at once, so pass few."""
    references: defaultdict[int, dict[str, str]] = defaultdict(dict)
    tags = defaultdict(list)
    for row in session.execute(select(ReferenceAnswer.__table__).where(ReferenceAnswer.revision_id.in_(revision_ids))):
        references[row.revision_id][row.step_key] = row.text
    for row in session.execute(select(CaseTag.__table__).where(CaseTag.revision_id.in_(revision_ids))):
        tags[row.revision_id].append(row.tag)
    columns = select(CaseRevision.id, CaseRevision.label, CaseRevision.inputs, CaseRevision.extras)
    return {
        revision_id: StoredCase(label, inputs, extras, references[revision_id], tuple(sorted(tags[revision_id])))
        for revision_id, label, inputs, extras in session.execute(columns.where(CaseRevision.id.in_(revision_ids)))
    }


def insert_rows(session: Session, table: type[Base], rows: list[Any]) -> None:
    """Insert many rows in one statement, without making ORM objects of them."""
    if rows:
        session.connection().execute(insert(table), rows)


def _digest_json(value: object) -> str:
    return hashlib.sha256(_SORTED_JSON.encode(value).encode()).hexdigest()


def _letter_for(value: InputValue) -> str:
    if isinstance(value, CaseDocument):
        return "d"
    if isinstance(value, Conversation):
        return "c"
    return "x" if value else ""


def as_received(value: InputValue) -> str:
    """Return a text that is equal for values that are the same to a model. No text has a NUL of its own."""
    if isinstance(value, Conversation):
        return f"\0{value}"
    return f"\0{value.sha256}" if isinstance(value, CaseDocument) else value


def _digest_values(values: dict[str, InputValue]) -> str:
    """Hash the values that are not blank, with their keys.

    They are not written out as JSON, which takes longer than hashing them. A NUL parts them.
    """
    parts = (f"{key}\0{as_received(values[key])}\0" for key in sorted(values) if values[key])
    return hashlib.sha256("".join(parts).encode()).hexdigest()
