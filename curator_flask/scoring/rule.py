"""The decision rule: conditions on a scorecard, and the cheapest model that meets them all."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from curator_flask.scoring.intervals import Interval
from curator_flask.scoring.missing import Bounds
from curator_flask.scoring.ranking import Score, Standing
from curator_flask.scoring.scorecard import Rate, Scorecard

# The largest limit that a condition can have.
MOST = 1_000_000_000


class RuleMetric(StrEnum):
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
        return self.is_minimum or self == RuleMetric.ERROR_RATE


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
    key: RuleMetric
    limit: float
    tag: str | None = None

    @property
    def name(self) -> str:
        """Its path under a suite's `[rule]`."""
        return f"tags.{self.tag}.{self.key}" if self.tag else self.key.value

    def allows(self, value: float | None) -> bool:
        """Whether a figure is within the limit. An unknown one never is."""
        return value is not None and (value >= self.limit if self.key.is_minimum else value <= self.limit)


@dataclass(frozen=True)
class Finding:
    """How a model fared on one condition: its own `figure`, and the same with every missing step wrong, or right."""

    condition: Condition
    figure: Rate
    at_worst: Rate
    at_best: Rate
    cases: int

    @property
    def is_met(self) -> bool:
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
        own = self.figure.interval
        worst = self.at_worst.interval
        return own and worst and Interval(min(own.low, worst.low), max(own.high, worst.high))

    @property
    def is_unconfirmed(self) -> bool:
        """Whether it is met by a figure whose interval reaches below the minimum."""
        return self.is_met and self.interval is not None and self.interval.low < self.condition.limit


def in_force(written: Sequence[Condition], has_gates: bool) -> list[Condition]:
    """A rule allows no violation of a hard gate unless it says so. Gates alone make no rule."""
    is_silent = not any(each.key == RuleMetric.GATES and each.tag is None for each in written)
    return [*written, *([Condition(RuleMetric.GATES, 0)] if written and has_gates and is_silent else [])]


def check(condition: Condition, cards: Bounds) -> Finding:
    """Judge one condition on a model's scorecards."""
    figure_of = FIGURES[condition.key]
    return Finding(
        condition,
        figure=figure_of(cards.own),
        at_worst=figure_of(cards.worst),
        at_best=figure_of(cards.best),
        cases=cards.worst.graded_clusters,
    )


def qualifies(model: Score, findings: Sequence[Finding]) -> bool:
    """Whether a model may be recommended. One that got nothing right never is, whatever the rule leaves unsaid."""
    is_eligible = model.standing == Standing.MEASURED and (model.correct > 0 or not model.graded)
    return is_eligible and bool(findings) and all(each.is_met for each in findings)


def preference(cards: Bounds) -> tuple[float, ...]:
    """Return the sort key of a model that meets the rule. The least is recommended."""
    figures = (cards.worst.cost_per_success(), cards.worst.p95_s, cards.own.missing)
    return tuple(math.inf if figure is None else figure for figure in figures)
