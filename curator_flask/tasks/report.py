"""The task that builds a large Excel report, and stores it in the database in parts."""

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
from curator_flask.tasks.progress import exit_on_sigterm, make_reporter


def run(engine: Engine, task: Task) -> None:
    exit_on_sigterm()
    retrying_database = RetryingDatabase(engine)
    try:
        with tempfile.TemporaryFile() as file:
            with database.reading(engine) as session:
                job = find_job(session, task.job_id or 0)
                job_export.write_report(session, job, file, make_reporter(engine, task.id))
            file.seek(0)
            position = 1
            while data := file.read(large_reports.PART_BYTES):
                retrying_database.write(partial(large_reports.add_part, task=task, position=position, data=data))
                position += 1
    except OSError as problem:
        raise InputError(_("The report cannot be written: %(cause)s.", cause=problem.strerror)) from None
