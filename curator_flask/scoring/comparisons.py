"""Tests whether one model's lead over another is more than chance, with the two models paired case by case.

A lead is *clear* when an exact sign test is significant after Holm's adjustment, and the Agresti–Min interval of the
mean difference excludes zero on the same side. See "Paired comparison" in docs/reference/statistics.md.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from curator_flask.scoring.intervals import Z_95, Interval

# The significance level of every test.
ALPHA = 0.05
# One case's (right, graded) counts for the first model, and then for the second.
Pair = tuple[tuple[int, int], tuple[int, int]]


@dataclass(frozen=True)
class Comparison:
    """The paired tests of a first model against a second.

    A case's *difference* is the first model's share of steps right, less the second's.
    """

    wins: int  # Cases with a positive difference.
    losses: int
    ties: int
    gap: float  # The mean difference.
    variance: float  # Of one case's difference.
    interval: Interval  # The 95% Agresti–Min interval of the gap.
    p_value: float  # Of the sign test.
    p_adjusted: float  # The same, until `adjusted` applies Holm's method to it.
    p_gap: float  # The p-value that the interval implies. `adjusted` applies Holm's method to it too.
    is_lopsided: bool  # Whether the model with more wins has a mean win that is smaller than its mean loss.
    at_worst: "Comparison | None" = None  # The same tests with that model's missing steps wrong, if it has any.
    penalty: int = 1  # What `looks` has multiplied the adjusted p-values by, because the job was extended.

    @property
    def cases(self) -> int:
        return self.wins + self.losses + self.ties

    @property
    def lead(self) -> int:
        """Return 1 when the first model is clearly ahead, -1 when the second is, and otherwise 0."""
        if self.is_held_back or self.rests_on_missing_steps:
            return 0
        return self._significant_side

    @property
    def rests_on_missing_steps(self) -> bool:
        """Whether a lead on the same work is no longer clear when the leader's missing steps count as wrong."""
        side = self._significant_side
        return side != 0 and self.at_worst is not None and self.at_worst.lead != side

    @property
    def is_held_back(self) -> bool:
        """Whether a lopsided lead is not clear because the interval's own p-value fails Holm's adjustment.

        Many small wins against a few large losses pass the sign test with no lead at all, which leaves the interval as
        the only guard. Without this adjustment, four equal models got a lead in 13% of simulated jobs.
        """
        return self._significant_side != 0 and self.is_lopsided and self.p_gap >= ALPHA

    @property
    def _significant_side(self) -> int:
        """Return 1 or -1 when the sign test and the interval both favour the first or the second model, or else 0."""
        if self.p_adjusted >= ALPHA:
            return 0
        if self.wins > self.losses:
            return 1 if self.interval.low > 0 else 0
        return -1 if self.interval.high < 0 else 0

    def reversed(self) -> "Comparison":
        """Return the same comparison from the second model's side."""
        return replace(
            self,
            wins=self.losses,
            losses=self.wins,
            gap=-self.gap,
            interval=Interval(-self.interval.high, -self.interval.low),
            at_worst=self.at_worst.reversed() if self.at_worst else None,
        )


def compare(pairs: Iterable[Pair] | Counter[Pair]) -> Comparison | None:
    """Test two models against each other, given a pair for each case. Return None if no case was graded for both."""
    differences = _count_differences(pairs)
    case_count = differences.total()
    if not case_count:
        return None
    wins = sum(cases for difference, cases in differences.items() if difference > 0)
    ties = differences[0]
    losses = case_count - wins - ties
    p_value = sign_test(wins, losses)

    # The sum is rounded because thirds that cancel must leave no gap.
    total = round(math.fsum(difference * cases for difference, cases in differences.items()), 9)
    sum_of_squares = math.fsum(difference**2 * cases for difference, cases in differences.items())
    # Agresti and Min (2005): a normal interval, after adding half a case at +1, half at -1, and one at 0.
    # That adds 2 to the number of cases, 1 to the sum of squares, and nothing to the sum.
    centre = total / (case_count + 2)
    standard_error = math.sqrt(((sum_of_squares + 1) / (case_count + 2) - centre**2) / (case_count + 2))

    total_won = math.fsum(difference * cases for difference, cases in differences.items() if difference > 0)
    total_lost = total_won - total
    # This has the sign of the mean win less the mean loss, with no division by a count that may be zero.
    win_size_advantage = round(total_won * losses - total_lost * wins, 6)
    return Comparison(
        wins=wins,
        losses=losses,
        ties=ties,
        gap=total / case_count,
        variance=max(0.0, sum_of_squares / case_count - (total / case_count) ** 2),
        interval=Interval(max(-1.0, centre - Z_95 * standard_error), min(1.0, centre + Z_95 * standard_error)),
        p_value=p_value,
        p_adjusted=p_value,
        p_gap=math.erfc(abs(centre) / standard_error / math.sqrt(2)),  # A two-sided z-test.
        is_lopsided=(wins - losses) * win_size_advantage < 0,
    )


def _count_differences(pairs: Iterable[Pair] | Counter[Pair]) -> Counter[float]:
    """Count the cases that have each difference, leaving out those that either model has no grade for."""
    differences: Counter[float] = Counter()
    for ((first_right, first_graded), (second_right, second_graded)), cases in Counter(pairs).items():
        if first_graded and second_graded:
            difference = (first_right * second_graded - second_right * first_graded) / (first_graded * second_graded)
            differences[difference] += cases
    return differences


def adjust_by_holm(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """Adjust a family of tests by Holm's method, and their worst cases as a family of their own."""
    tests = _adjust_family(comparisons)
    worst_cases = _adjust_family([test.at_worst or test for test in comparisons])
    return [
        replace(test, at_worst=worst_case if test.at_worst else None)
        for test, worst_case in zip(tests, worst_cases, strict=True)
    ]


def _adjust_family(comparisons: Sequence[Comparison]) -> list[Comparison]:
    sign_p_values = holm_adjust([test.p_value for test in comparisons])
    gap_p_values = holm_adjust([test.p_gap for test in comparisons])
    return [
        replace(test, p_adjusted=p_adjusted, p_gap=p_gap)
        for test, p_adjusted, p_gap in zip(comparisons, sign_p_values, gap_p_values, strict=True)
    ]


def sign_test(wins: int, losses: int) -> float:
    """Return the p-value of the exact two-sided sign test.

    It is 2 × P(X ≤ k), where k is the smaller of the two counts, and X is binomial with n = wins + losses and p = ½.
    """
    if abs(wins - losses) <= 1:
        return 1.0
    n = wins + losses
    k = min(wins, losses)
    probability = math.comb(n, k) / 2**n  # P(X = k)
    tail = 0.0
    for x in range(k, -1, -1):
        tail += probability
        probability *= x / (n - x + 1)  # From P(X = x) to P(X = x - 1).
    return min(1.0, 2 * tail)


def holm_adjust(p_values: Sequence[float]) -> list[float]:
    """Return the p-values adjusted by Holm's step-down method, in the order given.

    Of m p-values, the smallest is multiplied by m, the next by m − 1, and so on. None may fall below an earlier one.
    """
    adjusted_values = list(p_values)
    smallest_first = sorted(range(len(p_values)), key=lambda index: p_values[index])
    running_max = 0.0
    for rank, index in enumerate(smallest_first):
        running_max = max(running_max, min(1.0, p_values[index] * (len(p_values) - rank)))
        adjusted_values[index] = running_max
    return adjusted_values
