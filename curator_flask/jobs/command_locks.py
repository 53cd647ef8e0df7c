"""Tells whether the command that started a job is still waiting for it.

The command holds a file lock, which the kernel frees when the command is killed.
"""

import os

from curator_flask.system import locks

_descriptors: list[int] = []


def hold(job_id: int) -> None:
    """Take the job's lock, until `release` is called or this process ends."""
    _descriptors.append(locks.hold(_lock_name(job_id)))


def release() -> None:
    """Say that this process has stopped waiting."""
    while _descriptors:
        os.close(_descriptors.pop())


def forget(job_id: int) -> None:
    """Remove the lock's file, once the command has seen its job end."""
    locks.remove(_lock_name(job_id))


def is_waiting(job_id: int) -> bool:
    """Return whether a command is alive and waiting for the job."""
    return (locks.folder() / _lock_name(job_id)).exists() and not has_gone(job_id)


def has_gone(job_id: int) -> bool:
    """Return whether a command was waiting for the job, and was interrupted or killed."""
    return locks.is_abandoned(_lock_name(job_id))


def _lock_name(job_id: int) -> str:
    return f"command-{job_id}"
