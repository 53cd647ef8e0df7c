"""`python -m curator_flask.tasks ID` runs a task that a supervisor has claimed."""

import sys
from importlib import import_module

from sqlalchemy import Engine

from curator_flask.core import database, discreet, language, tasks
from curator_flask.core.errors import InputError
from curator_flask.core.language import _
from curator_flask.core.store import Store
from curator_flask.core.tables import Task, TaskState


def run(engine: Engine, task_id: int) -> None:
    with database.reading(engine) as session:
        task = session.get(Task, task_id)
    if task is None:
        return
    language.use(**task.reader)
    state, problem = TaskState.DONE, None
    try:
        import_module(f"curator_flask.tasks.{task.kind}").run(engine, task)
    except InputError as refusal:
        state, problem = TaskState.FAILED, str(refusal)
    except database.OUT_OF_REACH as outage:
        state, problem = (
            TaskState.FAILED,
            _("The database was out of reach: %(cause)s", cause=database.cause_of(outage)),
        )
    Store(engine).write(lambda connection: tasks.end(connection, task_id, state, problem))


if __name__ == "__main__":
    try:
        run(database.connect(), int(sys.argv[1]))
    except Exception as problem:
        sys.exit(f"Task {sys.argv[1]} crashed\n{discreet.trace(problem)}")
