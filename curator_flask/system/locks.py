"""File locks in the data folder. The kernel frees one when its holder dies, so a death is known at once."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from curator_flask.config import settings

# The name of the lock that lanes queue on to write to SQLite.
WRITING = "writing"


def folder() -> Path:
    return settings().home / "locks"


def open_file(name: str) -> int:
    """Open or create a lock's file without taking the lock, and return its descriptor."""
    return os.open(folder() / name, os.O_RDWR | os.O_CREAT, 0o600)


def hold(name: str) -> int:
    """Wait for a lock and take it. It stays held until every copy of the returned descriptor is closed."""
    descriptor = open_file(name)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    return descriptor


@contextmanager
def holding(name: str) -> Iterator[None]:
    """Hold a lock for the length of a `with` block."""
    descriptor = hold(name)
    try:
        yield
    finally:
        os.close(descriptor)


def is_abandoned(name: str) -> bool:
    """Return whether a lock's holder has died, which is so when its file exists and nobody holds it.

    A lock that has no file here belongs to another host, and only its lease can tell.
    """
    try:
        with (folder() / name).open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (FileNotFoundError, BlockingIOError):
        return False
    return True


def remove(name: str) -> None:
    (folder() / name).unlink(missing_ok=True)
