"""Setting cases aside, so that a choice can be confirmed on some that played no part in it."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from curator_flask.core import case_changes, holdout_draw, revisions
from curator_flask.core.cases import HOLDOUT, CaseContent, without_holdout
from curator_flask.core.revisions import IS_PRESENT_REVISION, is_in
from curator_flask.core.tables import Batch, Case, CaseRevision


def set_aside(session: Session, batch: Batch, share: float, seed: int) -> int:
    """Brings the holdout up to that share of the batch. Returns how many cases it added."""
    columns = select(Case.id, Case.left_holdout, CaseRevision.label).where(is_in(batch), IS_PRESENT_REVISION)
    rows, held = session.execute(columns.order_by(Case.position)).all(), revisions.holdout_ids(session, batch)
    drawn = holdout_draw.draw(
        [row.label for row in rows],
        [row.id in held for row in rows],
        share,
        seed,
        {index for index, row in enumerate(rows) if row.left_holdout},
    )
    return case_changes.retag(session, batch, [rows[index].id for index in drawn], add=[HOLDOUT])


def without_leavers(session: Session, batch: Batch, cases: Sequence[CaseContent]) -> list[CaseContent]:
    """A suite draws its share anew each time that it is run."""
    left = set(session.scalars(select(CaseRevision.label).where(is_in(batch), IS_PRESENT_REVISION, Case.left_holdout)))
    return [replace(case, tags=without_holdout(case.tags)) if case.label in left else case for case in cases]


def move_out(session: Session, batch: Batch, case_ids: Sequence[int]) -> int:
    for chunk in revisions.chunks(list(revisions.holdout_ids(session, batch).intersection(case_ids))):
        session.execute(update(Case).where(Case.id.in_(chunk)).values(left_holdout=True))
    return case_changes.change(session, batch, case_ids, lambda old: replace(old, tags=without_holdout(old.tags)))
