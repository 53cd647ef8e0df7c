"""Defines when two cases are copies: when the models receive the same from both.

That is their inputs, and those of their extra inputs that are sent. An extra input that no model receives, such as a
row number, makes no new case. Each case gets a *copy key*, which is equal for copies and for no other cases.

`sent_names` is always the result of `prompts.sent_extra_names`.
"""

import hashlib
import json
from collections.abc import Collection, Mapping

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from curator_flask.batches.revisions import ROWS_AT_ONCE, as_received, is_in_batch
from curator_flask.db.records.documents import InputValue
from curator_flask.db.tables import Batch, Case, CaseRevision
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.names import fold


def compute_key(inputs_digest: str, extras: Mapping[str, InputValue], sent_names: Collection[str]) -> str:
    """Return the copy key of a case with these inputs and extra inputs."""
    sent_extras = {
        fold(name): as_received(value) for name, value in extras.items() if value and fold(name) in sent_names
    }
    if not sent_extras:
        return inputs_digest
    return inputs_digest + hashlib.sha256(json.dumps(sent_extras, sort_keys=True).encode()).hexdigest()


def load_keys(session: Session, ids: Select[int], sent_names: Collection[str]) -> dict[int, str]:
    """Return a copy key for each id that the query selects, in its order. It must join each id to a `CaseRevision`.

    Inputs are never read, as their digest is stored. Extra inputs are read a few rows at a time.
    """
    query = ids.add_columns(CaseRevision.inputs_digest, CaseRevision.extras)
    rows = session.execute(query.execution_options(yield_per=ROWS_AT_ONCE))
    return {row_id: compute_key(inputs_digest, extras, sent_names) for row_id, inputs_digest, extras in rows}


def load_batch_keys(session: Session, batch: Batch, sent_names: Collection[str]) -> dict[int, str]:
    """Return the copy key of each of the batch's cases, by case id."""
    return load_keys(session, select(Case.id).where(is_in_batch(batch), IS_PRESENT_REVISION), sent_names)
