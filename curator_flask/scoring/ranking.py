"""Orders a job's models, and says how far the first place can be trusted."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from fractions import Fraction
from typing import TypeVar

from curator_flask.scoring.states import JobState, LaneState

MIN_GRADED_SHARE = Fraction(9, 10)
UNSETTLED = (JobState.RUNNING, JobState.PAUSED, JobState.AWAITING_REVIEW)


class Standing(StrEnum):
    """In ranking order."""

    MEASURED = "measured"
    PARTIAL = "partial"
    FAILED = "failed"


class Doubt(StrEnum):
    """Why a first place is provisional."""

    UNSETTLED = "unsettled"
    PARTIAL = "partial"
    CATCHABLE = "catchable"


@dataclass(frozen=True, kw_only=True)
class Score:
    state: LaneState
    correct: int
    graded: int
    gradable: int
    cost_nano: int | None
    duration_s: float | None

    @property
    def accuracy(self) -> float | None:
        return self.correct / self.graded if self.graded else None

    @property
    def standing(self) -> Standing:
        if self.state == LaneState.FAILED:
            return Standing.FAILED
        if self.state == LaneState.COMPLETED and self.graded >= MIN_GRADED_SHARE * self.gradable:
            return Standing.MEASURED
        return Standing.PARTIAL


AnyScore = TypeVar("AnyScore", bound=Score)


def rank(scores: Iterable[AnyScore]) -> list[AnyScore]:
    """By standing, then higher accuracy, lower cost and shorter duration; what is unknown comes last."""
    return sorted(scores, key=_order)


def best(ranked: Sequence[AnyScore]) -> AnyScore | None:
    first = ranked[0]
    return first if first.standing != Standing.FAILED and first.correct else None


def doubt(ranked: Sequence[Score], state: JobState) -> Doubt | None:
    if state in UNSETTLED:
        return Doubt.UNSETTLED
    first = best(ranked)
    if first is None:
        return None
    if first.standing == Standing.PARTIAL:
        return Doubt.PARTIAL
    at_worst = replace(first, graded=first.gradable)
    for rival in ranked[1:]:
        at_best = replace(rival, correct=rival.correct + rival.gradable - rival.graded, graded=rival.gradable)
        if rival.standing == Standing.MEASURED and _order(at_best) < _order(at_worst):
            return Doubt.CATCHABLE
    return None


def _order(score: Score) -> tuple[int, Fraction, float, float]:
    return (
        list(Standing).index(score.standing),
        -Fraction(score.correct, score.graded) if score.graded else Fraction(1),
        math.inf if score.cost_nano is None else score.cost_nano,
        math.inf if score.duration_s is None else score.duration_s,
    )
