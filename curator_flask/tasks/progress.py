"""Tells the pages how far a task has got, and lets the task be stopped cleanly."""

import signal
import time
from collections.abc import Callable

from sqlalchemy import Engine

from curator_flask.db import database
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.lanes import tasks

REPORT_INTERVAL_S = 0.5


def make_reporter(engine: Engine, task_id: int) -> Callable[[int], None]:
    """Return a function that records the task's progress. It may be called often, as it writes only at intervals."""
    last_report = time.monotonic()

    def report(done: int) -> None:
        nonlocal last_report
        if time.monotonic() - last_report >= REPORT_INTERVAL_S:
            with database.writing(engine) as session:
                if not tasks.advance(session.connection(), task_id, done):
                    raise InputError(_("The job was deleted."))
            last_report = time.monotonic()

    return report


def exit_on_sigterm() -> None:
    """Make SIGTERM end the process by an exception, so that what is under way is saved or removed."""

    def exit_once(*_details: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # The supervisor repeats it, which would cut the clean-up short.
        raise SystemExit(1)

    signal.signal(signal.SIGTERM, exit_once)
