"""Loads cases as a job has them: the inputs that were run, with the references and tags that it grades against."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import revisions
from curator_flask.batches.cases import CaseContent
from curator_flask.db.tables import CaseRevision, Job, JobCase
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition


@dataclass(frozen=True)
class FrozenCase:
    """A case as one job has it, whatever has happened to it in the batch since."""

    case_id: int
    graded_revision_id: int
    content: CaseContent


def load_many(
    session: Session, job: Job, positions: Collection[int], definition: Definition | None = None
) -> dict[int, FrozenCase]:
    """Return these cases by position, under the names of the job's own version unless another is given."""
    definition = definition or versions.load_definition(job.version)
    rows = session.execute(
        select(JobCase.__table__).where(JobCase.job_id == job.id, JobCase.position.in_(positions))
    ).all()
    revision_ids = {row.run_revision_id for row in rows} | {row.graded_revision_id for row in rows}
    stored = revisions.load_by_id(session, list(revision_ids))
    cases = {}
    for row in rows:
        graded = stored[row.graded_revision_id]
        combined = replace(stored[row.run_revision_id], references=graded.references, tags=graded.tags)
        cases[row.position] = FrozenCase(row.case_id, row.graded_revision_id, combined.content(definition))
    return cases


def load_one(session: Session, job: Job, position: int) -> FrozenCase:
    return load_many(session, job, [position])[position]


def load_labels(session: Session, job: Job, positions: Collection[int]) -> dict[int, str]:
    conditions = (JobCase.job_id == job.id, JobCase.position.in_(positions), CaseRevision.id == JobCase.run_revision_id)
    return dict(session.execute(select(JobCase.position, CaseRevision.label).where(*conditions)).all())
