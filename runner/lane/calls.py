"""A lane's calls in flight. Each runs in a thread, and is cut off from outside at its deadline."""

import math
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from curator_flask.config import settings
from curator_flask.db.tables.base import utc_now
from curator_flask.documents import sending
from curator_flask.grading.judges import CallTarget
from curator_flask.lanes.ledger import EndedCall
from curator_flask.providers.billing import Bill
from curator_flask.providers.client import ask
from curator_flask.providers.http import Channel
from curator_flask.providers.types import ErrorKind, Failure, Request
from curator_flask.system.timeouts import start_in_thread
from runner.lane.judge_queue import JudgeQuestion
from runner.lane.timing import FreezeAwareClock
from runner.lane.trial import Trial

# How long a call that was cut off has to report, in case its answer had just arrived.
GRACE_S = 2.0
SECONDS_BETWEEN_DEADLINE_CHECKS = 0.25

# Whoever waits for a call's reply: a trial, which calls the model, or a grader's question to its judge.
Caller = Trial | JudgeQuestion


class _Sent(NamedTuple):
    call: EndedCall
    ended_at: float


@dataclass(eq=False)
class _CallInFlight:
    caller: Caller
    target: CallTarget
    call_id: int
    request: Request
    channel: Channel
    # There is none while its pages are being drawn, which has a time limit of its own.
    deadline: float = math.inf
    future: Future[_Sent] = field(init=False)


class CallsInFlight:
    """Starts calls, and gives them back once they have ended. Moments are those of `time.monotonic`."""

    def __init__(self, clock: FreezeAwareClock) -> None:
        self._clock = clock
        self._calls: list[_CallInFlight] = []
        self._idle_channels: list[Channel] = []  # Each keeps its connection open for the next call.
        self._cutting = threading.Lock()  # So that no channel is cut once it has passed to another call.
        threading.Thread(target=self._watch_deadlines, daemon=True).start()

    def __len__(self) -> int:
        return len(self._calls)

    @property
    def deadlines(self) -> list[float]:
        return [call.deadline for call in self._calls]

    @property
    def futures(self) -> list[Future[_Sent]]:
        return [call.future for call in self._calls]

    def ended_at(self) -> dict[Caller, float]:
        """Return when each call ended, of those that have ended and have not yet been taken."""
        return {call.caller: call.future.result().ended_at for call in self._calls if call.future.done()}

    def start(self, caller: Caller, call_id: int, request: Request, files: Mapping[str, bytes]) -> None:
        """Send a request that has its row in the ledger. `files` has the bytes of its attachments."""
        caller.is_calling = True
        caller.attempts += 1
        channel = self._idle_channels.pop() if self._idle_channels else Channel(settings().max_reply_mb * 1_000_000)
        call = _CallInFlight(caller, caller.target, call_id, request, channel)
        call.future = start_in_thread(partial(self._send, call, files))
        self._calls.append(call)

    def take_ended(self) -> Iterator[tuple[Caller, EndedCall]]:
        """Yield the calls that have ended or run out of time, and forget them."""
        with self._cutting:
            now = time.monotonic()
            self._cut_overdue(now)
            ended = [call for call in self._calls if call.future.done() or now >= call.deadline]
            for call in ended:
                self._calls.remove(call)
        for call in ended:
            if not call.future.done():
                yield call.caller, _abandoned(call)
                continue
            if call.channel.is_cut:
                call.channel.close()
            else:
                self._idle_channels.append(call.channel)
            yield call.caller, call.future.result().call

    def _send(self, call: _CallInFlight, files: Mapping[str, bytes]) -> _Sent:
        """Send one request, in a thread. Its duration is None if the process froze, as the reply may have waited."""
        target = call.target
        filled = sending.fill(call.request, files)
        sent_at = utc_now()
        frozen_before_s = self._clock.total_frozen_s()
        started_at = time.monotonic()
        call.deadline = started_at + target.timeout_s
        reply = filled if isinstance(filled, Failure) else ask(call.channel, target.endpoint, filled, target.timeout_s)
        ended_at = time.monotonic()
        has_frozen = self._clock.total_frozen_s() != frozen_before_s
        duration_s = None if has_frozen else ended_at - started_at
        ended = EndedCall.billed(call.call_id, target, call.request, reply, sent_at=sent_at, duration_s=duration_s)
        return _Sent(ended, ended_at)

    def _watch_deadlines(self) -> None:
        """Cut off overdue calls for ever, so that deadlines hold while the loop waits for the database too."""
        while True:
            time.sleep(SECONDS_BETWEEN_DEADLINE_CHECKS)
            with self._cutting:
                self._cut_overdue(time.monotonic())

    def _cut_overdue(self, now: float) -> None:
        for call in self._calls:
            if now >= call.deadline and not call.future.done() and not call.channel.is_cut:
                call.channel.cut()
                call.deadline = now + GRACE_S


def _abandoned(call: _CallInFlight) -> EndedCall:
    """Return the end of a call that is stuck where no socket can be shut, such as in a name look-up."""
    timed_out = Failure(ErrorKind.TIMED_OUT)
    return EndedCall(call.call_id, call.request, call.target.price, timed_out, call.target.timeout_s, Bill())
