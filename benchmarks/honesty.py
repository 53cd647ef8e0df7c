"""A seeded simulation of what the statistics promise: coverage, false leads and power. It fails if one is broken."""

import math
import random
import statistics
import sys
from bisect import bisect
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate, combinations, product
from multiprocessing import Pool
from typing import Any, NamedTuple

from curator_flask.scoring import comparisons, intervals, missing, power
from curator_flask.scoring.missing import CaseWork

CASES, REPEATS, STEPS, ACCURACIES = (30, 50, 100, 300), (1, 2, 3, 5), (1, 3), (0.7, 0.8, 0.9, 0.95, 0.98)
CORRELATIONS = (0.1, 0.5, 0.9)
JOBS_FOR_COVERAGE, JOBS_FOR_LEADS = 4000, 1000
WORST_FEW, JOBS_FOR_THE_WORST = 6, 20_000
SLACK = 2 * math.sqrt(0.08 * 0.92 / JOBS_FOR_THE_WORST)  # Two standard errors.
# How often a model finds a case exactly as hard as the others do.
SHARED_DIFFICULTY = 0.5
# Errors fall only on results that would have been wrong, and take this share of all results.
ERROR_SHARES = (0.01, 0.05, 0.1)
# How often each document is in a batch, for one of that many documents.
COPIES: dict[str, Callable[[int], list[int]]] = {
    "ten of each": lambda documents: [10] * documents,
    "one to five": lambda documents: [1 + at % 5 for at in range(documents)],
    "a tenth ten times": lambda documents: [1 if at % 10 else 10 for at in range(documents)],
    "one is half the batch": lambda documents: [documents - 1] + [1] * (documents - 1),
}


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
        found = intervals.clustered_interval([(bisect(cumulative, draw()), size) for _case in range(cases)])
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
        clear += any(test.lead for test in comparisons.adjust_by_holm(list(filter(None, tests))))
    return clear / jobs


def hard_errors(draw: Callable[[], float], right: int, size: int, model: Model, error_share: float) -> int:
    """Return how many of a case's wrong results are lost to errors."""
    chance = error_share / (1 - model.accuracy)
    return sum(draw() < chance for _result in range(size - right))


def coverage_with_errors(cases: int, size: int, model: Model, share: float, jobs: int = JOBS_FOR_LEADS) -> float:
    """Return how often the interval covers the accuracy that the model would have had without its errors."""
    draw = random.Random(f"{cases} {size} {model} {share} {jobs}").random
    cumulative = model.cumulative(size)
    covered = 0
    for _job in range(jobs):
        counts = []
        for _case in range(cases):
            right = bisect(cumulative, draw())
            lost = hard_errors(draw, right, size, model, share)
            counts.append((right, size - lost, lost))
        found = intervals.interval_with_missing(counts)
        covered += found is not None and found.low <= model.accuracy <= found.high
    return covered / jobs


def leads_with_errors(
    cases: int, size: int, model: Model, shared: float, shares: tuple[float, float], jobs: int = JOBS_FOR_LEADS
) -> float:
    """Return how often one of two equal models gets a clear lead, when each loses its share to errors."""
    draw = random.Random(f"{cases} {size} {model} {shared} {shares} {jobs}").random
    cumulative = model.cumulative(size)

    def work(hardness: float, share: float) -> CaseWork:
        right = bisect(cumulative, hardness if draw() < shared else draw())
        graded = size - hard_errors(draw, right, size, model, share)
        # The results of a case are in order of difficulty, so both models are wrong on the same ones first.
        return CaseWork((1 << right) - 1, (1 << graded) - 1, (1 << size) - 1, (1 << graded) - 1)

    clear = 0
    for _job in range(jobs):
        hardness = [draw() for _case in range(cases)]
        test = missing.compare(*([work(hard, share) for hard in hardness] for share in shares))
        clear += test is not None and test.lead != 0
    return clear / jobs


def clusters_of_copies(draw: Callable[[], float], copies: list[int], model: Model) -> list[tuple[int, int]]:
    """Return each document's right and graded counts. Its copies correlate as the results of one case do."""
    return [(bisect(_cumulative(model, count), draw()), count) for count in copies]


@cache
def _cumulative(model: Model, size: int) -> list[float]:
    return model.cumulative(size)


def coverage_with_copies(documents: int, pattern: str, model: Model, jobs: int = JOBS_FOR_COVERAGE) -> float:
    draw = random.Random(f"{documents} {pattern} {model} {jobs}").random
    copies = COPIES[pattern](documents)
    clusters = [document for document, count in enumerate(copies) for _copy in range(count)]
    covered = 0
    for _job in range(jobs):
        documents_seen = clusters_of_copies(draw, copies, model)
        cases = [(int(copy < right), 1) for right, count in documents_seen for copy in range(count)]
        found = intervals.clustered_interval(cases, clusters)
        covered += found is not None and found.low <= model.accuracy <= found.high
    return covered / jobs


def leads_with_copies(documents: int, pattern: str, model: Model, jobs: int = JOBS_FOR_LEADS) -> float:
    draw = random.Random(f"{documents} {pattern} {model} {jobs}").random
    copies = COPIES[pattern](documents)
    clear = 0
    for _job in range(jobs):
        sides = (clusters_of_copies(draw, copies, model) for _side in range(2))
        test = comparisons.compare(zip(*sides, strict=True))
        clear += test is not None and test.lead != 0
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
    is_kept = mean >= 0.94 and worst >= 0.92 - SLACK and alike <= 0.05 + SLACK and unalike <= 0.05
    return all([is_kept, holds_with_errors(), holds_with_copies()])


def holds_with_errors() -> bool:
    models = [Model(*each) for each in product((0.7, 0.85), (0.1, 0.9))]
    sizes = list(product((30, 100, 300), (1, 3), models))
    covering = [(*each, share) for each in sizes for share in ERROR_SHARES]
    _mean, covered = measure("Coverage, errors on hard cases", coverage_with_errors, covering, True)
    shares = [(share, rivals) for share in ERROR_SHARES for rivals in (0, share)]
    leading = [(*each, shared, pair) for each in sizes for shared in (0, SHARED_DIFFICULTY) for pair in shares]
    _mean, false = measure("A false lead, errors on hard cases", leads_with_errors, leading, False)
    return covered >= 0.92 - SLACK and false <= 0.05 + SLACK


def holds_with_copies() -> bool:
    models = [Model(*each) for each in product((0.7, 0.9, 0.98), (0.5, 0.99))]
    settings = list(product((5, 30, 100), COPIES, models))
    mean, covered = measure("Coverage, copies of cases", coverage_with_copies, settings, True)
    _mean, false = measure("A false lead, copies of cases", leads_with_copies, settings, False)
    # A batch that is half one document is worth four cases, and Wilson's interval on four covers as little as 88%.
    return mean >= 0.94 and covered >= 0.88 - SLACK and false <= 0.05 + SLACK


if __name__ == "__main__":
    sys.exit(not main())
