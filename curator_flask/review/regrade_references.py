"""Chooses the references that a regrade applies to each case of a job, and stores that choice."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from curator_flask.batches import revisions
from curator_flask.batches.revisions import Revision
from curator_flask.db import reference_values
from curator_flask.db.chunks import chunks
from curator_flask.db.tables import Case, CaseRevision, Job, JobCase
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.interpreters import versions
from curator_flask.jobs import job_cases
from curator_flask.jobs.job_cases import FrozenCase
from curator_flask.review.corrections import has_same_inputs, with_references


@dataclass(frozen=True)
class CaseReferences:
    """One case's references before and after a regrade, in the order of the job's steps. A missing one is blank."""

    case_id: int
    old: list[str]
    new: list[str]
    # The case keeps its old references, because it has left the batch or its inputs were edited.
    is_kept: bool = False
    # The batch's present revision, if the job is to move to it.
    revision_id: int | None = None
    # By step key, the job's own references that stay in place of that revision's.
    exceptions: dict[str, str] = field(default_factory=dict)


def choose(
    session: Session, job: Job, cases: Mapping[int, FrozenCase], kept_keys: Collection[str]
) -> dict[int, CaseReferences]:
    """Take each case's references from the batch, except at the steps in `kept_keys`. The result is by position."""
    step_keys = versions.load_definition(job.version).step_keys_by_name
    in_batch = select(Case.id, CaseRevision.id).where(
        Case.id.in_([case.case_id for case in cases.values()]), Case.position.is_not(None), IS_PRESENT_REVISION
    )
    present_ids = dict(session.execute(in_batch).all())
    graded_ids = {case.graded_revision_id for case in cases.values()}
    newer_revisions = revisions.load_by_id(session, list(set(present_ids.values()) - graded_ids))

    chosen = {}
    for position, case in cases.items():
        old = {key: case.content.references.get(step_name, "") for step_name, key in step_keys.items()}
        unchanged = CaseReferences(case.case_id, old=list(old.values()), new=list(old.values()))
        revision_id = present_ids.get(case.case_id)
        if revision_id == case.graded_revision_id:
            chosen[position] = unchanged
        elif revision_id is None or not has_same_inputs(job, case.content.inputs, newer_revisions[revision_id]):
            chosen[position] = replace(unchanged, is_kept=True)
        else:
            present = {key: newer_revisions[revision_id].references.get(key, "") for key in old}
            # Compared packed, since two cells can show the same text and hold different values.
            exceptions = {
                key: old[key]
                for key in kept_keys
                if reference_values.pack(old[key]) != reference_values.pack(present[key])
            }
            new = list((present | exceptions).values())
            chosen[position] = replace(unchanged, new=new, revision_id=revision_id, exceptions=exceptions)
    return chosen


def list_all(session: Session, job: Job, kept_keys: Collection[str]) -> Iterator[list[str]]:
    """Yield every case's new references, in the order of the cases."""
    for positions in chunks(range(1, job.case_count + 1)):
        chosen = choose(session, job, job_cases.load_many(session, job, positions), kept_keys)
        yield from (chosen[position].new for position in positions)


@dataclass(frozen=True)
class Move:
    """A case of a job that is to be graded against another revision. The fields are those of `CaseReferences`."""

    position: int
    case_id: int
    revision_id: int
    exceptions: dict[str, str]


def save(session: Session, job: Job, moves: list[Move]) -> None:
    """Point the job's cases at the revisions that hold their new references."""
    for chunk in chunks(moves):
        mixed_ids = _add_mixed_revisions(session, [move for move in chunk if move.exceptions])
        rows = [
            {
                "job_id": job.id,
                "position": move.position,
                "graded_revision_id": mixed_ids.get(move.case_id, move.revision_id),
            }
            for move in chunk
        ]
        session.execute(update(JobCase), rows)


def _add_mixed_revisions(session: Session, moves: list[Move]) -> dict[int, int]:
    """Store revisions that mix the batch's references with the job's own, and return their ids by case.

    They are numbered from -1 downwards, so none of them can become a case's present revision.
    """
    if not moves:
        return {}
    these_cases = CaseRevision.case_id.in_([move.case_id for move in moves])
    lowest = select(CaseRevision.case_id, func.min(CaseRevision.number)).where(these_cases)
    numbers = {case_id: min(number, 0) - 1 for case_id, number in session.execute(lowest.group_by("case_id"))}
    present = revisions.load_by_id(session, [move.revision_id for move in moves])
    mixed = [
        Revision(move.case_id, numbers[move.case_id], with_references(present[move.revision_id], move.exceptions))
        for move in moves
    ]
    revisions.add(session, mixed)
    stored = session.execute(select(CaseRevision.case_id, CaseRevision.number, CaseRevision.id).where(these_cases))
    return {case_id: revision_id for case_id, number, revision_id in stored if number == numbers[case_id]}
