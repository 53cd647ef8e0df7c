"""Keeps as many of a lane's trials under way as its concurrency allows, reading cases as it goes."""

from collections import deque
from collections.abc import Iterator
from functools import partial

from curator_flask.db.retrying import RetryingDatabase
from curator_flask.lanes import plans
from curator_flask.lanes.plans import Plan
from runner.lane.recorded_trial import RecordedTrial
from runner.lane.trial import Trial


class Slots:
    """A lane's slots, each of which holds one trial. A trial keeps its slot while it waits to try again."""

    def __init__(self, database: RetryingDatabase, plan: Plan) -> None:
        self._database = database
        self._plan = plan
        self._backlog: deque[Trial] = deque()
        self._last_case_read = 0
        self._has_read_every_case = False
        # Those that are under way, and those that are over and not yet saved.
        self.trials: list[Trial] = []
        # The last case position that may be opened, while the lane is under screening.
        self.case_limit = plan.case_limit

    @property
    def under_way(self) -> list[Trial]:
        return [trial for trial in self.trials if not trial.is_over]

    @property
    def waiting(self) -> list[Trial]:
        """The trials that are under way and have no call in flight."""
        return [trial for trial in self.under_way if not trial.is_calling]

    @property
    def is_done(self) -> bool:
        return not self._has_trials_to_open and not self.under_way

    @property
    def has_room(self) -> bool:
        """Whether another trial can be opened."""
        # A trial that ends without a call needs no slot, but such trials are saved a few at a time all the same.
        has_too_many_unsaved = len(self.trials) >= 2 * self._plan.concurrency
        has_free_slot = len(self.under_way) < self._plan.concurrency and not has_too_many_unsaved
        return has_free_slot and self._has_trials_to_open and not self.is_stopped_by(self.case_limit)

    def is_stopped_by(self, case_limit: int | None) -> bool:
        """Return whether the next trial to open is of a case beyond this limit."""
        return case_limit is not None and bool(self._backlog) and self._backlog[0].case.position > case_limit

    @property
    def _has_trials_to_open(self) -> bool:
        return bool(self._backlog) or not self._has_read_every_case

    def read_ahead(self) -> None:
        """Read cases until the backlog has a trial for every slot. Nothing else here reads the database."""
        while len(self._backlog) < self._plan.concurrency and not self._has_read_every_case:
            cases = self._database.read(partial(plans.load_open_cases, plan=self._plan, after=self._last_case_read))
            self._has_read_every_case = not cases
            trial_class = RecordedTrial if self._plan.recording else Trial
            for case in cases:
                trials = [trial_class(self._plan, case, number, settled) for number, settled in case.trials.items()]
                self._backlog.extend(trial for trial in trials if not trial.is_over)
                self._last_case_read = case.position

    def open_trials(self) -> Iterator[Trial]:
        """Fill the free slots from the backlog, and yield each trial that is opened."""
        while self._backlog and self.has_room:
            trial = self._backlog.popleft()
            self.trials.append(trial)
            trial.start_from(trial.settled)
            yield trial

    def forget_saved(self) -> None:
        self.trials = [trial for trial in self.trials if trial.unsaved_steps or not trial.is_over]
