"""Power analysis: how many cases it takes to find a gap between two models clear, with a power of 80%.

See "How many cases" in docs/reference/statistics.md.
"""

import math
from bisect import bisect_left
from statistics import NormalDist

from curator_flask.scoring.comparisons import ALPHA, Comparison

# The standard normal quantile at 0.8, which is the power.
Z_POWER = 0.8416212335729143
# Before a job has results, two models are taken to disagree on this share of them,
ASSUMED_DISAGREEMENT = 0.2
# and the results within one case are taken to have this intraclass correlation.
ASSUMED_CORRELATION = 0.5
# The search for a sample size ends here.
MAX_SAMPLE_SIZE = 10**9


def cases_to_settle(seen: Comparison, pairs: int) -> int | None:
    """Return how many cases in all would make the gap that was `seen` clear, if it is real.

    `pairs` is the number of pairs of models that are still unclear. Return None when the cases won and the mean
    difference do not point to the same leader.
    """
    margin = (seen.wins - seen.losses) / seen.cases
    if margin * seen.gap <= 0:
        return None
    # The interval is adjusted for multiple comparisons only when the lead is lopsided.
    interval_size = _size_for_interval(abs(seen.gap), seen.variance, pairs=pairs if seen.is_lopsided else 1)
    sign_test_size = _size_for_sign_test(abs(margin), disagreement=1 - seen.ties / seen.cases, pairs=pairs)
    return max(seen.cases + 1, interval_size, math.ceil(sign_test_size))


def round_up(cases: int) -> int:
    """Round a number of cases up to two significant digits, so that 1,234 becomes 1,300."""
    unit: int = 10 ** max(0, len(str(cases)) - 2)
    return math.ceil(cases / unit) * unit


def smallest_gap(cases: int, models: int = 2, results_per_case: int = 1) -> int | None:
    """Return the minimum detectable effect of a planned job in whole percentage points, or None if no gap would show.

    The models are taken to disagree on a fifth of the results, or on as many as the gap needs.
    """
    pairs = max(1, math.comb(models, 2))
    # Winning all of n cases gives p = 2^(1−n). With fewer cases than this, even that would not be clear.
    if cases < 1 - math.log2(ALPHA / pairs):
        return None
    design_effect = 1 + (results_per_case - 1) * ASSUMED_CORRELATION
    effective_size = cases * results_per_case / design_effect
    for points in range(1, 101):
        gap = points / 100
        if _size_for_sign_test(gap, disagreement=max(gap, ASSUMED_DISAGREEMENT), pairs=pairs) <= effective_size:
            return points
    return None


def cases_for_sign_test(margin: float, disagreement: float, pairs: int) -> int:
    """Return the cases with which a sign test finds this margin clear. `_size_for_sign_test` defines the terms."""
    return math.ceil(_size_for_sign_test(margin, disagreement, pairs))


def _size_for_sign_test(margin: float, disagreement: float, pairs: int) -> float:
    """Return Connor's (1987) sample size for paired proportions, with a continuity correction since the test is exact.

        n = [(s + √(s² + 4δ)) ÷ 2δ]², where s = z√ψ + Z_POWER × √(ψ − δ²)

    δ is `margin`: the cases won less the cases lost, as a share of all. ψ is `disagreement`: the share of cases that
    are not tied. z is the critical value, and s is `spread`.
    """
    spread = _critical_z(pairs) * math.sqrt(disagreement) + Z_POWER * math.sqrt(max(0, disagreement - margin**2))
    return ((spread + math.sqrt(spread**2 + 4 * margin)) / (2 * margin)) ** 2


def _size_for_interval(gap: float, variance: float, pairs: int) -> int:
    """Return the fewest cases at which the Agresti–Min interval excludes zero, with a power of 80%.

    `gap` and `variance` are those of one case's difference. The half cases that the interval adds are allowed for,
    since they outweigh small differences.
    """

    def is_enough(cases: int) -> bool:
        # Both are standard errors of the sum of the differences: the one that the interval uses, and the true one.
        interval_error = math.sqrt(cases * (variance + gap**2) + 1 - (cases * gap) ** 2 / (cases + 2))
        true_error = math.sqrt(cases * variance)
        return cases * gap >= _critical_z(pairs) * interval_error + Z_POWER * true_error

    return bisect_left(range(MAX_SAMPLE_SIZE), True, key=is_enough)


def _critical_z(pairs: int) -> float:
    """Return the two-sided critical value of the normal distribution, with Bonferroni's correction for the pairs."""
    return NormalDist().inv_cdf(1 - ALPHA / pairs / 2)
