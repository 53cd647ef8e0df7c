"""For one step, the cheapest model that is within a margin of the best."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from curator_flask.scoring import costs, grids, missing
from curator_flask.scoring.grids import Share
from curator_flask.scoring.ranking import Entrant

DEFAULT_MARGIN_POINTS = 2


class Candidate(NamedTuple):
    """A model at one step. `cost` is that of one answer, or None when it is unknown."""

    share: Share
    cost: float | None
    violations: int = 0
    missing: int = 0
    unchecked: int = 0

    @property
    def worst_share(self) -> Share:
        """Its right and graded counts, with every missing step wrong."""
        return Share(self.share.correct, self.share.graded + self.missing)


def candidates(model: Entrant, repeats: int) -> list[Candidate]:
    """Return a model's figures at each step."""
    found = []
    for step, step_costs in enumerate(model.costs, 1):
        trials = missing.trials_of(step, repeats)
        cost = costs.total(step_costs)
        found.append(
            Candidate(
                share=grids.total(case.share(trials) for case in model.work),
                cost=None if cost is None else cost / len(step_costs),
                violations=sum(count for (at, _gate), count in model.card.gates.items() if at == step),
                missing=sum(case.count_missing(trials) for case in model.work),
                unchecked=model.card.unchecked_by_step[step],
            )
        )
    return found


def choose(candidates: Sequence[Candidate], margin_points: float) -> int:
    """Return the chosen candidate's index.

    Those that kept to the hard gates come first, then those that the gates could not check, then those that broke one.
    With no grades to go by, it is the first of those that miss the fewest answers.
    """
    unbroken = [index for index, each in enumerate(candidates) if not each.violations]
    clean = [index for index in unbroken if not candidates[index].unchecked] or unbroken or range(len(candidates))
    accuracy = {index: Fraction(*candidates[index].worst_share) for index in clean if candidates[index].share.graded}
    if not accuracy:
        return min(clean, key=lambda index: candidates[index].missing)
    least = max(accuracy.values()) - Fraction(str(margin_points)) / 100

    def order(index: int) -> tuple[float, Fraction]:
        cost = candidates[index].cost
        return math.inf if cost is None else cost, -accuracy[index]

    return min((index for index in accuracy if accuracy[index] >= least), key=order)
