"""Starts the child processes that a command needs, and ends them when it ends."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import click

from curator_flask.jobs import command_locks

# -P keeps the working folder off the path, where a user's runner.py would be taken for ours.
SUPERVISOR_COMMAND = [sys.executable, "-P", "-m", "runner"]
STANDARD_ERROR = 2  # The file descriptor.
PR_SET_PDEATHSIG = 1  # From <linux/prctl.h>.
SECONDS_BEFORE_EXPLAINING_WAIT = 2

Process = subprocess.Popen[bytes]


def start_supervisor(job_id: int | None = None) -> Process:
    """Start a supervisor for one job, or for all jobs. It ends by itself if this process is killed."""
    command = [*SUPERVISOR_COMMAND, "--parent", str(os.getpid())]
    if job_id is not None:
        command += ["--job", str(job_id)]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=STANDARD_ERROR)


def end_with_parent() -> None:
    """Ask the kernel to send SIGTERM to the calling process when its parent dies."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


@contextmanager
def ended_afterwards() -> Iterator[list[Process]]:
    """Give a list, and end the processes in it on leaving. Meanwhile SIGTERM and SIGHUP act as Ctrl-C does."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Under nohup it stays ignored.
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    processes: list[Process] = []
    try:
        yield processes
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        command_locks.release()  # Saving the calls in flight can take minutes, and the job may be run again meanwhile.
        _end(processes)


def _end(processes: Sequence[Process]) -> None:
    """Ask the processes to end, and wait until they have. A further Ctrl-C tells them to give up their calls."""
    signal_to_send = signal.SIGTERM
    seconds_waited = 0
    while alive := [process for process in processes if process.poll() is None]:
        try:
            if seconds_waited == SECONDS_BEFORE_EXPLAINING_WAIT:
                with suppress(OSError):  # The terminal may be gone.
                    click.echo(
                        "Waiting for the calls in progress. Press Ctrl-C again to quit now and lose their answers.",
                        err=True,
                    )
            for process in alive:
                process.send_signal(signal_to_send)
            with suppress(subprocess.TimeoutExpired):
                alive[0].wait(1)
        except KeyboardInterrupt:
            signal_to_send = signal.SIGQUIT
        seconds_waited += 1
