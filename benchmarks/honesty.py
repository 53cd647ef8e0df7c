"""Simulates jobs to check what the statistics promise: coverage, few false leads, and power.

It exits with status 1 if a promise is broken. Throughout, `size` is the number of results in one case: its steps times
its repeats. Each simulation is seeded with the text of its settings, so renaming `Model` or its fields would
change the draws.
"""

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

CASES = (30, 50, 100, 300)
REPEATS = (1, 2, 3, 5)
STEPS = (1, 3)
ACCURACIES = (0.7, 0.8, 0.9, 0.95, 0.98)
CORRELATIONS = (0.1, 0.5, 0.9)
JOBS_FOR_COVERAGE = 4000
JOBS_FOR_LEADS = 1000
WORST_FEW = 6
JOBS_FOR_THE_WORST = 20_000
SLACK = 2 * math.sqrt(0.08 * 0.92 / JOBS_FOR_THE_WORST)  # Two standard errors.
# How often a model finds a case exactly as hard as the others do.
SHARED_DIFFICULTY = 0.5
# Errors fall only on results that would have been wrong, and take this share of all results.
ERROR_SHARES = (0.01, 0.05, 0.1)
# How often each document is in a batch, for one of that many documents.
COPIES: dict[str, Callable[[int], list[int]]] = {
    "ten of each": lambda documents: [10] * documents,
    "one to five": lambda documents: [1 + index % 5 for index in range(documents)],
    "a tenth ten times": lambda documents: [1 if index % 10 else 10 for index in range(documents)],
    "one is half the batch": lambda documents: [documents - 1] + [1] * (documents - 1),
}


class Model(NamedTuple):
    """A simulated model. Its results within one case are beta-binomial, with that correlation between any two."""

    accuracy: float
    correlation: float

    def cumulative(self, size: int) -> list[float]:
        """Return the chance of at most k right results out of `size`, for each k below `size`.

        Bisecting this list with a uniform random number draws a case's count of right results.
        """

        def log_beta(first: float, second: float) -> float:
            return math.lgamma(first) + math.lgamma(second) - math.lgamma(first + second)

        weight = 1 / self.correlation - 1
        right = self.accuracy * weight
        wrong = (1 - self.accuracy) * weight
        logs = (log_beta(k + right, size - k + wrong) - log_beta(right, wrong) for k in range(size))
        return list(accumulate(math.comb(size, k) * math.exp(log) for k, log in enumerate(logs)))


class Rates(NamedTuple):
    """How often something happened in the simulated jobs: on average over the settings, and in the worst of them."""

    mean: float
    worst: float


def simulate_coverage(cases: int, size: int, model: Model, jobs: int = JOBS_FOR_COVERAGE) -> float:
    """Return the share of jobs in which the interval covers the model's true accuracy."""
    draw = random.Random(f"{cases} {size} {model} {jobs}").random
    cumulative = model.cumulative(size)
    covered = 0
    for _job in range(jobs):
        interval = intervals.clustered_interval([(bisect(cumulative, draw()), size) for _case in range(cases)])
        if interval is not None and interval.low <= model.accuracy <= interval.high:
            covered += 1
    return covered / jobs


def simulate_leads(cases: int, size: int, models: list[Model], shared: float, jobs: int = JOBS_FOR_LEADS) -> float:
    """Return the share of jobs in which any pair of these models has a clear lead."""
    draw = random.Random(f"{cases} {size} {models} {shared} {jobs}").random
    clear = 0
    cumulatives = [model.cumulative(size) for model in models]

    def draw_lane(cumulative: list[float], hardness: list[float]) -> list[tuple[int, int]]:
        """Return each case's right and graded counts. With the chance `shared`, a case is as hard as for the others."""
        return [(bisect(cumulative, hard if draw() < shared else draw()), size) for hard in hardness]

    for _job in range(jobs):
        hardness = [draw() for _case in range(cases)]
        lanes = [draw_lane(cumulative, hardness) for cumulative in cumulatives]
        tests = [comparisons.compare(zip(*pair, strict=True)) for pair in combinations(lanes, 2)]
        adjusted_tests = comparisons.adjust_by_holm([test for test in tests if test])
        if any(test.lead for test in adjusted_tests):
            clear += 1
    return clear / jobs


def draw_hard_errors(draw: Callable[[], float], right: int, size: int, model: Model, error_share: float) -> int:
    """Return how many of a case's wrong results are lost to errors."""
    chance = error_share / (1 - model.accuracy)
    return sum(draw() < chance for _result in range(size - right))


def simulate_coverage_with_errors(
    cases: int, size: int, model: Model, share: float, jobs: int = JOBS_FOR_LEADS
) -> float:
    """Return how often the interval covers the accuracy that the model would have had without its errors."""
    draw = random.Random(f"{cases} {size} {model} {share} {jobs}").random
    cumulative = model.cumulative(size)
    covered = 0
    for _job in range(jobs):
        counts = []
        for _case in range(cases):
            right = bisect(cumulative, draw())
            lost = draw_hard_errors(draw, right, size, model, share)
            counts.append((right, size - lost, lost))
        interval = intervals.interval_with_missing(counts)
        if interval is not None and interval.low <= model.accuracy <= interval.high:
            covered += 1
    return covered / jobs


def simulate_leads_with_errors(
    cases: int, size: int, model: Model, shared: float, shares: tuple[float, float], jobs: int = JOBS_FOR_LEADS
) -> float:
    """Return how often one of two equal models gets a clear lead, when each loses its share to errors."""
    draw = random.Random(f"{cases} {size} {model} {shared} {shares} {jobs}").random
    cumulative = model.cumulative(size)

    def draw_work(hardness: float, share: float) -> CaseWork:
        right = bisect(cumulative, hardness if draw() < shared else draw())
        graded = size - draw_hard_errors(draw, right, size, model, share)
        # The results of a case are in order of difficulty, so both models are wrong on the same ones first.
        return CaseWork(
            right=(1 << right) - 1, graded=(1 << graded) - 1, gradable=(1 << size) - 1, answered=(1 << graded) - 1
        )

    clear = 0
    for _job in range(jobs):
        hardness = [draw() for _case in range(cases)]
        first = [draw_work(hard, shares[0]) for hard in hardness]
        second = [draw_work(hard, shares[1]) for hard in hardness]
        test = missing.compare(first, second)
        if test is not None and test.lead != 0:
            clear += 1
    return clear / jobs


def draw_clusters(draw: Callable[[], float], copies: list[int], model: Model) -> list[tuple[int, int]]:
    """Return each document's right and graded counts. Its copies correlate as the results of one case do."""
    return [(bisect(_cached_cumulative(model, count), draw()), count) for count in copies]


@cache
def _cached_cumulative(model: Model, size: int) -> list[float]:
    return model.cumulative(size)


def simulate_coverage_with_copies(documents: int, pattern: str, model: Model, jobs: int = JOBS_FOR_COVERAGE) -> float:
    """Return how often the interval covers the true accuracy, when the batch has copies in this pattern."""
    draw = random.Random(f"{documents} {pattern} {model} {jobs}").random
    copies = COPIES[pattern](documents)
    clusters = [document for document, count in enumerate(copies) for _copy in range(count)]
    covered = 0
    for _job in range(jobs):
        documents_seen = draw_clusters(draw, copies, model)
        cases = [(1 if copy < right else 0, 1) for right, count in documents_seen for copy in range(count)]
        interval = intervals.clustered_interval(cases, clusters)
        if interval is not None and interval.low <= model.accuracy <= interval.high:
            covered += 1
    return covered / jobs


def simulate_leads_with_copies(documents: int, pattern: str, model: Model, jobs: int = JOBS_FOR_LEADS) -> float:
    """Return how often one of two equal models gets a clear lead, when the batch has copies in this pattern."""
    draw = random.Random(f"{documents} {pattern} {model} {jobs}").random
    copies = COPIES[pattern](documents)
    clear = 0
    for _job in range(jobs):
        first = draw_clusters(draw, copies, model)
        second = draw_clusters(draw, copies, model)
        test = comparisons.compare(zip(first, second, strict=True))
        if test is not None and test.lead != 0:
            clear += 1
    return clear / jobs


def simulate_power(wins: int, losses: int, ties: int, size: int, jobs: int = JOBS_FOR_LEADS) -> float:
    """Return how often a job of the advised size shows a clear lead, if the gap that was seen is the true one.

    A case is won or lost by one of its results.
    """
    all_right = (size, size)
    one_wrong = (size - 1, size)
    win = (all_right, one_wrong)
    loss = (one_wrong, all_right)
    tie = (all_right, all_right)
    seen = comparisons.compare([win] * wins + [loss] * losses + [tie] * ties)
    advised_cases = power.cases_to_settle(seen, 1) if seen else None
    rng = random.Random(wins * losses + ties)
    clear = 0
    for _job in range(jobs):
        test = comparisons.compare(rng.choices([win, loss, tie], (wins, losses, ties), k=advised_cases or 0))
        if test is not None and test.lead > 0:
            clear += 1
    return clear / jobs


def measure(name: str, simulate: Callable[..., float], settings: Sequence[Any], *, lower_is_worse: bool) -> Rates:
    """Simulate each setting, and print and return the mean and the worst rate.

    Among hundreds of settings the worst is partly luck, so the worst few are run again with many more jobs.
    """
    with Pool() as pool:
        rates = pool.starmap(simulate, settings)
        worst_indexes = sorted(range(len(settings)), key=rates.__getitem__, reverse=not lower_is_worse)[:WORST_FEW]
        rerun_rates = pool.starmap(simulate, [(*settings[index], JOBS_FOR_THE_WORST) for index in worst_indexes])
    mean = statistics.mean(rates)
    pick_worst = min if lower_is_worse else max
    worst, index = pick_worst(zip(rerun_rates, worst_indexes, strict=True))
    print(f"{name}: {mean:.1%} over {len(settings)} settings; at worst {worst:.1%}, for {settings[index]}", flush=True)
    return Rates(mean, worst)


def measure_false_leads(name: str, correlation_sets: list[tuple[float, ...]]) -> Rates:
    """Measure clear leads among equally accurate models. Each set has the correlation of each model of a job."""
    model_lists = []
    for accuracy, correlations in product((0.7, 0.9, 0.98), correlation_sets):
        model_lists.append([Model(accuracy, correlation) for correlation in correlations])
    settings = list(product((30, 100, 300), (1, 3, 5, 15), model_lists, (0, SHARED_DIFFICULTY)))
    return measure(f"A false lead, {name}", simulate_leads, settings, lower_is_worse=False)


def build_models(accuracies: Sequence[float], correlations: Sequence[float]) -> list[Model]:
    return [Model(accuracy, correlation) for accuracy, correlation in product(accuracies, correlations)]


def holds_on_complete_jobs() -> bool:
    """Return whether the promises hold with no errors and no copies. Power is printed, and has no target."""
    sizes = sorted({repeats * steps for repeats in REPEATS for steps in STEPS})
    models = build_models(ACCURACIES, CORRELATIONS)
    covered = measure("Coverage", simulate_coverage, list(product(CASES, sizes, models)), lower_is_worse=True)
    alike = measure_false_leads("errors bunched alike", [(0.1, 0.1), (0.9, 0.9), (0.5, 0.5, 0.5, 0.5)])
    # This is what misleads a sign test that is used alone.
    unalike = measure_false_leads("errors bunched differently", [(0.1, 0.9), (0.1, 0.5, 0.5, 0.9)])
    power_settings = list(product((4, 6, 8), (0, 1, 3), (20, 90), (1, 4, 15)))
    measure("Power at the advised size", simulate_power, power_settings, lower_is_worse=True)
    is_covered = covered.mean >= 0.94 and covered.worst >= 0.92 - SLACK
    return is_covered and alike.worst <= 0.05 + SLACK and unalike.mean <= 0.05


def holds_with_errors() -> bool:
    """Return whether the promises hold when errors fall on the hard cases."""
    models = build_models((0.7, 0.85), (0.1, 0.9))
    settings = list(product((30, 100, 300), (1, 3), models, ERROR_SHARES))
    covered = measure("Coverage, errors on hard cases", simulate_coverage_with_errors, settings, lower_is_worse=True)
    share_pairs = [(share, rival_share) for share in ERROR_SHARES for rival_share in (0, share)]
    lead_settings = list(product((30, 100, 300), (1, 3), models, (0, SHARED_DIFFICULTY), share_pairs))
    false_leads = measure(
        "A false lead, errors on hard cases", simulate_leads_with_errors, lead_settings, lower_is_worse=False
    )
    return covered.worst >= 0.92 - SLACK and false_leads.worst <= 0.05 + SLACK


def holds_with_copies() -> bool:
    """Return whether the promises hold when a batch has copies of its cases."""
    models = build_models((0.7, 0.9, 0.98), (0.5, 0.99))
    settings = list(product((5, 30, 100), COPIES, models))
    covered = measure("Coverage, copies of cases", simulate_coverage_with_copies, settings, lower_is_worse=True)
    false_leads = measure("A false lead, copies of cases", simulate_leads_with_copies, settings, lower_is_worse=False)
    # A batch that is half one document is worth four cases, and Wilson's interval on four covers as little as 88%.
    return covered.mean >= 0.94 and covered.worst >= 0.88 - SLACK and false_leads.worst <= 0.05 + SLACK


if __name__ == "__main__":
    outcomes = [holds_on_complete_jobs(), holds_with_errors(), holds_with_copies()]
    sys.exit(0 if all(outcomes) else 1)
