"""A lane's loop. It alone touches the database: one short transaction on each wake, and none open during a call."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection

from curator_flask.config import settings
from curator_flask.connections.causes import Cause
from curator_flask.db.retrying import RetryingDatabase
from curator_flask.db.tables import Desired, Purpose
from curator_flask.db.tables.base import utc_now
from curator_flask.grading.judges import CallTarget
from curator_flask.grading.step_grader import GRADER_FAILED, AutomaticGrade
from curator_flask.grading.submissions import StepPlace
from curator_flask.lanes import grading_queue, judge_waits, leases, ledger, plans
from curator_flask.lanes.grading_queue import UngradedAnswer
from curator_flask.lanes.leases import Claim, LaneEnd, LanePosition, Orders
from curator_flask.lanes.ledger import EndedCall, NewCall
from curator_flask.lanes.plans import Plan, Settled
from curator_flask.providers import retry
from curator_flask.providers.types import FATAL, ErrorKind, Failure, Request
from runner.lane.calls import Calls
from runner.lane.chain import Trial
from runner.lane.clock import Clock
from runner.lane.grades import Grades
from runner.lane.health import Health
from runner.lane.judge_queue import Judging, Question
from runner.lane.pacing import Pacing
from runner.lane.slots import Slots
from runner.lane.workers import Bell, Workers
from runner.logs import log
from runner.write_lock import Turn

WAKE_S = 1.0
# A read or a write that takes longer than this was held up by the database.
SLOW_WAIT_S = 0.5
# This many answers for each of the lane's slots are held in memory to be graded.
MAX_UNGRADED_PER_SLOT = 4
Done = TypeVar("Done")


@dataclass
class _Exchange:
    """What one transaction settled. It is acted on only once that has committed."""

    orders: Orders | None
    to_grade: list[UngradedAnswer] = field(default_factory=list)
    overtaken: dict[Trial, Settled] = field(default_factory=dict)
    started: list[tuple[Trial | Question, CallTarget, int, Request]] = field(default_factory=list)
    held_for_judge: set[Trial] = field(default_factory=set)
    has_looked_for_ungraded: bool = False
    end: LaneEnd | None = None


@dataclass
class _News:
    """What has ended since the last transaction, and the calls that could follow it."""

    calls: list[EndedCall] = field(default_factory=list)
    grades: dict[StepPlace, AutomaticGrade] = field(default_factory=dict)
    openings: dict[Trial | Question, NewCall] = field(default_factory=dict)


class Lane:
    """`turn` is the one that `store` holds around each write, where the database needs one."""

    def __init__(
        self, store: RetryingDatabase, turn: Turn | None, claim: Claim, plan: Plan, must_leave: Callable[[], bool]
    ) -> None:
        self._turn_to_write = turn
        self._store, self._claim, self._plan, self._must_leave = store, claim, plan, must_leave
        self._bell, self._clock = Bell(), Clock()
        workers = Workers(self._bell)
        self._calls, self._grades = Calls(workers, self._clock), Grades(plan, workers)
        self._judging = Judging(plan)
        self._pacing = Pacing(plan)
        self._answering_share = 1.0
        self._slots, self._health = Slots(store, plan), Health(plan.has_answers, plan.round)
        self._last_trouble: str | None = None
        self._counted_until, self._elapsed_s = self._clock.now(), 0.0
        self._quiet_until = time.monotonic() + plan.wait_s

    def run(self) -> None:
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
            if not exchange.overtaken and (self._health.is_hopeless or not self._slots.has_room):
                self._sleep(woke_at)

    def _turn(self) -> _Exchange:
        self._uncharged(self._slots.read_ahead)
        self._gather(news := _News())
        if self._turn_to_write:
            self._uncharged(self._turn_to_write.take)
            if self._has_news():  # Calls that ended while other lanes wrote need not wait for another turn.
                self._gather(news)
        began = self._clock.now()
        self._elapsed_s = (began - self._counted_until) * self._answering_share
        self._counted_until = began
        news.openings |= {question: self._opening(question) for question in self._judging.due()}
        is_done = self._slots.is_done

        exchange = self._uncharged(lambda: self._store.write(partial(self._exchange, news=news, is_done=is_done)))

        self._answering_share = self._share_answering(exchange, is_done)
        for started in exchange.started:
            self._calls.start(*started)
        for answer in (*exchange.to_grade, *self._judging.answered):
            self._grades.start(answer)
        self._judging.answered = []
        self._judging.unsaved_waits_s = {}
        if exchange.has_looked_for_ungraded and not self._grades and not self._judging.places:
            self._pacing.note_none_waiting()
        for trial in self._slots.trials:
            trial.unsaved = []
        for trial, settled in exchange.overtaken.items():
            trial.start_from(settled)
            self._health.has_answers |= any(answer is not None for answer in settled.values())
        self._slots.forget_saved()
        return exchange

    def _share_answering(self, exchange: _Exchange, is_done: bool) -> float:
        """Return how much of the time until the next wake is the model's. Waiting for graders and judges is not."""
        if is_done and not exchange.overtaken:
            return 0
        if not exchange.held_for_judge:
            return 1
        slots_in_use = min(len(self._slots.under_way), self._plan.concurrency)
        return max(1 - len(exchange.held_for_judge) / slots_in_use, 0)

    def _gather(self, news: _News) -> None:
        news.calls += [self._absorb(asker, call) for asker, call in self._calls.ended()]
        news.grades |= self._ended_grades()
        self._health.fatal = self._health.fatal or self._judging.breakdown
        for trial in () if self._health.is_hopeless else self._slots.admit():
            for step in trial.unsaved:
                if step.error and not self._health.last_error:
                    self._health.last_error = step.error, step.error_detail or ""
        news.openings = {asker: news.openings.get(asker) or self._opening(asker) for asker in self._due()}

    def _uncharged(self, work: Callable[[], Done]) -> Done:
        """For all that waits for the database. The time by which it holds the slots up is not the model's."""
        began, done = self._clock.now(), work()
        if (waited_s := self._clock.now() - began) > SLOW_WAIT_S:
            self._counted_until += self._held_up_s(waited_s)
        return done

    def _held_up_s(self, waited_s: float) -> float:
        """How long, on average, a slot in use had only the database to wait for."""
        now, ends = time.monotonic(), self._calls.ends
        ready = [ends.get(trial, max(trial.not_before, self._quiet_until)) for trial in self._slots.under_way]
        in_slots = sorted(ready)[-self._plan.concurrency :]  # The others were waiting for a slot.
        return statistics.fmean(min(max(now - moment, 0), waited_s) for moment in in_slots or [0])

    def _absorb(self, asker: Trial | Question, call: EndedCall) -> EndedCall:
        step = asker.place.step_position
        if isinstance(asker, Question):
            has_failed = isinstance(call.reply, Failure) and call.reply.error_kind != ErrorKind.RATE_LIMITED
            self._pacing.note_judge_call(step, call.spent_nano, has_failed)
            return self._judging.absorb(asker, call)
        asker.is_calling = False
        if any(turn["seconds"] is None for turn in asker.loop.turns):  # The whole step's time is then unknown.
            call = replace(call, duration_s=None)
        if isinstance(call.reply, Failure):
            self._absorb_failure(asker, call.reply, call.id)
            return call
        call = asker.answered(call.reply, call, self._grades.at_once)
        self._health.has_answers |= call.saved is None
        self._pacing.note_answer_call(step, call.spent_nano, is_answered=call.saved is None)
        return call

    def _ended_grades(self) -> dict[StepPlace, AutomaticGrade]:
        grades = {}
        for answer, progress in self._grades.ended():
            if not isinstance(progress, AutomaticGrade):
                if judge := self._plan.step_at(answer.place).judge:
                    self._judging.add(Question(answer, judge, progress))
            elif not self._judging.asks_again(answer, progress):
                grades[answer.place] = progress
                self._judging.note_grade(answer, progress)
                has_verdict = progress.flag != GRADER_FAILED
                self._pacing.note_grade(answer.place.step_position, bool(answer.questions), has_verdict)
        return grades

    def _absorb_failure(self, trial: Trial, failure: Failure, call_id: int) -> None:
        wait_s = retry.backoff(failure, trial.attempts, trial.step.max_attempts)
        self._last_trouble = failure.error_kind
        if failure.error_kind in FATAL:
            self._health.fatal = failure.error_kind, failure.detail
        elif (failure.wait_s or 0) > settings().max_wait_s:
            self._health.fatal, wait_s = (Cause.LONG_WAIT, failure.detail), None
        elif failure.wait_s:  # The provider's wait is for the model, not for one call.
            self._quiet_until = max(self._quiet_until, time.monotonic() + failure.wait_s)
        if wait_s is not None:
            trial.not_before = time.monotonic() + wait_s
            return
        trial.errored(failure.error_kind, failure.detail, call_id)
        self._health.last_error = failure.error_kind, failure.detail
        # A case that is too long is rejected at every repeat, which says nothing more about the model.
        self._health.errored_trials += trial.number == 1 or failure.error_kind != ErrorKind.REJECTED

    def _due(self) -> list[Trial]:
        now, most = time.monotonic(), MAX_UNGRADED_PER_SLOT * self._plan.concurrency
        is_behind = len(self._grades) >= most and self._grades.quick >= most
        return [] if now < self._quiet_until or is_behind or self._health.is_hopeless else self._slots.due(now)

    def _exchange(self, connection: Connection, news: _News, is_done: bool) -> _Exchange:
        """Renew the lease, save what has ended, read the orders, and enter the calls that are about to start."""
        now = time.monotonic()
        retry_at = 0 if self._calls else min((trial.not_before for trial in self._slots.waiting), default=0)
        wait_s = max(self._quiet_until, retry_at) - now
        calls = ledger.with_late_prices(connection, news.calls)
        orders = leases.renew(
            connection,
            self._claim,
            elapsed_s=self._elapsed_s,
            steps=sum(len(trial.unsaved) for trial in self._slots.trials),
            spent_nano=sum(call.spent_nano for call in calls),
            wait_s=wait_s if wait_s > 0 else None,
            where=self._whereabouts(),
            other_gains=len(news.grades) + sum(call.saved is not None for call in news.calls),
        )
        exchange = _Exchange(orders)
        for call in calls:
            ledger.end_call(connection, call)
        if self._judging.unsaved_waits_s:
            judge_waits.save(connection, self._plan.lane_id, self._judging.unsaved_waits_s)
        for trial in self._slots.trials:
            if trial.unsaved:
                self._save_steps(connection, trial, exchange)
        for place, grade in news.grades.items():
            ledger.save_grade(connection, self._plan, place, grade)
        if orders is None:
            return exchange

        must_leave = self._must_leave()
        goes_on = orders.desired == Desired.RUN and not must_leave
        if goes_on and not orders.cap_reached:
            exchange.held_for_judge = self._hold_for_judge(connection, news.openings)
            self._enter_calls(connection, news.openings, exchange)
        slow = [step.position for step in self._plan.steps if step.reads_the_case]
        may_judge = not orders.cap_reached and not self._judging.breakdown
        allowed = [at for at in slow if goes_on and (may_judge or not self._plan.steps[at - 1].judge)]
        if allowed:
            self._fetch_ungraded(connection, allowed, exchange)
            exchange.has_looked_for_ungraded = may_judge
        is_judging = self._judging.answered or any(place.step_position in allowed for place in self._judging.places)
        if exchange.started or exchange.to_grade or exchange.overtaken or self._calls or self._grades or is_judging:
            return exchange
        is_done = is_done and not (slow and grading_queue.load_ungraded(connection, self._plan, slow, most=1))
        if end := self._health.end(orders, is_done, must_leave):
            # An earlier process may have saved answers, and not lived to grade them.
            quick = [step.position for step in self._plan.steps if not step.reads_the_case]
            exchange.to_grade = grading_queue.load_ungraded(connection, self._plan, quick)
            if not exchange.to_grade:
                leases.release(connection, self._claim, end)
                exchange.end = end
        return exchange

    def _opening(self, asker: Trial | Question) -> NewCall:
        if isinstance(asker, Question):
            target, request, purpose = asker.judge, asker.request, Purpose.JUDGE
        else:
            target, request, purpose = asker.step, asker.loop.request(), Purpose.ANSWER
        return NewCall.of(self._plan.lane_id, asker.place, asker.attempts + 1, request, purpose).addressed_to(target)

    def _hold_for_judge(self, connection: Connection, openings: dict[Trial | Question, NewCall]) -> set[Trial]:
        """Return the trials that must wait for the judge, and reserve the cost of the verdicts that are owed."""
        if not self._plan.has_judge:
            return set()
        budget = leases.read_budget(connection, self._plan.job_id, self._plan.lane_id)
        due = [asker for asker in openings if isinstance(asker, Trial)]
        calling = [trial for trial in self._slots.trials if trial.is_calling]
        admission = self._pacing.admit(due, calling, budget)
        if budget:
            leases.reserve(connection, self._plan.lane_id, admission.reserved_nano)
        return admission.held

    def _enter_calls(
        self, connection: Connection, openings: dict[Trial | Question, NewCall], exchange: _Exchange
    ) -> None:
        now = utc_now()
        for asker, opening in openings.items():
            if isinstance(asker, Question):
                target = asker.judge
            elif asker in exchange.overtaken or asker in exchange.held_for_judge:
                continue
            elif self._claim.epoch > 1 and ledger.is_answered(connection, self._plan, asker.place):
                self._overtake(connection, asker, exchange)  # By an earlier process, which was frozen and has woken.
                continue
            else:
                target = asker.step
            exchange.started.append((asker, target, ledger.start_call(connection, opening, now), opening.request))

    def _fetch_ungraded(self, connection: Connection, steps: list[int], exchange: _Exchange) -> None:
        """Judges and plugins take their answers from the database at their own pace."""
        in_hand = {place for place in self._grades.places | self._judging.places if place.step_position in steps}
        slots = sum(step.judge.concurrency if step.judge else 1 for step in self._plan.steps if step.reads_the_case)
        if (room := MAX_UNGRADED_PER_SLOT * slots - len(in_hand)) > 0:
            exchange.to_grade += grading_queue.load_ungraded(connection, self._plan, steps, in_hand, room)

    def _whereabouts(self) -> LanePosition:
        first = next((trial.place for trial in self._slots.trials if not trial.is_over), None)
        furthest = self._slots.trials[-1].case.position if self._slots.trials else None
        cause = Cause.AWAITING_JUDGE if first and not self._answering_share else self._last_trouble
        return LanePosition(
            first.case_position if first else None, first.step_position if first else None, furthest, cause
        )

    def _save_steps(self, connection: Connection, trial: Trial, exchange: _Exchange) -> None:
        for step in trial.unsaved:
            if exchange.orders is None and step.raw_answer is None:
                return  # Errors are for the lane's new holder to record.
            if not ledger.save_step(connection, self._plan, step):
                self._overtake(connection, trial, exchange)
                return
            if step.raw_answer is not None and not step.grade and not self._plan.step_at(step.place).reads_the_case:
                exchange.to_grade.append(UngradedAnswer(step.place, trial.submission(step)))

    def _overtake(self, connection: Connection, trial: Trial, exchange: _Exchange) -> None:
        """Another process was first. The trial goes on from that answer, as prompts are rebuilt from it."""
        stored = plans.settled_steps(connection, self._plan, [trial.case.position])
        exchange.overtaken[trial] = stored[trial.case.position][trial.number]

    def _sleep(self, woke_at: float) -> None:
        """Until a call ends, something falls due or a second passes. A grade is saved with whatever comes next."""
        now = time.monotonic()
        due = [max(trial.not_before, self._quiet_until) for trial in self._slots.waiting] + self._judging.wake_times
        seconds = min([now + WAKE_S, *self._calls.deadlines, *(moment for moment in due if moment > woke_at)]) - now
        if not self._calls:
            self._grades.ring_for_all()
        self._bell.wait_for(self._has_news, seconds)

    def _has_news(self) -> bool:
        return self._calls.has_news or self._grades.has_news
