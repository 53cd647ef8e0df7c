"""A batch's counts. They are stored with each change to its cases or its interpreter, so that no page counts."""

from collections import Counter
from dataclasses import replace

from sqlalchemy import SQLColumnExpression, func, select
from sqlalchemy.orm import Session

from curator_flask.batches.completeness import count_cases
from curator_flask.batches.revisions import StoredCase, holdout_ids, is_in_batch
from curator_flask.db.tables import Batch, CaseRevision, CaseTag, Job
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition

MAX_TAGS = 200


def refresh(session: Session, batch: Batch, definition: Definition) -> None:
    present = (is_in_batch(batch), IS_PRESENT_REVISION)
    rows = session.execute(select(CaseRevision.shape, copy_digest(batch, definition)).where(*present)).all()
    shapes = Counter(shape for shape, _digest in rows)
    tally = count_cases(
        [(StoredCase.of_shape(shape).content(definition), number) for shape, number in shapes.items()], definition
    )
    tags = select(CaseTag.tag, func.count()).where(*present, CaseTag.revision_id == CaseRevision.id)
    commonest = tags.group_by(CaseTag.tag).order_by(func.count().desc(), CaseTag.tag).limit(MAX_TAGS)
    batch.tally = replace(
        tally,
        duplicates=len(rows) - len({digest for _shape, digest in rows}),
        tags=dict(sorted((tag, number) for tag, number in session.execute(commonest))),
        holdout=len(holdout_ids(session, batch)),
    )


def copy_digest(owner: Batch | Job, definition: Definition) -> SQLColumnExpression[str]:
    """Equal for duplicates. Extra inputs count only where models receive some."""
    if prompts.sent_extra_names(definition, owner.sent_extras):
        return CaseRevision.inputs_digest + CaseRevision.extras_digest
    return CaseRevision.inputs_digest
