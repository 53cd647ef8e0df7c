"""The task that reads the documents of an upload."""

from sqlalchemy import Engine

from curator_flask.db.tables import Task
from curator_flask.sheets.documents import uploads
from curator_flask.tasks.progress import exit_on_sigterm, make_reporter


def run(engine: Engine, task: Task) -> None:
    exit_on_sigterm()
    uploads.read_files(engine, task.request["upload_id"], make_reporter(engine, task.id))
