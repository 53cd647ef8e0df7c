"""Compares models that have missing steps, in such a way that a missing answer never helps a model.

A step is *missing* when it has no grade, and either it has no answer or it should have been graded. Errors tend to
fall on the hard cases, so leaving them out would flatter a model. Every decision therefore uses one of two views:

- The *same work*: only the steps that all of the models being compared have finished.
- The *worst case*: every missing step of the model counts as wrong.

Models are ordered on the same work. A model is named, meets a condition or has a clear lead only if that also holds in
its worst case. `costs` does the same for money: a missing step is never free.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from operator import and_
from typing import NamedTuple

from curator_flask.scoring import comparisons, grids
from curator_flask.scoring.comparisons import Comparison, Pair
from curator_flask.scoring.grids import Share
from curator_flask.scoring.scorecard import Scorecard, build_scorecard
from curator_flask.scoring.trials import CaseOutcome, StepOutcome, Tally, Trials

# Some steps of a case's trials, with one bit for each. A large job's sets then fit in memory, and intersect quickly.
# Step s of trial t, both counted from 1, is bit (s − 1) × repeats + (t − 1). So with 3 repeats, 0b001_000 is the second
# step of the first trial. `a & b` is the steps in both sets, and `a.bit_count()` is the size of one.
StepSet = int
EVERY_STEP: StepSet = -1  # All of its bits are set.


class CaseWork(NamedTuple):
    """Which steps of a case a model got right, had graded, should have had graded, and answered."""

    right: StepSet = 0
    graded: StepSet = 0
    gradable: StepSet = 0
    answered: StepSet = 0

    def share(self, among: StepSet = EVERY_STEP) -> Share:
        """Count the right and the graded steps among these."""
        return Share((self.right & among).bit_count(), (self.graded & among).bit_count())

    def worst_share(self, among: StepSet = EVERY_STEP) -> Share:
        """Count the right and the graded steps among these, taking each missing step as graded and wrong."""
        return Share((self.right & among).bit_count(), (self.gradable & among).bit_count())

    def count_missing(self, among: StepSet) -> int:
        """Count the missing ones among these steps."""
        return (among & ~self.graded & (self.gradable | ~self.answered)).bit_count()


class Bounds(NamedTuple):
    """A model's scorecard, and the two extremes that its missing steps allow (Manski's bounds)."""

    own: Scorecard  # As it was observed.
    worst: Scorecard  # With every missing step wrong.
    best: Scorecard  # With every missing step right.


# One model's work, with an entry for each case or cluster.
Work = Sequence[CaseWork]


def step_in_every_trial(step: int, repeats: int) -> StepSet:
    """Return the set that holds this step in every trial."""
    every_trial = (1 << repeats) - 1
    return every_trial << ((step - 1) * repeats)


def every_step_of_trial(trial: int, step_count: int, repeats: int) -> StepSet:
    """Return the set that holds every step of this trial."""
    return sum(1 << (step * repeats + trial - 1) for step in range(step_count))


def first_trials(count: int, step_count: int, repeats: int) -> StepSet:
    """Return the set that holds every step of the first so many trials."""
    return sum(every_step_of_trial(trial, step_count, repeats) for trial in range(1, count + 1))


def to_case_work(case: CaseOutcome, repeats: int) -> CaseWork:
    """Reduce a case's outcomes to sets of steps."""
    right = graded = answered = 0
    for number, trial in case.trials.items():
        for step in trial:
            bit = 1 << ((step.step - 1) * repeats + number - 1)
            if step.is_answered:
                answered |= bit
            if step.verdict is not None:
                graded |= bit
            if step.verdict:
                right |= bit
    planned = sum(step_in_every_trial(step, repeats) for step in case.gradable)
    # A step with no reference is gradable too, once a person has marked it.
    return CaseWork(right=right, graded=graded, gradable=planned | graded, answered=answered)


def join_copies(copies: Sequence[CaseWork], among: StepSet, width: int) -> CaseWork:
    """Join the copies of a case into one piece of work, keeping these steps. `width` is steps × repeats."""
    if len(copies) == 1 and among == EVERY_STEP:
        return copies[0]
    right = graded = gradable = answered = 0
    for copy in copies:
        right = (right << width) | (copy.right & among)
        graded = (graded << width) | (copy.graded & among)
        gradable = (gradable << width) | (copy.gradable & among)
        answered = (answered << width) | (copy.answered & among)
    return CaseWork(right, graded, gradable, answered)


def graded_by_all(works: Iterable[Work]) -> list[StepSet]:
    """Return, for each case, the steps that have a grade for every one of these models."""
    return [reduce(and_, (case.graded for case in cases)) for cases in zip(*works, strict=True)]


def answered_by_all(works: Iterable[Work]) -> list[StepSet]:
    """Return, for each case, the steps that every one of these models answered."""
    return [reduce(and_, (case.answered for case in cases)) for cases in zip(*works, strict=True)]


def share_on_same_work(own: Work, rival: Work) -> Share:
    """Count a model's right and graded steps, among those that its rival had graded too."""
    return grids.total(case.share(rival_case.graded) for case, rival_case in zip(own, rival, strict=True))


def with_gates_unchecked(trials: Trials, risky_steps: Collection[int]) -> Trials:
    """Mark the gates as unchecked wherever a model gave no answer at one of these steps of a case.

    Another answer broke a hard gate there, so having none is no sign that this model would have kept to it.
    """

    def mark_unchecked(step: StepOutcome) -> StepOutcome:
        if step.step in risky_steps and step.breaks_the_chain and not step.gates:
            return step._replace(gates=None)
        return step

    return {number: [mark_unchecked(step) for step in trial] for number, trial in trials.items()}


def build_bounds(cases: Iterable[CaseOutcome], steps: Collection[int], repeats: int) -> Bounds:
    """Work out a model's scorecards on these steps. Only the cases with a missing step are kept, and counted again."""
    complete_tally = Tally(step_count=len(steps), repeats=repeats)
    incomplete_cases = []
    for case in cases:
        if _count_results(case) == len(steps) * repeats:
            complete_tally.add_case(case)
        else:
            incomplete_cases.append(case)
    observed = build_scorecard(complete_tally.with_cases(incomplete_cases))
    if not incomplete_cases:
        return Bounds(own=observed, worst=observed, best=observed)
    worst_tally = complete_tally.with_cases(_impute(case, steps, repeats, _assume_worst) for case in incomplete_cases)
    best_tally = complete_tally.with_cases(_impute(case, steps, repeats, _assume_best) for case in incomplete_cases)
    return Bounds(own=observed, worst=build_scorecard(worst_tally), best=build_scorecard(best_tally))


def worst_case_margin(work: Work, rival_work: Work) -> int:
    """Count how many more right steps a model has than its rival, with its missing steps wrong.

    The rival's missing steps are left out, since they could all have been right.
    """
    return sum(
        (case.right & rival_case.graded).bit_count() - (rival_case.right & case.gradable).bit_count()
        for case, rival_case in zip(work, rival_work, strict=True)
    )


def compare(first: Work, second: Work) -> Comparison | None:
    """Test two models on the same work, cluster by cluster, and again with the leader's missing steps wrong."""
    # Many cases have the very same outcomes, so each distinct pair is worked out once.
    case_pairs = Counter(zip(first, second, strict=True))
    same_work: Counter[Pair] = Counter()
    for (first_case, second_case), count in case_pairs.items():
        same_work[first_case.share(second_case.graded), second_case.share(first_case.graded)] += count
    test = comparisons.compare(same_work)
    if test is None:
        return None
    worst_case: Counter[Pair] = Counter()
    for (first_case, second_case), count in case_pairs.items():
        if test.wins > test.losses:
            worst_case[first_case.worst_share(second_case.graded), second_case.share(first_case.gradable)] += count
        else:
            worst_case[first_case.share(second_case.gradable), second_case.worst_share(first_case.graded)] += count
    if worst_case == same_work:
        return test
    return replace(test, at_worst=comparisons.compare(worst_case))


def _count_results(case: CaseOutcome) -> int:
    """Count the steps of a case that are not missing."""
    count = 0
    for trial in case.trials.values():
        for step in trial:
            if step.verdict is not None or (step.is_answered and step.step not in case.gradable):
                count += 1
    return count


def _impute(
    case: CaseOutcome, steps: Collection[int], repeats: int, assume: Callable[[StepOutcome, bool], StepOutcome]
) -> CaseOutcome:
    """Return the case with every trial whole, and with an assumed outcome for each step that has no grade."""
    trials: Trials = {}
    for number in range(1, repeats + 1):
        attempted_steps = {step.step: step for step in case.trials.get(number, ())}
        trials[number] = []
        for position in steps:
            step = attempted_steps.get(position) or _make_unreached_step(position)
            if step.verdict is None:
                step = assume(step, position in case.gradable)
            trials[number].append(step)
    return case._replace(trials=trials)


def _make_unreached_step(position: int) -> StepOutcome:
    return StepOutcome(position, verdict=None, checks_passed=0, checks=1, is_answered=False, seconds=None)


def _assume_worst(step: StepOutcome, is_gradable: bool) -> StepOutcome:
    """Count the step as wrong. An answer that never came also takes for ever."""
    return step._replace(verdict=False if is_gradable else None, seconds=step.seconds if step.is_answered else math.inf)


def _assume_best(step: StepOutcome, is_gradable: bool) -> StepOutcome:
    """Count the step as answered at once, right, and within the gates that could not check it."""
    return step._replace(
        verdict=True if is_gradable else None,
        is_answered=True,
        seconds=step.seconds if step.is_answered else 0,
        gates=step.gates or (),
    )
