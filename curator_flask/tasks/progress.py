"""Tells the pages how far a task has got."""

import time
from collections.abc import Callable

from sqlalchemy import Engine

from curator_flask.core import database, tasks
from curator_flask.core.errors import InputError
from curator_flask.core.language import _

EVERY_S = 0.5


def reporter(engine: Engine, task_id: int) -> Callable[[int], None]:
    last = time.monotonic()

    def report(done: int) -> None:
        nonlocal last
        if time.monotonic() - last >= EVERY_S:
            with database.writing(engine) as session:
                if not tasks.advance(session.connection(), task_id, done):
                    raise InputError(_("The job was deleted."))
            last = time.monotonic()

    return report
