"""Queues and stores the Excel reports that are too large to build during a request. A task builds them."""

import secrets
from typing import BinaryIO

from sqlalchemy import Connection, insert, select
from sqlalchemy.orm import Session

from curator_flask.config import settings
from curator_flask.db.tables import Batch, Job, Lane, ReportPart, Task, TaskKind, TaskState
from curator_flask.lanes import tasks
from curator_flask.results import job_counts
from curator_flask.results.costs import currency
from curator_flask.review import judge_calibration

# A report is stored in the database in parts of this size.
PART_BYTES = 1_000_000


def is_large(session: Session, job: Job) -> bool:
    """Return whether a job's report must be built by a task."""
    return _count_rows(session, job) > settings().max_direct_report_rows


def queue(session: Session, job: Job) -> Task:
    """Return the task that builds a job's report for the current reader, queueing one if need be.

    One for such a reader that is under way, or was built from the job as it still is, is used again.
    """
    request = {"of": _make_fingerprint(session, job)}
    earlier = [
        task for task in tasks.list_for_job(session, job.id, TaskKind.REPORT) if task.reader == tasks.current_reader()
    ]
    for task in earlier:
        if task.state in tasks.OPEN or (task.state == TaskState.DONE and task.request == request):
            return task
    for task in earlier:
        session.delete(task)
    return tasks.queue(session, TaskKind.REPORT, secrets.token_hex(), request, _count_rows(session, job), job_id=job.id)


def is_outdated(session: Session, job: Job, task: Task) -> bool:
    """Return whether anything that the report rests on has changed since the task was queued."""
    return bool(task.request["of"] != _make_fingerprint(session, job))


def add_part(connection: Connection, task: Task, position: int, data: bytes) -> None:
    """Store one part of a report, unless its task is gone."""
    if tasks.advance(connection, task.id, task.total):  # It is gone if its job was deleted meanwhile.
        connection.execute(insert(ReportPart).values(task_id=task.id, position=position, data=data))


def copy_to(session: Session, task: Task, file: BinaryIO) -> None:
    """Write a task's stored report to a file, a part at a time."""
    parts = select(ReportPart.data).filter_by(task_id=task.id).order_by(ReportPart.position)
    file.writelines(session.scalars(parts.execution_options(yield_per=1)))


def _make_fingerprint(session: Session, job: Job) -> str:
    """Return a text that differs whenever the job's report may. It is stored in the task's request."""
    batch = session.get_one(Batch, job.batch_id)
    return repr(
        (
            job_counts.fingerprint(session, job),
            batch.rule,
            batch.monthly_volume,
            batch.fix_cost_nano,
            currency.load(session),
            judge_calibration.load_calibrations(session, job),
        )
    )


def _count_rows(session: Session, job: Job) -> int:
    return sum(session.scalars(select(Lane.finished_steps).filter_by(job_id=job.id)))
