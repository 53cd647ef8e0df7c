"""One loop: reap children, take back dead lanes, claim queued ones, and start a process for each."""

import os
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import wait

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from curator_flask.config import settings
from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.errors import InputError
from curator_flask.lanes import leases, purge, supervisors
from curator_flask.lanes.leases import Claim
from curator_flask.system import locks
from runner import lane_process, logs
from runner.lane_process import LaneProcess
from runner.logs import log
from runner.signals import StopRequest
from runner.task_processes import TaskProcesses

POLL_S = 0.25
BEATS_PER_LEASE = 12
# It has frozen lanes to watch for, so it never waits long for the database.
TIMEOUT_S = 1.0
DISOWNED_GRACE_S = 5
QUIET_TROUBLE_S, SECONDS_BETWEEN_WARNINGS = 5, 60


def main(job_id: int | None, stop: StopRequest) -> int:
    """Open the database and supervise until told to stop. Return the process's exit status."""
    logs.set_up(quiet=job_id is not None)
    try:
        engine = open_database()
    except InputError as problem:
        print(f"Error: {problem}", file=sys.stderr)
        return 2
    Supervisor(engine, job_id, stop).run()
    return 0


class Supervisor:
    """With a `job_id`, it runs that job alone, and ends when the job has nothing left to run."""

    def __init__(self, engine: Engine, job_id: int | None, stop: StopRequest) -> None:
        self._reader, self._writer = engine, database.for_writing(engine, lock_timeout_s=TIMEOUT_S)
        self._job_id, self._stop = job_id, stop
        self._lock = f"supervisor-{secrets.token_hex(8)}"
        self._own_descriptors = [locks.hold(self._lock), stop.wakeup]
        self._children: dict[Claim, LaneProcess] = {}
        self._disowned: set[Claim] = set()
        self._tasks = TaskProcesses(self._reader, self._writer)
        self._beat_s = settings().lease_s / BEATS_PER_LEASE
        self._last_beat = self._steady_since = -float("inf")
        self._last_watch = self._warn_at = time.monotonic()
        self._is_needed, self._has_leftovers = True, False

    def run(self) -> None:
        log.info("Supervisor ready, for up to %s lanes", settings().max_lanes)
        while self._is_needed and not self._stop.is_made:
            with self._outlasting_trouble():
                self._beat()
                self._tend()
            if self._is_needed:
                self._reap()
        self._shut_down()
        with self._outlasting_trouble(), self._writer.begin() as connection:
            supervisors.retire(connection, self._lock)
            locks.remove(self._lock)

    @contextmanager
    def _outlasting_trouble(self) -> Iterator[None]:
        try:
            yield
            self._warn_at = time.monotonic() + QUIET_TROUBLE_S
        except (DBAPIError, OSError) as problem:
            if time.monotonic() >= self._warn_at:
                cause = database.cause_of(problem) if isinstance(problem, DBAPIError) else problem
                log.warning("The supervisor will try again: %s", cause)
                self._warn_at = time.monotonic() + SECONDS_BETWEEN_WARNINGS

    def _beat(self) -> None:
        if time.monotonic() - self._last_beat < self._beat_s:
            return
        with self._writer.begin() as connection:
            supervisors.beat(connection, self._lock, self._job_id)
            self._has_leftovers = purge.has_deleted_lanes(connection)
        now = time.monotonic()
        if now - self._last_beat > 2 * self._beat_s + 1:
            self._steady_since = now
        self._last_beat = now

    def _tend(self) -> None:
        found = self._take_back_lost_lanes()
        room = settings().max_lanes - len(self._children.keys() - self._disowned)
        if found.queued and room > 0:
            self._start(found.queued[:room])
        if self._job_id is None:
            self._tasks.tend()
        else:
            self._is_needed = bool(found.queued or found.held)
        if self._has_leftovers:  # From the history's limits, or a deletion that was cut short.
            with self._writer.begin() as connection:
                self._has_leftovers = purge.purge_some(connection)

    def _take_back_lost_lanes(self) -> supervisors.Survey:
        with self._reader.connect() as connection:
            found = supervisors.survey(connection, self._job_id)
        # While the database was out of reach no lease could be renewed, so lanes first get time to catch up.
        leases_are_telling = self._last_beat - self._steady_since >= 2 * self._beat_s
        for claim in found.dead + (found.silent if leases_are_telling else []):
            with self._writer.begin() as connection:
                taken = leases.take_back(connection, claim, only_if_silent=claim not in found.dead)
            if taken:
                fate = "died" if claim in found.dead else "went silent"
                log.warning("Lane %s %s; its saved answers stand", claim.lane_id, fate)
                locks.remove(claim.lock)
        # A silent process is not killed: if it wakes, it saves what it has bought.
        self._disowned = self._children.keys() - found.held
        return found

    def _start(self, lane_ids: list[int]) -> None:
        """All are claimed before any starts, as those that run would keep the database busy."""
        names = {lane_id: f"lane-{lane_id}-{secrets.token_hex(8)}" for lane_id in lane_ids}
        descriptors: dict[str, int] = {}
        claims: list[Claim] = []
        try:
            for lock in names.values():
                descriptors[lock] = locks.hold(lock)
            with self._writer.begin() as connection:
                won = [leases.claim(connection, lane_id, lock) for lane_id, lock in names.items()]
            claims = [claim for claim in won if claim]
            plans = [lane_process.prepare(self._reader, claim.lane_id) for claim in claims]
            for claim, plan in zip(claims, plans, strict=True):
                others = [descriptor for lock, descriptor in descriptors.items() if lock != claim.lock]
                self._children[claim] = LaneProcess(self._reader, claim, plan, [*self._own_descriptors, *others])
                log.info("Lane %s started as process %s", claim.lane_id, self._children[claim].process.pid)
        finally:
            for lock, descriptor in descriptors.items():
                os.close(descriptor)
                if all(claim.lock != lock for claim in claims):
                    locks.remove(lock)

    def _reap(self) -> None:
        """Waits a moment, or until a child ends or a signal comes. How a lane ended is for the database to say."""
        sentinels = [child.process.sentinel for child in self._children.values()]
        if self._stop.wakeup in wait([self._stop.wakeup, *sentinels], POLL_S):
            os.read(self._stop.wakeup, 64)
        # Bounded, since a long gap means that this process was stopped too.
        seconds, self._last_watch = min(time.monotonic() - self._last_watch, POLL_S + TIMEOUT_S), time.monotonic()
        for claim, child in list(self._children.items()):
            if child.process.exitcode is None:
                child.watch(seconds)
            else:
                child.process.close()
                del self._children[claim]
                self._disowned.discard(claim)

    def _shut_down(self) -> None:
        if self._children and self._is_needed:
            log.info("Saving the calls in flight. Press Ctrl-C again to give them up")
        grace_ends = time.monotonic() + DISOWNED_GRACE_S
        while self._children or self._tasks:
            self._tasks.stop(self._stop.is_urgent)
            for claim, child in self._children.items():
                child.stop(self._stop.is_urgent or (claim in self._disowned and time.monotonic() > grace_ends))
            with self._outlasting_trouble():
                self._beat()
                self._take_back_lost_lanes()
                self._tasks.tend(may_start=False)
            self._reap()
        with self._outlasting_trouble():
            self._take_back_lost_lanes()
