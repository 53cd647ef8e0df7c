"""Starts, watches and stops a lane's process.

The process is a fork of the supervisor, whose loaded code and price list it shares.
"""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Collection
from contextlib import nullcontext, suppress
from pathlib import Path

from sqlalchemy import Connection, Engine
from sqlalchemy.orm import Session

from curator_flask.config import settings
from curator_flask.connections.causes import Cause
from curator_flask.db import database
from curator_flask.db.retrying import RetryingDatabase
from curator_flask.errors import InputError
from curator_flask.lanes import leases, plans
from curator_flask.lanes.leases import Claim
from curator_flask.lanes.moved_servers import ServerMovedError
from curator_flask.lanes.plans import Plan
from curator_flask.providers import price_list
from curator_flask.providers.catalogue import PROVIDERS
from curator_flask.system import locks
from runner import titles
from runner.lane.health import fatal_end
from runner.lane.loop import LaneLoop
from runner.logs import log
from runner.signals import STOP_SIGNALS
from runner.write_lock import Phase, WriteLock

# A process's state in /proc/PID/stat.
STOPPED = "T"
WAITING_FOR_DISK = "D"


def prepare(engine: Engine, lane_id: int) -> Plan | None:
    """Load a lane's plan in the supervisor, so that lanes share the price list and the compiled queries.

    Return None on any problem. The lane then meets that problem itself, and records it.
    """
    with suppress(Exception):
        with engine.connect() as connection:
            plan = _load_plan(connection, lane_id)
        _load_prices(plan)
        return plan
    return None


class LaneProcess:
    """The supervisor's handle on one lane's process, which inherits the lane's file lock and holds it until it dies."""

    def __init__(self, engine: Engine, claim: Claim, plan: Plan | None, descriptors_to_close: Collection[int]) -> None:
        self._write_lock = WriteLock()
        self._phase_changes_seen = 0
        self._unchanged_s = 0.0
        arguments = (engine, claim, plan, self._write_lock, descriptors_to_close, os.getpid())
        self.process = multiprocessing.get_context("fork").Process(target=_main, args=arguments)
        engine.dispose()  # A connection must not cross a fork.
        gc.freeze()  # Or the child's garbage collector would touch, and so copy, the pages that the two share.
        old_mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)  # Until the lane has its own handlers.
        try:
            self.process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, old_mask)

    def stop(self, is_urgent: bool) -> None:
        """Ask the lane to save its calls in flight and end, or kill it if that is urgent."""
        if is_urgent:
            self.process.kill()
        elif self.process.pid and self.process.is_alive():
            self.process.terminate()
            os.kill(self.process.pid, signal.SIGCONT)

    def watch(self, elapsed_s: float) -> None:
        """Wake, or failing that kill, a lane that froze at the write lock, where it holds every writer up."""
        phase_changes = self._write_lock.phase_changes
        phase = self._write_lock.phase
        self._unchanged_s = self._unchanged_s + elapsed_s if phase_changes == self._phase_changes_seen else 0
        self._phase_changes_seen = phase_changes
        pid = self.process.pid
        if not pid or phase == Phase.IDLE or self._unchanged_s < settings().frozen_s:
            return
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
        if state == STOPPED:
            log.warning("Process %s was stopped while writing, so it is woken", pid)
            os.kill(pid, signal.SIGCONT)
            self._unchanged_s = 0
        elif phase == Phase.WRITING and state != WAITING_FOR_DISK and self._unchanged_s > 2 * settings().frozen_s:
            log.warning("Process %s froze while writing, so it is killed", pid)
            self.process.kill()


def _main(
    engine: Engine,
    claim: Claim,
    plan: Plan | None,
    write_lock: WriteLock,
    descriptors_to_close: Collection[int],
    supervisor_pid: int,
) -> None:
    """Run the lane in the forked process, and exit."""
    exit_status = 1
    try:
        titles.set_title(titles.LANE)
        signal.set_wakeup_fd(-1)
        for descriptor in descriptors_to_close:
            os.close(descriptor)
        is_shutting_down = _listen_for_shutdown(supervisor_pid)
        _run(engine, write_lock if database.is_sqlite(engine) else None, claim, plan, is_shutting_down)
        locks.remove(claim.lock)
        exit_status = 0
    except Exception:
        log.exception("Model run %s crashed", claim.lane_id)
    finally:
        try:
            sys.stderr.flush()
        finally:
            os._exit(exit_status)  # An ordinary exit would wait for threads that were given up on.


def _listen_for_shutdown(supervisor_pid: int) -> Callable[[], bool]:
    """Set the lane's signal handlers. Return a function that says whether SIGTERM has come or the supervisor died."""
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):  # The supervisor tells lanes when to stop.
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda number, _frame: received.append(number))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    return lambda: bool(received) or os.getppid() != supervisor_pid


def _run(
    engine: Engine, write_lock: WriteLock | None, claim: Claim, plan: Plan | None, is_shutting_down: Callable[[], bool]
) -> None:
    lane_database = RetryingDatabase(engine, write_lock or nullcontext())
    try:
        plan = plan or lane_database.read(lambda connection: _load_plan(connection, claim.lane_id))
    except InputError as problem:
        _record_failure_to_start(lane_database, claim, problem)
        return
    _load_prices(plan)
    LaneLoop(lane_database, write_lock, claim, plan, is_shutting_down).run()


def _record_failure_to_start(lane_database: RetryingDatabase, claim: Claim, problem: InputError) -> None:
    has_answers = lane_database.read(lambda connection: plans.has_answers(connection, claim.lane_id))
    if isinstance(problem, ServerMovedError):
        end = fatal_end(has_answers, problem.cause, problem.old_url)
    else:
        end = fatal_end(has_answers, Cause.CANNOT_START, str(problem))
    lane_database.write(lambda connection: leases.release(connection, claim, end))


def _load_plan(connection: Connection, lane_id: int) -> Plan:
    with Session(connection) as session:
        return plans.load(session, lane_id)


def _load_prices(plan: Plan) -> None:
    """Load the price list if the lane needs it. That is slow, so it is done before the lane's clock starts."""
    for target in (*plan.steps, *(step.judge for step in plan.steps if step.judge)):
        has_own_price = target.price is not None and target.price.is_own
        if PROVIDERS[target.endpoint.provider].price_list and not has_own_price:
            price_list.load()
