"""Counts a batch's cases after each change to them or to its interpreter, so that no page has to."""

from collections import Counter, defaultdict
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import copies
from curator_flask.batches.completeness import count_cases
from curator_flask.batches.revisions import StoredCase, is_in_batch, load_holdout_ids
from curator_flask.db.tables import Batch, Case, CaseRevision, CaseTag
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import fold

MAX_TAGS = 200  # Only this many of the commonest tags are counted.


def refresh(session: Session, batch: Batch, definition: Definition) -> None:
    """Count the batch's cases again, and store the counts as its `tally`."""
    is_present = (is_in_batch(batch), IS_PRESENT_REVISION)
    shapes = Counter(session.scalars(select(CaseRevision.shape).where(*is_present)))
    counts = count_cases(
        [(StoredCase.of_shape(shape).content(definition), count) for shape, count in shapes.items()], definition
    )
    copy_keys = copies.load_batch_keys(session, batch, prompts.sent_extra_names(definition, batch.sent_extras))
    batch.tally = replace(
        counts,
        duplicates=len(copy_keys) - len(set(copy_keys.values())),
        tags=_count_tags(session, batch),
        holdout=len(load_holdout_ids(session, batch)),
    )


def _count_tags(session: Session, batch: Batch) -> dict[str, int]:
    """Count the cases of the commonest tags. Spellings that differ in case or accents count under the first one."""
    query = select(CaseTag.tag, Case.id).where(is_in_batch(batch), IS_PRESENT_REVISION)
    first_spellings: dict[str, str] = {}
    case_ids = defaultdict(set)
    for tag, case_id in session.execute(query.where(CaseTag.revision_id == CaseRevision.id).order_by(Case.position)):
        case_ids[first_spellings.setdefault(fold(tag), tag)].add(case_id)
    commonest = sorted(case_ids, key=lambda tag: (-len(case_ids[tag]), tag))[:MAX_TAGS]
    return {tag: len(case_ids[tag]) for tag in sorted(commonest)}
