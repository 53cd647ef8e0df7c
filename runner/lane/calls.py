"""A lane's calls in flight. Each runs in a thread, and is cut off from outside at its deadline."""

import math
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from curator_flask.config import settings
from curator_flask.grading.judges import CallTarget
from curator_flask.lanes.ledger import EndedCall
from curator_flask.providers.billing import Bill, bill
from curator_flask.providers.client import ask
from curator_flask.providers.http import Channel
from curator_flask.providers.types import ErrorKind, Failure, Request
from runner.lane.chain import Trial
from runner.lane.clock import Clock
from runner.lane.judge_queue import Question
from runner.lane.workers import Errand, Workers

# How long a call that was cut off has to report, in case its answer had just arrived.
GRACE_S = 2.0
WATCH_S = 0.25


@dataclass(eq=False)
class _Flight:
    asker: Trial | Question
    target: CallTarget
    call_id: int
    request: Request
    channel: Channel
    deadline: float
    errand: Errand[tuple[EndedCall, float]]


class Calls:
    def __init__(self, workers: Workers, clock: Clock) -> None:
        self._workers, self._clock = workers, clock
        self._flights: list[_Flight] = []
        self._idle: list[Channel] = []
        self._cutting = threading.Lock()  # So that no channel is cut once it has passed to another call.
        threading.Thread(target=self._keep_watch, daemon=True).start()

    def __len__(self) -> int:
        return len(self._flights)

    @property
    def deadlines(self) -> list[float]:
        return [flight.deadline for flight in self._flights]

    @property
    def ends(self) -> dict[Trial | Question, float]:
        """When each call that is not yet collected ended. One that goes on has infinity."""
        return {each.asker: each.errand.result()[1] if each.errand.is_done else math.inf for each in self._flights}

    @property
    def has_news(self) -> bool:
        return any(flight.errand.is_done for flight in self._flights)

    def start(self, asker: Trial | Question, target: CallTarget, call_id: int, request: Request) -> None:
        asker.is_calling, asker.attempts = True, asker.attempts + 1
        channel = self._idle.pop() if self._idle else Channel(settings().max_reply_mb * 1_000_000)
        errand = self._workers.start(partial(_call, self._clock, channel, target, call_id, request))
        self._flights.append(
            _Flight(asker, target, call_id, request, channel, time.monotonic() + target.timeout_s, errand)
        )

    def ended(self) -> Iterator[tuple[Trial | Question, EndedCall]]:
        """The calls that have ended since the last look. Cuts off those that are overdue."""
        with self._cutting:
            self._cut_overdue(now := time.monotonic())
            over = [each for each in self._flights if each.errand.is_done or now >= each.deadline]
            for flight in over:
                self._flights.remove(flight)
        for flight in over:
            target = flight.target
            if flight.errand.is_done:
                call = flight.errand.result()[0]
            else:  # Stuck where no socket can be shut, such as in a name look-up.
                timed_out = Failure(ErrorKind.TIMED_OUT)
                call = EndedCall(flight.call_id, flight.request, target.price, timed_out, target.timeout_s, Bill())
            if not flight.channel.is_cut:
                self._idle.append(flight.channel)
            elif flight.errand.is_done:
                flight.channel.close()
            yield flight.asker, call

    def _keep_watch(self) -> None:
        """Deadlines hold while the loop waits for the database, too."""
        while True:
            time.sleep(WATCH_S)
            with self._cutting:
                self._cut_overdue(time.monotonic())

    def _cut_overdue(self, now: float) -> None:
        for flight in self._flights:
            if now >= flight.deadline and not flight.errand.is_done and not flight.channel.is_cut:
                flight.channel.cut()
                flight.deadline = now + GRACE_S


def _call(
    clock: Clock, channel: Channel, target: CallTarget, call_id: int, request: Request
) -> tuple[EndedCall, float]:
    """And when it ended. Its time is unknown if the process froze meanwhile, as the reply may have waited."""
    sent_at, frozen_s, start = datetime.now(UTC), clock.frozen_s, time.monotonic()
    reply = ask(channel, target.endpoint, request, target.timeout_s)
    end = time.monotonic()
    duration_s = end - start if clock.frozen_s == frozen_s else None
    charge = bill(target.endpoint.provider, target.model, target.price, reply, sent_at)
    return EndedCall(call_id, request, target.price, reply, duration_s, charge), end
