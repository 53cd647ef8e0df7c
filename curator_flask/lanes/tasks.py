"""Queues, claims and ends tasks, such as tries and regrades, which a supervisor runs in processes of their own.

A task may pay for calls, so it is never run twice. One whose process dies has failed, and is not queued again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Connection, select, update
from sqlalchemy.orm import Session

from curator_flask.config import settings
from curator_flask.db.database import Now
from curator_flask.db.records.tasks import TaskReader
from curator_flask.db.tables import Task, TaskKind, TaskState
from curator_flask.i18n import translate
from curator_flask.system import locks

OPEN = (TaskState.QUEUED, TaskState.RUNNING)


@dataclass(frozen=True)
class TaskSurvey:
    """The tasks that a supervisor should start or give up on, oldest first."""

    queued_ids: list[int] = field(default_factory=list)
    # By task id, the lock of each running task whose process is gone, or has let its lease run out.
    dead_locks: dict[int, str] = field(default_factory=dict)


def queue(
    session: Session,
    kind: TaskKind,
    token: str,
    request: dict[str, Any],
    total: int,
    *,
    interpreter_id: int | None = None,
    batch_id: int | None = None,
    job_id: int | None = None,
) -> Task:
    """Queue a task, which is deleted along with the interpreter, batch or job that it is given.

    The same token gives the same task, so a form that is sent twice pays once.
    """
    task = session.scalar(select(Task).filter_by(token=token))
    if task is None:
        task = Task(
            kind=kind,
            token=token,
            reader=current_reader(),
            request=request,
            total=total,
            interpreter_id=interpreter_id,
            batch_id=batch_id,
            job_id=job_id,
        )
        session.add(task)
        session.flush()
    return task


def current_reader() -> TaskReader:
    """Return the language and time zone of whoever is asking, for a task's own process to use."""
    reader = translate.reader.get()
    return TaskReader(reader.language, reader.time_zone)


def list_for_job(session: Session, job_id: int, kind: TaskKind) -> Sequence[Task]:
    """Return the job's tasks of this kind, newest first."""
    return session.scalars(select(Task).filter_by(job_id=job_id, kind=kind).order_by(Task.id.desc())).all()


def find_open(session: Session, job_id: int, kind: TaskKind) -> Task | None:
    """Return the job's newest task of this kind that has not ended."""
    return next((task for task in list_for_job(session, job_id, kind) if task.state in OPEN), None)


def survey_tasks(connection: Connection) -> TaskSurvey:
    open_tasks = select(Task.id, Task.state, Task.lock, Task.lease_until < Now()).where(Task.state.in_(OPEN))
    survey = TaskSurvey()
    for task_id, state, lock, is_expired in connection.execute(open_tasks.order_by(Task.id)).all():
        if state == TaskState.QUEUED:
            survey.queued_ids.append(task_id)
        if lock and (is_expired or locks.is_abandoned(lock)):
            survey.dead_locks[task_id] = lock
    return survey


def list_running(connection: Connection) -> Sequence[int]:
    return connection.scalars(select(Task.id).filter_by(state=TaskState.RUNNING)).all()


def claim(connection: Connection, task_id: int, lock: str) -> bool:
    """Claim a queued task for a new process. Return False if another supervisor got there first, or it was deleted."""
    start_running = (
        update(Task)
        .filter_by(id=task_id, state=TaskState.QUEUED)
        .values(state=TaskState.RUNNING, lock=lock, lease_until=_lease_end())
    )
    return bool(connection.execute(start_running).rowcount)


def advance(connection: Connection, task_id: int, done: int, **columns: Any) -> bool:
    """Record a task's progress, and renew its lease. Return False if the task has been deleted."""
    change = update(Task).filter_by(id=task_id).values(done=done, lease_until=_lease_end(), **columns)
    return bool(connection.execute(change).rowcount)


def end(connection: Connection, task_id: int, state: TaskState, problem: str | None = None) -> None:
    """Record how a running task ended."""
    # A supervisor may take a task for dead just as it finishes. Whichever of the two writes first stands.
    still_running = update(Task).filter_by(id=task_id, state=TaskState.RUNNING)
    connection.execute(still_running.values(state=state, problem=problem, lock=None))


def _lease_end() -> ColumnElement[float]:
    return Now() + settings().lease_s + settings().max_call_s  # A task renews it only between calls.
