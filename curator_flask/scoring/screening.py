"""Decides which candidates clearly cannot win, from the cases that all of them have finished so far.

`look` drops candidates as a job goes on. A drop rests on a rival that has yet to finish, and may still break a hard
gate or miss the rule. So `review` tests every drop again at the end, against the rivals as they turned out.

The cases must be in a random order. A missing step counts against a rival that would cause a drop, and never against
the candidate that would be dropped. See "Screening" in docs/reference/statistics.md.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from curator_flask.scoring import grids, missing
from curator_flask.scoring.betting import is_clearly_positive
from curator_flask.scoring.missing import CaseWork, StepSet, Work
from curator_flask.scoring.rule import Condition, Finding, RuleMetric

# The chance, over a whole job, of dropping the candidate that a full run should choose.
RISK = 0.05
FIRST_LOOK = 20
MIN_CASES_BETWEEN_LOOKS = 10
MAX_SHARE_RUN = 0.9


class DropKind(StrEnum):
    """Why a candidate cannot win."""

    LESS_ACCURATE = "less_accurate"
    MISSES_RULE = "misses_rule"
    COSTS_MORE = "costs_more"


class Reason(NamedTuple):
    """Why a candidate is dropped, with its own figure and its rival's: an accuracy, a cost or the condition's."""

    kind: DropKind
    rival_id: int | None = None
    condition: Condition | None = None
    figure: float | None = None
    rival_figure: float | None = None


class Count(NamedTuple):
    """What one case adds to a rate: of its `total`, how many are right, and how many could still turn out right."""

    right: float = 0
    undecided: float = 0
    total: int = 0


@dataclass(frozen=True)
class Contender:
    """All that screening knows of one candidate. Each sequence has an entry for each case, in the job's order."""

    id: int
    work: Work
    has_broken_a_gate: bool = False
    # The rest matters only under a rule.
    findings: Sequence[Finding] = ()
    counts: Mapping[Condition, Sequence[Count]] = field(default_factory=dict)  # For each condition with a minimum.
    beyond_repair: Collection[Condition] = ()  # The conditions that it misses whatever its other cases hold.
    cost_per_success: float | None = None  # In its worst case, in dollars.
    trial_costs: Sequence[float | None] = ()  # What one trial costs, in dollars.
    trials: Sequence[Count] = ()  # A right one is a trial that passed.

    @property
    def meets_rule(self) -> bool:
        return all(finding.is_met for finding in self.findings)


@dataclass(frozen=True)
class Terms:
    """What is the same for all of a job's candidates."""

    rule: Sequence[Condition]
    candidates: int  # How many are screened.
    repeats: int
    gradable_steps: int  # How many of the chain's steps can be graded, in any case.

    def most_in_a_case(self, condition: Condition) -> int:
        """Return the highest `total` that one case can have under a condition with a minimum."""
        if condition.key == RuleMetric.PASS_ALL:
            return 1
        counts_steps = condition.key == RuleMetric.ACCURACY and not condition.field
        return self.repeats * (self.gradable_steps if counts_steps else 1)


def next_look(cases: int) -> int:
    """Return how many cases the look after this one compares. Later looks are further apart, as each reads them all."""
    return max(FIRST_LOOK, cases + max(MIN_CASES_BETWEEN_LOOKS, cases // 10))


def case_limit(screened_cases: int, cases_at_once: int) -> int:
    """Return how far a candidate may run after a look: past the next, so that it need not stand still for that."""
    upcoming = next_look(screened_cases)
    return max(next_look(upcoming), upcoming + cases_at_once)


def is_worth_dropping(limit: int, case_count: int) -> bool:
    """Return whether a candidate that may run this far has enough left for a drop to be worth its lost measurement."""
    return limit <= MAX_SHARE_RUN * case_count


def count_trials(case: CaseWork, trials: Sequence[StepSet]) -> Count:
    """Count the case's trials that passed, and those that have no wrong step but are not known to have passed."""
    wrong = case.graded & ~case.right
    open_trials = [trial for trial in trials if not trial & wrong]
    passed = sum(1 for trial in open_trials if case.gradable & trial and not case.gradable & trial & ~case.right)
    return Count(passed, len(open_trials) - passed, len(trials))


def count_for(metric: RuleMetric, case: CaseWork, trials: Count) -> Count:
    """Return what a case adds to one of the rates that a rule can set a minimum for."""
    if metric == RuleMetric.ACCURACY:
        return Count(case.right.bit_count(), (case.gradable & ~case.graded).bit_count(), case.gradable.bit_count())
    if not case.gradable:
        return Count()
    if metric == RuleMetric.PERFECT_RATE:
        return trials
    has_passed = trials.right == trials.total
    could_pass = trials.right + trials.undecided == trials.total
    return Count(int(has_passed), int(could_pass and not has_passed), 1)


def look(contenders: Sequence[Contender], at_risk: Collection[int], terms: Terms, cases: int) -> dict[int, Reason]:
    """Return those of the candidates `at_risk` that are to be dropped after this many cases, with the reasons."""
    rivals = [rival for rival in contenders if not terms.rule or _clearly_meets_rule(rival, terms, cases)]
    rivals.sort(key=lambda rival: -_count_right(rival.work[:cases]))
    reasons = {
        contender.id: _find_reason(contender, rivals, terms, cases)
        for contender in contenders
        if contender.id in at_risk
    }
    return {contender_id: reason for contender_id, reason in reasons.items() if reason}


def review(dropped: Sequence[tuple[Contender, int]], finishers: Sequence[Contender], terms: Terms) -> dict[int, Reason]:
    """Return the drops that still hold, given the candidates that were measured to the end, best first.

    Each of `dropped` comes with the number of cases that its look compared. With no rule, a candidate is also beaten
    by one that was itself dropped for good.
    """
    upheld: dict[int, Reason] = {}
    rivals = [rival for rival in finishers if rival.meets_rule]
    while True:
        newly_beaten = []
        for contender, cases in dropped:
            if contender.id not in upheld and (reason := _find_reason(contender, rivals, terms, cases)):
                upheld[contender.id] = reason
                if reason.kind == DropKind.LESS_ACCURATE:
                    newly_beaten.append(contender)
        if not newly_beaten:
            return upheld
        rivals = newly_beaten


def _find_reason(contender: Contender, rivals: Sequence[Contender], terms: Terms, cases: int) -> Reason | None:
    rivals = [rival for rival in rivals if rival is not contender]
    if not terms.rule:
        return _find_more_accurate(contender, rivals, terms, cases)
    # The right candidate could be dropped by the test of any condition, or by that of its cost against a rival's.
    tests = 1 + sum(condition.key.is_minimum or condition.key == RuleMetric.COST for condition in terms.rule)
    risk = RISK / tests
    return _find_missed_condition(contender, terms, cases, risk) or _find_cheaper(contender, rivals, cases, risk)


def _find_more_accurate(contender: Contender, rivals: Sequence[Contender], terms: Terms, cases: int) -> Reason | None:
    """Find the first rival that clearly gets more steps right. One that broke a hard gate beats only another such."""
    own = contender.work[:cases]
    most_steps = terms.gradable_steps * terms.repeats
    own_right = _count_right(own)
    for rival in rivals:
        if _count_right(rival.work[:cases]) <= own_right:
            continue
        if rival.has_broken_a_gate and not contender.has_broken_a_gate:
            continue
        pairs = Counter(zip(rival.work[:cases], own, strict=True))
        gains: Counter[float] = Counter()
        for (rival_case, own_case), count in pairs.items():
            gains[missing.worst_case_margin([rival_case], [own_case]) / max(1, most_steps)] += count
        if is_clearly_positive(gains, RISK / max(1, terms.candidates - 1)):
            rival_accuracy = missing.share_on_same_work(rival.work[:cases], own).accuracy
            own_accuracy = grids.total(case.share() for case in own).accuracy
            return Reason(DropKind.LESS_ACCURATE, rival.id, None, own_accuracy, rival_accuracy)
    return None


def _count_right(work: Work) -> int:
    return sum(case.right.bit_count() for case in work)


def _find_missed_condition(contender: Contender, terms: Terms, cases: int, risk: float) -> Reason | None:
    """Look for a condition that the candidate clearly cannot meet, even if all its missing steps turn out right."""
    for finding in contender.findings:
        condition = finding.condition
        figure = finding.figure.value
        if condition.key.is_minimum:
            counts = contender.counts[condition][:cases]
            shortfalls = [condition.limit * count.total - count.right - count.undecided for count in counts]
            is_missed = _exceeds_zero(shortfalls, (1 - condition.limit) * terms.most_in_a_case(condition), risk)
            decided = math.fsum(count.total - count.undecided for count in counts)
            figure = math.fsum(count.right for count in counts) / decided if decided else None
        elif condition.key == RuleMetric.COST:
            is_missed = _costs_more_than(contender, condition.limit, cases, risk)
            figure = _estimate_cost_per_success(contender, cases)
        else:
            is_missed = condition in contender.beyond_repair
        if is_missed:
            return Reason(DropKind.MISSES_RULE, condition=condition, figure=figure)
    return None


def _clearly_meets_rule(contender: Contender, terms: Terms, cases: int) -> bool:
    """Return whether a candidate meets every condition so far, and each minimum by more than chance."""
    for condition, counts in contender.counts.items():
        surpluses = [count.right - condition.limit * count.total for count in counts[:cases]]
        if not _exceeds_zero(surpluses, condition.limit * terms.most_in_a_case(condition), RISK):
            return False
    return contender.meets_rule


def _find_cheaper(contender: Contender, rivals: Sequence[Contender], cases: int, risk: float) -> Reason | None:
    """Look for a rival whose successes clearly cost less. All of the `rivals` meet the rule."""
    priced = [(rival.cost_per_success, rival.id) for rival in rivals if rival.cost_per_success is not None]
    if not priced:
        return None
    rival_cost, rival_id = min(priced)
    if not _costs_more_than(contender, rival_cost, cases, risk):
        return None
    return Reason(DropKind.COSTS_MORE, rival_id, None, _estimate_cost_per_success(contender, cases), rival_cost)


def _costs_more_than(contender: Contender, limit: float, cases: int, risk: float) -> bool:
    """Return whether a success clearly costs more than the limit, even if every undecided trial passed."""
    costs = contender.trial_costs[:cases]
    excesses = [
        (cost or 0) - limit * (trials.right + trials.undecided) / trials.total
        for cost, trials in zip(costs, contender.trials[:cases], strict=True)
    ]
    return None not in costs and _exceeds_zero(excesses, limit, risk)


def _estimate_cost_per_success(contender: Contender, cases: int) -> float | None:
    """Return the cost per success on these cases as the test saw it, or None if no trial could have passed."""
    passes = math.fsum((trials.right + trials.undecided) / trials.total for trials in contender.trials[:cases])
    return math.fsum(cost or 0 for cost in contender.trial_costs[:cases]) / passes if passes else None


def _exceeds_zero(amounts: Sequence[float], largest_loss: float, risk: float) -> bool:
    """Return whether the amounts clearly average more than zero, given that none can be below -`largest_loss`."""
    if not largest_loss:
        return any(amount > 0 for amount in amounts)
    return is_clearly_positive((amount / largest_loss for amount in amounts), risk)
