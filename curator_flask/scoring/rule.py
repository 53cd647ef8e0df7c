"""Applies the user's decision rule, which chooses the *recommended* model: the cheapest that meets every condition.

`check` judges one condition, `qualifies` says whether a model may be recommended, and `recommendation_sort_key`
orders those that may. The rest is elsewhere:

- `ranking` chooses the *best* model, which is the most accurate one. It is the winner when a job has no rule.
- `curator_flask.batches.decision_rule` stores and loads a rule.
- `curator_flask.results.evidence` calls these functions for a job. Its `choose_recommended` makes the choice.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from curator_flask.scoring import grids
from curator_flask.scoring.intervals import Interval, clustered_interval
from curator_flask.scoring.missing import Bounds
from curator_flask.scoring.ranking import Score, Standing
from curator_flask.scoring.scorecard import Rate, Scorecard

# The largest limit that a condition can have.
MAX_LIMIT = 1_000_000_000


class RuleMetric(StrEnum):
    """A figure that a rule can set a limit on. The value is its key under a suite's `[rule]`."""

    ACCURACY = "min_accuracy"
    PERFECT_RATE = "min_perfect_rate"
    PASS_ALL = "min_pass_all"
    LATENCY = "max_latency_p95_s"
    COST = "max_cost_per_success_usd"
    ERROR_RATE = "max_error_rate"
    GATES = "max_gate_violations"

    @property
    def is_minimum(self) -> bool:
        return self.startswith("min_")

    @property
    def is_rate(self) -> bool:
        """Whether its limit is a share, from 0 to 1."""
        return self.is_minimum or self == RuleMetric.ERROR_RATE


# How each metric is read from a scorecard. pass^k is taken at the largest k, which is the job's number of repeats.
FIGURES: dict[RuleMetric, Callable[[Scorecard], Rate]] = {
    RuleMetric.ACCURACY: lambda card: card.accuracy,
    RuleMetric.PERFECT_RATE: lambda card: card.perfect,
    RuleMetric.PASS_ALL: lambda card: card.pass_all[max(card.pass_all)],
    RuleMetric.LATENCY: lambda card: Rate(card.p95_s, card.timed_trials),
    RuleMetric.COST: lambda card: Rate(card.cost_per_success(), card.passes),
    RuleMetric.ERROR_RATE: lambda card: card.error_rate,
    RuleMetric.GATES: lambda card: Rate(card.violations, card.answered),
}


@dataclass(frozen=True)
class Condition:
    """A limit on one metric, over the whole job, over the cases that have one tag, or on one field."""

    key: RuleMetric
    limit: float
    tag: str | None = None
    field: str | None = None  # With its step, as in `Dados.data`. Only accuracy can be limited there.

    @property
    def name(self) -> str:
        """Its path under a suite's `[rule]`."""
        if self.field:
            return f"fields.{self.field}.{self.key}"
        return f"tags.{self.tag}.{self.key}" if self.tag else self.key.value

    def allows(self, value: float | None) -> bool:
        """Return whether a figure is within the limit. An unknown one never is."""
        if value is None:
            return False
        return value >= self.limit if self.key.is_minimum else value <= self.limit


@dataclass(frozen=True)
class Finding:
    """How a model fared on one condition."""

    condition: Condition
    figure: Rate  # As it was observed.
    at_worst: Rate  # With every missing step wrong.
    at_best: Rate  # With every missing step right.
    cases: int  # How many cases it rests on, with the copies of a case counted once.
    lacks_a_success: bool = False  # Whether it is a cost per success that has no value because nothing succeeded.

    @property
    def is_unknown(self) -> bool:
        """Whether the condition could not be checked, as for a cost without a price."""
        return self.figure.value is None and not self.lacks_a_success

    @property
    def is_met(self) -> bool:
        """Whether the condition holds both as observed and in the model's worst case."""
        return self.condition.allows(self.figure.value) and self.condition.allows(self.at_worst.value)

    @property
    def rests_on_missing_steps(self) -> bool:
        """Whether only its missing steps keep the model from meeting the condition."""
        return self.condition.allows(self.figure.value) and not self.is_met

    @property
    def could_be_met(self) -> bool:
        """Whether the model would meet the condition if its missing steps turned out right."""
        return self.condition.allows(self.at_best.value)

    @property
    def interval(self) -> Interval | None:
        """The figure's interval, reaching down to that of its worst case."""
        observed = self.figure.interval
        worst = self.at_worst.interval
        if observed is None or worst is None:
            return None
        return Interval(min(observed.low, worst.low), max(observed.high, worst.high))

    @property
    def is_unconfirmed(self) -> bool:
        """Whether it is met by a figure whose interval reaches below the minimum."""
        return self.is_met and self.interval is not None and self.interval.low < self.condition.limit


def conditions_in_force(written: Sequence[Condition], has_gates: bool) -> list[Condition]:
    """Return the conditions that apply: those that the user wrote, and perhaps one for the hard gates.

    A rule allows no violation of a hard gate unless it says so. Gates alone make no rule.
    """
    conditions = list(written)
    limits_violations = any(condition.key == RuleMetric.GATES and condition.tag is None for condition in conditions)
    if conditions and has_gates and not limits_violations:
        conditions.append(Condition(RuleMetric.GATES, limit=0))
    return conditions


def check(condition: Condition, cards: Bounds) -> Finding:
    """Judge one condition on a model's scorecards."""
    read_figure = FIGURES[condition.key]
    return Finding(
        condition,
        figure=read_figure(cards.own),
        at_worst=read_figure(cards.worst),
        at_best=read_figure(cards.best),
        cases=cards.worst.graded_clusters,
        lacks_a_success=condition.key == RuleMetric.COST and cards.own.perfect.value == 0,
    )


def check_field(condition: Condition, cases: Sequence[tuple[int, int, int]], clusters: Sequence[int]) -> Finding:
    """Judge a condition on one field. Each case is its right, graded and missing counts, and has a cluster."""

    def measure(counts: list[tuple[int, int]]) -> Rate:
        total = grids.total(grids.Share(*case) for case in counts)
        return Rate(total.accuracy, total.graded, clustered_interval(counts, clusters))

    return Finding(
        condition,
        figure=measure([(right, graded) for right, graded, _missing in cases]),
        at_worst=measure([(right, graded + missing) for right, graded, missing in cases]),
        at_best=measure([(right + missing, graded + missing) for right, graded, missing in cases]),
        cases=len(set(clusters)),
    )


def qualifies(model: Score, findings: Sequence[Finding]) -> bool:
    """Return whether a model may be recommended. One that got every step wrong never is, whatever the rule says."""
    got_everything_wrong = model.graded > 0 and model.correct == 0
    if model.standing != Standing.MEASURED or got_everything_wrong:
        return False
    return bool(findings) and all(finding.is_met for finding in findings)


def recommendation_sort_key(cards: Bounds) -> tuple[float, ...]:
    """Return the sort key of a model that meets the rule. The least is recommended.

    The cost per success comes first and then the p95 latency, both in the worst case, and then the missing steps.
    """
    figures = (cards.worst.cost_per_success(), cards.worst.p95_s, cards.own.missing)
    return tuple(math.inf if figure is None else figure for figure in figures)
