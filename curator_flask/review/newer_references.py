"""Finds where a batch's references differ from those that one of its jobs is graded against. It reads no document."""

from collections.abc import Collection
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from sqlalchemy import ColumnElement, Select, Subquery, exists, func, select, union
from sqlalchemy.orm import Session, aliased

from curator_flask.db.tables import Batch, Case, CaseRevision, Job, JobCase, ReferenceAnswer
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.interpreters import versions
from curator_flask.review import changed_questions

_case_counts: LRUCache[tuple[object, ...], int] = LRUCache(maxsize=200)


def _cache_key(session: Session, job: Job) -> tuple[object, ...]:
    """Return a key that names the job, and changes with each regrade and each edit of its batch or interpreter."""
    batch = session.get_one(Batch, job.batch_id)
    version_id = versions.load_batch_version(session, batch).id
    return job.launch_token, job.created_at, len(job.regrades), batch.version, version_id


@cached(_case_counts, key=_cache_key, lock=Lock())
def count_cases(session: Session, job: Job) -> int:
    """Count the job's cases for which a regrade could take other references from the batch."""
    batch = session.get_one(Batch, job.batch_id)
    step_keys = job.graders.keys() & versions.load_batch_definition(session, batch).step_keys_by_name.values()
    if job.regrades and job.regrades[-1].batch_version == batch.version:
        # The last regrade saw this batch, and has already reported the changed questions that it left as they were.
        step_keys -= changed_questions.changed_steps(session, job)
    differences = _select_differences(job, step_keys)
    return session.execute(select(func.count(differences.c.position.distinct()))).scalar_one()


def find_steps(session: Session, job: Job, step_keys: Collection[str]) -> set[str]:
    """Return those of these steps at which some case has another reference in the batch."""
    differences = _select_differences(job, step_keys)
    return set(session.scalars(select(differences.c.step_key).distinct()))


def _select_differences(job: Job, step_keys: Collection[str]) -> Subquery:
    """Select the case position and step key of each reference that was changed, added or cleared.

    A case that has left the batch, or whose inputs were edited, keeps its references, and so is not selected.
    """
    run_revision = aliased(CaseRevision)
    revised = (
        select(JobCase.position, JobCase.graded_revision_id.label("graded"), CaseRevision.id.label("present"))
        .where(JobCase.job_id == job.id, Case.id == JobCase.case_id, Case.position.is_not(None))
        .where(IS_PRESENT_REVISION, CaseRevision.id != JobCase.graded_revision_id)
        .where(run_revision.id == JobCase.run_revision_id, run_revision.inputs_digest == CaseRevision.inputs_digest)
        .cte()
    )

    def only_in(revision_id: ColumnElement[int], other_revision_id: ColumnElement[int]) -> Select[Any, Any]:
        """Select the references that the first revision has, and the other does not."""
        other = aliased(ReferenceAnswer)
        is_in_other = exists().where(
            other.revision_id == other_revision_id,
            other.step_key == ReferenceAnswer.step_key,
            other.text == ReferenceAnswer.text,
        )
        return select(revised.c.position, ReferenceAnswer.step_key).where(
            ReferenceAnswer.revision_id == revision_id, ReferenceAnswer.step_key.in_(step_keys), ~is_in_other
        )

    return union(only_in(revised.c.graded, revised.c.present), only_in(revised.c.present, revised.c.graded)).subquery()
