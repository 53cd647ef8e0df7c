"""Decides whether a failed call, such as a rate-limited one, is retried, and how long to wait first.

This is only the policy: exponential backoff with jitter. Nothing here sleeps or calls. The rest is elsewhere:

- `errors` recognises a rate limit in a reply, and reads the wait that the provider asks for (`Retry-After`).
- `types` lists the error kinds that are `RETRYABLE`, and those that are `FATAL`.
- The retry itself is made in `runner/lane/retries.py`, and for a judge in `runner/lane/judge_queue.py`.
- Calls made outside a lane are retried by `curator_flask.lanes.direct_calls`.
"""

import random

from curator_flask.providers.types import FATAL, RETRYABLE, ErrorKind, Failure

FIRST_WAIT_S = 0.5
# Most rate limits are counted by the minute, so quick tries would only use up the attempts.
FIRST_RATE_LIMIT_WAIT_S = 2.0
MAX_BACKOFF_S = 60.0
# By this many doublings the wait has reached its maximum. The limit keeps the power from overflowing.
MAX_DOUBLINGS = 10


def backoff(failure: Failure, attempts: int, max_attempts: int) -> float | None:
    """Return the seconds to wait before the next attempt, or None if there should be no more.

    `attempts` have been made so far. The wait doubles with each, and is never less than the provider asked for.
    """
    if not _is_retryable(failure) or attempts >= max_attempts:
        return None
    is_rate_limit_without_wait = failure.error_kind == ErrorKind.RATE_LIMITED and failure.wait_s is None
    first_wait_s = FIRST_RATE_LIMIT_WAIT_S if is_rate_limit_without_wait else FIRST_WAIT_S
    doublings = min(attempts - 1, MAX_DOUBLINGS)
    backoff_s = min(first_wait_s * 2.0**doublings, MAX_BACKOFF_S)
    jitter = random.uniform(0.75, 1)  # It keeps calls that failed together from coming back together.
    return max(backoff_s * jitter, failure.wait_s or 0)


def _is_retryable(failure: Failure) -> bool:
    if failure.error_kind in FATAL:
        return False
    if failure.should_retry is not None:
        return failure.should_retry
    return failure.error_kind in RETRYABLE
