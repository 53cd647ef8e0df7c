"""Builds every model's scorecard and the paired comparisons, over a whole job or a slice of it."""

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


class ComparedPair(NamedTuple):
    """The comparison of two lanes by id, of which `a` ranks higher."""

    a: int
    b: int
    test: Comparison


@dataclass(frozen=True)
class Scores:
    """The figures of one slice. `cards` is by lane id."""

    cases: int
    cards: dict[int, Scorecard]
    pairs: list[ComparedPair]

    def against(self, lane_id: int) -> dict[int, Comparison]:
        """Return that lane's comparisons from its own side, by the rival's id, in ranking order."""
        with_higher_ranked = {pair.a: pair.test.reversed() for pair in self.pairs if pair.b == lane_id}
        with_lower_ranked = {pair.b: pair.test for pair in self.pairs if pair.a == lane_id}
        return with_higher_ranked | with_lower_ranked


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
        self.cases_by_tag = outcomes.load_cases_by_tag(session, job)
        clusters = copies.load_clusters(session, job)
        self.cluster_by_case = copies.cluster_by_case(clusters)
        self._gates_broken_at = outcomes.find_steps_with_broken_gates(session, job)
        costs_by_lane = step_costs.load_lane_costs(session, job, clusters)
        unknown_costs: Costs = [[None] * job.case_count for _ in self.steps]
        self.costs = {
            model.id: costs_by_lane[model.id].by_step if model.has_price else unknown_costs for model in models
        }

    def list_cases(self, part: Slice) -> Sequence[int]:
        """Return the positions of the slice's cases."""
        if part.tag is None:
            return range(1, self._job.case_count + 1)
        for tag, cases in self.cases_by_tag.items():
            if fold(tag) == fold(part.tag):
                return cases
        return []

    def measure(self, part: Slice) -> dict[int, Measurement]:
        """Measure every model, by lane id."""
        steps = [part.step] if part.step else self.steps
        gradable = outcomes.load_gradable_steps(self._session, self._job, steps, self.list_cases(part))
        return {lane_id: self._measure_lane(lane_id, steps, gradable) for lane_id in self.costs}

    def _list_clusters(self, part: Slice) -> list[list[int]]:
        """Return the slice's case positions, with the copies of a case together."""
        clusters: dict[int, list[int]] = {}
        for case in self.list_cases(part):
            clusters.setdefault(self.cluster_by_case[case], []).append(case)
        return list(clusters.values())

    def join_copies(self, measurements: Mapping[int, Measurement], part: Slice) -> dict[int, Work]:
        """Return each lane's work on the slice, with one entry for each cluster of copies."""
        steps: StepSet = missing.step_in_every_trial(part.step, self._job.repeats) if part.step else missing.EVERY_STEP
        steps_per_case = len(self.steps) * self._job.repeats
        clusters = self._list_clusters(part)
        work_by_lane: dict[int, Work] = {}
        for lane_id, measurement in measurements.items():
            work_by_lane[lane_id] = [
                missing.join_copies([measurement.work[case] for case in cluster], steps, steps_per_case)
                for cluster in clusters
            ]
        return work_by_lane

    def build_scores(
        self, part: Slice, measurements: Mapping[int, Measurement], ranked: Sequence[ModelResult]
    ) -> Scores:
        """Put a slice's measurements in ranking order, and compare every pair of comparable models."""
        comparable = {model.id: measurements[model.id] for model in list_comparable(ranked)}
        pairs = _compare_every_pair(self.join_copies(comparable, part))
        cards = {model.id: hide_pending_grades(model, measurements[model.id].cards).own for model in ranked}
        return Scores(len(self.list_cases(part)), cards, pairs)

    def _measure_lane(self, lane_id: int, steps: Sequence[int], gradable: dict[int, set[int]]) -> Measurement:
        costs_by_step = [self.costs[lane_id][step - 1] for step in steps]
        work: dict[int, CaseWork] = {}

        # The cases are read once, as a stream. `work` is filled while the scorecards consume them.
        def read_cases() -> Iterator[CaseOutcome]:
            for position, trials in outcomes.iter_trials_by_case(self._session, self._job, lane_id, steps, gradable):
                if position in self._gates_broken_at:
                    trials = missing.with_gates_unchecked(trials, self._gates_broken_at[position])
                cost = costs.total([step[position - 1] for step in costs_by_step])
                case = CaseOutcome(gradable[position], trials, self.cluster_by_case[position], cost)
                work[position] = missing.to_case_work(case, self._job.repeats)
                yield case

        return Measurement(missing.build_bounds(read_cases(), steps, self._job.repeats), work)


def _compare_every_pair(work_by_lane: Mapping[int, Work]) -> list[ComparedPair]:
    """Test each pair of lanes that have graded work in common, and adjust the tests for their number."""
    pairs = []
    for higher, lower in combinations(work_by_lane, 2):
        if test := missing.compare(work_by_lane[higher], work_by_lane[lower]):
            pairs.append(ComparedPair(higher, lower, test))
    adjusted_tests = comparisons.adjust_by_holm([pair.test for pair in pairs])
    return [pair._replace(test=test) for pair, test in zip(pairs, adjusted_tests, strict=True)]


def _make_cache_key(session: Session, job: Job, _ranked: Sequence[ModelResult], part: Slice) -> tuple[str, Slice]:
    return job_counts.fingerprint(session, job), part


@cached(LRUCache(maxsize=200), key=_make_cache_key, lock=Lock())
def score_slice(session: Session, job: Job, ranked: Sequence[ModelResult], part: Slice) -> Scores:
    """Return the figures of one slice. They are worked out once for an unchanged job."""
    reader = JobReader(session, job, ranked)
    return reader.build_scores(part, reader.measure(part), ranked)


def hide_pending_grades(model: ModelResult, cards: Bounds) -> Bounds:
    """Return what may be shown of a model's scorecards: nothing that rests on grades, while a review is open."""
    return Bounds(*(card.without_verdicts() for card in cards)) if model.is_pending else cards


def list_comparable(ranked: Sequence[ModelResult]) -> list[ModelResult]:
    """Return the models that can be tested against each other: those that are measured, with final grades."""
    return [model for model in ranked if model.standing == Standing.MEASURED and model.graded and not model.is_pending]
