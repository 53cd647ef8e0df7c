"""How many cases it takes to find a gap clear four times in five."""

import math
from statistics import NormalDist

from curator_flask.scoring.comparisons import ALPHA, Comparison

Z_POWER = 0.8416212335729143
USUAL_DISAGREEMENT = 0.2


def cases_to_settle(seen: Comparison, pairs: int) -> int | None:
    """Among that many undecided pairs. None when the cases won and the mean difference point to no one leader."""
    margin = (seen.wins - seen.losses) / seen.cases
    if margin * seen.gap <= 0:
        return None
    for_the_interval = (_z_level(pairs if seen.is_lopsided else 1) + Z_POWER) ** 2 * seen.variance / seen.gap**2
    for_the_test = _for_the_sign_test(abs(margin), 1 - seen.ties / seen.cases, pairs)
    return max(seen.cases + 1, math.ceil(for_the_interval), math.ceil(for_the_test))


def smallest_gap(cases: int, models: int = 2) -> int | None:
    """In whole points, for models that differ on a fifth of the cases, or on as many as the gap needs."""
    pairs = max(1, math.comb(models, 2))
    needs = (_for_the_sign_test(gap / 100, max(gap / 100, USUAL_DISAGREEMENT), pairs) for gap in range(1, 101))
    return next((gap for gap, needed in enumerate(needs, 1) if needed <= cases), None)


def _for_the_sign_test(margin: float, disagreement: float, pairs: int) -> float:
    """Connor's (1987) size for paired proportions, with a continuity correction since the test is exact."""
    spread = _z_level(pairs) * math.sqrt(disagreement) + Z_POWER * math.sqrt(max(0, disagreement - margin**2))
    return ((spread + math.sqrt(spread**2 + 4 * margin)) / (2 * margin)) ** 2


def _z_level(pairs: int) -> float:
    return NormalDist().inv_cdf(1 - ALPHA / pairs / 2)
