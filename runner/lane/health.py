"""Whether a lane's model is worth calling any more, and how the lane ends."""

from dataclasses import dataclass

from curator_flask.connections.causes import Cause
from curator_flask.db.tables import Desired
from curator_flask.lanes.leases import LaneEnd, Orders
from curator_flask.scoring.states import LaneState

MAX_TRIALS_WITHOUT_AN_ANSWER = 5


def fatal_end(has_answers: bool, cause: str, detail: str) -> LaneEnd:
    return LaneEnd(LaneState.INTERRUPTED if has_answers else LaneState.FAILED, cause, detail)


@dataclass
class Health:
    """`fatal` and `last_error` are each a cause with its detail."""

    has_answers: bool
    round: int
    fatal: tuple[str, str] | None = None
    last_error: tuple[str, str] | None = None
    errored_trials: int = 0

    @property
    def is_hopeless(self) -> bool:
        # Each Retry gets further, in case the trouble lies in the first cases and not in the model.
        is_mute = not self.has_answers and self.errored_trials >= MAX_TRIALS_WITHOUT_AN_ANSWER * self.round
        return bool(self.fatal) or is_mute

    def end(self, orders: Orders, is_done: bool, must_leave: bool) -> LaneEnd | None:
        """For a lane with nothing in flight: how it ends now, or None if it goes on."""
        if self.fatal:
            return fatal_end(self.has_answers, *self.fatal)
        if self.is_hopeless or (is_done and not self.has_answers):
            return LaneEnd(LaneState.FAILED, *(self.last_error or ()))
        if is_done:
            return LaneEnd(LaneState.COMPLETED)
        if orders.desired == Desired.STOP:
            return LaneEnd(LaneState.INTERRUPTED, Cause.STOPPED)
        if orders.desired == Desired.PAUSE:
            return LaneEnd(LaneState.PAUSED)
        if orders.cap_reached:
            return LaneEnd(LaneState.PAUSED, Cause.SPENDING_CAP)
        return LaneEnd(LaneState.QUEUED) if must_leave else None
