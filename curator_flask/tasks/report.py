"""Builds a large Excel report."""

import signal

from sqlalchemy import Engine

from curator_flask.core import database, jobs, reports
from curator_flask.core.tables import Task
from curator_flask.sheets import export
from curator_flask.tasks.progress import leave, reporter


def run(engine: Engine, task: Task) -> None:
    signal.signal(signal.SIGTERM, leave)
    path = reports.path_of(task)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with database.reading(engine) as session:
        export.export_job(session, jobs.find(session, task.job_id or 0), path, reporter(engine, task.id))
    with database.reading(engine) as session:
        if session.get(Task, task.id) is None:  # Its job was deleted meanwhile.
            path.unlink(missing_ok=True)
