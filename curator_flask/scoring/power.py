"""How many cases it takes to find a gap clear four times in five."""

import math
from bisect import bisect_left
from statistics import NormalDist

from curator_flask.scoring.comparisons import ALPHA, Comparison

Z_POWER = 0.8416212335729143
USUAL_DISAGREEMENT, USUAL_CORRELATION = 0.2, 0.5
FAR_TOO_MANY = 10**9


def cases_to_settle(seen: Comparison, pairs: int) -> int | None:
    """Among that many undecided pairs. None when the cases won and the mean difference point to no one leader."""
    margin = (seen.wins - seen.losses) / seen.cases
    if margin * seen.gap <= 0:
        return None
    for_the_interval = _for_the_interval(abs(seen.gap), seen.variance, pairs if seen.is_lopsided else 1)
    for_the_test = _for_the_sign_test(abs(margin), 1 - seen.ties / seen.cases, pairs)
    return max(seen.cases + 1, for_the_interval, math.ceil(for_the_test))


def smallest_gap(cases: int, models: int = 2, results_per_case: int = 1) -> int | None:
    """In whole points, for models that differ on a fifth of the results, or on as many as the gap needs."""
    pairs = max(1, math.comb(models, 2))
    if cases < 1 - math.log2(ALPHA / pairs):  # Even winning every case would not be clear.
        return None
    effective = cases * results_per_case / (1 + (results_per_case - 1) * USUAL_CORRELATION)
    needs = (_for_the_sign_test(gap / 100, max(gap / 100, USUAL_DISAGREEMENT), pairs) for gap in range(1, 101))
    return next((gap for gap, needed in enumerate(needs, 1) if needed <= effective), None)


def _for_the_sign_test(margin: float, disagreement: float, pairs: int) -> float:
    """Connor's (1987) size for paired proportions, with a continuity correction since the test is exact."""
    spread = _z_level(pairs) * math.sqrt(disagreement) + Z_POWER * math.sqrt(max(0, disagreement - margin**2))
    return ((spread + math.sqrt(spread**2 + 4 * margin)) / (2 * margin)) ** 2


def _for_the_interval(gap: float, variance: float, pairs: int) -> int:
    """With the half cases that the interval adds, which outweigh small differences."""

    def is_enough(cases: int) -> bool:
        spread = math.sqrt(cases * (variance + gap**2) + 1 - (cases * gap) ** 2 / (cases + 2))
        return cases * gap >= _z_level(pairs) * spread + Z_POWER * math.sqrt(cases * variance)

    return bisect_left(range(FAR_TOO_MANY), True, key=is_enough)


def _z_level(pairs: int) -> float:
    return NormalDist().inv_cdf(1 - ALPHA / pairs / 2)
