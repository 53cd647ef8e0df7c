"""Decides which changes from a monitor's baseline are more than a model's own noise, and how small a drop would show.

A loss of accuracy is tested by `comparisons`. See "Monitors" in docs/reference/statistics.md.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

from curator_flask.scoring import power
from curator_flask.scoring.comparisons import ALPHA, sign_test
from curator_flask.scoring.intervals import Z_95, wilson_interval
from curator_flask.scoring.rule import Finding, RuleMetric
from curator_flask.scoring.scorecard import Scorecard

# A cost or a p95 raises an alert at this many times the baseline's. The p95 must also have risen by over a second.
ALERTING_RATIO = 1.5
ALERTING_DELAY_S = 1.0
# A missed limit on cost or time is put down to chance unless that is this many times what it was.
CLEAR_MISS_RATIO = 1.2
# A rise in time is put down to chance unless it is this many standard errors, or the p95 is this many times as long.
CLEAR_SLOWING_Z = 3
CERTAIN_SLOWING_RATIO = 5
# The standard normal quantile at 0.95, and the standard errors of a sample's p95 and median in units of σ ÷ √n.
Z_P95 = 1.645
P95_STANDARD_ERROR = 2.11
MEDIAN_STANDARD_ERROR = 1.25
# The drop, in percentage points, that a batch should be large enough to show.
DROP_TO_SEE = 15
# With more results than this in a case, their binomial coefficients would overflow a float.
MAX_RESULTS_MODELLED = 1000


class Change(NamedTuple):
    """One figure in the baseline and in a later run. Either may be unknown."""

    before: float | None
    after: float | None

    def has_risen(self, ratio: float, by_over: float = 0) -> bool:
        """Return whether it is now at least `ratio` times what it was, and higher by more than `by_over`."""
        if self.before is None or self.after is None:
            return False
        # Rounded, so that a rise of exactly half counts whatever floating point makes of it.
        return round(self.after - ratio * self.before, 12) >= 0 and self.after - self.before > by_over


def is_dearer(cost: Change) -> bool:
    return cost.has_risen(ALERTING_RATIO)


class Timing(NamedTuple):
    """The median and the p95 of a trial's time in the baseline and in a run, and the fewer of their timed trials."""

    p50_s: Change
    p95_s: Change
    trials: int

    @property
    def has_risen(self) -> bool:
        return self.p95_s.has_risen(ALERTING_RATIO, by_over=ALERTING_DELAY_S)

    @property
    def is_slower(self) -> bool:
        return self.has_risen and self.is_beyond_chance

    @property
    def is_beyond_chance(self) -> bool:
        """Whether the p95 or the median rose by more than chance. In a small batch, the p95 varies a lot.

        The times are taken to be log-normal, with the σ that the gaps between the medians and the p95s imply.
        """
        (old_p50, new_p50), (old_p95, new_p95) = self.p50_s, self.p95_s
        if not (old_p50 and new_p50 and old_p95 and new_p95) or self.p95_s.has_risen(CERTAIN_SLOWING_RATIO):
            return True
        sigma = (math.log(old_p95 / old_p50) + math.log(new_p95 / new_p50)) / 2 / Z_P95
        least_rise = CLEAR_SLOWING_Z * sigma * math.sqrt(2 / self.trials)
        has_slower_tail = math.log(new_p95 / old_p95) > P95_STANDARD_ERROR * least_rise
        has_slower_median = math.log(new_p50 / old_p50) > MEDIAN_STANDARD_ERROR * least_rise
        return has_slower_tail or has_slower_median


def compare_times(before: Scorecard, after: Scorecard) -> Timing:
    trials = min(before.timed_trials, after.timed_trials)
    return Timing(Change(before.p50_s, after.p50_s), Change(before.p95_s, after.p95_s), trials)


def are_clearly_more(now: int, before: int) -> bool:
    """Return whether something that happens by chance, such as an error, now happens clearly more often."""
    return now > before and sign_test(now, before) < ALPHA


def is_newly_broken(before: set[int], after: set[int]) -> bool:
    """Return whether a hard gate is broken anew, given the cases that broke it in the baseline and in the run.

    A gate that the baseline broke too must be broken in clearly more cases, as a noisy model breaks it in other ones.
    """
    if not before:
        return bool(after)
    return are_clearly_more(len(after - before), len(before - after))


def is_clear_miss(before: Finding, after: Finding, cost: Change, timing: Timing, tests: int) -> bool:
    """Return whether a condition that the baseline met, and a run does not, was missed by more than chance.

    A model that sits on a limit would otherwise raise an alert in every other run. A rate's miss is clear if either
    of the two figures is clearly on its side of the limit, allowing for the number of `tests`, which is
    the rule's conditions times the monitor's models. `cost` and `timing` are those of the condition's own cases.
    """
    metric = after.condition.key
    if metric == RuleMetric.COST:
        return cost.has_risen(CLEAR_MISS_RATIO)
    if metric == RuleMetric.LATENCY:
        return Change(before.figure.value, after.figure.value).has_risen(CLEAR_MISS_RATIO) and timing.is_beyond_chance
    if metric == RuleMetric.GATES:
        return False  # `is_newly_broken` decides that.
    widening = NormalDist().inv_cdf(1 - ALPHA / 2 / tests) / Z_95  # Bonferroni's correction.
    return _is_clear_of_limit(before, widening) or _is_clear_of_limit(after, widening)


def _is_clear_of_limit(finding: Finding, widening: float) -> bool:
    """Return whether a rate's interval, made this many times as wide, leaves out the condition's limit."""
    value = finding.figure.value
    if value is None:
        return False
    low, high = finding.figure.interval or wilson_interval(value, max(1, finding.cases))
    return not value - widening * (value - low) <= finding.condition.limit <= value + widening * (high - value)


class Sensitivity(NamedTuple):
    """How small a loss of one model's accuracy a monitor would see, with a power of 80%."""

    accuracy: float  # In the baseline.
    cases: int  # With the copies of a case counted once.
    noise: float  # The share of cases that do better or worse from one run to the next, when nothing has changed.
    models: int  # How many the monitor watches, since their tests are adjusted together.

    @property
    def smallest_drop(self) -> int | None:
        """The drop in percentage points, or None if even losing every case might not show."""
        possible_drops = range(1, math.floor(100 * self.accuracy) + 1)
        return next((points for points in possible_drops if self.cases_to_see(points) <= self.cases), None)

    @property
    def is_enough(self) -> bool:
        return self.smallest_drop is not None and self.smallest_drop <= DROP_TO_SEE

    def cases_to_see(self, points: int) -> int:
        """Return the cases that it takes to see a drop of this size.

        The drop is taken to be of the kind that is hardest to see: as few cases as possible go wholly wrong. Those
        are the sign test's margin, and the noise in the other cases is what it must stand out from.
        """
        lost_share = min(1.0, points / 100 / self.accuracy)
        margin = points / 100
        return power.cases_for_sign_test(margin, margin + (1 - lost_share) * self.noise, self.models)


def estimate_noise(accuracy: float, results_per_case: int, moved_cases: int, compared_cases: int) -> float:
    """Return the share of cases that move between two runs of an unchanged model.

    At most, every result is right or wrong at random. The cases that moved in quiet runs can show that it is less.
    """
    results = min(results_per_case, MAX_RESULTS_MODELLED)
    chances_of_each_score = [
        math.comb(results, right) * accuracy**right * (1 - accuracy) ** (results - right)
        for right in range(results + 1)
    ]
    at_most = 1 - sum(chance**2 for chance in chances_of_each_score)
    if not compared_cases:
        return at_most
    return min(at_most, moved_cases / compared_cases)
