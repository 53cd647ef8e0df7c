"""Builds every model's scorecard and the paired comparisons, over a whole job or a slice of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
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
from curator_flask.scoring import costs, looks, missing
from curator_flask.scoring.comparisons import Comparison
from curator_flask.scoring.costs import Costs
from curator_flask.scoring.looks import ComparedPair, Size
from curator_flask.scoring.missing import Bounds, CaseWork, StepSet, Work
from curator_flask.scoring.ranking import Standing
from curator_flask.scoring.scorecard import Rate, Scorecard
from curator_flask.scoring.trials import CaseOutcome, Trials


class Slice(NamedTuple):
    """Some of a job's results: those of one tag, one step's position, or both. With neither, it is the whole job."""

    tag: str | None = None
    step: int | None = None


@dataclass(frozen=True)
class Scores:
    """The figures of one slice. `cards` is by lane id."""

    cases: int
    cards: dict[int, Scorecard]
    pairs: list[ComparedPair]

    @property
    def unclear_pair_count(self) -> int:
        """How many pairs of models have no clear leader."""
        return sum(not pair.test.lead for pair in self.pairs)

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

    def __init__(self, session: Session, job: Job, models: Sequence[ModelResult], size: Size | None = None) -> None:
        """With a `size`, it reads that much of the job as if it were the whole."""
        self._session = session
        self.job = job
        self.size = size or job.size
        self.steps = range(1, len(job.graders) + 1)
        self.cases_by_tag = outcomes.load_cases_by_tag(session, job)
        clusters = copies.load_clusters(session, job)
        self.cluster_by_case = copies.cluster_by_case(clusters)
        self._gates_broken_at = outcomes.find_steps_with_broken_gates(session, job)
        costs_by_lane = step_costs.load_lane_costs(session, job, clusters, self.size.cases)
        unknown_costs: Costs = [[None] * self.size.cases for _ in self.steps]
        self.costs = {
            model.id: costs_by_lane[model.id].by_step if model.has_price else unknown_costs for model in models
        }
        self._recorded_ids = {model.id for model in models if model.is_recorded}
        # A lane that was dropped is measured on what it ran. The cases that it was spared are not missing.
        self.sizes = {model.id: Size(*map(min, model.size, self.size)) for model in models}

    def list_cases(self, part: Slice, case_count: int | None = None) -> Sequence[int]:
        """Return the positions of the slice's cases, among those that are read or else the first so many."""
        case_count = case_count or self.size.cases
        if part.tag is None:
            return range(1, case_count + 1)
        for tag, cases in self.cases_by_tag.items():
            if fold(tag) == fold(part.tag):
                return [case for case in cases if case <= case_count]
        return []

    def measure(self, part: Slice) -> dict[int, Measurement]:
        """Measure every model, by lane id."""
        steps = [part.step] if part.step else self.steps
        gradable = outcomes.load_gradable_steps(self._session, self.job, steps, self.list_cases(part))
        return {lane_id: self._measure_lane(lane_id, steps, gradable) for lane_id in self.costs}

    def _list_clusters(self, part: Slice, case_count: int) -> list[list[int]]:
        """Return the slice's case positions, with the copies of a case together."""
        clusters: dict[int, list[int]] = {}
        for case in self.list_cases(part, case_count):
            clusters.setdefault(self.cluster_by_case[case], []).append(case)
        return list(clusters.values())

    def join_copies(
        self, measurements: Mapping[int, Measurement], part: Slice, size: Size | None = None
    ) -> dict[int, Work]:
        """Return each lane's work on the slice, with one entry for each cluster of copies, at this size of the job."""
        size = size or self.size
        repeats = self.size.repeats
        steps: StepSet = missing.step_in_every_trial(part.step, repeats) if part.step else missing.EVERY_STEP
        if size.repeats < repeats:
            steps &= missing.first_trials(size.repeats, len(self.steps), repeats)
        steps_per_case = len(self.steps) * repeats
        clusters = self._list_clusters(part, size.cases)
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
        pairs = looks.compare_every_pair([self.join_copies(comparable, part, size) for size in self.job.sizes])
        cards = {model.id: hide_pending_grades(model, measurements[model.id].cards).own for model in ranked}
        return Scores(len(self.list_cases(part)), cards, pairs)

    def _measure_lane(self, lane_id: int, steps: Sequence[int], gradable: dict[int, set[int]]) -> Measurement:
        costs_by_step = [self.costs[lane_id][step - 1] for step in steps]
        size = self.sizes[lane_id]
        work = dict.fromkeys(gradable, CaseWork())
        positions = [position for position in gradable if position <= size.cases]
        # A recorded cost or time is that of a whole trial, and says nothing about one of its steps.
        lacks_figures = lane_id in self._recorded_ids and len(steps) < len(self.steps)

        # The cases are read once, as a stream. `work` is filled while the scorecards consume them.
        def read_cases() -> Iterator[CaseOutcome]:
            for position, trials in outcomes.iter_trials_by_case(self._session, self.job, lane_id, steps, positions):
                if size.repeats < self.job.repeats:
                    trials = {number: trial for number, trial in trials.items() if number <= size.repeats}
                if position in self._gates_broken_at:
                    trials = missing.with_gates_unchecked(trials, self._gates_broken_at[position])
                cost = costs.total([step[position - 1] for step in costs_by_step])
                if lacks_figures:
                    cost = None
                    trials = _without_times(trials)
                case = CaseOutcome(gradable[position], trials, self.cluster_by_case[position], cost)
                work[position] = missing.to_case_work(case, self.size.repeats)
                yield case

        cards = missing.build_bounds(read_cases(), steps, size.repeats)
        return Measurement(Bounds(*(_with_every_k(card, self.size.repeats) for card in cards)), work)


def _without_times(trials: Trials) -> Trials:
    return {number: [step._replace(seconds=None) for step in trial] for number, trial in trials.items()}


def _with_every_k(card: Scorecard, repeats: int) -> Scorecard:
    """Give pass@k and pass^k as unknown for the repeats that were added after a lane was dropped."""
    unknown = dict.fromkeys(range(len(card.pass_all) + 1, repeats + 1), Rate())
    return replace(card, pass_at=card.pass_at | unknown, pass_all=card.pass_all | unknown) if unknown else card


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
