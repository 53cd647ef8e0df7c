"""Tells the pages how far a task has got."""

import signal
import time
from collections.abc import Callable

from sqlalchemy import Engine

from curator_flask.db import database
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.lanes import tasks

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


def leave(*_details: object) -> None:
    """By an exception, and only once, so that what is under way is saved or removed."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise SystemExit(1)
