"""Large Excel reports, which a task builds into the data folder."""

import secrets
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.core import calibration, counting, tasks
from curator_flask.core.settings import settings
from curator_flask.core.tables import Batch, Job, Lane, Task, TaskKind, TaskState


def is_large(session: Session, job: Job) -> bool:
    return _size(session, job) > settings().max_direct_report_rows


def queue(session: Session, job: Job) -> Task:
    """One that is under way, or built from the job as it still is, is used again."""
    request, earlier = {"of": _basis(session, job)}, tasks.of_job(session, job.id, TaskKind.REPORT)
    for task in earlier:
        if task.state in tasks.OPEN or (
            task.state == TaskState.DONE and task.request == request and path_of(task).exists()
        ):
            return task
    for task in earlier:
        session.delete(task)
    remove_files(job.id)
    return tasks.queue(session, TaskKind.REPORT, secrets.token_hex(), request, _size(session, job), job_id=job.id)


def is_outdated(session: Session, job: Job, task: Task) -> bool:
    return bool(task.request["of"] != _basis(session, job))


def path_of(task: Task) -> Path:
    return settings().home / "reports" / f"{task.job_id}-{task.id}.xlsx"


def remove_files(job_id: int) -> None:
    for path in (settings().home / "reports").glob(f"{job_id}-*"):
        path.unlink(missing_ok=True)


def _basis(session: Session, job: Job) -> str:
    batch = session.get_one(Batch, job.batch_id)
    return repr(
        (
            counting.fingerprint(session, job),
            batch.rule,
            batch.monthly_volume,
            batch.fix_cost_nano,
            calibration.of_job(session, job),
        )
    )


def _size(session: Session, job: Job) -> int:
    return sum(session.scalars(select(Lane.finished_steps).filter_by(job_id=job.id)))
