"""Whether the command that started a job is still waiting for it. The kernel frees its lock when it is killed."""

import os

from curator_flask.system import locks

_descriptors: list[int] = []


def hold(job_id: int) -> None:
    """Take the job's lock, until `release` is called or this process ends."""
    _descriptors.append(locks.hold(_name(job_id)))


def release() -> None:
    """Say that this process has stopped waiting."""
    while _descriptors:
        os.close(_descriptors.pop())


def forget(job_id: int) -> None:
    """Remove the lock's file, once the command has seen its job end."""
    locks.remove(_name(job_id))


def is_waiting(job_id: int) -> bool:
    return (locks.folder() / _name(job_id)).exists() and not has_gone(job_id)


def has_gone(job_id: int) -> bool:
    """Whether a command was waiting for the job, and was interrupted or killed."""
    return locks.is_abandoned(_name(job_id))


def _name(job_id: int) -> str:
    return f"command-{job_id}"
