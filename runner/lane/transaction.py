"""A lane's only write transaction, which is what keeps a paid answer from being lost or bought twice.

It is run again whenever the database fails to commit it, so it changes nothing in memory. It returns what it did in a
`Committed`, and the loop acts on that afterwards. So a request is sent only once its row is in the ledger, and an
answer is passed to the next step only once it is saved.
"""

import time
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sqlalchemy import Connection

from curator_flask.connections.causes import Cause
from curator_flask.db.records.turns import ToolTurn
from curator_flask.db.tables import Desired
from curator_flask.db.tables.base import utc_now
from curator_flask.grading.step_grader import AutomaticGrade
from curator_flask.grading.submissions import StepPlace
from curator_flask.lanes import grading_queue, judge_waits, leases, ledger, plans, recorded_calls, reuse
from curator_flask.lanes.grading_queue import UngradedAnswer
from curator_flask.lanes.leases import LaneEnd, LanePosition, Orders
from curator_flask.lanes.ledger import EndedCall, FinishedStep, NewCall
from curator_flask.lanes.plans import Settled
from curator_flask.lanes.reuse import InProgress, Need, Reused
from curator_flask.providers.types import Request
from curator_flask.scoring.states import LaneState
from runner.lane.calls import Caller
from runner.lane.recorded_trial import RecordedTrial
from runner.lane.trial import Trial
from runner.lane.work import MAX_UNGRADED_PER_SLOT, LaneWork


@dataclass
class Pending:
    """What has ended since the last transaction, and the calls that could follow it."""

    ended_calls: list[EndedCall] = field(default_factory=list)
    grades: dict[StepPlace, AutomaticGrade] = field(default_factory=dict)
    new_calls: dict[Caller, NewCall] = field(default_factory=dict)
    # The time to add to the model's duration.
    running_s: float = 0


class RecordedCall(NamedTuple):
    """A call that has its row in the ledger, and may now be sent."""

    caller: Caller
    id: int
    request: Request


@dataclass
class Committed:
    """What one transaction did."""

    lease_is_lost: bool
    recorded_calls: list[RecordedCall] = field(default_factory=list)
    answers_to_grade: list[UngradedAnswer] = field(default_factory=list)
    # The trials whose step was reused or answered by another process, with their steps as those are stored.
    overtaken: dict[Trial, Settled] = field(default_factory=dict)
    # The trials that were due to call, and must wait for the judge to catch up.
    held_for_judge: set[Trial] = field(default_factory=set)
    # The callers that were due to call, and must wait for a sibling that is buying the same reply.
    held_for_sibling: set[Caller] = field(default_factory=set)
    # The callers that got a saved reply, or the first turns of one, in place of a call.
    reused: dict[Caller, Reused] = field(default_factory=dict)
    # The saved turns of the steps that were taken over from a sibling.
    turns: dict[Trial, dict[str, ToolTurn]] = field(default_factory=dict)
    # How far screening lets the lane run.
    case_limit: int | None = None
    # Whether the database was searched for the answers that wait for a judge.
    has_checked_judged_steps: bool = False
    # Set once the lane has been released.
    end: LaneEnd | None = None


def write(connection: Connection, work: LaneWork, pending: Pending) -> Committed:
    """Save what has ended, and record what is to start. A lane that has lost its lease still saves what it paid for."""
    ended_calls = ledger.with_late_prices(connection, pending.ended_calls)
    orders = _renew_lease(connection, work, pending, ended_calls)
    committed = Committed(lease_is_lost=orders is None, case_limit=orders.case_limit if orders else 0)

    _save_calls(connection, ended_calls)
    _save_judge_waits(connection, work)
    _save_steps(connection, work, committed)
    _save_grades(connection, work, pending)
    if orders is None:
        return committed

    # A lane whose job was extended starts again, with a new plan.
    is_shutting_down = work.is_shutting_down() or orders.job_size != work.plan.job_size
    is_to_run = orders.desired == Desired.RUN and not is_shutting_down
    if is_to_run:
        _note_answered_meanwhile(connection, work, pending, committed)
    if is_to_run and work.plan.may_reuse:
        _reuse_replies(connection, work, pending, committed)
    if is_to_run and not orders.cap_reached:
        _record_new_calls(connection, work, pending, committed)
    if is_to_run:
        _load_answers_to_grade(connection, work, orders, committed)
    expects_a_verdict = is_to_run and _expects_a_verdict(work, orders)
    if _is_idle(work, committed) and not expects_a_verdict:
        _release_if_ended(connection, work, orders, is_shutting_down, committed)
    return committed


def _renew_lease(
    connection: Connection, work: LaneWork, pending: Pending, ended_calls: list[EndedCall]
) -> Orders | None:
    """Renew the lease and add to the lane's totals. Return its orders, or None if another process now has the lane."""
    saved_replies = [call for call in ended_calls if call.reply_to_keep is not None]
    return leases.renew(
        connection,
        work.claim,
        elapsed_s=pending.running_s,
        steps=sum(len(trial.unsaved_steps) for trial in work.slots.trials),
        spent_nano=sum(call.spent_nano for call in ended_calls),
        wait_s=_seconds_until_next_call(work),
        where=_position(work),
        other_progress=len(pending.grades) + len(saved_replies),
    )


def _seconds_until_next_call(work: LaneWork) -> float | None:
    """Return how long the whole lane must wait, or None. That is stored, so the wait survives a restart."""
    wait_ends = work.retries.rate_limited_until
    if not work.calls and work.slots.waiting:
        wait_ends = min(map(work.retries.next_call_at, work.slots.waiting))
    seconds = wait_ends - time.monotonic()
    return seconds if seconds > 0 else None


def _position(work: LaneWork) -> LanePosition:
    """Return where the lane is, for the live page."""
    furthest_case = work.slots.trials[-1].case.position if work.slots.trials else None
    if not work.slots.under_way:
        is_at_limit = work.slots.is_stopped_by(work.slots.case_limit)
        wait_cause = Cause.AWAITING_OTHERS if is_at_limit else work.retries.last_error_kind
        return LanePosition(furthest_case=furthest_case, wait_cause=wait_cause)
    place = work.slots.under_way[0].place
    return LanePosition(
        at_case=place.case_position,
        at_step=place.step_position,
        furthest_case=furthest_case,
        wait_cause=Cause.AWAITING_JUDGE if work.is_held_for_judge else work.retries.last_error_kind,
    )


def _save_calls(connection: Connection, ended_calls: list[EndedCall]) -> None:
    for call in ended_calls:
        ledger.end_call(connection, call)


def _save_judge_waits(connection: Connection, work: LaneWork) -> None:
    if work.judge_queue.unsaved_waits_s:
        judge_waits.save(connection, work.plan.lane_id, work.judge_queue.unsaved_waits_s)


def _save_steps(connection: Connection, work: LaneWork, committed: Committed) -> None:
    """Save each trial's finished steps, and hand on the answers that a quick grader has still to grade."""
    for trial in work.slots.trials:
        for step in trial.unsaved_steps:
            is_answered = step.raw_answer is not None
            if committed.lease_is_lost and not is_answered:
                break  # Errors are for the lane's new holder to record.
            if isinstance(trial, RecordedTrial):
                step = _enter_recorded_call(connection, work, trial, step)
            if not ledger.save_step(connection, work.plan, step):
                _note_overtaken(connection, work, trial, committed)
                break
            if is_answered and not step.grade and work.plan.step_at(step.place).has_quick_grader:
                committed.answers_to_grade.append(UngradedAnswer(step.place, trial.submission_for(step)))


def _enter_recorded_call(
    connection: Connection, work: LaneWork, trial: RecordedTrial, step: FinishedStep
) -> FinishedStep:
    """Return the step with a call that holds its cost and time. A failure has one only if it was paid for."""
    answer = trial.find_answer(step.place)
    if answer is None or (answer.answer is None and not answer.cost_nano):
        return step
    return replace(step, call_id=recorded_calls.enter(connection, work.plan.lane_id, step.place, answer))


def _save_grades(connection: Connection, work: LaneWork, pending: Pending) -> None:
    for place, grade in pending.grades.items():
        ledger.save_grade(connection, work.plan, place, grade)


def _note_overtaken(connection: Connection, work: LaneWork, trial: Trial, committed: Committed) -> None:
    """Read a trial's stored steps, after another process answered one first. Later prompts must use that answer."""
    settled_by_case = plans.load_settled_steps(connection, work.plan, [trial.case.position])
    committed.overtaken[trial] = settled_by_case[trial.case.position][trial.number]


def _note_answered_meanwhile(connection: Connection, work: LaneWork, pending: Pending, committed: Committed) -> None:
    """Find the due steps that an earlier process of this lane has answered, as one that was frozen does on waking."""
    had_an_earlier_process = work.claim.epoch > 1
    for caller in _list_due(pending, committed) if had_an_earlier_process else ():
        if isinstance(caller, Trial) and ledger.is_answered(connection, work.plan, caller.place):
            _note_overtaken(connection, work, caller, committed)


def _list_due(pending: Pending, committed: Committed) -> list[Caller]:
    """Return the callers that still need their call, and have no sibling to wait for."""
    without_a_call = {*committed.overtaken, *committed.reused, *committed.held_for_sibling}
    return [caller for caller in pending.new_calls if caller not in without_a_call]


def _reuse_replies(connection: Connection, work: LaneWork, pending: Pending, committed: Committed) -> None:
    """Give each due caller a saved reply if there is one, or hold it if a sibling is buying that reply."""
    plan = work.plan
    callers = _list_due(pending, committed)
    if callers and plan.sibling_ids:
        leases.take_turns(connection, plan.job_id)
    for caller in callers:
        need = _describe_need(caller, pending.new_calls[caller])
        outcome = reuse.take(connection, plan, need) if need else None
        if isinstance(outcome, InProgress):
            committed.held_for_sibling.add(caller)
        elif outcome:
            committed.reused[caller] = outcome
            if isinstance(caller, Trial):
                _save_reused(connection, work, caller, outcome, committed)


def _describe_need(caller: Caller, call: NewCall) -> Need | None:
    """Return what a caller is about to buy, or None if its request has no key to be found by."""
    key = call.row["reuse_key"]
    return (
        Need(caller.place, call.row["purpose"], key, caller.target, is_begun=call.request.number > 1) if key else None
    )


def _save_reused(connection: Connection, work: LaneWork, trial: Trial, reused: Reused, committed: Committed) -> None:
    """Save a reused answer, or note the turns that were taken over. The trial then goes on from what is stored."""
    plan = work.plan
    is_saved = reused.step is not None and ledger.save_step(connection, plan, reused.step)
    if reused.step is None:
        committed.turns[trial] = plans.load_saved_turns(connection, plan, [trial.case.position])[trial.place]
    elif is_saved and trial.step.has_quick_grader:
        committed.answers_to_grade.append(UngradedAnswer(trial.place, trial.submission_for(reused.step)))
    slots_in_use = min(plan.concurrency, plan.job_size.cases * plan.repeats)
    leases.add_reused(connection, plan.lane_id, steps=int(is_saved), elapsed_s=reused.seconds / slots_in_use)
    _note_overtaken(connection, work, trial, committed)


def _record_new_calls(connection: Connection, work: LaneWork, pending: Pending, committed: Committed) -> None:
    """Write a ledger row for each call that may start."""
    callers = _list_due(pending, committed)
    committed.held_for_judge = _hold_for_judge(connection, work, callers)
    now = utc_now()
    for caller in callers:
        if caller not in committed.held_for_judge:
            call = pending.new_calls[caller]
            committed.recorded_calls.append(
                RecordedCall(caller, ledger.start_call(connection, call, now), call.request)
            )


def _hold_for_judge(connection: Connection, work: LaneWork, callers: list[Caller]) -> set[Trial]:
    """Return the trials that must wait for the judge, and reserve the cost of the verdicts that are owed."""
    if not work.plan.has_judge:
        return set()
    budget = leases.read_budget(connection, work.plan.job_id, work.plan.lane_id)
    due = [caller for caller in callers if isinstance(caller, Trial)]
    calling = [trial for trial in work.slots.trials if trial.is_calling]
    admission = work.pacing.admit(due, calling, budget)
    if budget:
        leases.reserve(connection, work.plan.lane_id, admission.reserved_nano)
    return admission.held


def _may_ask_judges(work: LaneWork, orders: Orders) -> bool:
    return not orders.cap_reached and not work.judge_queue.breakdown


def _expects_a_verdict(work: LaneWork, orders: Orders) -> bool:
    return bool(work.judge_queue.places) and _may_ask_judges(work, orders)


def _load_answers_to_grade(connection: Connection, work: LaneWork, orders: Orders, committed: Committed) -> None:
    """Read more saved answers for the judges and plugins, as many as they have room for."""
    may_ask_judges = _may_ask_judges(work, orders)
    slow_steps = [step for step in work.plan.steps if not step.has_quick_grader]
    positions = [step.position for step in slow_steps if may_ask_judges or not step.judge]
    if not positions:
        return
    committed.has_checked_judged_steps = may_ask_judges
    in_hand = {place for place in work.grades.places | work.judge_queue.places if place.step_position in positions}
    grading_slots = sum(step.judge.concurrency if step.judge else 1 for step in slow_steps)
    room = MAX_UNGRADED_PER_SLOT * grading_slots - len(in_hand)
    if room > 0:
        committed.answers_to_grade += grading_queue.load_ungraded(connection, work.plan, positions, in_hand, room)


def _is_idle(work: LaneWork, committed: Committed) -> bool:
    """Return whether no call or grade is in progress, or about to start."""
    is_about_to_work = (
        committed.recorded_calls
        or committed.answers_to_grade
        or committed.overtaken
        or committed.reused
        or work.judge_queue.ready_to_grade
    )
    return not (is_about_to_work or work.calls or work.grades)


def _release_if_ended(
    connection: Connection, work: LaneWork, orders: Orders, is_shutting_down: bool, committed: Committed
) -> None:
    """Give up an idle lane's lease if it is done, has failed, or is to pause or stop."""
    slots = work.slots
    is_out_of_trials = slots.is_done or (not slots.under_way and slots.is_stopped_by(orders.case_limit))
    has_nothing_to_do = is_out_of_trials and not _load_ungraded(connection, work, quick=False)
    is_done = has_nothing_to_do and _has_reached_its_end(work, orders)
    end = work.health.choose_end(orders, is_done=is_done, is_shutting_down=is_shutting_down)
    # It is waiting for the other lanes, one of which may be unable to start for as long as it keeps its process.
    is_waiting = end is None and has_nothing_to_do and orders.is_being_screened
    if is_waiting and leases.has_lane_waiting_for_room(connection, work.plan.job_id):
        end = LaneEnd(LaneState.QUEUED, parked_at_limit=orders.case_limit)
    if end is None and not is_waiting:
        return
    # An earlier process may have saved answers, and not lived to grade them. Quick graders catch up before the lane
    # ends, and before it waits for a look, since the look waits for those grades.
    committed.answers_to_grade = _load_ungraded(connection, work, quick=True)
    if end and not committed.answers_to_grade:
        leases.release(connection, work.claim, end)
        committed.end = end


def _has_reached_its_end(work: LaneWork, orders: Orders) -> bool:
    """Return whether a lane that has nothing to do is done.

    One under screening waits for the last look, which may bring a dropped lane back, so that the job never looks
    finished before it is.
    """
    if orders.is_dropped:
        return True
    awaits_last_look = orders.is_being_screened and orders.desired == Desired.RUN and not orders.cap_reached
    return work.slots.is_done and orders.job_size == work.plan.job_size and not awaits_last_look


def _load_ungraded(connection: Connection, work: LaneWork, *, quick: bool) -> list[UngradedAnswer]:
    positions = [step.position for step in work.plan.steps if step.has_quick_grader == quick]
    return grading_queue.load_ungraded(connection, work.plan, positions)
