"""Draws a holdout: cases set aside, so that a choice can be confirmed on some that played no part in it."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import exists, select, update
from sqlalchemy.orm import Session

from curator_flask.batches import case_editing, holdout_members
from curator_flask.batches.cases import HOLDOUT, without_holdout
from curator_flask.db.chunks import chunks
from curator_flask.db.tables import Batch, Case, Job, JobCase
from curator_flask.errors import FieldError
from curator_flask.i18n.translate import _


@dataclass(frozen=True)
class Candidate:
    """A case as a draw sees it."""

    name: str  # Hashed with the seed, to order the cases.
    copy_key: str
    is_held: bool  # It is in the holdout already.
    has_left: bool  # It was moved out for tuning, and may not go back.
    was_run: bool  # A job has run it outside the holdout.


def set_aside(session: Session, batch: Batch, share: float, seed: int) -> int:
    """Bring the holdout up to that share of the batch. Return how many cases were added to it."""
    members = holdout_members.load(session, batch)
    cases = [case for case in members.known if case.position]
    # A first draw is a fair sample of the whole batch. A later one prefers the cases that have come since.
    run_ids = find_ids_run_outside(session, batch) if members.held_ids else set()
    candidates = [
        Candidate(
            name=members.name_for_draw(case),
            copy_key=members.copy_keys[case.id],
            is_held=case.id in members.held_ids,
            has_left=case.left_holdout,
            was_run=case.id in run_ids,
        )
        for case in cases
    ]
    drawn = draw(candidates, compute_size(share, len(cases)), seed)
    return case_editing.retag(session, batch, [cases[index].id for index in drawn], add=[HOLDOUT])


def move_out(session: Session, batch: Batch, case_ids: Sequence[int]) -> int:
    """Take these cases and their copies out of the holdout for good. Return how many left it."""
    members = holdout_members.load(session, batch)
    leaving_keys = {members.copy_keys[case_id] for case_id in members.held_ids.intersection(case_ids)}
    leaving_ids = [case_id for case_id in sorted(members.held_ids) if members.copy_keys[case_id] in leaving_keys]
    bar_from_draws(session, leaving_ids)
    return case_editing.change(session, batch, leaving_ids, lambda old: replace(old, tags=without_holdout(old.tags)))


def bar_from_draws(session: Session, case_ids: Sequence[int]) -> None:
    """Record that these cases have left the holdout, so that no draw puts them back."""
    for chunk in chunks(case_ids):
        session.execute(update(Case).where(Case.id.in_(chunk)).values(left_holdout=True))


def find_first_case_outside(session: Session, batch: Batch) -> int | None:
    """Return the id of the first case that is neither in the holdout nor a copy of one that is."""
    members = holdout_members.load(session, batch)
    for case in members.known:
        if case.position and members.copy_keys[case.id] not in members.held_copy_keys:
            return case.id
    return None


def find_ids_run_outside(session: Session, batch: Batch) -> set[int]:
    """Return the ids of the cases that were in a job other than one of the holdout."""
    jobs = session.execute(select(Job.id, Job.selection).filter_by(batch_id=batch.id))
    job_ids = [job_id for job_id, selection in jobs if not selection.holdout]
    was_run = exists().where(JobCase.case_id == Case.id, JobCase.job_id.in_(job_ids))
    return set(session.scalars(select(Case.id).where(Case.batch_id == batch.id, was_run)))


def compute_size(share: float, case_count: int) -> int:
    """Return how many cases that share is. Refuse a share that would leave either side empty."""
    size = int(share * case_count + 0.5)
    if case_count and not 0 < size < case_count:
        percent = f"{100 * share:g}"
        message = _(
            "%(share)s%% of %(count)s cases would be none or all of them. Choose another percentage.",
            share=percent,
            count=case_count,
        )
        raise FieldError("share", message)
    return size


def draw(cases: Sequence[Candidate], target_size: int, seed: int) -> list[int]:
    """Return the indexes of the cases to add, so that the holdout has `target_size` cases.

    Copies are drawn together, which can take the holdout past that number. One case always stays outside. The order is
    that of hashes, so that adding or reordering cases moves few across the line.
    """
    groups = defaultdict(list)
    for index, case in enumerate(cases):
        groups[case.copy_key].append(index)
    held_count = sum(case.is_held for case in cases)
    drawn: list[int] = []
    for group in sorted(groups.values(), key=lambda group: _rank([cases[index] for index in group], seed)):
        if held_count >= target_size:
            break
        outside = [index for index in group if not cases[index].is_held]
        was_used_for_tuning = any(cases[index].has_left for index in outside)
        if not was_used_for_tuning and held_count + len(outside) < len(cases):
            drawn += outside
            held_count += len(outside)
    if target_size > 0 and len(groups) == 1 and not held_count:
        raise FieldError("share", _("All the cases have the same inputs, so none can be set aside."))
    return drawn


def _rank(copies: Collection[Candidate], seed: int) -> tuple[bool, bool, bytes]:
    """Return a group's sort key. Copies of a case that is held come first, and cases that a job has run come last."""
    name = min(case.name for case in copies)
    return (
        not any(case.is_held for case in copies),
        any(case.was_run for case in copies),
        hashlib.sha256(f"{seed} {name}".encode()).digest(),
    )
