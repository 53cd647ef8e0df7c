"""A missing answer never helps a model.

A step is *missing* when it has no verdict, and either it has no answer or it should have been graded. Errors tend to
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

from curator_flask.scoring import comparisons, grids, scorecard
from curator_flask.scoring.comparisons import Comparison, Pair
from curator_flask.scoring.grids import Share
from curator_flask.scoring.scorecard import Scorecard, Tally
from curator_flask.scoring.trials import CaseOutcome, StepOutcome, Trials

# Some steps of a case's trials, with one bit for each. A large job's sets then fit in memory, and intersect quickly.
StepSet = int
EVERY_STEP: StepSet = -1


class CaseWork(NamedTuple):
    """Which steps of a case a model got right, had graded, should have had graded, and answered."""

    right: StepSet = 0
    graded: StepSet = 0
    gradable: StepSet = 0
    answered: StepSet = 0

    def share(self, among: StepSet = EVERY_STEP) -> Share:
        """Count its right and graded steps among these."""
        return Share((self.right & among).bit_count(), (self.graded & among).bit_count())

    def worst_share(self, among: StepSet = EVERY_STEP) -> Share:
        """Count the same, with each missing step as graded and wrong."""
        return Share((self.right & among).bit_count(), (self.gradable & among).bit_count())

    def count_missing(self, among: StepSet) -> int:
        """Count the missing ones among these steps."""
        return (among & ~self.graded & (self.gradable | ~self.answered)).bit_count()


class Bounds(NamedTuple):
    """A model's own scorecard, and those that it would have with every missing step wrong, and right."""

    own: Scorecard
    worst: Scorecard
    best: Scorecard


# One model's work, with an entry for each case or cluster.
Work = Sequence[CaseWork]


def trials_of(step: int, repeats: int) -> StepSet:
    """Return the set that holds this step in every trial."""
    return ((1 << repeats) - 1) << (step - 1) * repeats


def work_of(case: CaseOutcome, repeats: int) -> CaseWork:
    """Reduce a case's outcomes to sets of steps."""
    right = graded = answered = 0
    for number, trial in case.trials.items():
        for step in trial:
            bit = 1 << (step.step - 1) * repeats + number - 1
            if step.is_answered:
                answered |= bit
            if step.verdict is not None:
                graded |= bit
            if step.verdict:
                right |= bit
    planned = sum(trials_of(step, repeats) for step in case.gradable)
    return CaseWork(right, graded, planned | graded, answered)


def join_copies(copies: Sequence[CaseWork], among: StepSet, width: int) -> CaseWork:
    """Join the copies of a case into one piece of work, keeping these steps. `width` is steps × repeats."""
    if len(copies) == 1 and among == EVERY_STEP:
        return copies[0]
    right = graded = gradable = answered = 0
    for copy in copies:
        right = right << width | copy.right & among
        graded = graded << width | copy.graded & among
        gradable = gradable << width | copy.gradable & among
        answered = answered << width | copy.answered & among
    return CaseWork(right, graded, gradable, answered)


def graded_by_all(works: Iterable[Work]) -> list[StepSet]:
    """Return, for each case, the steps that have a verdict for every one of these models."""
    return [reduce(and_, (case.graded for case in cases)) for cases in zip(*works, strict=True)]


def answered_by_all(works: Iterable[Work]) -> list[StepSet]:
    """Return, for each case, the steps that every one of these models answered."""
    return [reduce(and_, (case.answered for case in cases)) for cases in zip(*works, strict=True)]


def share_beside(own: Work, rival: Work) -> Share:
    """Count a model's right and graded steps, among those that its rival had graded too."""
    return grids.total(mine.share(theirs.graded) for mine, theirs in zip(own, rival, strict=True))


def with_gates_unchecked(trials: Trials, risky_steps: Collection[int]) -> Trials:
    """Mark the gates as unchecked wherever a model gave no answer at one of these steps of a case.

    Another answer broke a hard gate there, so having none is no sign that this model would have kept to it.
    """
    return {
        number: [
            step._replace(gates=None) if step.step in risky_steps and step.breaks_the_chain and not step.gates else step
            for step in trial
        ]
        for number, trial in trials.items()
    }


def bounds(cases: Iterable[CaseOutcome], steps: Collection[int], repeats: int) -> Bounds:
    """Work out a model's scorecards on these steps. Only the cases with a missing step are kept, and counted again."""
    complete = Tally(len(steps), repeats)
    incomplete = []
    for case in cases:
        if _count_results(case) == len(steps) * repeats:
            complete.add_case(case)
        else:
            incomplete.append(case)
    own = scorecard.of(complete.with_cases(incomplete))
    if not incomplete:
        return Bounds(own, own, own)
    worst = complete.with_cases(_completed(case, steps, repeats, _at_worst) for case in incomplete)
    best = complete.with_cases(_completed(case, steps, repeats, _at_best) for case in incomplete)
    return Bounds(own, scorecard.of(worst), scorecard.of(best))


def worst_case_margin(own: Work, rival: Work) -> int:
    """Count how many more right steps a model has than its rival, with its missing steps wrong.

    The rival's missing steps are left out, since they could all have been right.
    """
    return sum(
        (mine.right & theirs.graded).bit_count() - (theirs.right & mine.gradable).bit_count()
        for mine, theirs in zip(own, rival, strict=True)
    )


def compare(first: Work, second: Work) -> Comparison | None:
    """Test two models on the same work, cluster by cluster, and again with the leader's missing steps wrong."""
    patterns = Counter(zip(first, second, strict=True))
    same_work: Counter[Pair] = Counter()
    for (one, other), count in patterns.items():
        same_work[one.share(other.graded), other.share(one.graded)] += count
    test = comparisons.compare(same_work)
    if test is None:
        return None
    worst_case: Counter[Pair] = Counter()
    for (one, other), count in patterns.items():
        if test.wins > test.losses:
            worst_case[one.worst_share(other.graded), other.share(one.gradable)] += count
        else:
            worst_case[one.share(other.gradable), other.worst_share(one.graded)] += count
    return test if worst_case == same_work else replace(test, at_worst=comparisons.compare(worst_case))


def _count_results(case: CaseOutcome) -> int:
    """Count the steps of a case that are not missing."""
    return sum(
        step.verdict is not None or (step.is_answered and step.step not in case.gradable)
        for trial in case.trials.values()
        for step in trial
    )


def _completed(
    case: CaseOutcome, steps: Collection[int], repeats: int, assume: Callable[[StepOutcome, bool], StepOutcome]
) -> CaseOutcome:
    """Return the case with every trial whole, and with an assumed outcome for each step that has no verdict."""
    trials = {}
    for number in range(1, repeats + 1):
        made = {step.step: step for step in case.trials.get(number, ())}
        whole = [made.get(position) or _unreached(position) for position in steps]
        trials[number] = [assume(step, step.step in case.gradable) if step.verdict is None else step for step in whole]
    return case._replace(trials=trials)


def _unreached(position: int) -> StepOutcome:
    return StepOutcome(position, verdict=None, checks_passed=0, checks=1, is_answered=False, seconds=None)


def _at_worst(step: StepOutcome, is_gradable: bool) -> StepOutcome:
    """Count the step as wrong. An answer that never came also takes for ever."""
    return step._replace(verdict=False if is_gradable else None, seconds=step.seconds if step.is_answered else math.inf)


def _at_best(step: StepOutcome, is_gradable: bool) -> StepOutcome:
    """Count the step as answered at once, right, and within the gates that could not check it."""
    seconds = step.seconds if step.is_answered else 0
    return step._replace(verdict=is_gradable or None, is_answered=True, seconds=seconds, gates=step.gates or ())
