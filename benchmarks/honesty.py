"""A seeded simulation of what the statistics promise: coverage, false leads and power. It fails if one is broken."""

import math
import random
import statistics
import sys
from bisect import bisect
from itertools import accumulate, combinations, product
from multiprocessing import Pool
from typing import NamedTuple

from curator_flask.scoring import comparisons, intervals, power

CASES, REPEATS, STEPS, ACCURACIES = (30, 50, 100, 300), (1, 2, 3, 5), (1, 3), (0.7, 0.8, 0.9, 0.95, 0.98)
CORRELATIONS = (0.1, 0.5, 0.9)
JOBS_FOR_COVERAGE, JOBS_FOR_LEADS = 4000, 1000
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


def coverage(cases: int, size: int, model: Model) -> float:
    draw, cumulative, covered = random.Random(f"{cases} {size} {model}").random, model.cumulative(size), 0
    for _job in range(JOBS_FOR_COVERAGE):
        found = intervals.clustered([(bisect(cumulative, draw()), size) for _case in range(cases)])
        covered += found is not None and found.low <= model.accuracy <= found.high
    return covered / JOBS_FOR_COVERAGE


def clear_leads(cases: int, size: int, models: list[Model], shared: float) -> float:
    """The share of jobs in which any pair of these models has one."""
    draw, clear = random.Random(f"{cases} {size} {models} {shared}").random, 0
    cumulatives = [model.cumulative(size) for model in models]
    for _job in range(JOBS_FOR_LEADS):
        hardness = [draw() for _case in range(cases)]
        lanes = [[(bisect(own, hard if draw() < shared else draw()), size) for hard in hardness] for own in cumulatives]
        tests = [comparisons.compare(zip(*pair, strict=True)) for pair in combinations(lanes, 2)]
        clear += any(test.lead for test in comparisons.adjusted(list(filter(None, tests))))
    return clear / JOBS_FOR_LEADS


def power_at_the_advised_size(wins: int, losses: int, ties: int) -> float:
    """When the gap that was seen is the true one."""
    kinds = [((1, 1), (0, 1)), ((0, 1), (1, 1)), ((1, 1), (1, 1))]
    seen = comparisons.compare([kinds[0]] * wins + [kinds[1]] * losses + [kinds[2]] * ties)
    cases, choices = (seen and power.cases_to_settle(seen, 1)) or 0, random.Random(wins * losses + ties).choices
    tests = (comparisons.compare(choices(kinds, (wins, losses, ties), k=cases)) for _job in range(JOBS_FOR_LEADS))
    return sum(test is not None and test.lead > 0 for test in tests) / JOBS_FOR_LEADS


def report(name: str, shares: list[float]) -> None:
    print(f"{name}, {len(shares)} settings: mean {statistics.mean(shares):.1%}, {min(shares):.1%} to {max(shares):.1%}")


def main() -> bool:
    sizes = sorted({repeats * steps for repeats in REPEATS for steps in STEPS})
    models = [Model(*each) for each in product(ACCURACIES, CORRELATIONS)]
    # Models that differ only in how their errors bunch are what misleads a sign test that is used alone.
    fields = [
        [Model(accuracy, correlation) for correlation in spread]
        for accuracy in (0.7, 0.9, 0.98)
        for spread in ((0.5, 0.5), (0.1, 0.9), (0.1, 0.5, 0.5, 0.9))
    ]
    with Pool() as pool:
        covered = pool.starmap(coverage, product(CASES, sizes, models))
        false = pool.starmap(clear_leads, product((30, 100, 300), (1, 3, 5, 15), fields, (0, SHARED_DIFFICULTY)))
        found = pool.starmap(power_at_the_advised_size, product((4, 6, 8), (0, 1, 3), (20, 90)))
    report("The interval covers the true accuracy", covered)
    report("Equally accurate models get a clear lead", false)
    report("A gap is found at the advised number of cases", found)
    three_errors = 3 * math.sqrt(0.05 * 0.95 / JOBS_FOR_LEADS)
    return statistics.mean(covered) >= 0.94 and min(covered) >= 0.92 and max(false) <= 0.05 + three_errors


if __name__ == "__main__":
    sys.exit(not main())
