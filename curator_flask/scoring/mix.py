"""For one step, the cheapest model that is within a margin of the best."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from curator_flask.scoring.grids import Share

USUAL_MARGIN_POINTS = 2


class Candidate(NamedTuple):
    """`cost` is that of one answer, and None when it is unknown."""

    share: Share
    cost: float | None
    violations: int = 0


def choose(candidates: Sequence[Candidate], margin_points: float) -> int:
    """An index. One that broke a hard gate is chosen only if all did. With no grades to go by, it is the first."""
    clean = [index for index, each in enumerate(candidates) if not each.violations] or range(len(candidates))
    accuracy = {index: Fraction(*candidates[index].share) for index in clean if candidates[index].share.graded}
    least = max(accuracy.values(), default=Fraction()) - Fraction(str(margin_points)) / 100

    def order(index: int) -> tuple[float, Fraction]:
        cost = candidates[index].cost
        return math.inf if cost is None else cost, -accuracy[index]

    return min((index for index in accuracy if accuracy[index] >= least), key=order, default=clean[0])
