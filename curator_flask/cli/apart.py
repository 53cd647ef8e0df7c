"""Does one piece of work in a short-lived copy of this process, which takes the memory that it used with it."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TypeVar

import click

from curator_flask.core import database
from curator_flask.core.errors import InputError

Done = TypeVar("Done")


def call(work: Callable[[], Done]) -> Done:
    """Returns what `work` does, or raises its refusal. No database connection may be open: none can cross a fork."""
    ours, theirs = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=_answer, args=(work, theirs), daemon=True)
    with ours:
        with theirs:
            child.start()
        try:
            outcome: Done | Exception = ours.recv()
        except EOFError:
            child.join()
            raise click.ClickException(f"A part of this command ended early, with status {child.exitcode}.") from None
    child.join()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _answer(work: Callable[[], object], line: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        line.send(work())
    except InputError as problem:
        line.send(InputError(str(problem)))
    except database.OUT_OF_REACH as problem:
        line.send(problem)


def _end_with_parent() -> None:
    """Or a command that was killed could still start a job."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
