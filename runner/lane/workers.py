"""Threads that work for a lane's loop. `ThreadPoolExecutor` and `Event` would add a tenth to a call's cost."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")


class Bell:
    """Wakes the loop."""

    def __init__(self) -> None:
        self._rings: SimpleQueue[None] = SimpleQueue()

    def ring(self) -> None:
        self._rings.put(None)

    def wait_for(self, has_news: Callable[[], bool], seconds: float) -> None:
        """Whoever makes news rings afterwards. A ring for news that was already seen does not end the wait."""
        until = time.monotonic() + seconds
        while True:
            while not self._rings.empty():
                self._rings.get()
            if has_news() or (left := until - time.monotonic()) <= 0:
                return
            with suppress(Empty):
                self._rings.get(timeout=left)


class Errand(Generic[Result]):
    def __init__(self, work: Callable[[], Result], rings: bool) -> None:
        self.rings, self.is_done = rings, False
        self._work = work
        self._crash: BaseException | None = None

    def do(self) -> None:
        try:
            self._result = self._work()
        except BaseException as problem:
            self._crash = problem

    def result(self) -> Result:
        if self._crash:
            raise self._crash
        return self._result


class Workers:
    """A thread is made whenever none is idle, so an errand never waits behind one that was given up on."""

    def __init__(self, bell: Bell) -> None:
        self._bell = bell
        self._errands: SimpleQueue[Errand[Any]] = SimpleQueue()
        self._idle: deque[None] = deque()  # A count that threads can change without a lock.

    def start(self, work: Callable[[], Result], rings: bool = True) -> Errand[Result]:
        self._errands.put(errand := Errand(work, rings))
        if self._idle:
            self._idle.pop()
        else:
            threading.Thread(target=self._serve, daemon=True).start()
        return errand

    def _serve(self) -> None:
        with suppress(OSError):  # On waking, it then does not interrupt the loop, which other lanes may be waiting for.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        while True:
            errand = self._errands.get()
            errand.do()
            self._idle.append(None)
            errand.is_done = True
            if errand.rings:
                self._bell.ring()
            del errand  # Or an idle thread would keep its documents alive.
