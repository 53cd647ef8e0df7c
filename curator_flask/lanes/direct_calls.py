"""Makes calls outside a lane, and waits for each. A regrade's calls go into the ledger, and count towards the cap."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection, Engine, select, update

from curator_flask.config import settings
from curator_flask.connections import causes
from curator_flask.db import database
from curator_flask.db.retrying import RetryingDatabase
from curator_flask.db.tables import Job, Lane, Purpose
from curator_flask.db.tables.base import utc_now
from curator_flask.documents import sending
from curator_flask.errors import InputError
from curator_flask.grading import judges
from curator_flask.grading.judges import CallTarget
from curator_flask.grading.submissions import StepPlace
from curator_flask.i18n.translate import _
from curator_flask.lanes import judge_waits, leases, ledger
from curator_flask.lanes.ledger import EndedCall
from curator_flask.providers import retry_policy
from curator_flask.providers.client import ask
from curator_flask.providers.http import Channel
from curator_flask.providers.types import FATAL, RETRYABLE, ErrorKind, Failure, Request
from curator_flask.scoring.states import ACTIVE
from curator_flask.system.timeouts import run_with_timeout

# A regrade gives up rather than wait longer than this for its judge.
MAX_WAIT_S = 2 * retry_policy.MAX_BACKOFF_S
Result = TypeVar("Result")


def send(
    engine: Engine, target: CallTarget, request: Request, call_id: int, timeout_s: float | None = None
) -> EndedCall:
    """Send the request of a call that is already in a ledger, and wait for its end."""
    files = RetryingDatabase(engine).read(partial(sending.load_files, request=request)) if request.attachments else {}
    filled = sending.fill(request, files)
    sent_at = utc_now()
    if isinstance(filled, Failure):
        return EndedCall.billed(call_id, target, request, filled, sent_at=sent_at, duration_s=None)
    start = time.monotonic()
    reply = run_on_channel(
        lambda channel, seconds: ask(channel, target.endpoint, filled, seconds), timeout_s or target.timeout_s
    )
    duration_s = time.monotonic() - start
    return EndedCall.billed(call_id, target, request, reply, sent_at=sent_at, duration_s=duration_s)


def run_on_channel(work: Callable[[Channel, float], Result], timeout_s: float) -> Result | Failure:
    """Run `work` on a channel of its own, and cut it off at the timeout."""
    channel = Channel(settings().max_reply_mb * 1_000_000)
    try:
        return run_with_timeout(lambda: work(channel, timeout_s), timeout_s)
    except TimeoutError:
        return Failure(ErrorKind.TIMED_OUT)
    finally:
        channel.cut()
        channel.close()


def ask_judge(
    engine: Engine,
    job_id: int,
    lane_id: int,
    place: StepPlace,
    target: CallTarget,
    request: Request,
    stop: threading.Event,
) -> str | Failure:
    """Send a regrade's request to a judge, with retries. Return its reply, or the failure of this one request.

    Raises InputError where going on would fail every answer, or spend past the cap.
    """
    with engine.connect() as connection:
        owed_s = judge_waits.load_remaining(connection, job_id).get(target.identity, 0)
    _wait_for_judge(owed_s, Failure(ErrorKind.RATE_LIMITED), stop)
    attempt = 1
    while True:
        new_call = ledger.NewCall.make(lane_id, place, attempt, request, Purpose.JUDGE).addressed_to(target)
        call_id = _record_start(engine, job_id, new_call)
        ended = send(engine, target, request, call_id)
        # The reply is saved before it is used, so a regrade that fails later need not buy it again.
        _record_end(engine, job_id, lane_id, ended.with_judges_reply())
        reply = judges.read_reply(ended.reply)
        if isinstance(reply, str):
            return reply
        wait_s = retry_policy.backoff(reply, attempt, target.max_attempts)
        if wait_s is None and reply.error_kind not in FATAL | RETRYABLE:
            return reply  # The fault lies with this one request.
        _wait_for_judge(wait_s, reply, stop)
        attempt += 1


def _wait_for_judge(wait_s: float | None, failure: Failure, stop: threading.Event) -> None:
    """Wait until the judge may be asked again. Raises InputError if that is never (None), or too far off."""
    if wait_s is not None and wait_s <= MAX_WAIT_S:
        was_stopped = stop.wait(wait_s) if wait_s else False
        if not was_stopped:
            return
    cause = causes.describe(failure.error_kind, failure.detail)
    raise InputError(_("The judge cannot be called now, so no grade was changed. %(cause)s", cause=cause))


def _record_start(engine: Engine, job_id: int, new_call: ledger.NewCall) -> int:
    """Enter a call in the ledger, and return its id. Raises InputError if the regrade may not go on."""
    with database.writing(engine) as session:
        # A lane that was resumed meanwhile could buy the same reply, and the regrade's grades would be out of date.
        if session.scalar(select(Lane.id).filter_by(job_id=job_id).where(Lane.state.in_(ACTIVE)).limit(1)):
            raise InputError(_("The job was started again during the regrade, so no grade was changed."))
        if leases.cap_is_reached(session.connection(), job_id):
            raise InputError(
                _(
                    "The job reached its spending cap, so no grade was changed. Regrade with a higher cap. You will "
                    "not pay again for the judge's replies so far."
                )
            )
        call_id = ledger.start_call(session.connection(), new_call, utc_now())
        session.execute(update(Job).filter_by(id=job_id).values(changes=Job.changes + 1))
    return call_id


def _record_end(engine: Engine, job_id: int, lane_id: int, ended: EndedCall) -> None:
    """Save a call's reply and cost. It is paid for, so the write is retried while the database is unavailable."""

    def save(connection: Connection) -> None:
        [priced] = ledger.with_late_prices(connection, [ended])
        ledger.end_call(connection, priced)
        connection.execute(update(Lane).filter_by(id=lane_id).values(spent_nano=Lane.spent_nano + priced.spent_nano))
        connection.execute(update(Job).filter_by(id=job_id).values(changes=Job.changes + 1))

    RetryingDatabase(engine).write(save)
