"""The start and the end of a lane's process."""

import multiprocessing
import os
import signal
import sys

from sqlalchemy import Connection
from sqlalchemy.orm import Session

from curator_flask.core import database, leases, locks, plans
from curator_flask.core.causes import Cause
from curator_flask.core.errors import InputError
from curator_flask.core.leases import Claim
from curator_flask.core.store import Store
from curator_flask.providers import price_list
from curator_flask.providers.catalogue import PROVIDERS
from runner import logs
from runner.health import fatal_end
from runner.lane import Lane
from runner.logs import log
from runner.processes import Descriptor


def main(claim: Claim, lock: Descriptor, quiet: bool) -> None:
    """The lock stays held for as long as this process lives."""
    for number in (signal.SIGINT, signal.SIGHUP):  # A fork server that was restarted does not pass this on.
        signal.signal(number, signal.SIG_IGN)
    os.set_inheritable(lock.number, False)
    logs.set_up(quiet)
    status = 1
    try:
        _run(claim)
        locks.remove(claim.lock)
        status = 0
    except Exception:
        log.exception("Lane %s crashed", claim.lane_id)
    finally:
        sys.stderr.flush()
        os._exit(status)  # An ordinary exit would wait for threads that were given up on.


def _run(claim: Claim) -> None:
    signals: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: signals.append(number))
    supervisor = multiprocessing.parent_process()
    store = Store(database.connect())

    def load(connection: Connection) -> plans.Plan:
        with Session(connection) as session:
            return plans.load(session, claim.lane_id)

    def must_leave() -> bool:
        return bool(signals) or not (supervisor and supervisor.is_alive())

    try:
        plan = store.read(load)
    except InputError as problem:
        has_answers = store.read(lambda connection: plans.has_answers(connection, claim.lane_id))
        end = fatal_end(has_answers, Cause.CANNOT_START, str(problem))
        store.write(lambda connection: leases.release(connection, claim, end))
        return
    for step in [*plan.steps, *(step.judge for step in plan.steps if step.judge)]:
        if PROVIDERS[step.endpoint.provider].price_list and not (step.price and step.price.is_own):
            price_list.load()  # Now, so that its second is not counted in the model's duration.
    Lane(store, claim, plan, must_leave).run()
