"""A lane's loop. It alone touches the database: one short transaction on each wake, and none open during a call."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from sqlalchemy import Connection

from curator_flask.core import leases, ledger, plans
from curator_flask.core.causes import Cause
from curator_flask.core.grading import AutomaticGrade
from curator_flask.core.leases import Claim, LaneEnd, Orders, Whereabouts
from curator_flask.core.ledger import EndedCall
from curator_flask.core.plans import Place, Plan, Settled, Ungraded
from curator_flask.core.settings import settings
from curator_flask.core.tables import Desired
from curator_flask.providers.contract import FATAL, Answer, Failure, Request
from runner import retry
from runner.calls import Calls
from runner.chain import Backlog, Trial
from runner.grades import Grades
from runner.health import Health
from runner.logs import log
from runner.store import Store

WAKE_S = 1.0
# Calls wait when this many answers for each of the lane's slots are still being graded.
MAX_UNGRADED_PER_SLOT = 4


@dataclass
class _Exchange:
    """What one transaction settled. It is acted on only once that has committed."""

    orders: Orders | None
    at: float
    to_grade: list[Ungraded] = field(default_factory=list)
    overtaken: dict[Trial, Settled] = field(default_factory=dict)
    started: list[tuple[Trial, int, Request]] = field(default_factory=list)
    end: LaneEnd | None = None


class Lane:
    def __init__(self, store: Store, claim: Claim, plan: Plan, must_leave: Callable[[], bool]) -> None:
        self._store, self._claim, self._plan, self._must_leave = store, claim, plan, must_leave
        self._wake = threading.Event()
        self._calls, self._grades = Calls(self._wake), Grades(plan)
        self._backlog, self._health = Backlog(store, plan), Health(plan.has_answers, plan.round)
        self._trials: list[Trial] = []
        self._last_trouble: str | None = None
        self._counted_until = time.monotonic()
        self._quiet_until = time.monotonic() + plan.wait_s

    def run(self) -> None:
        for answer in self._store.read(lambda connection: plans.ungraded_answers(connection, self._plan)):
            self._grades.start(answer)
        while True:
            woke_at = time.monotonic()
            exchange = self._turn()
            if exchange.end:
                log.info(
                    "Lane %s is %s (%s)", self._claim.lane_id, exchange.end.state, exchange.end.cause or "no trouble"
                )
                return
            if exchange.orders is None and not self._calls and not self._grades:
                log.warning("Lane %s was given to another process; this one saved its answers", self._claim.lane_id)
                return
            if not exchange.overtaken and not self._has_room():
                self._sleep(woke_at)

    def _turn(self) -> _Exchange:
        self._wake.clear()
        calls = [self._absorb(trial, call) for trial, call in self._calls.ended()]
        grades = self._grades.ended()
        while self._has_room():
            self._admit(self._backlog.take())
        requests = {trial: trial.request() for trial in self._due()}
        is_done = all(trial.is_over for trial in self._trials) and self._backlog.is_empty

        exchange = self._store.write(lambda connection: self._exchange(connection, calls, grades, requests, is_done))

        self._counted_until = exchange.at
        for trial, call_id, request in exchange.started:
            trial.is_calling, trial.attempts = True, trial.attempts + 1
            self._calls.start(trial, call_id, request)
        for answer in exchange.to_grade:
            self._grades.start(answer)
        for trial in self._trials:
            trial.unsaved = []
        for trial, settled in exchange.overtaken.items():
            trial.start_from(settled)
            self._health.has_answers |= any(answer is not None for answer in settled.values())
        self._trials = [trial for trial in self._trials if trial.unsaved or not trial.is_over]
        return exchange

    def _absorb(self, trial: Trial, call: EndedCall) -> EndedCall:
        trial.is_calling = False
        if isinstance(call.reply, Answer):
            trial.answered(call.reply, call.id)
            self._health.has_answers = True
        else:
            self._absorb_failure(trial, call.reply, call.id)
        return call

    def _absorb_failure(self, trial: Trial, failure: Failure, call_id: int) -> None:
        wait_s = retry.backoff(failure, trial.attempts, trial.step.max_attempts)
        self._last_trouble = failure.trouble
        if failure.trouble in FATAL:
            self._health.fatal = failure.trouble, failure.detail
        elif (failure.wait_s or 0) > settings().max_wait_s:
            self._health.fatal, wait_s = (Cause.LONG_WAIT, failure.detail), None
        elif failure.wait_s:  # The provider's wait is for the model, not for one call.
            self._quiet_until = max(self._quiet_until, time.monotonic() + failure.wait_s)
        if wait_s is not None:
            trial.not_before = time.monotonic() + wait_s
            return
        trial.errored(failure.trouble, failure.detail, call_id)
        self._health.last_error = failure.trouble, failure.detail
        self._health.errored_trials += 1

    def _has_room(self) -> bool:
        under_way = sum(not trial.is_over for trial in self._trials)
        # Trials that end without a call need no slot, but are saved a few at a time all the same.
        is_full = under_way >= self._plan.concurrency or len(self._trials) >= 2 * self._plan.concurrency
        return not is_full and not self._health.is_hopeless and not self._backlog.is_empty

    def _admit(self, trial: Trial) -> None:
        self._trials.append(trial)
        for step in trial.unsaved:
            if step.error and not self._health.last_error:
                self._health.last_error = step.error, step.error_detail or ""

    def _due(self) -> list[Trial]:
        now = time.monotonic()
        is_held = now < self._quiet_until or len(self._grades) >= MAX_UNGRADED_PER_SLOT * self._plan.concurrency
        if is_held or self._health.is_hopeless:
            return []
        return [trial for trial in self._waiting() if trial.not_before <= now]

    def _waiting(self) -> list[Trial]:
        return [trial for trial in self._trials if not trial.is_over and not trial.is_calling]

    def _exchange(
        self,
        connection: Connection,
        calls: list[EndedCall],
        grades: dict[Place, AutomaticGrade],
        requests: dict[Trial, Request],
        is_done: bool,
    ) -> _Exchange:
        """Renew the lease, save what has ended, read the orders, and enter the calls that are about to start."""
        now = time.monotonic()
        retry_at = 0 if self._calls else min((trial.not_before for trial in self._waiting()), default=0)
        wait_s = max(self._quiet_until, retry_at) - now
        orders = leases.renew(
            connection,
            self._claim,
            elapsed_s=now - self._counted_until,
            steps=sum(len(trial.unsaved) for trial in self._trials),
            spent_nano=sum(call.spent_nano for call in calls),
            wait_s=wait_s if wait_s > 0 else None,
            where=self._whereabouts(),
        )
        exchange = _Exchange(orders, now)
        for call in calls:
            ledger.end_call(connection, call)
        for trial in self._trials:
            self._save_steps(connection, trial, exchange)
        for place, grade in grades.items():
            ledger.save_grade(connection, self._plan, place, grade)
        if orders is None:
            return exchange

        must_leave = self._must_leave()
        if orders.desired == Desired.RUN and not orders.cap_reached and not must_leave:
            for trial, request in requests.items():
                if trial not in exchange.overtaken:
                    call_id = ledger.start_call(connection, self._plan, trial.place, trial.attempts + 1, request)
                    exchange.started.append((trial, call_id, request))
        is_busy = exchange.started or exchange.to_grade or exchange.overtaken or self._calls or self._grades
        if not is_busy and (end := self._health.end(orders, is_done, must_leave)):
            exchange.to_grade = plans.ungraded_answers(connection, self._plan)
            if not exchange.to_grade:
                leases.release(connection, self._claim, end)
                exchange.end = end
        return exchange

    def _whereabouts(self) -> Whereabouts:
        first = next((trial.place for trial in self._trials if not trial.is_over), None)
        furthest = self._trials[-1].case.position if self._trials else None
        return Whereabouts(
            first.case_position if first else None, first.step_position if first else None, furthest, self._last_trouble
        )

    def _save_steps(self, connection: Connection, trial: Trial, exchange: _Exchange) -> None:
        for step in trial.unsaved:
            if exchange.orders is None and step.raw_answer is None:
                return  # Errors are for the lane's new holder to record.
            if not ledger.save_step(connection, self._plan, step):
                # Another process was first. The trial goes on from that answer, as prompts are rebuilt from it.
                stored = plans.settled_steps(connection, self._plan, [trial.case.position])
                exchange.overtaken[trial] = stored[trial.case.position][trial.number]
                return
            if step.raw_answer is not None:
                exchange.to_grade.append(Ungraded(step.place, trial.reference(step.place), step.raw_answer))

    def _sleep(self, woke_at: float) -> None:
        """Until a call ends, something falls due or a second passes. A grade is saved with whatever comes next."""
        now = time.monotonic()
        due = [max(trial.not_before, self._quiet_until) for trial in self._waiting()]
        seconds = min([now + WAKE_S, *self._calls.deadlines, *(moment for moment in due if moment > woke_at)]) - now
        if self._calls or not self._grades:
            self._wake.wait(seconds)
        else:
            self._grades.wait(seconds)
