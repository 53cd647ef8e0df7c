"""Copies of this process. They start at once, as they share the libraries that it has loaded.

No database connection may be open, and no thread running, when one is made: neither can cross a fork.
"""

import atexit
import ctypes
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

import click

from curator_flask.core.errors import InputError

PR_SET_PDEATHSIG = 1


def end_with_parent() -> None:
    """Called in a new child, for a program that does not itself notice when this process is killed."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


class Copy:
    """Runs `work`, and is then handled like a `subprocess.Popen`."""

    def __init__(self, work: Callable[[], object]) -> None:
        self._process = multiprocessing.get_context("fork").Process(target=work)
        self._process.start()
        atexit.register(self.send_signal, signal.SIGTERM)  # Or `multiprocessing` would wait for it at the exit.

    def poll(self) -> int | None:
        return self._process.exitcode

    def wait(self, timeout: float | None = None) -> None:
        self._process.join(timeout)

    def send_signal(self, number: int) -> None:
        if self._process.pid and self.poll() is None:
            os.kill(self._process.pid, number)

    def kill(self) -> None:
        self._process.kill()


@contextmanager
def ahead(work: Callable[[], Iterator[object]]) -> Iterator[Callable[[], Any]]:
    """Starts `work` in a copy. Gives a function that waits for the next thing that it yields, or raises its refusal."""
    ours, theirs = multiprocessing.Pipe(duplex=False)

    def send_all() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        end_with_parent()
        ours.close()
        with suppress(BrokenPipeError):
            _send(work, theirs)

    def receive() -> Any:
        try:
            outcome = ours.recv()
        except (EOFError, OSError):
            copy.wait()
            raise click.ClickException(f"A part of this command ended early, with status {copy.poll()}.") from None
        if isinstance(outcome, InputError):
            raise outcome
        return outcome

    with theirs:
        copy = Copy(send_all)
    try:
        yield receive
    finally:
        copy.kill()
        copy.wait()
        ours.close()


def _send(work: Callable[[], Iterator[object]], line: Connection) -> None:
    try:
        for each in work():
            line.send(each)
    except InputError as problem:
        line.send(InputError(str(problem)))
