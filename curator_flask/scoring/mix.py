"""Chooses each step's model for the best mix: the cheapest one whose accuracy is within a margin of the highest."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from curator_flask.scoring import costs, grids, missing
from curator_flask.scoring.grids import Share
from curator_flask.scoring.ranking import Entrant

DEFAULT_MARGIN_POINTS = 2


class StepFigures(NamedTuple):
    """One model's figures at one step."""

    share: Share
    cost: float | None  # The mean cost of one answer in nano-dollars, or None when it is unknown.
    violations: int = 0  # Of hard gates.
    missing: int = 0
    unchecked: int = 0  # Steps whose hard gates could not be checked.

    @property
    def worst_share(self) -> Share:
        """Its right and graded counts, with every missing step wrong."""
        return Share(self.share.correct, self.share.graded + self.missing)


def list_step_figures(model: Entrant, repeats: int) -> list[StepFigures]:
    """Return a model's figures at each step."""
    by_step = []
    for position, step_costs in enumerate(model.costs, 1):
        step_in_every_trial = missing.step_in_every_trial(position, repeats)
        total_cost = costs.total(step_costs)
        by_step.append(
            StepFigures(
                share=grids.total(case.share(step_in_every_trial) for case in model.work),
                cost=None if total_cost is None else total_cost / len(step_costs),
                violations=sum(count for (step, _gate), count in model.card.gates.items() if step == position),
                missing=sum(case.count_missing(step_in_every_trial) for case in model.work),
                unchecked=model.card.unchecked_by_step[position],
            )
        )
    return by_step


def choose(candidates: Sequence[StepFigures], margin_points: float) -> int:
    """Return the index of the cheapest candidate whose worst-case accuracy is within the margin of the highest.

    With no grades to go by, it is the first of those that miss the fewest answers.
    """
    eligible = _shortlist_by_gates(candidates)
    accuracies = {
        index: Fraction(*candidates[index].worst_share) for index in eligible if candidates[index].share.graded
    }
    if not accuracies:
        return min(eligible, key=lambda index: candidates[index].missing)
    min_accuracy = max(accuracies.values()) - Fraction(str(margin_points)) / 100
    within_margin = [index for index, accuracy in accuracies.items() if accuracy >= min_accuracy]

    def cost_then_accuracy(index: int) -> tuple[float, Fraction]:
        cost = candidates[index].cost
        return math.inf if cost is None else cost, -accuracies[index]

    return min(within_margin, key=cost_then_accuracy)


def _shortlist_by_gates(candidates: Sequence[StepFigures]) -> Sequence[int]:
    """Return the indexes of those that kept to the hard gates, or else those that are unchecked, or else all."""
    without_violations = [index for index, candidate in enumerate(candidates) if not candidate.violations]
    fully_checked = [index for index in without_violations if not candidates[index].unchecked]
    return fully_checked or without_violations or range(len(candidates))
