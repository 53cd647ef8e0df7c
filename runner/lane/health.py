"""Decides whether a lane's model is worth calling any more, and how the lane ends."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from curator_flask.config import settings
from curator_flask.connections.causes import Cause
from curator_flask.db.tables import Desired
from curator_flask.lanes.leases import LaneEnd, Orders
from curator_flask.lanes.ledger import FinishedStep
from curator_flask.providers.types import FATAL, Failure
from curator_flask.scoring.states import LaneState

MAX_TRIALS_WITHOUT_AN_ANSWER = 5


class LaneError(NamedTuple):
    """Why a lane ends badly: a code from `connections/causes.py`, and the provider's own words."""

    cause: str
    detail: str


def find_fatal_error(failure: Failure) -> LaneError | None:
    """Return the error if a failure would hit every later call too, as a bad key or a very long wait does."""
    if failure.error_kind in FATAL:
        return LaneError(failure.error_kind, failure.detail)
    if (failure.wait_s or 0) > settings().max_wait_s:
        return LaneError(Cause.LONG_WAIT, failure.detail)
    return None


def fatal_end(has_answers: bool, cause: str, detail: str) -> LaneEnd:
    """Return the end of a lane that cannot go on. One that has answers is only interrupted."""
    return LaneEnd(LaneState.INTERRUPTED if has_answers else LaneState.FAILED, cause, detail)


@dataclass
class Health:
    """What a lane has seen of its model's answers and errors."""

    has_answers: bool
    round: int
    fatal_error: LaneError | None = None
    last_error: LaneError | None = None
    errored_trials: int = 0

    @property
    def is_hopeless(self) -> bool:
        # Each Retry gets further, in case the fault lies in the first cases and not in the model.
        never_answers = not self.has_answers and self.errored_trials >= MAX_TRIALS_WITHOUT_AN_ANSWER * self.round
        return self.fatal_error is not None or never_answers

    def note_steps_without_a_call(self, steps: Iterable[FinishedStep]) -> None:
        """Note recorded answers, and an error such as a missing input, which explains a lane that has no answer."""
        for step in steps:
            if step.answer is not None:
                self.has_answers = True
            if step.error and not self.last_error:
                self.last_error = LaneError(step.error, step.error_detail or "")

    def choose_end(self, orders: Orders, *, is_done: bool, is_shutting_down: bool) -> LaneEnd | None:
        """Return how a lane with nothing in flight ends, or None if it goes on."""
        if self.fatal_error:
            return fatal_end(self.has_answers, *self.fatal_error)
        if self.is_hopeless or (is_done and not self.has_answers):
            return LaneEnd(LaneState.FAILED, *self.last_error) if self.last_error else LaneEnd(LaneState.FAILED)
        if is_done:
            return LaneEnd(LaneState.COMPLETED)
        if orders.desired == Desired.STOP:
            return LaneEnd(LaneState.INTERRUPTED, Cause.STOPPED)
        if orders.desired == Desired.PAUSE:
            return LaneEnd(LaneState.PAUSED)
        if orders.cap_reached:
            return LaneEnd(LaneState.PAUSED, Cause.SPENDING_CAP)
        return LaneEnd(LaneState.QUEUED) if is_shutting_down else None
