"""Simulates screened and extended jobs, to check that saving calls does not change the answer.

It runs the product's own tests on drawn results. Each job is seeded with the name of its setting and its number. A case
has a difficulty that all models share, so that their errors fall partly on the same cases.
"""

import math
import random
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from multiprocessing import Pool
from typing import NamedTuple

from benchmarks.support.rig import report
from curator_flask.scoring import looks, missing, screening
from curator_flask.scoring.missing import CaseWork, Work
from curator_flask.scoring.rule import Condition, Finding, RuleMetric
from curator_flask.scoring.scorecard import Rate
from curator_flask.scoring.screening import Contender, Terms

SCREENED_JOBS = 200
EXTENDED_JOBS = 2000
TWELVE = (0.92, 0.90, 0.85, 0.80, 0.78, 0.75, 0.70, 0.65, 0.60, 0.55, 0.50, 0.40)


@dataclass(frozen=True)
class Setting:
    """A kind of job. Its first model is the right one to choose, or as right as any other."""

    name: str
    accuracies: Sequence[float]
    cases: int = 1000
    steps: int = 1
    repeats: int = 1
    error_share: float = 0  # Of the first model's steps. They fall on its right answers and wrong ones alike.
    is_sorted: bool = False  # The sheet has the easy cases first.
    min_accuracy: float | None = None
    prices: Sequence[float] = ()  # Of a trial of a usual size.


HEADLINE = Setting("12 models from 40% to 92%", TWELVE)
SCREENED = (
    HEADLINE,
    Setting("the same, 500 cases", TWELVE, cases=500),
    Setting("the same, 3 steps", TWELVE, steps=3),
    Setting("the same, 3 repeats", TWELVE, repeats=3),
    Setting("the same, with errors on 8% of the best one's steps", TWELVE, error_share=0.08),
    Setting("the same, in a sheet sorted by difficulty", TWELVE, is_sorted=True),
    Setting("4 models as accurate as GSM8K's published ones", (0.563, 0.390, 0.347, 0.217), cases=1319),
    Setting("6 models within 2.5 points", (0.85, 0.845, 0.84, 0.835, 0.83, 0.825)),
    Setting("2 equal models", (0.8, 0.8)),
    Setting("6 equal models, 3 steps", (0.8,) * 6, steps=3, cases=500),
    Setting(
        "a rule of 80%, met at 85% by the third cheapest of 8",
        (0.85, 0.6, 0.7, 0.88, 0.9, 0.92, 0.95, 0.97),
        min_accuracy=0.8,
        prices=(1, 0.2, 0.5, 1.5, 3, 5, 10, 20),
    ),
    Setting(
        "a rule of 80%, just met, with a rival 5% dearer",
        (0.805, 0.805, 0.95),
        min_accuracy=0.8,
        prices=(1, 1.05, 10),
    ),
)
# The cases and the repeats of a job at each look, for as long as no lead is clear.
EXTENSIONS = {
    "doubling from 30 to 1,920 cases": [(30 * 2**look, 1) for look in range(7)],
    "50 more cases at a time, from 100 to 1,000": [(cases, 1) for cases in range(100, 1001, 50)],
    "from 1,000 to 1,500 and 3,000 cases": [(1000, 1), (1500, 1), (3000, 1)],
    "100 cases, from 1 to 3 and 5 repeats": [(100, 1), (100, 3), (100, 5)],
}


class ScreenedJob(NamedTuple):
    share_of_calls: float
    dropped_the_right_one: bool  # At any time, even if the last look brought it back.


def draw_work(rng: random.Random, setting: Setting) -> list[list[CaseWork]]:
    """Return each model's results, with the cases in the sheet's order."""
    difficulties = [rng.gauss() for _ in range(setting.cases)]
    if setting.is_sorted:
        difficulties.sort()
    bits = [1 << index for index in range(setting.steps * setting.repeats)]
    every_step = sum(bits)
    by_model = []
    for index, accuracy in enumerate(setting.accuracies):
        # The shared difficulty is half of the variance, the model's own with the case a quarter, and luck the rest.
        threshold = statistics.NormalDist().inv_cdf(accuracy)
        error_share = 0 if index else setting.error_share
        work = []
        for difficulty in difficulties:
            hardness = difficulty / math.sqrt(2) + rng.gauss() / 2
            graded = sum(bit for bit in bits if rng.random() >= error_share)
            right = sum(bit for bit in bits if hardness + rng.gauss() / 2 < threshold)
            work.append(CaseWork(right & graded, graded, every_step, graded))
        by_model.append(work)
    return by_model


def build_contender(index: int, work: Work, costs: Sequence[float], terms: Terms, steps: int) -> Contender:
    """Return a model's results so far, as the screener would read them."""
    if not terms.rule:
        return Contender(index, work)
    [condition] = terms.rule
    trial_sets = [missing.every_step_of_trial(trial, steps, terms.repeats) for trial in range(1, terms.repeats + 1)]
    trials = [screening.count_trials(case, trial_sets) for case in work]
    counts = [screening.count_for(condition.key, *case) for case in zip(work, trials, strict=True)]
    accuracy = Rate(sum(count.right for count in counts) / sum(count.total for count in counts))
    passes = sum(count.right for count in trials) / terms.repeats
    return Contender(
        index,
        work,
        findings=[Finding(condition, accuracy, accuracy, accuracy, len(work))],
        counts={condition: counts},
        cost_per_success=sum(costs[: len(work)]) / passes if passes else None,
        trial_costs=costs[: len(work)],
        trials=trials,
    )


def simulate_screening(setting: Setting, number: int) -> ScreenedJob:
    rng = random.Random(f"{setting.name} {number}")
    order = rng.sample(range(setting.cases), setting.cases)
    works = [[work[case] for case in order] for work in draw_work(rng, setting)]
    sizes = [rng.lognormvariate(0, 0.8) for _ in order]  # A few documents are many times as long as most.
    costs = [[price * size for size in sizes] for price in setting.prices] or [[]] * len(works)
    rule = [Condition(RuleMetric.ACCURACY, setting.min_accuracy)] if setting.min_accuracy else []
    terms = Terms(rule, len(works), setting.repeats, setting.steps)

    def read(index: int, cases: int) -> Contender:
        return build_contender(index, works[index][:cases], costs[index], terms, setting.steps)

    racing = list(range(len(works)))
    drops: dict[int, tuple[int, int]] = {}  # The cases that the look compared, and those that the model ran.
    screened = 0
    while screening.is_worth_dropping(limit := screening.case_limit(screened, cases_at_once=1), setting.cases):
        screened = screening.next_look(screened)
        for index in screening.look([read(index, screened) for index in racing], racing, terms, screened):
            drops[index] = (screened, limit)
            racing.remove(index)
    dropped = [(read(index, ran), compared) for index, (compared, ran) in drops.items()]
    upheld = screening.review(dropped, [read(index, setting.cases) for index in racing], terms)
    # A model that is brought back is taken to run to the end.
    cases_run = sum(drops[index][1] if index in upheld else setting.cases for index in range(len(works)))
    right_ones = {choose_in_a_full_run([read(index, setting.cases) for index in range(len(works))], terms)}
    if not rule:  # Under a rule, one that misses it on these very cases is rightly dropped.
        right_ones.add(0)
    return ScreenedJob(cases_run / (setting.cases * len(works)), bool(right_ones & drops.keys()))


def choose_in_a_full_run(contenders: Sequence[Contender], terms: Terms) -> int | None:
    if terms.rule:
        qualified = [(contender.cost_per_success, contender.id) for contender in contenders if contender.meets_rule]
        return min(qualified)[1] if qualified else None
    same_work = missing.graded_by_all(contender.work for contender in contenders)
    return max(
        contenders,
        key=lambda contender: sum(
            case.share(steps).correct for case, steps in zip(contender.work, same_work, strict=True)
        ),
    ).id


def simulate_extending(name: str, models: int, steps: int, number: int) -> bool:
    """Return whether equal models get a clear lead, in a job that is extended until they do."""
    sizes = EXTENSIONS[name]
    cases, repeats = sizes[-1]
    rng = random.Random(f"{name} {models} {steps} {number}")
    works = draw_work(rng, Setting(name, (0.75,) * models, cases, steps, repeats))
    for extensions, (case_count, trials) in enumerate(sizes):
        among = missing.first_trials(trials, steps, repeats)
        work_by_model = {
            index: [missing.join_copies([case], among, steps * repeats) for case in work[:case_count]]
            if trials < repeats
            else work[:case_count]
            for index, work in enumerate(works)
        }
        # No earlier look found a lead, so each test is that of one look, with this look's penalty.
        if any(
            looks.adjust_for_extensions(test, extensions).lead
            for *_pair, test in looks.compare_every_pair([work_by_model])
        ):
            return True
    return False


def main() -> None:
    with Pool() as pool:
        worst_drop_rate = 0.0
        for setting in SCREENED:
            jobs = pool.starmap(simulate_screening, product([setting], range(SCREENED_JOBS)))
            shares = sorted(job.share_of_calls for job in jobs)
            median = statistics.median(shares)
            drop_rate = statistics.fmean(job.dropped_the_right_one for job in jobs)
            worst_drop_rate = max(worst_drop_rate, drop_rate)
            print(
                f"       {setting.name}: {shares[0]:.0%}, {median:.0%}, {shares[-1]:.0%} of the calls (least, median, "
                f"most); the right one dropped in {drop_rate:.1%}",
                flush=True,
            )
            if setting is HEADLINE:
                report("Median share of the calls, 12 models on 1,000 cases", f"{median:.0%}", "30%", median <= 0.3)
        report("The right one dropped, in the worst setting", f"{worst_drop_rate:.1%}", "5%", worst_drop_rate <= 0.05)

        worst_lead_rate = 0.0
        for name, (models, steps) in product(EXTENSIONS, [(2, 1), (2, 3), (4, 1)]):
            leads = pool.starmap(simulate_extending, product([name], [models], [steps], range(EXTENDED_JOBS)))
            worst_lead_rate = max(worst_lead_rate, statistics.fmean(leads))
            print(f"       {name}, {models} equal models, {steps} step(s): {statistics.fmean(leads):.1%}", flush=True)
        report("False leads after extending, at worst", f"{worst_lead_rate:.1%}", "5%", worst_lead_rate <= 0.05)


if __name__ == "__main__":
    main()
