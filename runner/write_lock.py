"""Lanes take turns to write to SQLite. They wait in the kernel, as SQLite's own wait sleeps up to 100 ms at a time."""

import fcntl
import mmap

from curator_flask.system import locks

IDLE, WAITING, WRITING = range(3)


class Turn:
    """Made before the fork, so that the supervisor shares `moves` and can see a lane freeze in its turn."""

    def __init__(self) -> None:
        self._queue: int | None = None
        self._shared = memoryview(mmap.mmap(-1, 8)).cast("Q")

    @property
    def moves(self) -> int:
        """How often it has gone on to the next of its three phases."""
        return self._shared[0]

    def take(self) -> None:
        """Ahead of a `with`, which gives it up again."""
        if self.moves % 3 == WRITING:
            return
        if self._queue is None:
            self._queue = locks.open_file(locks.WRITING)
        self._shared[0] += 1
        fcntl.flock(self._queue, fcntl.LOCK_EX)
        self._shared[0] += 1

    def __enter__(self) -> None:
        self.take()

    def __exit__(self, *_details: object) -> None:
        if self._queue is not None:
            fcntl.flock(self._queue, fcntl.LOCK_UN)
        self._shared[0] += 1
