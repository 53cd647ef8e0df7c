"""Setting cases aside, so that a choice can be confirmed on some that played no part in it."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import exists, select, update
from sqlalchemy.orm import Session

from curator_flask.batches import case_editing, holdout_draw, holdout_members, revisions
from curator_flask.batches.cases import HOLDOUT, without_holdout
from curator_flask.batches.holdout_draw import Candidate
from curator_flask.db.tables import Batch, Case, Job, JobCase


def set_aside(session: Session, batch: Batch, share: float, seed: int) -> int:
    """Brings the holdout up to that share of the batch. Returns how many cases it added."""
    members = holdout_members.load(session, batch)
    cases = [case for case in members.known if case.position]
    # A first draw is a fair sample of the whole batch. A later one prefers the cases that have come since.
    run_ids = ids_run_outside(session, batch) if members.ids else set()
    candidates = [
        Candidate(
            case.label,
            members.inputs_of(case),
            is_held=case.id in members.ids,
            has_left=case.left_holdout,
            was_run=case.id in run_ids,
        )
        for case in cases
    ]
    drawn = holdout_draw.draw(candidates, holdout_draw.size(share, len(cases)), seed)
    return case_editing.retag(session, batch, [cases[index].id for index in drawn], add=[HOLDOUT])


def move_out(session: Session, batch: Batch, case_ids: Sequence[int]) -> int:
    """Takes these cases and their copies out of the holdout for good. Returns how many left it."""
    members = holdout_members.load(session, batch)
    used = members.holding(set(members.ids.intersection(case_ids))).inputs
    leaving = [case.id for case in members.known if case.id in members.ids and members.inputs_of(case) in used]
    bar_from_draws(session, leaving)
    return case_editing.change(session, batch, leaving, lambda old: replace(old, tags=without_holdout(old.tags)))


def bar_from_draws(session: Session, case_ids: Sequence[int]) -> None:
    for chunk in revisions.chunks(case_ids):
        session.execute(update(Case).where(Case.id.in_(chunk)).values(left_holdout=True))


def first_case_outside(session: Session, batch: Batch) -> int | None:
    """Return the id of the first case that is neither in the holdout nor a copy of one that is."""
    members = holdout_members.load(session, batch)
    outside = (case.id for case in members.known if case.position and members.inputs_of(case) not in members.inputs)
    return next(outside, None)


def ids_run_outside(session: Session, batch: Batch) -> set[int]:
    """Return the ids of the cases that were in a job other than one of the holdout."""
    jobs = session.execute(select(Job.id, Job.selection).filter_by(batch_id=batch.id))
    job_ids = [job_id for job_id, selection in jobs if not selection.holdout]
    was_run = exists().where(JobCase.case_id == Case.id, JobCase.job_id.in_(job_ids))
    return set(session.scalars(select(Case.id).where(Case.batch_id == batch.id, was_run)))
