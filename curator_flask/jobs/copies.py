"""Groups the cases of a job that are copies of one another. Statistics count each such cluster as one case."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import copies
from curator_flask.db.tables import CaseRevision, Job, JobCase
from curator_flask.interpreters import wordings


def load_clusters(session: Session, job: Job) -> list[list[int]]:
    """Return the job's case positions, grouped by what the models receive. A case without a copy is a group of one."""
    sent_names = wordings.sent_extra_names(job)
    positions = (
        select(JobCase.position)
        .where(JobCase.job_id == job.id, CaseRevision.id == JobCase.run_revision_id)
        .order_by(JobCase.position)
    )
    groups = defaultdict(list)
    for position, copy_key in copies.load_keys(session, positions, sent_names).items():
        groups[copy_key].append(position)
    return list(groups.values())


def cluster_by_case(groups: Iterable[Sequence[int]]) -> dict[int, int]:
    """Number each case's cluster by the position of its first case."""
    return {case: group[0] for group in groups for case in group}
