"""What a model's steps cost, with an estimate for each step whose cost is missing.

A model that rejects the one long document has not saved its price. So a gap is filled from the models that did answer
there, scaled by how their costs compare with this model's on the same work. If no paid model answered there, the step's
size is scaled in the same way.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean

# What one answer to a step cost in each case, in nano-dollars. None is an answer that is missing or was not metered.
StepCosts = Sequence[int | None]
# A model's costs, with an entry for each step.
Costs = Sequence[StepCosts]


def fill_in_missing(by_model: Mapping[int, Costs], sizes: Costs | None = None) -> dict[int, Costs]:
    """Estimate every gap. A step stays unknown only for a model that has no cost for it in any case.

    `sizes` are in any unit that cost is roughly in proportion to.
    """
    estimated: dict[int, Costs] = {}
    for model, costs in by_model.items():
        rivals = [other for rival, other in by_model.items() if rival != model]
        estimated[model] = [
            _filled(own, [rival[step] for rival in rivals], sizes[step] if sizes else None)
            for step, own in enumerate(costs)
        ]
    return estimated


def total(costs: StepCosts) -> int | None:
    """Add up costs. One unknown makes the sum unknown."""
    return None if None in costs else sum(filter(None, costs))


def _filled(own: StepCosts, rivals: Sequence[StepCosts], sizes: StepCosts | None) -> StepCosts:
    known = [cost for cost in own if cost is not None]
    if len(known) in (0, len(own)):
        return own
    usual = fmean(known)
    guides = [(rival, scale) for rival in rivals if (scale := _scale(own, rival)) is not None]
    cost_per_size = _scale(own, sizes) if sizes else None

    def estimate(case: int) -> int:
        guesses = [scale * cost for rival, scale in guides if (cost := rival[case])]
        if guesses:
            return round(fmean(guesses))
        size = sizes[case] if sizes else None
        return round(cost_per_size * size if cost_per_size and size else usual)

    return [estimate(case) if cost is None else cost for case, cost in enumerate(own)]


def _scale(own: StepCosts, rival: StepCosts) -> float | None:
    """Return how many times the rival's cost this model pays, on the cases where both are known."""
    both = [(mine, theirs) for mine, theirs in zip(own, rival, strict=True) if mine is not None and theirs]
    return sum(mine for mine, _ in both) / sum(theirs for _, theirs in both) if both else None
