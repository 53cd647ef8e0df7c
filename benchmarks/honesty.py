"""A seeded simulation of what the statistics promise: coverage, false leads and power. It fails if one is broken."""

import math
import random
import statistics
import sys
from bisect import bisect
from collections.abc import Callable, Sequence
from itertools import accumulate, combinations, product
from multiprocessing import Pool
from typing import Any, NamedTuple

from curator_flask.scoring import comparisons, intervals, power

CASES, REPEATS, STEPS, ACCURACIES = (30, 50, 100, 300), (1, 2, 3, 5), (1, 3), (0.7, 0.8, 0.9, 0.95, 0.98)
CORRELATIONS = (0.1, 0.5, 0.9)
JOBS_FOR_COVERAGE, JOBS_FOR_LEADS = 4000, 1000
WORST_FEW, JOBS_FOR_THE_WORST = 6, 20_000
# How often a model finds a case exactly as hard as the others do.
SHARED_DIFFICULTY = 0.5


class Model(NamedTuple):
    """The results within one case are beta-binomial, with that correlation between any two."""

    accuracy: float
    correlation: float

    def cumulative(self, size: int) -> list[float]:
        def log_beta(first: float, second: float) -> float:
            return math.lgamma(first) + math.lgamma(second) - math.lgamma(first + second)

        weight = 1 / self.correlation - 1
        right, wrong = self.accuracy * weight, (1 - self.accuracy) * weight
        logs = (log_beta(k + right, size - k + wrong) - log_beta(right, wrong) for k in range(size))
        return list(accumulate(math.comb(size, k) * math.exp(log) for k, log in enumerate(logs)))


def coverage(cases: int, size: int, model: Model, jobs: int = JOBS_FOR_COVERAGE) -> float:
    draw, cumulative, covered = random.Random(f"{cases} {size} {model} {jobs}").random, model.cumulative(size), 0
    for _job in range(jobs):
        found = intervals.clustered([(bisect(cumulative, draw()), size) for _case in range(cases)])
        covered += found is not None and found.low <= model.accuracy <= found.high
    return covered / jobs


def clear_leads(cases: int, size: int, models: list[Model], shared: float, jobs: int = JOBS_FOR_LEADS) -> float:
    """The share of jobs in which any pair of these models has one."""
    draw, clear = random.Random(f"{cases} {size} {models} {shared} {jobs}").random, 0
    cumulatives = [model.cumulative(size) for model in models]
    for _job in range(jobs):
        hardness = [draw() for _case in range(cases)]
        lanes = [[(bisect(own, hard if draw() < shared else draw()), size) for hard in hardness] for own in cumulatives]
        tests = [comparisons.compare(zip(*pair, strict=True)) for pair in combinations(lanes, 2)]
        clear += any(test.lead for test in comparisons.adjusted(list(filter(None, tests))))
    return clear / jobs


def power_at_the_advised_size(wins: int, losses: int, ties: int, size: int, jobs: int = JOBS_FOR_LEADS) -> float:
    """When the gap that was seen is the true one. A case is won or lost by one of its results."""
    whole, short = (size, size), (size - 1, size)
    kinds = [(whole, short), (short, whole), (whole, whole)]
    seen = comparisons.compare([kinds[0]] * wins + [kinds[1]] * losses + [kinds[2]] * ties)
    cases, choices = (seen and power.cases_to_settle(seen, 1)) or 0, random.Random(wins * losses + ties).choices
    tests = (comparisons.compare(choices(kinds, (wins, losses, ties), k=cases)) for _job in range(jobs))
    return sum(test is not None and test.lead > 0 for test in tests) / jobs


def measure(name: str, share: Callable[..., float], settings: Sequence[Any], lower_is_worse: bool) -> list[float]:
    """The mean over the settings, and the worst. Among hundreds the worst is partly luck, so a few are run again."""
    with Pool() as pool:
        shares = pool.starmap(share, settings)
        order = sorted(range(len(settings)), key=shares.__getitem__, reverse=not lower_is_worse)[:WORST_FEW]
        again = pool.starmap(share, [(*settings[index], JOBS_FOR_THE_WORST) for index in order])
    mean, (worst, index) = statistics.mean(shares), (min if lower_is_worse else max)(zip(again, order, strict=True))
    print(f"{name}: {mean:.1%} over {len(settings)} settings; at worst {worst:.1%}, for {settings[index]}", flush=True)
    return [mean, worst]


def main() -> bool:
    sizes = sorted({repeats * steps for repeats in REPEATS for steps in STEPS})
    models = [Model(*each) for each in product(ACCURACIES, CORRELATIONS)]

    def false_leads(name: str, spreads: list[tuple[float, ...]]) -> list[float]:
        fields = [[Model(accuracy, each) for each in spread] for accuracy in (0.7, 0.9, 0.98) for spread in spreads]
        settings = list(product((30, 100, 300), (1, 3, 5, 15), fields, (0, SHARED_DIFFICULTY)))
        return measure(f"A false lead, {name}", clear_leads, settings, False)

    mean, worst = measure("Coverage", coverage, list(product(CASES, sizes, models)), True)
    _mean, alike = false_leads("errors bunched alike", [(0.1, 0.1), (0.9, 0.9), (0.5, 0.5, 0.5, 0.5)])
    # This is what misleads a sign test that is used alone.
    unalike, _worst = false_leads("errors bunched differently", [(0.1, 0.9), (0.1, 0.5, 0.5, 0.9)])
    measure(
        "Power at the advised size",
        power_at_the_advised_size,
        list(product((4, 6, 8), (0, 1, 3), (20, 90), (1, 4, 15))),
        True,
    )
    slack = 2 * math.sqrt(0.08 * 0.92 / JOBS_FOR_THE_WORST)
    return mean >= 0.94 and worst >= 0.92 - slack and alike <= 0.05 + slack and unalike <= 0.05


if __name__ == "__main__":
    sys.exit(not main())
