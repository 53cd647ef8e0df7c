"""The supervisor's loop, which takes back dead lanes, claims queued ones, and starts a process for each."""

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
from curator_flask.lanes import due_work, leases, purge, supervisors
from curator_flask.lanes.leases import Claim
from curator_flask.system import locks
from runner import lane_process, logs
from runner.lane_process import LaneProcess
from runner.logs import log
from runner.screener_processes import ScreenerProcesses
from runner.signals import StopRequest
from runner.task_processes import TaskProcesses
from runner.worker_process import WorkerProcess

POLL_S = 0.25
HEARTBEATS_PER_LEASE = 12
# The supervisor has frozen lanes to watch for, so it never waits long for the database.
LOCK_TIMEOUT_S = 1.0
# At shutdown, how long a process whose lane was taken back has to save its answers before it is killed.
DISOWNED_GRACE_S = 5
# Errors are logged only once they have gone on for this long, and then only now and again.
FIRST_WARNING_AFTER_S = 5
SECONDS_BETWEEN_WARNINGS = 60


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
    """Runs lanes and tasks as child processes. With a `job_id`, it runs that job's lanes alone, and ends with them."""

    def __init__(self, engine: Engine, job_id: int | None, stop: StopRequest) -> None:
        self._reader = engine
        self._writer = database.for_writing(engine, lock_timeout_s=LOCK_TIMEOUT_S)
        self._job_id = job_id
        self._stop = stop
        self._lock = f"supervisor-{secrets.token_hex(8)}"
        # A lane closes its copies of these, or the supervisor's lock would stay held after the supervisor's death.
        self._own_descriptors = [locks.hold(self._lock), stop.wakeup]
        self._children: dict[Claim, LaneProcess] = {}
        # The children that no longer hold their lanes. They do not count towards `max_lanes`.
        self._disowned: set[Claim] = set()
        self._tasks = TaskProcesses(self._reader, self._writer)
        self._screeners = ScreenerProcesses()
        self._workers = [
            WorkerProcess(self._reader, "curator_flask.monitors", due_work.has_monitor_work),
            WorkerProcess(self._reader, "curator_flask.notifications", due_work.has_messages),
        ]
        self._heartbeat_s = settings().lease_s / HEARTBEATS_PER_LEASE
        self._last_heartbeat = -float("inf")
        # When the present unbroken series of heartbeats began.
        self._steady_since = -float("inf")
        self._last_watch = time.monotonic()
        self._warn_at = time.monotonic()
        self._is_needed = True
        self._has_deleted_lanes = False

    def run(self) -> None:
        log.info("Supervisor ready, for up to %s model runs at once", settings().max_lanes)
        while self._is_needed and not self._stop.is_made:
            with self._surviving_errors():
                self._send_heartbeat()
                self._tend()
            if self._is_needed:
                self._wait_and_reap()
        self._shut_down()
        with self._surviving_errors(), self._writer.begin() as connection:
            supervisors.retire(connection, self._lock)
            locks.remove(self._lock)

    @contextmanager
    def _surviving_errors(self) -> Iterator[None]:
        """Swallow an error of the database or the system, so that the next pass of the loop can try again."""
        try:
            yield
            self._warn_at = time.monotonic() + FIRST_WARNING_AFTER_S
        except (DBAPIError, OSError) as problem:
            if time.monotonic() >= self._warn_at:
                cause = database.describe_cause(problem) if isinstance(problem, DBAPIError) else problem
                log.warning("The supervisor will try again: %s", cause)
                self._warn_at = time.monotonic() + SECONDS_BETWEEN_WARNINGS

    def _send_heartbeat(self) -> None:
        """Record that this supervisor is alive, if that is due."""
        if time.monotonic() - self._last_heartbeat < self._heartbeat_s:
            return
        with self._writer.begin() as connection:
            supervisors.record_heartbeat(connection, self._lock, self._job_id)
            self._has_deleted_lanes = purge.has_deleted_lanes(connection)
        now = time.monotonic()
        has_missed_heartbeats = now - self._last_heartbeat > 2 * self._heartbeat_s + 1
        if has_missed_heartbeats:
            self._steady_since = now
        self._last_heartbeat = now

    def _tend(self) -> None:
        """Take back lost lanes, start the processes that have work, and erase a chunk of what was deleted."""
        survey = self._take_back_lost_lanes()
        room = settings().max_lanes - len(self._children.keys() - self._disowned)
        if survey.queued_ids and room > 0:
            self._start_lanes(survey.queued_ids[:room])
        self._screeners.tend(survey.screened_job_ids)
        if self._job_id is None:
            self._tasks.tend()
            for worker in self._workers:
                worker.tend()
        else:
            self._is_needed = bool(survey.queued_ids or survey.running or survey.screened_job_ids)
        if self._has_deleted_lanes:  # From the history's limits, or a deletion that was cut short.
            with self._writer.begin() as connection:
                self._has_deleted_lanes = purge.purge_some(connection)

    def _take_back_lost_lanes(self) -> supervisors.LaneSurvey:
        """Requeue the lanes whose process died or went silent. Return the survey that was made before that."""
        with self._reader.connect() as connection:
            survey = supervisors.survey_lanes(connection, self._job_id)
        for claim in survey.dead:
            self._take_back(claim, is_silent=False)
        # While the database was out of reach no lease could be renewed, so lanes first get time to catch up.
        could_have_renewed = self._last_heartbeat - self._steady_since >= 2 * self._heartbeat_s
        if could_have_renewed:
            for claim in survey.silent:
                self._take_back(claim, is_silent=True)
        # A silent process is not killed: if it wakes, it saves what it has bought.
        self._disowned = self._children.keys() - survey.running
        return survey

    def _take_back(self, claim: Claim, is_silent: bool) -> None:
        with self._writer.begin() as connection:
            was_taken = leases.take_back(connection, claim, only_if_silent=is_silent)
        if was_taken:
            log.warning(
                "Model run %s %s; its saved answers stand", claim.lane_id, "went silent" if is_silent else "died"
            )
            locks.remove(claim.lock)

    def _start_lanes(self, lane_ids: list[int]) -> None:
        """Claim these lanes, and start a process for each one that no other supervisor got first."""
        lock_by_lane = {lane_id: f"lane-{lane_id}-{secrets.token_hex(8)}" for lane_id in lane_ids}
        descriptors: dict[str, int] = {}
        claims: list[Claim] = []
        try:
            # Each lock is held before its claim is written, so no supervisor can take a starting lane for dead.
            for lock in lock_by_lane.values():
                descriptors[lock] = locks.hold(lock)
            # All are claimed before any starts, as those that run would keep the database busy.
            with self._writer.begin() as connection:
                attempts = [leases.claim(connection, lane_id, lock) for lane_id, lock in lock_by_lane.items()]
            claims = [claim for claim in attempts if claim]
            plans = [lane_process.prepare(self._reader, claim.lane_id) for claim in claims]
            for claim, plan in zip(claims, plans, strict=True):
                other_locks = [descriptor for lock, descriptor in descriptors.items() if lock != claim.lock]
                self._children[claim] = LaneProcess(self._reader, claim, plan, [*self._own_descriptors, *other_locks])
                log.info("Model run %s started as process %s", claim.lane_id, self._children[claim].process.pid)
        finally:
            # From here each lock is held by its lane's process alone. A lane that got no process is seen to be dead.
            claimed_locks = {claim.lock for claim in claims}
            for lock, descriptor in descriptors.items():
                os.close(descriptor)
                if lock not in claimed_locks:
                    locks.remove(lock)

    def _wait_and_reap(self) -> None:
        """Wait a moment, or until a child ends or a signal comes. Then forget ended children, and watch the others.

        Exit statuses are ignored: how a lane ended is for the database to say.
        """
        sentinels = [child.process.sentinel for child in self._children.values()]
        if self._stop.wakeup in wait([self._stop.wakeup, *sentinels], POLL_S):
            os.read(self._stop.wakeup, 64)  # Empty the pipe, or the next wait would end at once.
        now = time.monotonic()
        # Bounded, since a long gap means that this process was stopped too.
        elapsed_s = min(now - self._last_watch, POLL_S + LOCK_TIMEOUT_S)
        self._last_watch = now
        for claim, child in list(self._children.items()):
            if child.process.exitcode is None:
                child.watch(elapsed_s)
            else:
                child.process.close()
                del self._children[claim]
                self._disowned.discard(claim)

    def _shut_down(self) -> None:
        """Tell every child to stop, and keep supervising until all have ended."""
        if self._children and self._is_needed:
            log.info("Waiting for the calls in progress. Press Ctrl-C again to quit now and lose their answers")
        self._screeners.stop()
        for worker in self._workers:
            worker.stop()
        grace_ends = time.monotonic() + DISOWNED_GRACE_S
        while self._children or self._tasks:
            self._tasks.stop(self._stop.is_urgent)
            for claim, child in self._children.items():
                is_overdue = claim in self._disowned and time.monotonic() > grace_ends
                child.stop(self._stop.is_urgent or is_overdue)
            with self._surviving_errors():
                self._send_heartbeat()
                self._take_back_lost_lanes()
                self._tasks.tend(may_start=False)
            self._wait_and_reap()
        with self._surviving_errors():
            self._take_back_lost_lanes()  # Those that were killed just now.
