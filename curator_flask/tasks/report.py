"""Builds a large Excel report."""

import signal
import tempfile
from functools import partial

from sqlalchemy import Engine

from curator_flask.core import database, reports
from curator_flask.core.errors import InputError
from curator_flask.core.job_lookup import find_job
from curator_flask.core.language import _
from curator_flask.core.store import Store
from curator_flask.core.tables import Task
from curator_flask.sheets import export
from curator_flask.tasks.progress import leave, reporter


def run(engine: Engine, task: Task) -> None:
    signal.signal(signal.SIGTERM, leave)
    store = Store(engine)
    try:
        with tempfile.TemporaryFile() as file:
            with database.reading(engine) as session:
                export.write_report(session, find_job(session, task.job_id or 0), file, reporter(engine, task.id))
            file.seek(0)
            for position, data in enumerate(iter(partial(file.read, reports.PART_BYTES), b""), 1):
                store.write(partial(reports.add_part, task=task, position=position, data=data))
    except OSError as problem:
        raise InputError(_("The report cannot be written: %(cause)s.", cause=problem.strerror)) from None
