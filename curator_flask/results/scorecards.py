"""Every model's scorecard and the paired comparisons, over a whole job or a slice of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache, cached
from sqlalchemy.orm import Session

from curator_flask.db.tables import Job
from curator_flask.jobs import copies
from curator_flask.names import fold
from curator_flask.results import job_counts, outcomes
from curator_flask.results.costs import step_costs
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring import comparisons, costs, missing
from curator_flask.scoring.comparisons import Comparison
from curator_flask.scoring.costs import Costs
from curator_flask.scoring.missing import Bounds, CaseWork, StepSet, Work
from curator_flask.scoring.ranking import Standing
from curator_flask.scoring.scorecard import Scorecard
from curator_flask.scoring.trials import CaseOutcome


class Slice(NamedTuple):
    """Some of a job's results: those of one tag, one step's position, or both. With neither, it is the whole job."""

    tag: str | None = None
    step: int | None = None


class Pair(NamedTuple):
    """The comparison of two lanes by id, of which `a` ranks higher."""

    a: int
    b: int
    test: Comparison


@dataclass(frozen=True)
class Scores:
    """The figures of one slice. `cards` is by lane id."""

    cases: int
    cards: dict[int, Scorecard]
    pairs: list[Pair]

    def against(self, lane_id: int) -> dict[int, Comparison]:
        """Return that lane's comparisons from its own side, by the other's id, in ranking order."""
        ahead = {pair.a: pair.test.reversed() for pair in self.pairs if pair.b == lane_id}
        return ahead | {pair.b: pair.test for pair in self.pairs if pair.a == lane_id}


class Measurement(NamedTuple):
    """One model on one slice: its scorecards, and its work by case position."""

    cards: Bounds
    work: dict[int, CaseWork]


class JobReader:
    """Measures a job's models on any slice. It holds what all the slices share: tags, copies and costs."""

    def __init__(self, session: Session, job: Job, models: Sequence[ModelResult]) -> None:
        self._session = session
        self._job = job
        self.steps = range(1, len(job.graders) + 1)
        self.tagged = outcomes.tagged(session, job)
        clusters = copies.clusters(session, job)
        self._cluster_of = copies.cluster_by_case(clusters)
        self._gates_broken_at = outcomes.find_steps_with_broken_gates(session, job)
        by_lane = step_costs.of_job(session, job, clusters)
        unknown: Costs = [[None] * job.case_count for _ in self.steps]
        self.costs = {model.id: by_lane[model.id].by_step if model.has_price else unknown for model in models}

    def cases_in(self, part: Slice) -> Sequence[int]:
        if part.tag is None:
            return range(1, self._job.case_count + 1)
        return next((cases for tag, cases in self.tagged.items() if fold(tag) == fold(part.tag)), [])

    def measure(self, part: Slice) -> dict[int, Measurement]:
        """Measure every model, by lane id."""
        steps = [part.step] if part.step else self.steps
        gradable = outcomes.gradable(self._session, self._job, steps, self.cases_in(part))
        return {lane_id: self._measure_lane(lane_id, steps, gradable) for lane_id in self.costs}

    def clusters_in(self, part: Slice) -> list[list[int]]:
        """Return the slice's case positions, with the copies of a case together."""
        clusters: dict[int, list[int]] = {}
        for case in self.cases_in(part):
            clusters.setdefault(self._cluster_of[case], []).append(case)
        return list(clusters.values())

    def by_cluster(self, measured: Mapping[int, Measurement], part: Slice) -> dict[int, Work]:
        """Return each lane's work on the slice, with one entry for each cluster."""
        among: StepSet = missing.step_in_every_trial(part.step, self._job.repeats) if part.step else missing.EVERY_STEP
        width = len(self.steps) * self._job.repeats
        clusters = self.clusters_in(part)
        return {
            lane_id: [missing.join_copies([each.work[case] for case in cluster], among, width) for cluster in clusters]
            for lane_id, each in measured.items()
        }

    def scores(self, part: Slice, measured: Mapping[int, Measurement], ranked: Sequence[ModelResult]) -> Scores:
        """Put a slice's measurements in ranking order, and compare every pair of comparable models."""
        works = self.by_cluster({model.id: measured[model.id] for model in comparable(ranked)}, part)
        tests = {(a, b): missing.compare(works[a], works[b]) for a, b in combinations(works, 2)}
        made = {lanes: test for lanes, test in tests.items() if test}
        pairs = [
            Pair(*lanes, test) for lanes, test in zip(made, comparisons.adjust_by_holm([*made.values()]), strict=True)
        ]
        cards = {model.id: stated(model, measured[model.id].cards).own for model in ranked}
        return Scores(len(self.cases_in(part)), cards, pairs)

    def _measure_lane(self, lane_id: int, steps: Sequence[int], gradable: dict[int, set[int]]) -> Measurement:
        by_step = [self.costs[lane_id][step - 1] for step in steps]
        work: dict[int, CaseWork] = {}

        def read_cases() -> Iterator[CaseOutcome]:
            for position, trials in outcomes.trials_by_case(self._session, self._job, lane_id, steps, gradable):
                if position in self._gates_broken_at:
                    trials = missing.with_gates_unchecked(trials, self._gates_broken_at[position])
                cost = costs.total([step[position - 1] for step in by_step])
                case = CaseOutcome(gradable[position], trials, self._cluster_of[position], cost)
                work[position] = missing.to_case_work(case, self._job.repeats)
                yield case

        return Measurement(missing.build_bounds(read_cases(), steps, self._job.repeats), work)


def _key(session: Session, job: Job, _ranked: Sequence[ModelResult], part: Slice) -> tuple[str, Slice]:
    return job_counts.fingerprint(session, job), part


@cached(LRUCache(maxsize=200), key=_key, lock=Lock())
def score_slice(session: Session, job: Job, ranked: Sequence[ModelResult], part: Slice) -> Scores:
    reader = JobReader(session, job, ranked)
    return reader.scores(part, reader.measure(part), ranked)


def stated(model: ModelResult, cards: Bounds) -> Bounds:
    """Return what may be shown of a model's scorecards: nothing that rests on grades, while a review is open."""
    return Bounds(*(card.without_verdicts() for card in cards)) if model.is_pending else cards


def comparable(ranked: Sequence[ModelResult]) -> list[ModelResult]:
    return [model for model in ranked if model.standing == Standing.MEASURED and model.graded and not model.is_pending]
