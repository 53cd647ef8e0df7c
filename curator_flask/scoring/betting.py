"""A test that stays valid however often it is looked at: testing by betting (Waudby-Smith and Ramdas, 2024).

Each case pays a *gain* of -1 or more on every unit staked. If the gains average zero or less, no way of betting can
expect to grow its money, and by Ville's inequality the chance that it *ever* grows k-fold is at most 1/k. So the
growth, which is called an e-value, is evidence that the gains average more than zero.
"""

import math
from collections import Counter
from collections.abc import Iterable
from statistics import fmean

# The money is split evenly between bettors, each of whom always stakes one of these shares of what they have.
# Small stakes find small gaps in the end, and large ones find large gaps soon.
STAKES = (0.04, 0.1, 0.25, 0.5, 0.8)
MAX_LOG_GROWTH = 100  # Far past any level of a test, and short of overflowing.


def is_clearly_positive(gains: Iterable[float], risk: float) -> bool:
    """Return whether these gains average more than zero, with at most `risk` of ever saying so wrongly."""
    counts = Counter(gains)
    log_growths = [math.fsum(cases * math.log1p(stake * gain) for gain, cases in counts.items()) for stake in STAKES]
    e_value = fmean(math.exp(min(log_growth, MAX_LOG_GROWTH)) for log_growth in log_growths)
    return e_value >= 1 / risk
