"""Counts a batch's cases after each change to them or to its interpreter, so that no page has to."""

from collections import Counter
from dataclasses import replace

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from curator_flask.batches import copies
from curator_flask.batches.completeness import count_cases
from curator_flask.batches.revisions import StoredCase, is_in_batch, load_holdout_ids
from curator_flask.db.tables import Batch, CaseRevision, CaseTag
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition

MAX_TAGS = 200  # Only this many of the commonest tags are counted.


def refresh(session: Session, batch: Batch, definition: Definition) -> None:
    """Count the batch's cases again, and store the counts as its `tally`."""
    is_present = (is_in_batch(batch), IS_PRESENT_REVISION)
    shapes = Counter(session.scalars(select(CaseRevision.shape).where(*is_present)))
    counts = count_cases(
        [(StoredCase.of_shape(shape).content(definition), count) for shape, count in shapes.items()], definition
    )
    copy_keys = copies.load_batch_keys(session, batch, prompts.sent_extra_names(definition, batch.sent_extras))
    commonest_tags = (
        select(CaseTag.tag, func.count())
        .where(*is_present, CaseTag.revision_id == CaseRevision.id)
        .group_by(CaseTag.tag)
        .order_by(func.count().desc(), CaseTag.tag)
        .limit(MAX_TAGS)
    )
    batch.tally = replace(
        counts,
        duplicates=len(copy_keys) - len(set(copy_keys.values())),
        tags=dict(sorted((tag, count) for tag, count in session.execute(commonest_tags))),
        holdout=len(load_holdout_ids(session, batch)),
    )
