"""Counts the documents that each model of a job received in each form: as a file, as page images or as text."""

from collections import Counter
from threading import Lock

from cachetools import LRUCache, cached
from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from curator_flask.db.tables import Job, JobCase, Lane, RevisionFile, StepResult, StepStatus, StoredDocument
from curator_flask.documents import sending
from curator_flask.providers import attachments
from curator_flask.providers.catalogue import SendDocuments
from curator_flask.results import job_counts

FormCounts = Counter[SendDocuments]


@cached(LRUCache(maxsize=200), key=job_counts.fingerprint, lock=Lock())
def load(session: Session, job: Job) -> dict[int, FormCounts]:
    """Return the counts by lane id, over the cases that the lane answered. A job without documents has none."""
    if not any(variable.is_document for variable in job.version.inputs):
        return {}
    return {lane.id: _count_lane(session, job, lane) for lane in job.lanes if not lane.is_recorded}


def _count_lane(session: Session, job: Job, lane: Lane) -> FormCounts:
    """Count a document once for each setting that the lane's steps have. Nearly every lane has one."""
    positions_by_setting: dict[SendDocuments, list[int]] = {}
    for step in lane.steps:
        setting = attachments.find_setting(step.provider, step.parameters)
        positions_by_setting.setdefault(setting, []).append(step.position)
    counts = FormCounts()
    for setting, positions in positions_by_setting.items():
        is_answered = exists().where(
            StepResult.lane_id == lane.id,
            StepResult.case_position == JobCase.position,
            StepResult.step_position.in_(positions),
            StepResult.status == StepStatus.ANSWERED,
        )
        sizes = (StoredDocument.page_count, StoredDocument.scanned_pages)
        query = select(*sizes, func.count()).where(
            JobCase.job_id == job.id,
            RevisionFile.revision_id == JobCase.run_revision_id,
            StoredDocument.sha256 == RevisionFile.sha256,
            is_answered,
        )
        for page_count, scanned_pages, count in session.execute(query.group_by(*sizes)):
            counts[sending.choose_form(setting, page_count > 0, scanned_pages > 0)] += count
    return counts
