"""Long work other than lanes, which a supervisor runs in a process of its own. A task is never run twice."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, select, update
from sqlalchemy.orm import Session

from curator_flask.config import settings
from curator_flask.db.database import Now
from curator_flask.db.records.tasks import TaskReader
from curator_flask.db.tables import Task, TaskKind, TaskState
from curator_flask.i18n import translate
from curator_flask.system import locks

OPEN = (TaskState.QUEUED, TaskState.RUNNING)


def queue(session: Session, kind: TaskKind, token: str, request: dict[str, Any], total: int, **owners: Any) -> Task:
    """Asking again with the same token gives the same task."""
    task = session.scalar(select(Task).filter_by(token=token))
    if task is None:
        task = Task(kind=kind, token=token, reader=current_reader(), request=request, total=total, **owners)
        session.add(task)
        session.flush()
    return task


def current_reader() -> TaskReader:
    """Return the language and time zone of whoever is asking, for a task's own process to use."""
    reader = translate.reader.get()
    return TaskReader(reader.language, reader.time_zone)


def list_for_job(session: Session, job_id: int, kind: TaskKind) -> Sequence[Task]:
    """Newest first."""
    return session.scalars(select(Task).filter_by(job_id=job_id, kind=kind).order_by(Task.id.desc())).all()


def find_open(session: Session, job_id: int, kind: TaskKind) -> Task | None:
    """Return the job's newest task of this kind that has not ended."""
    return next((task for task in list_for_job(session, job_id, kind) if task.state in OPEN), None)


def survey(connection: Connection) -> tuple[list[int], list[tuple[int, str]]]:
    """The queued tasks, oldest first, and the running ones whose process is gone, each with its lock."""
    columns = select(Task.id, Task.state, Task.lock, Task.lease_until < Now()).where(Task.state.in_(OPEN))
    rows: Sequence[Any] = connection.execute(columns.order_by(Task.id)).all()
    queued = [task_id for task_id, state, _lock, _expired in rows if state == TaskState.QUEUED]
    return queued, [
        (task_id, lock) for task_id, _state, lock, expired in rows if lock and (expired or locks.is_abandoned(lock))
    ]


def list_running(connection: Connection) -> Sequence[int]:
    return connection.scalars(select(Task.id).filter_by(state=TaskState.RUNNING)).all()


def claim(connection: Connection, task_id: int, lock: str) -> bool:
    running = {"state": TaskState.RUNNING, "lock": lock, "lease_until": _lease()}
    return bool(connection.execute(update(Task).filter_by(id=task_id, state=TaskState.QUEUED).values(running)).rowcount)


def advance(connection: Connection, task_id: int, done: int, **values: Any) -> bool:
    """False when the task has been deleted."""
    change = update(Task).filter_by(id=task_id).values(done=done, lease_until=_lease(), **values)
    return bool(connection.execute(change).rowcount)


def end(connection: Connection, task_id: int, state: TaskState, problem: str | None = None) -> None:
    ended = {"state": state, "problem": problem, "lock": None}
    connection.execute(update(Task).filter_by(id=task_id, state=TaskState.RUNNING).values(ended))


def _lease() -> Any:
    return Now() + settings().lease_s + settings().max_call_s  # A task renews it only between calls.
