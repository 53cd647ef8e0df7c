"""Builds a large Excel report."""

import signal
import tempfile
from functools import partial

from sqlalchemy import Engine

from curator_flask.db import database
from curator_flask.db.retrying import RetryingDatabase
from curator_flask.db.tables import Task
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.jobs.lookup import find_job
from curator_flask.reports import large_reports
from curator_flask.sheets.exports import job_export
from curator_flask.tasks.progress import leave, reporter


def run(engine: Engine, task: Task) -> None:
    signal.signal(signal.SIGTERM, leave)
    store = RetryingDatabase(engine)
    try:
        with tempfile.TemporaryFile() as file:
            with database.reading(engine) as session:
                job_export.write_report(session, find_job(session, task.job_id or 0), file, reporter(engine, task.id))
            file.seek(0)
            for position, data in enumerate(iter(partial(file.read, large_reports.PART_BYTES), b""), 1):
                store.write(partial(large_reports.add_part, task=task, position=position, data=data))
    except OSError as problem:
        raise InputError(_("The report cannot be written: %(cause)s.", cause=problem.strerror)) from None
