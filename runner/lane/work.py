"""All that a running lane holds in memory."""

import math
from collections.abc import Callable

from curator_flask.db.retrying import RetryingDatabase
from curator_flask.lanes.leases import Claim
from curator_flask.lanes.plans import Plan
from runner.lane.calls import CallsInFlight
from runner.lane.grades import GradesInProgress
from runner.lane.health import Health
from runner.lane.judge_queue import JudgeQueue
from runner.lane.pacing import Pacing
from runner.lane.retries import Retries
from runner.lane.slots import Slots
from runner.lane.timing import FreezeAwareClock, Stopwatch

# This many answers for each slot may be held in memory to be graded.
MAX_UNGRADED_PER_SLOT = 4


class LaneWork:
    """The parts of a running lane. The loop changes them, and the transaction only reads them."""

    def __init__(
        self, database: RetryingDatabase, claim: Claim, plan: Plan, is_shutting_down: Callable[[], bool]
    ) -> None:
        clock = FreezeAwareClock()
        self.claim = claim
        self.plan = plan
        self.is_shutting_down = is_shutting_down
        self.slots = Slots(database, plan)
        self.calls = CallsInFlight(clock)
        self.grades = GradesInProgress(plan)
        self.judge_queue = JudgeQueue(plan)
        self.pacing = Pacing(plan)
        self.health = Health(plan.has_answers, plan.round)
        self.retries = Retries(self.health, plan.wait_s)
        self.stopwatch = Stopwatch(clock, self._slots_ready_at)
        # Whether every slot in use is waiting for the judge to catch up.
        self.is_held_for_judge = False

    @property
    def may_take_on_more(self) -> bool:
        """Whether it may open a trial or call its model: the model is worth it, and the graders are keeping up."""
        graders_are_behind = self.grades.count_quick() >= MAX_UNGRADED_PER_SLOT * self.plan.concurrency
        return not graders_are_behind and not self.health.is_hopeless

    def _slots_ready_at(self) -> list[float]:
        """Return the moment from which each slot in use could have gone on. One that is calling has infinity."""
        ended_at = self.calls.ended_at()
        return [
            ended_at.get(trial, math.inf) if trial.is_calling else self.retries.next_call_at(trial)
            for trial in self.slots.under_way
        ]
