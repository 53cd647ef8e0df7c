"""The file lock on which lanes queue to write to SQLite.

The kernel wakes the next lane at once, whereas SQLite's own wait sleeps for up to 100 ms at a time.
"""

import fcntl
import mmap
from enum import IntEnum

from curator_flask.system import locks


class Phase(IntEnum):
    """What a lane is doing about the lock. It goes through these in order, again and again."""

    IDLE = 0
    WAITING = 1
    WRITING = 2


class WriteLock:
    """One lane's hold on the lock. It is made before the fork, so that the supervisor can see its lane freeze."""

    def __init__(self) -> None:
        self._descriptor: int | None = None
        self._counter = memoryview(mmap.mmap(-1, 8)).cast("Q")  # One integer, in memory that a fork shares.

    @property
    def phase_changes(self) -> int:
        """How often the lane has moved on to its next phase. It stays the same while the lane is frozen."""
        return self._counter[0]

    @property
    def phase(self) -> Phase:
        return Phase(self.phase_changes % len(Phase))

    def acquire(self) -> None:
        """Wait for the lock. This may be called early: the next `with` block then only releases it."""
        if self.phase == Phase.WRITING:
            return
        if self._descriptor is None:
            self._descriptor = locks.open_file(locks.WRITING)
        self._next_phase()
        fcntl.flock(self._descriptor, fcntl.LOCK_EX)
        self._next_phase()

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_details: object) -> None:
        if self._descriptor is not None:
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)
        self._next_phase()

    def _next_phase(self) -> None:
        self._counter[0] += 1
