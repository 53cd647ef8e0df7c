"""Every model's scorecard and the paired comparisons, over a whole job or a slice of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache, cached
from sqlalchemy.orm import Session

from curator_flask.core import counting
from curator_flask.core.deciding import outcomes
from curator_flask.core.model_results import ModelResult
from curator_flask.core.names import fold
from curator_flask.core.tables import Job
from curator_flask.scoring import comparisons, grids, scorecard
from curator_flask.scoring.comparisons import Comparison
from curator_flask.scoring.grids import Grid, Share
from curator_flask.scoring.ranking import Standing
from curator_flask.scoring.scorecard import Scorecard


class Slice(NamedTuple):
    """`step` is a position. With neither, it is the whole job."""

    tag: str | None = None
    step: int | None = None


class Pair(NamedTuple):
    """Two lanes by id, of which `a` ranks higher."""

    a: int
    b: int
    test: Comparison


@dataclass(frozen=True)
class Scores:
    """`cards` is by lane id."""

    cases: int
    cards: dict[int, Scorecard]
    pairs: list[Pair]

    def against(self, lane_id: int) -> dict[int, Comparison]:
        """From that lane's side, by the other's id, in ranking order."""
        ahead = {pair.a: pair.test.reversed() for pair in self.pairs if pair.b == lane_id}
        return ahead | {pair.b: pair.test for pair in self.pairs if pair.a == lane_id}


def _key(session: Session, job: Job, _ranked: Sequence[ModelResult], part: Slice) -> tuple[str, Slice]:
    return counting.fingerprint(session, job), part


@cached(LRUCache(maxsize=200), key=_key, lock=Lock())
def of_slice(session: Session, job: Job, ranked: Sequence[ModelResult], part: Slice) -> Scores:
    return work_out(session, job, ranked, part, grids_of(session, job, comparable(ranked)))


def work_out(
    session: Session, job: Job, ranked: Sequence[ModelResult], part: Slice, by_lane: Mapping[int, Grid]
) -> Scores:
    """It compares the lanes whose grids it is given."""
    cases: Sequence[int] = range(1, job.case_count + 1)
    if part.tag is not None:
        cases = next((each for tag, each in outcomes.tagged(session, job).items() if fold(tag) == fold(part.tag)), [])
    steps = [part.step] if part.step else range(1, len(job.graders) + 1)
    gradable, cards = outcomes.gradable(session, job, steps, cases), {}
    for model in ranked:
        cost = model.cost_nano
        if cost is not None and part != Slice():
            cost = outcomes.cost_nano(session, model.id, steps, gradable)
        card = scorecard.of(outcomes.of_lane(session, job, model.id, steps, gradable), len(steps), job.repeats, cost)
        cards[model.id] = card.without_verdicts() if model.is_pending else card
    shares = {lane_id: list(by_case(grid, cases, part.step)) for lane_id, grid in by_lane.items()}
    tests = {(a, b): comparisons.compare(zip(shares[a], shares[b], strict=True)) for a, b in combinations(shares, 2)}
    made = {lanes: test for lanes, test in tests.items() if test}
    pairs = [Pair(*lanes, test) for lanes, test in zip(made, comparisons.adjusted([*made.values()]), strict=True)]
    return Scores(len(cases), cards, pairs)


def comparable(ranked: Sequence[ModelResult]) -> list[ModelResult]:
    return [model for model in ranked if model.standing == Standing.MEASURED and model.graded and not model.is_pending]


def grids_of(session: Session, job: Job, models: Sequence[ModelResult]) -> dict[int, Grid]:
    return {model.id: outcomes.grid(session, job, model.id) for model in models}


def by_case(grid: Grid, cases: Sequence[int], step: int | None) -> Iterator[Share]:
    return (grid[case - 1][step - 1] if step else grids.total(grid[case - 1]) for case in cases)
