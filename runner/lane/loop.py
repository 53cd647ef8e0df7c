"""A lane's main loop: collect what has ended, write it in one transaction, start what follows, and sleep.

Threads make the calls and run the graders. Only this loop touches the database, and never during a call.
"""

import time
from collections.abc import Callable
from concurrent import futures
from dataclasses import replace
from functools import partial
from typing import Any

from curator_flask.db.retrying import RetryingDatabase
from curator_flask.db.tables import Purpose
from curator_flask.documents import sending
from curator_flask.grading.step_grader import GRADER_FAILED, AutomaticGrade
from curator_flask.lanes.grading_queue import UngradedAnswer
from curator_flask.lanes.leases import Claim
from curator_flask.lanes.ledger import EndedCall, NewCall
from curator_flask.lanes.plans import Plan
from curator_flask.providers.types import Answer, ErrorKind, Failure, Request
from runner.lane import transaction
from runner.lane.calls import Caller
from runner.lane.judge_queue import JudgeQuestion
from runner.lane.recorded_trial import RecordedTrial
from runner.lane.transaction import Committed, Pending
from runner.lane.trial import Trial
from runner.lane.work import LaneWork
from runner.logs import log
from runner.write_lock import WriteLock

# The loop wakes at least this often, to renew its lease and to read whether it is to pause or stop.
MAX_SLEEP_S = 1.0
# While it waits for other lanes, it looks again after this share of the time that it has waited so far.
SHARE_OF_WAIT_TO_SLEEP = 0.25
MIN_SLEEP_S = 0.02


class LaneLoop:
    """Runs one lane until it ends, or until it is given to another process."""

    def __init__(
        self,
        database: RetryingDatabase,
        write_lock: WriteLock | None,
        claim: Claim,
        plan: Plan,
        is_shutting_down: Callable[[], bool],
    ) -> None:
        """`write_lock` is the one that `database` holds around each write. PostgreSQL needs none."""
        self._database = database
        self._write_lock = write_lock
        self._work = LaneWork(database, claim, plan, is_shutting_down)
        self._last_progress_at = time.monotonic()

    def run(self) -> None:
        work = self._work
        while True:
            woke_at = time.monotonic()
            committed = self._tick()
            if end := committed.end:
                cause = f" ({end.cause})" if end.cause else ""
                log.info("Model run %s of job %s is %s%s", work.plan.lane_id, work.plan.job_id, end.state, cause)
                return
            if committed.lease_is_lost and not work.calls and not work.grades:
                log.warning("Model run %s was given to another process; this one saved its answers", work.plan.lane_id)
                return
            can_open_a_trial = work.slots.has_room and work.may_take_on_more
            if not committed.overtaken and not committed.reused and not can_open_a_trial:
                self._sleep(woke_at, self._longest_sleep_s(committed))

    def _tick(self) -> Committed:
        """Collect what has ended, save it, and act on what was committed."""
        work = self._work
        pending = Pending()
        with work.stopwatch.excluding_database_wait():
            work.slots.read_ahead()
        self._collect(pending)
        if self._write_lock:
            with work.stopwatch.excluding_database_wait():
                self._write_lock.acquire()
            if any(future.done() for future in self._futures()):
                self._collect(pending)  # What ended while other lanes wrote joins this transaction.
        for question in work.judge_queue.due():
            pending.new_calls[question] = self._prepare_call(question)
        pending.running_s = work.stopwatch.lap()

        with work.stopwatch.excluding_database_wait():
            committed = self._database.write(partial(transaction.write, work=work, pending=pending))

        self._act_on(committed)
        return committed

    # Before the transaction.

    def _collect(self, pending: Pending) -> None:
        """Add the calls and grades that have ended to `pending`, and prepare the calls that could follow them."""
        work = self._work
        for caller, call in work.calls.take_ended():
            if isinstance(caller, JudgeQuestion):
                pending.ended_calls.append(self._handle_judge_reply(caller, call))
            else:
                pending.ended_calls.append(self._handle_model_reply(caller, call))
        for answer, outcome in work.grades.take_ended():
            if not isinstance(outcome, AutomaticGrade):
                work.judge_queue.add(answer, outcome)
            elif work.judge_queue.deserves_a_fresh_reply(answer, outcome):
                work.judge_queue.ask_afresh(answer)
            else:
                pending.grades[answer.place] = outcome
                self._note_grade(answer, outcome)
        work.health.fatal_error = work.health.fatal_error or work.judge_queue.breakdown

        if work.may_take_on_more:
            for trial in work.slots.open_trials():
                if isinstance(trial, RecordedTrial):
                    trial.grade_steps(work.grades.grade_before_saving)
                work.health.note_steps_without_a_call(trial.unsaved_steps)
        pending.new_calls = {
            trial: pending.new_calls.get(trial) or self._prepare_call(trial) for trial in self._trials_due()
        }

    def _handle_model_reply(self, trial: Trial, call: EndedCall) -> EndedCall:
        """Move a trial on by its call's reply. Return the call as it is to be saved."""
        work = self._work
        step_position = trial.place.step_position
        trial.is_calling = False
        if trial.has_a_turn_of_unknown_duration:
            call = replace(call, duration_s=None)  # The whole step's time is then unknown.
        if isinstance(call.reply, Failure):
            work.retries.retry_or_give_up(trial, call.reply, call.id)
            return call
        call = trial.take_answer(call.reply, call, work.grades.grade_before_saving)
        is_step_answered = call.reply_to_keep is None  # Otherwise the reply called a tool, and another turn follows.
        if is_step_answered:
            work.health.has_answers = True
        work.pacing.note_answer_call(step_position, call.spent_nano, is_step_answered)
        return call

    def _handle_judge_reply(self, question: JudgeQuestion, call: EndedCall) -> EndedCall:
        """Give a judge's reply to the answer that waits for it. Return the call as it is to be saved."""
        has_failed = isinstance(call.reply, Failure) and call.reply.error_kind != ErrorKind.RATE_LIMITED
        self._work.pacing.note_judge_call(question.place.step_position, call.spent_nano, has_failed)
        self._work.judge_queue.take_reply(question, call.reply)
        return call.with_judges_reply()

    def _note_grade(self, answer: UngradedAnswer, grade: AutomaticGrade) -> None:
        self._work.judge_queue.note_grade(answer, grade)
        self._work.pacing.note_grade(
            answer.place.step_position,
            was_judge_asked=answer.replies.new_count > 0,
            has_verdict=grade.flag != GRADER_FAILED,
        )

    def _trials_due(self) -> list[Trial]:
        """Return the trials that may call the model now."""
        work = self._work
        now = time.monotonic()
        if not work.may_take_on_more:
            return []
        due = [trial for trial in work.slots.waiting if work.retries.next_call_at(trial) <= now]
        # A trial that had failed goes on if another process answers its step, even though its slot is taken.
        calls_in_flight = len(work.slots.under_way) - len(work.slots.waiting)
        return due[: work.plan.concurrency - calls_in_flight]

    def _prepare_call(self, caller: Caller) -> NewCall:
        purpose = Purpose.JUDGE if isinstance(caller, JudgeQuestion) else Purpose.ANSWER
        call = NewCall.make(self._work.plan.lane_id, caller.place, caller.attempts + 1, caller.request, purpose)
        return call.addressed_to(caller.target).reusable_as(caller.reuse_key)

    # After the transaction.

    def _act_on(self, committed: Committed) -> None:
        """Send the calls that are in the ledger, grade the answers that are saved, and forget what was written."""
        work = self._work
        work.slots.case_limit = committed.case_limit
        work.stopwatch.counted_share = self._share_of_time_to_count(committed)
        work.is_held_for_judge = bool(committed.held_for_judge) and work.stopwatch.counted_share == 0
        if committed.recorded_calls or committed.reused:
            self._last_progress_at = time.monotonic()
        for call in committed.recorded_calls:
            work.calls.start(call.caller, call.id, call.request, self._load_files(call.request))
        for answer in (*committed.answers_to_grade, *work.judge_queue.ready_to_grade):
            work.grades.start(answer)
        work.judge_queue.forget_saved()
        self._take_reused(committed)
        if committed.has_checked_judged_steps and not work.grades and not work.judge_queue.places:
            work.pacing.note_none_waiting()

        for trial in work.slots.trials:
            trial.unsaved_steps = []
        for trial, settled in committed.overtaken.items():
            trial.start_from(settled)
            if any(answer is not None for answer in settled.values()):
                work.health.has_answers = True
        work.slots.forget_saved()

    def _take_reused(self, committed: Committed) -> None:
        """Give the callers the replies and the turns that were reused. A trial's answers come with `overtaken`."""
        for caller, reused in committed.reused.items():
            if isinstance(caller, JudgeQuestion):
                self._work.judge_queue.take_reply(caller, Answer(reused.verdict or ""))
            elif reused.step:
                self._work.pacing.note_answer_call(caller.place.step_position, spent_nano=0, is_answered=True)
            else:
                caller.case.turns[caller.place] = committed.turns[caller]

    def _load_files(self, request: Request) -> dict[str, bytes]:
        """Read the files of a call that is about to start. The lane holds no others."""
        if not request.attachments:
            return {}
        with self._work.stopwatch.excluding_database_wait():
            return self._database.read(partial(sending.load_files, request=request))

    def _share_of_time_to_count(self, committed: Committed) -> float:
        """Return how much of the time until the next tick is the model's.

        Waiting for graders, judges and other lanes is not. A reused answer brings its own time with it.
        """
        slots = self._work.slots
        concurrency = self._work.plan.concurrency
        if slots.is_done and not committed.overtaken:
            return 0
        held = {*committed.held_for_judge, *committed.held_for_sibling, *committed.reused}
        slots_in_use = min(len(slots.under_way), concurrency)
        working = max(slots_in_use - sum(isinstance(caller, Trial) for caller in held), 0)
        if slots.is_stopped_by(slots.case_limit):  # Without screening, every slot would be in use.
            return working / concurrency
        return working / slots_in_use if slots_in_use else 1

    def _longest_sleep_s(self, committed: Committed) -> float:
        """Return how soon to look again. No other lane can wake this one, so a wait for one is polled."""
        slots = self._work.slots
        waits_for_a_look = slots.case_limit is not None and (slots.is_done or slots.is_stopped_by(slots.case_limit))
        if not committed.held_for_sibling and not waits_for_a_look:
            return MAX_SLEEP_S
        waited_s = time.monotonic() - self._last_progress_at
        return min(max(SHARE_OF_WAIT_TO_SLEEP * waited_s, MIN_SLEEP_S), MAX_SLEEP_S)

    def _sleep(self, woke_at: float, longest_s: float) -> None:
        """Sleep until a call or a grade ends, a wait or a deadline runs out, or `longest_s` has passed."""
        work = self._work
        now = time.monotonic()
        waits_end = [*map(work.retries.next_call_at, work.slots.waiting), *work.judge_queue.wake_times]
        waits_end = [moment for moment in waits_end if moment > woke_at]
        seconds = max(min([now + longest_s, *work.calls.deadlines, *waits_end]) - now, 0)
        if in_progress := self._futures():
            futures.wait(in_progress, seconds, futures.FIRST_COMPLETED)
        else:
            time.sleep(seconds)

    def _futures(self) -> list[futures.Future[Any]]:
        """Return the work whose end is worth a transaction. A quick grade can wait for the next call to end."""
        work = self._work
        return [*work.calls.futures, *work.grades.futures(with_quick=not work.calls)]
