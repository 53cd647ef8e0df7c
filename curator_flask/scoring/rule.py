"""The decision rule: conditions on a scorecard, and the cheapest model that meets them all."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from curator_flask.scoring.scorecard import Rate, Scorecard

# The largest limit that a condition can have.
MOST = 1_000_000_000


class Key(StrEnum):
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
        return self.is_minimum or self == Key.ERROR_RATE


FIGURES: dict[Key, Callable[[Scorecard], Rate]] = {
    Key.ACCURACY: lambda card: card.accuracy,
    Key.PERFECT_RATE: lambda card: card.perfect,
    Key.PASS_ALL: lambda card: card.pass_all[max(card.pass_all)],
    Key.LATENCY: lambda card: Rate(card.p95_s, card.timed_trials),
    Key.COST: lambda card: Rate(card.cost_per_success(), card.passes),
    Key.ERROR_RATE: lambda card: card.error_rate,
    Key.GATES: lambda card: Rate(card.violations, card.answered),
}


@dataclass(frozen=True)
class Condition:
    key: Key
    limit: float
    tag: str | None = None

    @property
    def name(self) -> str:
        """Its path under a suite's `[rule]`."""
        return f"tags.{self.tag}.{self.key}" if self.tag else self.key.value


@dataclass(frozen=True)
class Finding:
    condition: Condition
    figure: Rate
    cases: int

    @property
    def is_met(self) -> bool:
        value, limit = self.figure.value, self.condition.limit
        return value is not None and (value >= limit if self.condition.key.is_minimum else value <= limit)

    @property
    def is_unconfirmed(self) -> bool:
        """Met, by a figure whose interval reaches below the minimum."""
        return self.is_met and self.figure.interval is not None and self.figure.interval.low < self.condition.limit


def in_force(written: Sequence[Condition], has_gates: bool) -> list[Condition]:
    """A rule allows no violation of a hard gate unless it says so. Gates alone make no rule."""
    is_silent = not any(each.key == Key.GATES and each.tag is None for each in written)
    return [*written, *([Condition(Key.GATES, 0)] if written and has_gates and is_silent else [])]


def check(condition: Condition, card: Scorecard) -> Finding:
    figure = FIGURES[condition.key](card)
    return Finding(
        condition, figure, figure.basis if condition.key in (Key.PERFECT_RATE, Key.PASS_ALL) else card.graded_cases
    )


def preference(card: Scorecard) -> tuple[float, ...]:
    """Among models that meet the rule, the least of these is recommended."""
    return tuple(math.inf if figure is None else figure for figure in (card.cost_per_success(), card.p95_s))
