"""Retries a failed call to the lane's model, after a rate limit, an overload or a timeout.

`providers/retry_policy.py` says whether a failure is tried again, and after how long. This module makes the trial
wait, and the loop then sends its request again. A judge's calls are retried in `judge_queue`.
"""

import time

from curator_flask.providers import retry_policy
from curator_flask.providers.types import ABOUT_ONE_CASE, ErrorKind, Failure
from runner.lane.health import Health, LaneError, find_fatal_error
from runner.lane.trial import Trial


class Retries:
    """Knows when each trial may call the model again. Moments are those of `time.monotonic`."""

    def __init__(self, health: Health, owed_wait_s: float) -> None:
        """`owed_wait_s` is what is left of a wait that began before this process did."""
        self._health = health
        # A wait that the provider asks for is for the model, not for one call, so it holds every trial.
        self.rate_limited_until = time.monotonic() + owed_wait_s
        self.last_error_kind: ErrorKind | None = None

    def next_call_at(self, trial: Trial) -> float:
        return max(trial.retry_at, self.rate_limited_until)

    def retry_or_give_up(self, trial: Trial, failure: Failure, call_id: int) -> None:
        """Set the time of the trial's next attempt, or end its step with an error if there is to be none."""
        self.last_error_kind = failure.error_kind
        fatal_error = find_fatal_error(failure)
        if fatal_error:
            self._health.fatal_error = fatal_error
        elif failure.wait_s:
            self.rate_limited_until = max(self.rate_limited_until, time.monotonic() + failure.wait_s)

        wait_s = None if fatal_error else retry_policy.backoff(failure, trial.attempts, trial.step.max_attempts)
        if wait_s is not None:
            trial.retry_at = time.monotonic() + wait_s
            return
        trial.fail_step(failure.error_kind, failure.detail, call_id, failure.tool_uses)
        self._health.last_error = LaneError(failure.error_kind, failure.detail)
        # A case that is too long is rejected at every repeat, which says nothing more about the model.
        if trial.number == 1 or failure.error_kind not in ABOUT_ONE_CASE:
            self._health.errored_trials += 1
