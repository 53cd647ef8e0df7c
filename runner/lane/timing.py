"""Measures a model's duration, leaving out the time that the machine took: freezes, and waits for the database."""

import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

TICK_S = 0.5
SHORTEST_FREEZE_S = 2.5
# A read or a write that takes longer than this was held up by the database.
SHORTEST_DATABASE_WAIT_S = 0.5


class FreezeAwareClock:
    """A clock that stands still while the process does, as after Ctrl-Z or on a paused machine.

    A thread reads it twice a second, so a long gap between two readings means that the process was frozen.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last_read_at = time.monotonic()
        self._frozen_s = 0.0
        threading.Thread(target=self._keep_reading, daemon=True).start()

    def now(self) -> float:
        with self._lock:
            moment = time.monotonic()
            gap_s = moment - self._last_read_at
            if gap_s > SHORTEST_FREEZE_S:
                self._frozen_s += gap_s
            self._last_read_at = moment
            return moment - self._frozen_s

    def total_frozen_s(self) -> float:
        self.now()  # Notices a freeze that has only just ended.
        return self._frozen_s

    def _keep_reading(self) -> None:
        while True:
            time.sleep(TICK_S)
            self.now()


class Stopwatch:
    """Counts a lane's running time, one lap for each transaction."""

    def __init__(self, clock: FreezeAwareClock, slots_ready_at: Callable[[], list[float]]) -> None:
        """`slots_ready_at` gives the moment from which each slot in use had only the database to wait for."""
        self._clock = clock
        self._slots_ready_at = slots_ready_at
        self._counted_until = clock.now()
        # The share of the present lap that is the model's. It is below 1 while slots wait for a judge.
        self.counted_share = 1.0

    def lap(self) -> float:
        """Return the model's seconds since the last lap."""
        now = self._clock.now()
        seconds = (now - self._counted_until) * self.counted_share
        self._counted_until = now
        return seconds

    @contextmanager
    def excluding_database_wait(self) -> Iterator[None]:
        """Leave out the time by which the block held the average slot up. A slot that was calling was not held up."""
        started_at = self._clock.now()
        yield
        waited_s = self._clock.now() - started_at
        if waited_s > SHORTEST_DATABASE_WAIT_S:
            now = time.monotonic()
            held_up_s = [min(max(now - ready_at, 0), waited_s) for ready_at in self._slots_ready_at()]
            self._counted_until += statistics.fmean(held_up_s) if held_up_s else waited_s
