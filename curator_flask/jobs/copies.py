"""Finds the cases of a job that are copies of one another. Statistics count each such cluster as one case."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy import null, select
from sqlalchemy.orm import Session

from curator_flask.db.tables import CaseRevision, Job, JobCase
from curator_flask.interpreters import prompts, versions
from curator_flask.names import fold

ROWS_AT_ONCE = 200


def clusters(session: Session, job: Job) -> list[list[int]]:
    """Return the job's case positions, grouped by what the models receive. A case without a copy is a group of one."""
    sent_extras = prompts.sent_extra_names(versions.definition_of(job.version), job.sent_extras)
    rows = session.execute(
        select(JobCase.position, CaseRevision.inputs_digest, CaseRevision.extras if sent_extras else null())
        .where(JobCase.job_id == job.id, CaseRevision.id == JobCase.run_revision_id)
        .order_by(JobCase.position)
        .execution_options(yield_per=ROWS_AT_ONCE)
    )
    groups = defaultdict(list)
    for position, inputs_digest, extras in rows:
        groups[inputs_digest, _digest_of_sent(extras, sent_extras) if extras else None].append(position)
    return list(groups.values())


def cluster_by_case(groups: Iterable[Sequence[int]]) -> dict[int, int]:
    """Number each case's cluster by the position of its first case."""
    return {case: group[0] for group in groups for case in group}


def _digest_of_sent(extras: Mapping[str, str], sent_names: Collection[str]) -> str | None:
    """Hash the extra inputs that reach a model. One that does not, such as a row number, makes no new case."""
    sent = {fold(name): text for name, text in extras.items() if text and fold(name) in sent_names}
    return hashlib.sha256(json.dumps(sent, sort_keys=True).encode()).hexdigest() if sent else None
