"""Estimates the cost of each step whose cost is missing, by ratio imputation.

A model that rejects the one long document has not saved its price. So a gap is filled from the models that did answer
there, scaled by how their costs compare with this model's on the same work. If no paid model answered there, the step's
size is scaled in the same way. Failing that, the gap gets the model's mean cost for the step.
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
    for model, model_costs in by_model.items():
        rivals = [rival_costs for rival, rival_costs in by_model.items() if rival != model]
        filled_steps = []
        for step, step_costs in enumerate(model_costs):
            costs_by_rival = [rival_costs[step] for rival_costs in rivals]
            step_sizes = sizes[step] if sizes else None
            filled_steps.append(_fill_step(step_costs, costs_by_rival, step_sizes))
        estimated[model] = filled_steps
    return estimated


def total(costs: StepCosts) -> int | None:
    """Add up costs. One unknown makes the sum unknown."""
    return None if None in costs else sum(filter(None, costs))


def _fill_step(costs: StepCosts, costs_by_rival: Sequence[StepCosts], sizes: StepCosts | None) -> StepCosts:
    """Return one model's costs at one step, with an estimate in each gap."""
    known_costs = [cost for cost in costs if cost is not None]
    if not known_costs or len(known_costs) == len(costs):
        return costs
    mean_cost = fmean(known_costs)
    ratios = [_estimate_ratio(costs, rival_costs) for rival_costs in costs_by_rival]
    cost_per_size = _estimate_ratio(costs, sizes) if sizes else None

    def estimate(case: int) -> int:
        estimates = []
        for rival_costs, ratio in zip(costs_by_rival, ratios, strict=True):
            rival_cost = rival_costs[case]
            if ratio is not None and rival_cost:
                estimates.append(ratio * rival_cost)
        if estimates:
            return round(fmean(estimates))
        size = sizes[case] if sizes else None
        if cost_per_size and size:
            return round(cost_per_size * size)
        return round(mean_cost)

    return [estimate(case) if cost is None else cost for case, cost in enumerate(costs)]


def _estimate_ratio(costs: StepCosts, baselines: StepCosts) -> float | None:
    """Return Σcost ÷ Σbaseline over the cases where both are known. A baseline is a rival's cost, or a step's size."""
    pairs = [(cost, baseline) for cost, baseline in zip(costs, baselines, strict=True) if cost is not None and baseline]
    if not pairs:
        return None
    return sum(cost for cost, _ in pairs) / sum(baseline for _, baseline in pairs)
