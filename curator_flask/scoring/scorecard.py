"""Works out one model's scorecard: accuracy, pass@k, pass^k, cost, latency and hard-gate violations.

The figures are never blended into one score. See "The scorecard" in docs/reference/statistics.md.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from curator_flask.scoring import costs, intervals
from curator_flask.scoring.intervals import Interval
from curator_flask.scoring.trials import CaseCounts, Tally

# Nano-dollars in a dollar.
NANO = 10**9
# `pass_at` or `pass_all`: a chance, from a case's passed trials, its decided trials and k.
Estimator = Callable[[int, int, int], Fraction]


@dataclass(frozen=True)
class Rate:
    """A figure with its denominator, `basis`, and perhaps a 95% interval. With no basis, the value is unknown."""

    value: float | None = None
    basis: int = 0
    interval: Interval | None = None


@dataclass(frozen=True, kw_only=True)
class Scorecard:
    """One model's figures over some cases. A count is of steps unless it says otherwise."""

    correct: int = 0
    graded: int = 0
    gradable: int = 0
    ungraded: int = 0  # Gradable and attempted, but with no grade.
    missing: int = 0  # As the module `missing` defines them, attempted or not.
    graded_cases: int = 0
    graded_clusters: int = 0  # The graded cases, with the copies of a case counted once.
    answered: int = 0
    accuracy: Rate = Rate()
    error_rate: Rate = Rate()
    perfect: Rate = Rate()  # The perfect-task rate, which is pass^1.
    coverage: Rate = Rate()  # Criteria coverage: the share of checks passed.
    first_try: Rate = Rate()  # The share of cases whose first trial passed.
    pass_at: dict[int, Rate]  # pass@k, by k.
    pass_all: dict[int, Rate]  # pass^k, by k.
    passes: int = 0  # Trials that passed.
    failures: int = 0  # Trials that failed.
    expected_passes: float = 0  # These two allow for the cases that have no reference.
    expected_failures: float = 0
    fix_rate: float | None = None  # The share of trials that someone would have to redo, with those that have no grade.
    cost_nano: int | None = None  # Each trial begun is priced as a whole one.
    timed_trials: int = 0
    p50_s: float | None = None  # The median latency of a trial.
    p95_s: float | None = None
    gates: Counter[tuple[int, str]] = field(default_factory=Counter)  # Violations, by step and gate.
    unchecked_by_step: Counter[int] = field(default_factory=Counter)

    @property
    def unchecked(self) -> int:
        """The number of steps whose hard gates could not be checked."""
        return self.unchecked_by_step.total()

    @property
    def violations(self) -> int | None:
        """The number of broken gates. It is unknown without an answer, or with one whose gates were not checked."""
        return self.gates.total() if self.answered and not self.unchecked else None

    def without_verdicts(self) -> "Scorecard":
        """Return only the figures that do not rest on grades, which are all that is known while a review is open."""
        unknown_by_k = dict.fromkeys(self.pass_all, Rate())
        return Scorecard(
            answered=self.answered,
            pass_at=unknown_by_k,
            pass_all=unknown_by_k,
            cost_nano=self.cost_nano,
            timed_trials=self.timed_trials,
            p50_s=self.p50_s,
            p95_s=self.p95_s,
            gates=self.gates,
            unchecked_by_step=self.unchecked_by_step,
        )

    def cost_per_success(self, fix_nano: int = 0) -> float | None:
        """Return the dollars spent for each trial that passed. With `fix_nano`, each failed trial adds that much."""
        if self.cost_nano is None or not self.expected_passes:
            return None
        return (self.cost_nano + fix_nano * self.expected_failures) / (self.expected_passes * NANO)


class _Survival:
    """The correction that the cases with no reference make to the rates of passing.

    A trial of such a case can be seen to fail, by an error or a broken gate, but never to pass. Counting only the
    failures would overstate them. So the trials that survive are taken to pass as often as the other cases' trials.
    """

    def __init__(self, cases: Sequence[CaseCounts], repeats: int) -> None:
        begun_cases = [case for case in cases if case.begun_trials]
        self._repeats = repeats
        # With no reference, every decided trial is a failure.
        self._cases_by_failures = Counter(0 if case.gradable_steps else case.decided_trials for case in begun_cases)
        all_trials = sum(case.begun_trials for case in begun_cases)
        gradable_trials = sum(case.begun_trials for case in begun_cases if case.gradable_steps)
        self.trials_per_gradable_trial = Fraction(all_trials, gradable_trials or 1)

    def mean_chance(self, estimator: Estimator, k: int) -> Fraction:
        """Return the mean over all cases of the chance that k trials survive. A gradable case counts as 1."""
        total = Fraction()
        for failures, case_count in self._cases_by_failures.items():
            total += case_count * estimator(self._repeats - failures, self._repeats, k)
        return total / (self._cases_by_failures.total() or 1)


def build_scorecard(tally: Tally) -> Scorecard:
    """Work out the scorecard of the cases that were counted."""
    cases = tally.cases
    correct = sum(case.right_steps for case in cases)
    graded = sum(case.graded_steps for case in cases)
    gradable = sum(case.gradable_steps for case in cases)
    planned = len(cases) * tally.step_count * tally.repeats
    missing = planned - graded - sum(case.answered_without_reference for case in cases)

    # With nothing graded no trial can pass, so a rate of the failures alone would read 0%.
    decided_cases = [case for case in cases if case.decided_trials and case.gradable_steps] if graded else []
    survival = _Survival(cases, tally.repeats)
    k_values = range(1, tally.repeats + 1)
    pass_all_by_k = {k: _estimate_pass_all(decided_cases, k, tally.repeats, survival) for k in k_values}
    passes = sum(case.passed_trials for case in decided_cases)
    expected_passes = passes * survival.trials_per_gradable_trial * survival.mean_chance(pass_all, 1)
    expected_decided = sum(case.decided_trials for case in decided_cases) * survival.trials_per_gradable_trial

    latencies = sorted(tally.latencies)
    return Scorecard(
        correct=correct,
        graded=graded,
        gradable=gradable,
        ungraded=sum(case.ungraded_steps for case in cases),
        missing=missing,
        graded_cases=sum(1 for case in cases if case.graded_steps),
        graded_clusters=len({case.cluster for case in cases if case.graded_steps}),
        answered=tally.answered,
        accuracy=_make_rate(correct, graded, _accuracy_interval(cases)),
        error_rate=_choose_error_rate(_make_rate(gradable - graded, gradable), _make_rate(missing, planned)),
        perfect=pass_all_by_k[1],
        coverage=_make_rate(tally.checks_passed, tally.checks),
        first_try=_first_try_rate(decided_cases),
        pass_at={k: _estimate_pass_at(decided_cases, k, survival) for k in k_values},
        pass_all=pass_all_by_k,
        passes=passes,
        failures=sum(case.decided_trials - case.passed_trials for case in cases) if graded else 0,
        expected_passes=float(expected_passes),
        expected_failures=float(expected_decided - expected_passes),
        fix_rate=_estimate_fix_rate(cases) if decided_cases else None,
        cost_nano=costs.total([case.cost_nano for case in cases]),
        timed_trials=len(latencies),
        p50_s=percentile(latencies, 0.5),
        p95_s=percentile(latencies, 0.95),
        gates=tally.gates,
        unchecked_by_step=tally.unchecked_by_step,
    )


def pass_at(passes: int, tries: int, k: int) -> Fraction:
    """Return one case's pass@k: the chance that at least one of k trials passes.

    It is 1 − C(n−c, k) ÷ C(n, k), where c of n trials passed (`passes` of `tries`) and C is the binomial coefficient.
    """
    return 1 - pass_all(tries - passes, tries, k)


def pass_all(passes: int, tries: int, k: int) -> Fraction:
    """Return one case's pass^k: the chance that all of k trials pass. In the symbols above, C(c, k) ÷ C(n, k)."""
    return Fraction(math.comb(passes, k), math.comb(tries, k)) if passes >= k else Fraction()


def percentile(sorted_values: Sequence[float], share: float) -> float | None:
    """Return a percentile, such as the 95th for a share of 0.95, by linear interpolation."""
    if not sorted_values:
        return None
    position = share * (len(sorted_values) - 1)
    below = sorted_values[math.floor(position)]
    above = sorted_values[math.ceil(position)]
    return above if math.isinf(above) else below + (above - below) * (position % 1)


def _make_rate(part: int, whole: int, interval: Interval | None = None) -> Rate:
    return Rate(part / whole, whole, interval) if whole else Rate()


def _choose_error_rate(among_gradable: Rate, among_all: Rate) -> Rate:
    """Return the larger share of missing steps, so that steps with no reference cannot dilute the others' errors."""
    return max(among_gradable, among_all, key=lambda rate: (rate.value or 0, bool(rate.basis)))


def _accuracy_interval(cases: Sequence[CaseCounts]) -> Interval | None:
    if not any(case.graded_steps for case in cases):
        return None
    counts = [(case.right_steps, case.graded_steps, case.ungraded_steps) for case in cases]
    return intervals.interval_with_missing(counts, [case.cluster for case in cases])


def _first_try_rate(cases: Sequence[CaseCounts]) -> Rate:
    outcomes = [case.first_trial_passed for case in cases if case.first_trial_passed is not None]
    return _make_rate(outcomes.count(True), len(outcomes))


def _estimate_fix_rate(cases: Sequence[CaseCounts]) -> float:
    """Return the share of trials that someone would have to redo: 1 − P(finishes) × P(passes, given that it finishes).

    The first chance is seen in every case, and the second only in those that can be graded.
    """
    errored = sum(case.errored_trials for case in cases)
    finished = sum(case.finished_trials for case in cases)
    finished_and_gradable = sum(case.finished_trials for case in cases if case.gradable_steps)
    if not finished_and_gradable:
        return 1
    passes = sum(case.passed_trials for case in cases)
    return float(1 - Fraction(finished, finished + errored) * Fraction(passes, finished_and_gradable))


def _estimate_pass_at(cases: Sequence[CaseCounts], k: int, survival: _Survival) -> Rate:
    """Return pass@k over the cases that have at least k decided trials."""
    settled_cases = [case for case in cases if case.decided_trials >= k]
    return _average_over_cases(settled_cases, k, pass_at, survival.mean_chance(pass_at, k))


def _estimate_pass_all(cases: Sequence[CaseCounts], k: int, repeats: int, survival: _Survival) -> Rate:
    """Return pass^k. When k is all of a case's trials, one failure settles it, whatever became of the others."""
    settled_cases = [
        case
        for case in cases
        if case.decided_trials >= k or (k == repeats and case.passed_trials < case.decided_trials)
    ]
    return _average_over_cases(settled_cases, k, pass_all, survival.mean_chance(pass_all, k))


def _average_over_cases(cases: Sequence[CaseCounts], k: int, estimator: Estimator, survival_chance: Fraction) -> Rate:
    """Return the mean chance over these cases. It is worked out in fractions, so that exactly 90% meets 0.9."""
    if not cases:
        return Rate()
    # Fractions are slow, so each distinct record of (passed, decided) trials is worked out once.
    cases_by_record = Counter((case.passed_trials, case.decided_trials) for case in cases)
    chance_by_record = {record: estimator(*record, k) * survival_chance for record in cases_by_record}
    mean = sum(chance_by_record[record] * count for record, count in cases_by_record.items()) / len(cases)

    # In the interval every case weighs the same, and stands for as many separate sets of k trials as the mean one has.
    mean_sets = sum(max(1, case.decided_trials // k) for case in cases) / len(cases)
    passed_sets = {record: float(chance) * mean_sets for record, chance in chance_by_record.items()}
    counts = [(passed_sets[case.passed_trials, case.decided_trials], mean_sets) for case in cases]
    interval = intervals.clustered_interval(counts, [case.cluster for case in cases])
    return Rate(value=float(mean), basis=len(cases), interval=interval)
