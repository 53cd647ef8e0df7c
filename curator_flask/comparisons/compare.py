"""Compares two jobs of one batch, case by case.

The comparison is on the same work: the steps that both jobs graded against the same reference. A missing answer never
helps the later job, so a gain must also hold in the worst case, where the steps that it is missing are wrong.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from curator_flask.comparisons.case_pairing import Pairing
from curator_flask.db.step_conditions import BREAKS_THE_CHAIN, FINAL_GRADE
from curator_flask.db.tables import Job, Lane, StepResult
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.jobs import copies, job_states
from curator_flask.names import fold
from curator_flask.results import job_result, outcomes
from curator_flask.scoring import comparisons
from curator_flask.scoring.comparisons import Comparison
from curator_flask.scoring.grids import Share

EXCERPT = 100


class Conclusion(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    UNCLEAR = "unclear"
    # The later job's missing steps could undo its gain, or hide a loss.
    INCOMPLETE = "incomplete"
    NOTHING = "nothing"


@dataclass
class Shift:
    """The right and graded counts of the same steps, in the earlier and the later job."""

    before: Share = field(default_factory=Share)
    after: Share = field(default_factory=Share)

    def add(self, before: Share, after: Share) -> None:
        self.before = Share(self.before.correct + before.correct, self.before.graded + before.graded)
        self.after = Share(self.after.correct + after.correct, self.after.graded + after.graded)

    @property
    def direction(self) -> int:
        """1 for a gain, -1 for a loss, and otherwise 0."""
        gap = self.after.correct * self.before.graded - self.before.correct * self.after.graded
        return (gap > 0) - (gap < 0)


@dataclass
class Change:
    """One case in both jobs. `positions`, and each key of `steps`, are an earlier and a later position."""

    positions: tuple[int, int]
    same_work: Shift = field(default_factory=Shift)
    worst_case: Shift = field(default_factory=Shift)
    # The steps whose share of right answers moved.
    steps: dict[tuple[int, int], tuple[Share, Share]] = field(default_factory=dict)
    missing: int = 0

    @property
    def direction(self) -> int:
        """1 when it was fixed, -1 when it was broken, and 0 when as many steps were fixed as broken."""
        return self.same_work.direction

    @property
    def has_moved(self) -> bool:
        """Whether to list it. A case that only looks fixed, because some of its answers are missing, is not listed."""
        if self.direction > 0:
            return self.worst_case.direction > 0
        return bool(self.steps or self.direction)


@dataclass(frozen=True, kw_only=True)
class LanePair:
    """One model of each job, compared. The tests are from the later one's side, and None with nothing to test."""

    earlier: Lane
    later: Lane
    same_work: Shift
    test: Comparison | None
    worst_case: Shift
    worst_case_test: Comparison | None
    changes: list[Change]
    # The cases in `same_work`. The test has fewer where some are copies of one another.
    cases: int
    # The later lane's steps that count as wrong in the worst case.
    missing: int
    # These two are the earlier and the later lane's, over the whole of each job.
    violations: tuple[int, int]
    ungraded: tuple[int, int]
    # Steps that the earlier lane had graded, and that are not in `same_work`.
    unpaired: int

    def going(self, direction: int) -> list[Change]:
        return [change for change in self.changes if change.direction == direction]

    @property
    def conclusion(self) -> Conclusion:
        if self.test is None:
            return Conclusion.INCOMPLETE if self.missing else Conclusion.NOTHING
        lead = self.test.lead
        worst_lead = self.worst_case_test.lead if self.missing and self.worst_case_test else lead
        if lead < 0:
            return Conclusion.WORSE
        if worst_lead < lead:
            return Conclusion.INCOMPLETE
        return Conclusion.BETTER if lead else Conclusion.UNCLEAR

    @property
    def is_clear(self) -> bool:
        return self.conclusion in (Conclusion.BETTER, Conclusion.WORSE)


def check_comparable(session: Session, earlier: Job, later: Job) -> None:
    if earlier.id == later.id:
        raise InputError(_("Choose two different jobs."))
    if earlier.batch_id != later.batch_id:
        raise InputError(_("These jobs ran different batches, so they have no case in common."))
    for job in (earlier, later):
        if job_states.review_is_open(session, job):
            raise InputError(_("Job %(id)s is awaiting review. Finish that first.", id=job.id))


def pair_lanes(earlier: Job, later: Job) -> list[tuple[Lane, Lane]]:
    """Pair lanes of the same name, else of the same models. With none of either, pair the first lane of each."""

    def models(lane: Lane) -> set[tuple[int | None, str]]:
        return {(step.model_id, step.model) for step in lane.steps}

    by_name = {fold(lane.name): lane for lane in earlier.lanes}
    found = []
    for lane in later.lanes:
        same_models = (other for other in earlier.lanes if models(other) == models(lane) and len(models(lane)) == 1)
        if partner := by_name.get(fold(lane.name)) or next(same_models, None):
            found.append((partner, lane))
    return found or [(earlier.lanes[0], later.lanes[0])]


def compare_jobs(
    session: Session, earlier: Job, later: Job, lanes: Sequence[tuple[Lane, Lane]], cases: Pairing
) -> list[LanePair]:
    """Compare each pair of lanes. The tests are adjusted over these pairs."""
    earlier_result = job_result.load_result(session, earlier)
    later_result = job_result.load_result(session, later)
    cluster_by_case = copies.cluster_by_case(copies.clusters(session, later))
    pairs = []
    for old, new in lanes:
        rows = list(_compare_cases(session, earlier, old, later, new, cases))
        clusters = [cluster_by_case[row.positions[1]] for row in rows]
        same_work = _total(row.same_work for row in rows)
        was = earlier_result.model(old.id)
        now = later_result.model(new.id)
        pair = LanePair(
            earlier=old,
            later=new,
            same_work=same_work,
            test=_test(clusters, (row.same_work for row in rows)),
            worst_case=_total(row.worst_case for row in rows),
            worst_case_test=_test(clusters, (row.worst_case for row in rows)),
            changes=[row for row in rows if row.has_moved],
            cases=sum(1 for row in rows if row.same_work.before.graded),
            missing=sum(row.missing for row in rows),
            violations=(earlier_result.card(was).gates.total(), later_result.card(now).gates.total()),
            ungraded=(was.gradable - was.graded, now.gradable - now.graded),
            unpaired=was.graded - same_work.before.graded,
        )
        pairs.append(pair)
    tests = _adjust([pair.test for pair in pairs])
    worst_case_tests = _adjust([pair.worst_case_test for pair in pairs])
    return [
        replace(pair, test=test, worst_case_test=worst_case_test)
        for pair, test, worst_case_test in zip(pairs, tests, worst_case_tests, strict=True)
    ]


def _compare_cases(
    session: Session, earlier: Job, old: Lane, later: Job, new: Lane, cases: Pairing
) -> Iterator[Change]:
    old_grid = outcomes.load_grid(session, earlier, old.id)
    new_grid = outcomes.load_grid(session, later, new.id)
    old_unanswered = _count_unanswered(session, old)
    new_unanswered = _count_unanswered(session, new)
    old_positions = {step.key: step.position for step in earlier.version.steps}
    # A step that the earlier job did not have is at position 0 there.
    steps = [(old_positions.get(step.key, 0), step.position) for step in later.version.steps]
    for old_case, new_case in cases.same:
        change = Change((old_case, new_case))
        unfinished_trials = 0
        for old_step, new_step in steps:
            is_comparable = old_step and (new_case, new_step) not in cases.changed_references
            was = old_grid[old_case - 1][old_step - 1] if is_comparable else Share()
            now = new_grid[new_case - 1][new_step - 1]
            if was.graded:
                change.worst_case.add(was, Share(now.correct, later.repeats))
                change.missing += later.repeats - now.graded
            elif (new_case, new_step) in new_unanswered and (old_case, old_step) not in old_unanswered:
                # There is no grade to compare, but a chain that used to get past this step no longer does.
                change.missing += new_unanswered[new_case, new_step]
                unfinished_trials = max(unfinished_trials, new_unanswered[new_case, new_step])
            if was.graded and now.graded:
                change.same_work.add(was, now)
                if was.accuracy != now.accuracy:
                    change.steps[old_step, new_step] = (was, now)
        if unfinished_trials:
            # Such a trial is no success, so at worst none of its steps is right.
            correct, graded = change.worst_case.after
            in_finished_trials = graded // later.repeats * (later.repeats - unfinished_trials)
            change.worst_case.after = Share(min(correct, in_finished_trials), graded)
        yield change


def _count_unanswered(session: Session, lane: Lane) -> Mapping[tuple[int, int], int]:
    """Count the steps that broke a lane's chains, by case and step position."""
    place = (StepResult.case_position, StepResult.step_position)
    counts = select(*place, func.count()).where(StepResult.lane_id == lane.id, BREAKS_THE_CHAIN)
    return {(case, step): count for case, step, count in session.execute(counts.group_by(*place))}


def _total(shifts: Iterable[Shift]) -> Shift:
    total = Shift()
    for shift in shifts:
        total.add(shift.before, shift.after)
    return total


def _test(clusters: Sequence[int], shifts: Iterable[Shift]) -> Comparison | None:
    """Test the cases' shifts. Copies of one document, which have the same number in `clusters`, count once."""
    by_cluster: defaultdict[int, Shift] = defaultdict(Shift)
    for cluster, shift in zip(clusters, shifts, strict=True):
        by_cluster[cluster].add(shift.before, shift.after)
    return comparisons.compare((shift.after, shift.before) for shift in by_cluster.values())


def _adjust(tests: Sequence[Comparison | None]) -> list[Comparison | None]:
    adjusted = iter(comparisons.adjust_by_holm([test for test in tests if test]))
    return [test and next(adjusted) for test in tests]


def load_answers(session: Session, pair: LanePair, shown: Sequence[Change]) -> dict[tuple[int, int, int], Any]:
    """Load the start of each answer and its result's id, by lane, case and step. Among repeats, a wrong one wins."""
    found: dict[tuple[int, int, int], Any] = {}
    place = (StepResult.lane_id, StepResult.case_position, StepResult.step_position)
    columns = select(*place, StepResult.id, func.substr(StepResult.answer, 1, EXCERPT).label("excerpt"))
    for side, lane in enumerate((pair.earlier, pair.later)):
        cases = StepResult.case_position.in_([change.positions[side] for change in shown])
        graded = columns.where(StepResult.lane_id == lane.id, cases, FINAL_GRADE.is_not(None))
        for row in session.execute(graded.order_by(FINAL_GRADE, StepResult.trial)):
            found.setdefault((row.lane_id, row.case_position, row.step_position), row)
    return found
