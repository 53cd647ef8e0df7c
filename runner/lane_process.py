"""A lane's process. It is a fork of the supervisor, whose loaded code and price list it shares."""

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
from runner import titles, write_lock
from runner.lane.health import fatal_end
from runner.lane.loop import Lane
from runner.logs import log
from runner.signals import STOP_SIGNALS


def prepare(engine: Engine, lane_id: int) -> Plan | None:
    """In the supervisor, so that lanes share the price list and the compiled queries. Problems are the lane's own."""
    with suppress(Exception):
        with engine.connect() as connection:
            plan = _plan(connection, lane_id)
        _load_prices(plan)
        return plan
    return None


class LaneProcess:
    """It inherits the lane's lock, and holds it for as long as it lives. It closes the descriptors in `foreign`."""

    def __init__(self, engine: Engine, claim: Claim, plan: Plan | None, foreign: Collection[int]) -> None:
        self._turn = write_lock.Turn()
        self._moves, self._still_s = 0, 0.0
        arguments = (engine, claim, plan, self._turn, foreign, os.getpid())
        self.process = multiprocessing.get_context("fork").Process(target=_main, args=arguments)
        engine.dispose()  # A connection must not cross a fork.
        gc.freeze()  # Or the child's garbage collector would touch, and so copy, the pages that the two share.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)  # Until the lane has its own handlers.
        try:
            self.process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def stop(self, is_urgent: bool) -> None:
        if is_urgent:
            self.process.kill()
        elif self.process.pid and self.process.is_alive():
            self.process.terminate()
            os.kill(self.process.pid, signal.SIGCONT)

    def watch(self, seconds: float) -> None:
        """A lane that froze in its turn holds every writer up. It is woken, or failing that, killed."""
        moves, pid = self._turn.moves, self.process.pid
        self._moves, self._still_s = moves, self._still_s + seconds if moves == self._moves else 0
        if not pid or moves % 3 == write_lock.IDLE or self._still_s < settings().frozen_s:
            return
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
        if state == "T":
            log.warning("Process %s was stopped while writing, so it is woken", pid)
            os.kill(pid, signal.SIGCONT)
            self._still_s = 0
        elif (
            moves % 3 == write_lock.WRITING and state != "D" and self._still_s > 2 * settings().frozen_s
        ):  # D: a slow disk.
            log.warning("Process %s froze while writing, so it is killed", pid)
            self.process.kill()


def _main(
    engine: Engine, claim: Claim, plan: Plan | None, turn: write_lock.Turn, foreign: Collection[int], supervisor: int
) -> None:
    status, signals = 1, []
    try:
        titles.take(titles.LANE)
        signal.set_wakeup_fd(-1)
        for descriptor in foreign:
            os.close(descriptor)
        for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):  # The supervisor tells lanes when to stop.
            signal.signal(number, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda number, _: signals.append(number))
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        _run(
            engine,
            turn if database.is_sqlite(engine) else None,
            claim,
            plan,
            must_leave=lambda: bool(signals) or os.getppid() != supervisor,
        )
        locks.remove(claim.lock)
        status = 0
    except Exception:
        log.exception("Lane %s crashed", claim.lane_id)
    finally:
        try:
            sys.stderr.flush()
        finally:
            os._exit(status)  # An ordinary exit would wait for threads that were given up on.


def _run(
    engine: Engine, turn: write_lock.Turn | None, claim: Claim, plan: Plan | None, must_leave: Callable[[], bool]
) -> None:
    store = RetryingDatabase(engine, turn or nullcontext())
    try:
        plan = plan or store.read(lambda connection: _plan(connection, claim.lane_id))
    except InputError as problem:
        has_answers = store.read(lambda connection: plans.has_answers(connection, claim.lane_id))
        if isinstance(problem, ServerMovedError):
            end = fatal_end(has_answers, problem.cause, problem.old_address)
        else:
            end = fatal_end(has_answers, Cause.CANNOT_START, str(problem))
        store.write(lambda connection: leases.release(connection, claim, end))
        return
    _load_prices(plan)
    Lane(store, turn, claim, plan, must_leave).run()


def _plan(connection: Connection, lane_id: int) -> Plan:
    with Session(connection) as session:
        return plans.load(session, lane_id)


def _load_prices(plan: Plan) -> None:
    """Before the lane's clock starts."""
    targets = [*plan.steps, *(step.judge for step in plan.steps if step.judge)]
    if any(PROVIDERS[to.endpoint.provider].price_list and not (to.price and to.price.is_own) for to in targets):
        price_list.load()
