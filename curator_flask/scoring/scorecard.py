"""One model's scorecard over some cases. Its figures are never blended into one score."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from curator_flask.scoring import intervals, trials
from curator_flask.scoring.intervals import Interval
from curator_flask.scoring.trials import CaseOutcome

NANO = 10**9


@dataclass(frozen=True)
class Rate:
    """`basis` counts what it is a mean over. With none, its value is unknown."""

    value: float | None = None
    basis: int = 0
    interval: Interval | None = None


@dataclass(frozen=True, kw_only=True)
class Scorecard:
    """`pass_at` and `pass_all` are by k. `gates` counts violations by step and gate."""

    correct: int = 0
    graded: int = 0
    gradable: int = 0
    graded_cases: int = 0
    answered: int = 0
    accuracy: Rate = Rate()
    error_rate: Rate = Rate()
    perfect: Rate = Rate()
    coverage: Rate = Rate()
    first_try: Rate = Rate()
    pass_at: dict[int, Rate]
    pass_all: dict[int, Rate]
    passes: int = 0
    failures: int = 0
    cost_nano: int | None = None
    timed_trials: int = 0
    p50_s: float | None = None
    p95_s: float | None = None
    gates: Counter[tuple[int, str]] = field(default_factory=Counter)
    unchecked: int = 0

    @property
    def violations(self) -> int | None:
        """Unknown without an answer, or with one whose gates could not be checked."""
        return self.gates.total() if self.answered and not self.unchecked else None

    def without_verdicts(self) -> "Scorecard":
        """What is known while a review is open."""
        unknown = dict.fromkeys(self.pass_all, Rate())
        known = ("answered", "cost_nano", "timed_trials", "p50_s", "p95_s", "gates", "unchecked")
        return Scorecard(pass_at=unknown, pass_all=unknown, **{name: getattr(self, name) for name in known})

    def cost_per_success(self, fix_nano: int = 0) -> float | None:
        """In dollars. With `fix_nano`, each failed trial adds that much."""
        if self.cost_nano is None or not self.passes:
            return None
        return (self.cost_nano + fix_nano * self.failures) / (self.passes * NANO)


def of(cases: Iterable[CaseOutcome], steps: int, repeats: int, cost_nano: int | None) -> Scorecard:
    """`steps` is how many make a whole trial."""
    shares, latencies = [], []
    decided, firsts, gates = Counter[tuple[int, int]](), Counter[bool | None](), Counter[tuple[int, str]]()
    gradable = answered = unchecked = checks = checks_passed = 0
    for case in cases:
        right = counted = passes = tries = 0
        first = None
        gradable += len(case.gradable) * repeats
        # One pass, as this runs for every result of a job.
        for number, trial in case.trials.items():
            for step in trial:
                answered += step.is_answered
                if step.verdict is not None:
                    right, counted = right + step.verdict, counted + 1
                    checks, checks_passed = checks + step.checks, checks_passed + step.checks_passed
                    gradable += step.step not in case.gradable
                if step.gates:
                    gates.update((step.step, gate) for gate in step.gates)
                unchecked += step.gates is None
            if (fate := trials.passed(trial, case.gradable)) is not None:
                passes, tries, first = passes + fate, tries + 1, fate if number == 1 else first
            if (time := trials.latency(trial, steps)) is not None:
                latencies.append(time)
        shares.append((right, counted))
        decided[passes, tries] += 1
        firsts[first] += 1
    correct, total = sum(right for right, _ in shares), sum(count for _, count in shares)
    latencies.sort()
    return Scorecard(
        correct=correct,
        graded=total,
        gradable=gradable,
        graded_cases=sum(count > 0 for _, count in shares),
        answered=answered,
        accuracy=_pooled(correct, total, intervals.clustered(shares)),
        error_rate=_pooled(gradable - total, gradable),
        perfect=_over_cases(decided, 1, pass_all),
        coverage=_pooled(checks_passed, checks),
        first_try=_pooled(firsts[True], firsts[True] + firsts[False]),
        pass_at={k: _over_cases(decided, k, pass_at) for k in range(1, repeats + 1)},
        pass_all={k: _over_cases(decided, k, pass_all) for k in range(1, repeats + 1)},
        passes=sum(passes * count for (passes, _), count in decided.items()),
        failures=sum((tries - passes) * count for (passes, tries), count in decided.items()),
        cost_nano=cost_nano,
        timed_trials=len(latencies),
        p50_s=percentile(latencies, 0.5),
        p95_s=percentile(latencies, 0.95),
        gates=gates,
        unchecked=unchecked,
    )


def pass_at(passes: int, tries: int, k: int) -> Fraction:
    """The chance that at least one of k trials passes."""
    return 1 - pass_all(tries - passes, tries, k)


def pass_all(passes: int, tries: int, k: int) -> Fraction:
    """The chance that all of k trials pass."""
    return Fraction(math.comb(passes, k), math.comb(tries, k))


def percentile(ordered: Sequence[float], share: float) -> float | None:
    """By linear interpolation."""
    if not ordered:
        return None
    place = share * (len(ordered) - 1)
    below, above = ordered[math.floor(place)], ordered[math.ceil(place)]
    return below + (above - below) * (place % 1)


def _pooled(part: int, whole: int, interval: Interval | None = None) -> Rate:
    return Rate(part / whole, whole, interval) if whole else Rate()


def _over_cases(decided: Counter[tuple[int, int]], k: int, chance: Callable[[int, int, int], Fraction]) -> Rate:
    """The mean over cases with k decided trials or more. In fractions, so that a rule's 0.9 is met by exactly 90%."""
    kinds = [(chance(passes, tries, k), tries, count) for (passes, tries), count in decided.items() if tries >= k]
    if not (cases := sum(count for *_, count in kinds)):
        return Rate()
    # Every case weighs the same, and stands for as many separate sets of k trials as the mean one has.
    size = sum(tries // k * count for _, tries, count in kinds) / cases
    shares = [share for value, _, count in kinds for share in [(float(value) * size, size)] * count]
    return Rate(float(sum(value * count for value, _, count in kinds) / cases), cases, intervals.clustered(shares))
