"""95% confidence intervals for a proportion, which count a case once, however many steps, repeats and copies it has.

Results within a case are correlated, so the Wilson score interval is worked out on an effective sample size: the number
of graded steps divided by a design effect. See "The interval" in docs/reference/statistics.md.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

# The standard normal quantile at 0.975, for a two-sided 95% interval.
Z_95 = 1.959963984540054

# One case's right and graded counts. They are fractional for a rate such as pass^k.
RightAndGraded = tuple[float, float]


class Interval(NamedTuple):
    """The two ends of a confidence interval."""

    low: float
    high: float


def wilson_interval(share: float, size: float) -> Interval:
    """Return the Wilson score interval of a proportion p (`share`) that was seen in a sample of n (`size`).

    It is [p + z²/2n ± √(p(1−p)z²/n + z⁴/4n²)] ÷ (1 + z²/n), where z is `Z_95`.
    """
    z2_over_n = Z_95 * Z_95 / size
    centre = (share + z2_over_n / 2) / (1 + z2_over_n)
    half_width = math.sqrt(z2_over_n * share * (1 - share) + z2_over_n * z2_over_n / 4) / (1 + z2_over_n)
    low = centre - half_width if share > 0 else 0.0
    high = centre + half_width if share < 1 else 1.0
    return Interval(low, high)


def clustered_interval(cases: Sequence[RightAndGraded], clusters: Sequence[int] | None = None) -> Interval | None:
    """Return the Wilson interval of the pooled proportion on its effective sample size, or None if nothing is graded.

    `clusters` has a number for each case, which its copies share.
    """
    cases_by_cluster = defaultdict(list)
    for (right, graded), cluster in zip(cases, clusters or range(len(cases)), strict=True):
        if graded:
            cases_by_cluster[cluster].append((right, graded))
    if not cases_by_cluster:
        return None
    graded_cases = [case for copies in cases_by_cluster.values() for case in copies]
    total_right, total_graded = _sum_counts(graded_cases)
    # Kish's design effect: copies that agree inflate the variance by Σc² ÷ Σc, where c is each cluster's number of
    # copies. A few large clusters cannot show that in their own scatter, so it is taken for granted.
    mean_copies = sum(len(copies) ** 2 for copies in cases_by_cluster.values()) / len(graded_cases)
    design_effect = mean_copies * max(1, estimate_design_effect(graded_cases))
    if mean_copies > 1:
        cluster_totals = [_sum_counts(copies) for copies in cases_by_cluster.values()]
        design_effect = max(design_effect, estimate_design_effect(cluster_totals))
    return wilson_interval(share=min(1, total_right / total_graded), size=total_graded / design_effect)


def interval_with_missing(
    cases: Sequence[tuple[int, int, int]], clusters: Sequence[int] | None = None
) -> Interval | None:
    """Return an interval that holds whatever the missing steps were. Each case is its right, graded and missing counts.

    It runs from the low end with all of them wrong to the high end with all of them right (Manski's bounds).
    """
    at_worst = clustered_interval([(right, graded + missing) for right, graded, missing in cases], clusters)
    if not any(missing for _right, _graded, missing in cases):
        return at_worst
    at_best = clustered_interval([(right + missing, graded + missing) for right, graded, missing in cases], clusters)
    if at_worst is None or at_best is None:
        return None
    return Interval(at_worst.low, at_best.high)


def estimate_design_effect(cases: Sequence[RightAndGraded]) -> float:
    """Estimate the design effect D, which is how many graded steps are worth one independent one.

        D = [Σ(kᵢ − mᵢq)² + (mq)²/2 + (m(1−q))²/2] × (n+1)/n ÷ [(N + m) q (1−q)]

    There are n cases, and case i has kᵢ right steps of mᵢ graded. N = Σmᵢ is `total_graded`, and m = N ÷ n is
    `mean_size`. q is `share`: the proportion right after adding half an all-right case and half an all-wrong one, each
    of size m. Those two halves keep D defined at 0% and 100%.
    """
    total_right, total_graded = _sum_counts(cases)
    mean_size = total_graded / len(cases)
    share = (total_right + mean_size / 2) / (total_graded + mean_size)
    squares_of_cases = math.fsum((right - graded * share) ** 2 for right, graded in cases)
    squares_of_half_cases = mean_size**2 * (share**2 + (1 - share) ** 2) / 2
    observed_variance = (squares_of_cases + squares_of_half_cases) * (len(cases) + 1) / len(cases)
    binomial_variance = (total_graded + mean_size) * share * (1 - share)
    return observed_variance / binomial_variance


def _sum_counts(cases: Sequence[RightAndGraded]) -> RightAndGraded:
    return math.fsum(right for right, _ in cases), math.fsum(graded for _, graded in cases)
