"""The tables of long work other than lanes: tryouts, reports, regrades and the reading of documents."""

from enum import StrEnum
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from curator_flask.db.records.base import RecordJson
from curator_flask.db.records.tasks import TaskReader
from curator_flask.db.tables.base import IDS_NEVER_REUSED, Base, Created, Id, choice, owner


class TaskKind(StrEnum):
    TRYOUT = "tryout"
    REPORT = "report"
    REGRADE = "regrade"
    DOCUMENTS = "documents"


class TaskState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class Task(Base):
    """One piece of long work that runs in its own process. It is deleted with whatever its documents came from."""

    __tablename__ = "tasks"
    __table_args__ = IDS_NEVER_REUSED

    id: Mapped[Id]
    kind: Mapped[TaskKind] = choice(TaskKind)
    # Identifies the request for it, so that asking twice gives the same task.
    token: Mapped[str] = mapped_column(unique=True)
    interpreter_id: Mapped[int | None] = owner("interpreters")
    batch_id: Mapped[int | None] = owner("batches")
    job_id: Mapped[int | None] = owner("jobs", index=True)
    state: Mapped[TaskState] = choice(TaskState, default=TaskState.QUEUED, index=True)
    # These two mean what they do in `Lane`.
    lock: Mapped[str | None]
    lease_until: Mapped[float | None]
    # Its progress: `done` units of work out of `total`.
    done: Mapped[int] = mapped_column(default=0)
    total: Mapped[int]
    # Why it failed. A failed task without one is a process that died.
    problem: Mapped[str | None]
    created_at: Mapped[Created]
    reader: Mapped[TaskReader] = mapped_column(RecordJson(TaskReader))
    # What it is to do, and what it has produced. Their shapes depend on `kind`.
    request: Mapped[dict[str, Any]]
    result: Mapped[list[Any] | None]


class ReportPart(Base):
    """A piece of a task's Excel report. It is kept here, since the task may run on another host than the pages."""

    __tablename__ = "report_parts"

    task_id: Mapped[int] = owner("tasks", primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]
