"""One loop: reap children, take back dead lanes, claim queued ones, and start a process for each."""

import os
import secrets
import time
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from sqlalchemy import Engine
from sqlalchemy.exc import OperationalError

from curator_flask.core import database, leases, locks, supervisors
from curator_flask.core.leases import Claim
from curator_flask.core.settings import settings
from runner import lane_process
from runner.logs import log
from runner.processes import CONTEXT, Descriptor
from runner.signals import StopRequest
from runner.task_processes import TaskProcesses

POLL_S = 0.25
BEATS_PER_LEASE = 12


class Supervisor:
    def __init__(self, engine: Engine, job_id: int | None, stop: StopRequest) -> None:
        self._reader, self._writer = engine, database.for_writing(engine)
        self._job_id, self._stop = job_id, stop
        self._lock = f"supervisor-{secrets.token_hex(8)}"
        self._children: dict[Claim, BaseProcess] = {}
        self._disowned: set[Claim] = set()
        self._tasks = TaskProcesses(engine)
        self._beat_s = settings().lease_s / BEATS_PER_LEASE
        self._last_beat = self._steady_since = -float("inf")

    def run(self) -> None:
        with locks.holding(self._lock):
            log.info("Supervisor ready, for up to %s lanes", settings().max_lanes)
            while not self._stop.is_made:
                try:
                    self._beat()
                    self._tend()
                except (OperationalError, OSError, EOFError) as problem:
                    log.warning("The supervisor will try again: %s", getattr(problem, "orig", problem))
                self._reap()
            self._shut_down()
        with suppress(OperationalError), self._writer.begin() as connection:
            supervisors.retire(connection, self._lock)

    def _beat(self) -> None:
        if time.monotonic() - self._last_beat < self._beat_s:
            return
        with self._writer.begin() as connection:
            supervisors.beat(connection, self._lock, self._job_id)
        now = time.monotonic()
        if now - self._last_beat > 2 * self._beat_s + 1:
            self._steady_since = now
        self._last_beat = now

    def _tend(self) -> None:
        found = self._take_back_lost_lanes()
        for lane_id in found.queued[: settings().max_lanes - len(self._children.keys() - self._disowned)]:
            self._start(lane_id)
        if self._job_id is None:
            self._tasks.tend()

    def _take_back_lost_lanes(self) -> supervisors.Survey:
        with self._reader.connect() as connection:
            found = supervisors.survey(connection, self._job_id)
        # While the database was out of reach no lease could be renewed, so lanes first get time to catch up.
        leases_are_telling = self._last_beat - self._steady_since >= 2 * self._beat_s
        for claim in found.dead + (found.silent if leases_are_telling else []):
            with self._writer.begin() as connection:
                taken = leases.take_back(connection, claim)
            if taken:
                log.warning(
                    "Lane %s %s; its saved answers stand",
                    claim.lane_id,
                    "died" if claim in found.dead else "went silent",
                )
            # A silent process is not killed: if it wakes, it saves what it has bought.
            self._disowned |= {claim} & self._children.keys()
            locks.remove(claim.lock)
        return found

    def _start(self, lane_id: int) -> None:
        lock = f"lane-{lane_id}-{secrets.token_hex(8)}"
        descriptor, claim = locks.hold(lock), None
        try:
            with self._writer.begin() as connection:
                claim = leases.claim(connection, lane_id, lock)
            if claim:
                arguments = (claim, Descriptor(descriptor), self._job_id is not None)
                process = CONTEXT.Process(target=lane_process.main, args=arguments, name=f"lane-{lane_id}")
                process.start()
                self._children[claim] = process
                log.info("Lane %s started as process %s", lane_id, process.pid)
        finally:
            os.close(descriptor)
            if not claim:
                locks.remove(lock)

    def _reap(self) -> None:
        """Waits a moment, or until a child ends or a signal comes. How a lane ended is for the database to say."""
        sentinels = [process.sentinel for process in self._children.values()]
        if self._stop.wakeup in wait([self._stop.wakeup, *sentinels], POLL_S):
            os.read(self._stop.wakeup, 64)
        for claim, process in list(self._children.items()):
            if process.exitcode is not None:
                process.close()
                del self._children[claim]
                self._disowned.discard(claim)

    def _shut_down(self) -> None:
        if self._children:
            log.info("Saving the calls in flight. Press Ctrl-C again to give them up")
        while self._children or self._tasks:
            self._tasks.stop(self._stop.is_urgent)
            for claim, process in self._children.items():
                if self._stop.is_urgent or claim in self._disowned:
                    process.kill()
                else:
                    process.terminate()  # Each time round, as a lane that is only starting misses it.
            with suppress(OperationalError):
                self._beat()
                self._take_back_lost_lanes()
                self._tasks.tend(may_start=False)
            self._reap()
        with suppress(OperationalError):
            self._take_back_lost_lanes()
