"""Which of a lane's trials are under way, and which of those may call now."""

from collections import deque
from collections.abc import Iterator
from functools import partial

from curator_flask.db.retrying import RetryingDatabase
from curator_flask.lanes import plans
from curator_flask.lanes.plans import Plan
from runner.lane.chain import Trial


class Slots:
    """There are as many as the lane's concurrency. A trial keeps its slot while it waits to try again."""

    def __init__(self, store: RetryingDatabase, plan: Plan) -> None:
        self._store, self._plan = store, plan
        self._backlog: deque[Trial] = deque()
        self._read_to: int | None = 0  # None once every case has been read.
        self.trials: list[Trial] = []

    @property
    def under_way(self) -> list[Trial]:
        return [trial for trial in self.trials if not trial.is_over]

    @property
    def waiting(self) -> list[Trial]:
        return [trial for trial in self.trials if not trial.is_over and not trial.is_calling]

    @property
    def is_done(self) -> bool:
        return self._read_to is None and not self._backlog and not self.under_way

    @property
    def has_room(self) -> bool:
        # Trials that end without a call need no slot, but are saved a few at a time all the same.
        if (self._read_to is None and not self._backlog) or len(self.trials) >= 2 * self._plan.concurrency:
            return False
        return len(self.under_way) < self._plan.concurrency or self._is_last_lap()

    def read_ahead(self) -> None:
        """Until there is a trial for every slot. Nothing else here reads the database."""
        while len(self._backlog) < self._plan.concurrency and (after := self._read_to) is not None:
            cases = self._store.read(partial(plans.open_cases, plan=self._plan, after=after))
            trials = [Trial(self._plan, case, *numbered) for case in cases for numbered in case.trials.items()]
            self._backlog.extend(trial for trial in trials if not trial.is_over)
            self._read_to = cases[-1].position if cases else None

    def admit(self) -> Iterator[Trial]:
        while self._backlog and self.has_room:
            self.trials.append(trial := self._backlog.popleft())
            trial.start_from(trial.settled)
            yield trial

    def due(self, now: float) -> list[Trial]:
        under_way = self.under_way
        ready = [trial for trial in under_way if not trial.is_calling and trial.not_before <= now]
        if (extra := len(under_way) - self._plan.concurrency) <= 0:
            return ready
        return sorted(ready, key=lambda trial: -trial.steps_left)[:-extra]

    def forget_saved(self) -> None:
        self.trials = [trial for trial in self.trials if trial.unsaved or not trial.is_over]

    def _is_last_lap(self) -> bool:
        """The last few trials share the slots with those before them, or they would run on alone at the end."""
        if self._read_to is not None or len(self._backlog) >= self._plan.concurrency:
            return False
        steps_left = sum(trial.steps_left for trial in (*self.waiting, *self._backlog))
        steps_left += sum(trial.steps_left - 1 for trial in self.trials if trial.is_calling)
        return steps_left <= self._plan.concurrency * len(self._plan.steps)
