"""`python -m curator_flask.tasks ID` runs a task that a supervisor has claimed."""

import sys
from importlib import import_module

from sqlalchemy import Engine

from curator_flask.db import database, log_redaction
from curator_flask.db.retrying import RetryingDatabase
from curator_flask.db.tables import Task, TaskState
from curator_flask.errors import InputError
from curator_flask.i18n import translate
from curator_flask.i18n.translate import _
from curator_flask.lanes import tasks


def run(engine: Engine, task_id: int) -> None:
    """Run a task, and record how it ended. After an unexpected error, it is the supervisor that records a failure."""
    with database.reading(engine) as session:
        task = session.get(Task, task_id)
    if task is None:
        return
    translate.set_reader(task.reader.language, task.reader.time_zone)
    problem = None
    try:
        import_module(f"curator_flask.tasks.{task.kind}").run(engine, task)
    except InputError as refusal:
        problem = str(refusal)
    except database.DATABASE_UNAVAILABLE as outage:
        problem = _("The database could not be reached: %(cause)s", cause=database.describe_cause(outage))
    state = TaskState.DONE if problem is None else TaskState.FAILED
    RetryingDatabase(engine).write(lambda connection: tasks.end(connection, task_id, state, problem))


if __name__ == "__main__":
    try:
        run(database.connect(), int(sys.argv[1]))
    except Exception as problem:
        sys.exit(f"Task {sys.argv[1]} crashed\n{log_redaction.format_traceback(problem)}")
