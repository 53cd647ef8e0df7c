"""The processes that commands start, and end again."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import click

# -P keeps the working folder off the path, where a user's runner.py would be taken for ours.
SUPERVISOR = [sys.executable, "-P", "-m", "runner"]
Process = subprocess.Popen[bytes]


def start_supervisor(job_id: int | None = None) -> Process:
    """It ends by itself if this process is killed."""
    scope = [] if job_id is None else ["--job", str(job_id)]
    command = [*SUPERVISOR, "--parent", str(os.getpid()), *scope]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sys.stderr)


@contextmanager
def ended_afterwards() -> Iterator[list[Process]]:
    """Ends the processes put in the list. Meanwhile SIGTERM and a closed terminal act as Ctrl-C does."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup means it.
            signal.signal(number, signal.default_int_handler)
    processes: list[Process] = []
    try:
        yield processes
    finally:
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        _end(processes)


def _end(processes: Sequence[Process]) -> None:
    request, seconds = signal.SIGTERM, 0
    while alive := [process for process in processes if process.poll() is None]:
        try:
            if seconds == 2:
                with suppress(OSError):  # The terminal may be gone.
                    click.echo("Waiting to save the calls in flight. Press Ctrl-C again to give them up.", err=True)
            for process in alive:
                process.send_signal(request)
            with suppress(subprocess.TimeoutExpired):
                alive[0].wait(1)
        except KeyboardInterrupt:
            request = signal.SIGQUIT
        seconds += 1
