"""When a failed call is tried again."""

import random

from curator_flask.providers.types import FATAL, RETRYABLE, ErrorKind, Failure

FIRST_WAIT_S = 0.5
# Most rate limits are counted by the minute, so quick tries would only use up the attempts.
FIRST_RATE_LIMIT_WAIT_S = 2.0
MAX_BACKOFF_S = 60.0


def backoff(failure: Failure, attempts: int, max_attempts: int) -> float | None:
    """Seconds until the next attempt, or None for no more. Never less than the provider asked for."""
    may_pass = failure.error_kind in RETRYABLE if failure.should_retry is None else failure.should_retry
    if not may_pass or failure.error_kind in FATAL or attempts >= max_attempts:
        return None
    is_untold_limit = failure.error_kind == ErrorKind.RATE_LIMITED and failure.wait_s is None
    first = FIRST_RATE_LIMIT_WAIT_S if is_untold_limit else FIRST_WAIT_S
    # The jitter keeps calls that failed together from coming back together.
    own = min(first * 2.0 ** min(attempts - 1, 10), MAX_BACKOFF_S) * random.uniform(0.75, 1)
    return max(own, failure.wait_s or 0)
