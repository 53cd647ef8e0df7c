"""Orders a job's models and chooses the best one. Start at `rank`.

The *best* model is the most accurate one, with hard gates coming first; cost only breaks a tie. The rest is elsewhere:

- `rule` chooses the *recommended* model: the cheapest that meets the user's decision rule, if there is a rule.
- `missing` defines the *same work* and the *worst case*, on which models are compared here.
- `comparisons` tests whether a lead is more than chance. That does not affect the order.
- `curator_flask.results.evidence` calls these for a job, and `curator_flask.reports.verdict` announces the winner.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from fractions import Fraction
from typing import NamedTuple

from curator_flask.scoring import costs, grids, missing
from curator_flask.scoring.costs import Costs
from curator_flask.scoring.grids import Share
from curator_flask.scoring.missing import StepSet, Work
from curator_flask.scoring.scorecard import Scorecard
from curator_flask.scoring.states import JobState, LaneState

# To count as measured, a model needs this share of its trials finished, and of its gradable steps graded.
MIN_FINISHED_SHARE = Fraction(9, 10)
# The states in which a job's results are still expected to change.
UNSETTLED = (JobState.RUNNING, JobState.PAUSED, JobState.AWAITING_REVIEW)


class Standing(StrEnum):
    """How fully a model was measured, in ranking order."""

    MEASURED = "measured"
    PARTIAL = "partial"
    DROPPED = "dropped"  # Screening found that it clearly could not win.
    FAILED = "failed"


OUT_OF_THE_RACE = (Standing.DROPPED, Standing.FAILED)


class Doubt(StrEnum):
    """Why a first place is provisional."""

    UNSETTLED = "unsettled"  # The job is unfinished or unreviewed.
    PARTIAL = "partial"  # The first model is only partly measured.
    CATCHABLE = "catchable"  # A rival could still take its place.
    DROPPED = "dropped"  # The reason for which screening dropped a rival no longer holds.


@dataclass(frozen=True, kw_only=True)
class Score:
    """A model's counts over a whole job. `unfinished_trials` are those of its `trials` that an error ended."""

    state: LaneState
    correct: int
    graded: int
    gradable: int
    trials: int
    unfinished_trials: int
    duration_s: float | None
    is_dropped: bool = False

    @property
    def accuracy(self) -> float | None:
        return self.correct / self.graded if self.graded else None

    @property
    def has_enough_finished_trials(self) -> bool:
        return self.trials - self.unfinished_trials >= MIN_FINISHED_SHARE * self.trials

    @property
    def standing(self) -> Standing:
        if self.state == LaneState.FAILED:
            return Standing.FAILED
        if self.is_dropped:
            return Standing.DROPPED
        has_enough_grades = self.graded >= MIN_FINISHED_SHARE * self.gradable
        if self.state == LaneState.COMPLETED and has_enough_grades and self.has_enough_finished_trials:
            return Standing.MEASURED
        return Standing.PARTIAL


@dataclass(frozen=True, eq=False)
class Entrant:
    """All that the ranking needs to know of one model. `costs` has its gaps filled."""

    id: int
    score: Score
    card: Scorecard
    work: Work
    costs: Costs


class SameWork(NamedTuple):
    """A measured model's figures on the steps that every measured model finished."""

    share: Share
    cost_nano: int | None


@dataclass(frozen=True)
class Ranking:
    """The order of the models, and the best one if it can be named. Models are given by their ids."""

    order: list[int]
    same_work: dict[int, SameWork]
    is_uneven: bool  # Whether the measured models did not all finish the same steps.
    best: int | None = None
    blocked_by: int | None = None  # A rival that the first model is not sure to beat, so that it cannot be named best.
    challengers: Sequence[int] = ()  # Rivals that could take the best model's place once they finish.
    doubt: Doubt | None = None


class _SortKey(NamedTuple):
    """What models are ordered by, most important first. Lower is better in each field."""

    standing: int
    broke_a_gate: bool
    negated_accuracy: Fraction | int
    negated_worst_accuracy: Fraction
    missing_steps: int
    cost_nano: float
    duration_s: float


def rank(entrants: Sequence[Entrant], repeats: int) -> Ranking:
    """Order the models on the same work, and name the best.

    The best is one that no rival beats, even when its own missing steps count as wrong.
    """
    measured = [entrant for entrant in entrants if entrant.score.standing == Standing.MEASURED]
    same_work = _score_same_work(measured, repeats)
    ordered = sorted(entrants, key=lambda entrant: _make_sort_key(entrant, same_work.get(entrant.id)))
    first = _choose_first(ordered, measured)
    rivals = [entrant for entrant in ordered if entrant is not first]
    ranking = Ranking(
        order=[entrant.id for entrant in (first, *rivals)],
        same_work=same_work,
        is_uneven=any(_list_finished_steps(entrant) != _list_finished_steps(measured[0]) for entrant in measured[1:]),
    )
    if first.score.standing in OUT_OF_THE_RACE or not first.score.correct:
        return ranking
    if first.score.standing == Standing.PARTIAL:
        return replace(ranking, best=first.id, doubt=Doubt.PARTIAL)
    if blocker := _find_blocker(first, rivals):
        return replace(ranking, blocked_by=blocker.id, doubt=Doubt.CATCHABLE)
    challengers = [rival.id for rival in rivals if _is_challenger(rival, first, same_work)]
    return replace(ranking, best=first.id, challengers=challengers, doubt=Doubt.CATCHABLE if challengers else None)


def _choose_first(ordered: Sequence[Entrant], measured: Sequence[Entrant]) -> Entrant:
    """Return the model to list first: one that holds against every rival, or else one that none is sure to beat.

    A third model's errors can hide the steps that set two others apart, so this may not be the first of `ordered`.
    """
    contenders = [entrant for entrant in ordered if entrant in measured and not _is_surely_beaten(entrant, measured)]
    for contender in contenders:
        if _find_blocker(contender, ordered) is None:
            return contender
    return contenders[0] if contenders else ordered[0]


def _list_finished_steps(entrant: Entrant) -> list[tuple[StepSet, StepSet]]:
    return [(case.graded, case.answered) for case in entrant.work]


def _score_same_work(measured: Sequence[Entrant], repeats: int) -> dict[int, SameWork]:
    """Return each model's share of the steps that all had graded, and its cost for the steps that all answered."""
    graded = missing.graded_by_all(entrant.work for entrant in measured)
    answered = missing.answered_by_all(entrant.work for entrant in measured)
    same_work = {}
    for entrant in measured:
        share = grids.total(case.share(steps) for case, steps in zip(entrant.work, graded, strict=True))
        same_work[entrant.id] = SameWork(share, _sum_costs(answered, entrant.costs, repeats))
    return same_work


def _sum_costs(steps_by_case: Sequence[StepSet], costs_by_step: Costs, repeats: int) -> int | None:
    """Return what a model's answers to these steps cost, or None if any of its costs is unknown."""
    amounts = []
    for position, step_costs in enumerate(costs_by_step, 1):
        step_in_every_trial = missing.step_in_every_trial(position, repeats)
        for steps, cost in zip(steps_by_case, step_costs, strict=True):
            answer_count = (steps & step_in_every_trial).bit_count()
            amounts.append(None if cost is None else cost * answer_count)
    return costs.total(amounts)


def _make_sort_key(entrant: Entrant, same_work: SameWork | None) -> _SortKey:
    card = entrant.card
    if same_work is None:  # A model that is not measured has no work in common, and goes by what it has attempted.
        share = Share(card.correct, card.graded + card.ungraded)
        cost_nano = card.cost_nano
    else:
        share = same_work.share
        cost_nano = same_work.cost_nano
    return _SortKey(
        standing=list(Standing).index(entrant.score.standing),
        broke_a_gate=bool(card.gates),
        negated_accuracy=-Fraction(share.correct, share.graded) if share.graded else 1,  # Unknown comes after 0%.
        negated_worst_accuracy=-_worst_accuracy(entrant),
        missing_steps=card.missing,
        cost_nano=math.inf if cost_nano is None else cost_nano,
        duration_s=math.inf if entrant.score.duration_s is None else entrant.score.duration_s,
    )


def _find_blocker(entrant: Entrant, rivals: Sequence[Entrant]) -> Entrant | None:
    """Return the first rival that this model does not hold against, if any."""
    for rival in rivals:
        if rival is not entrant and not _holds_against(entrant, rival):
            return rival
    return None


def _is_surely_beaten(entrant: Entrant, measured: Sequence[Entrant]) -> bool:
    """Return whether some rival is better than this model even in the rival's worst case."""
    return any(_holds_against(rival, entrant) and not _holds_against(entrant, rival) for rival in measured)


def _holds_against(entrant: Entrant, rival: Entrant) -> bool:
    """Return whether a measured model, in its worst case, is at least as good as its rival."""
    if rival.score.standing in OUT_OF_THE_RACE or not rival.card.answered:
        return True
    kept_to_gates = not entrant.card.gates and not entrant.card.unchecked
    if not kept_to_gates and not rival.card.gates:
        return False
    if rival.score.standing == Standing.PARTIAL or (kept_to_gates and rival.card.gates):
        return True
    # The first margin that is not zero decides. A model holds against one that it ties with in all three.
    margins = (
        missing.worst_case_margin(entrant.work, rival.work),
        _worst_accuracy(entrant) - _worst_accuracy(rival),
        rival.card.missing - entrant.card.missing,
    )
    return margins >= (0, 0, 0)


def _is_challenger(rival: Entrant, first: Entrant, same_work: dict[int, SameWork]) -> bool:
    """Return whether a rival could take the first model's place once it finishes."""
    if rival.card.gates and not first.card.gates:
        return False
    if rival.score.standing == Standing.MEASURED:
        return _could_overtake(rival, first, same_work)
    return rival.score.standing == Standing.PARTIAL and rival.score.correct > first.score.correct


def _could_overtake(rival: Entrant, first: Entrant, same_work: dict[int, SameWork]) -> bool:
    """Return whether a measured rival would be first if its missing steps were right, and the first model's wrong."""
    if not rival.card.missing:
        return False
    wrong = rival.score.graded - rival.score.correct
    best_accuracy = 1 - Fraction(wrong, rival.score.gradable or 1)
    if best_accuracy != _worst_accuracy(first):
        return best_accuracy > _worst_accuracy(first)
    rival_cost = same_work[rival.id].cost_nano
    first_cost = same_work[first.id].cost_nano
    return rival_cost is not None and (first_cost is None or rival_cost <= first_cost)


def _worst_accuracy(entrant: Entrant) -> Fraction:
    """Return a model's accuracy with every missing step wrong."""
    return Fraction(entrant.score.correct, entrant.score.gradable or 1)
