"""Two jobs of one batch, case by case. Only steps that were graded in both count."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from curator_flask.core import job_states, results
from curator_flask.core.across.pairing import Pairing
from curator_flask.core.deciding import outcomes
from curator_flask.core.errors import InputError
from curator_flask.core.language import _
from curator_flask.core.names import fold
from curator_flask.core.tables import Job, Lane, StepResult
from curator_flask.core.verdicts import FINAL_VERDICT
from curator_flask.scoring import comparisons, grids
from curator_flask.scoring.comparisons import Comparison
from curator_flask.scoring.grids import Share

EXCERPT = 100


class Change(NamedTuple):
    """A case whose result moved. `positions`, and each key of `steps`, are an earlier and a later position."""

    positions: tuple[int, int]
    before: Share
    after: Share
    steps: dict[tuple[int, int], tuple[Share, Share]]

    @property
    def direction(self) -> int:
        """0 when some steps were fixed and as many broken."""
        gap = self.after.correct * self.before.graded - self.before.correct * self.after.graded
        return (gap > 0) - (gap < 0)


@dataclass(frozen=True)
class LanePair:
    """`test` is from the later lane's side. It is None when no step of any case was graded in both."""

    earlier: Lane
    later: Lane
    before: Share
    after: Share
    test: Comparison | None
    changes: list[Change]
    # These two are the earlier and the later lane's, over the whole of each job.
    violations: tuple[int, int]
    ungraded: tuple[int, int]
    unpaired: int  # Steps that the earlier lane had graded, and that are not in the comparison.

    def going(self, direction: int) -> list[Change]:
        return [change for change in self.changes if change.direction == direction]


def check_comparable(session: Session, earlier: Job, later: Job) -> None:
    if earlier.id == later.id:
        raise InputError(_("Choose two different jobs."))
    if earlier.batch_id != later.batch_id:
        raise InputError(_("These jobs ran different batches, so they have no case in common."))
    for job in (earlier, later):
        if job_states.review_is_open(session, job):
            raise InputError(_("Job %(id)s is awaiting review. Finish that first.", id=job.id))


def partners(earlier: Job, later: Job) -> list[tuple[Lane, Lane]]:
    """Lanes of the same name, else of the same models. With none of either, the first lane of each."""

    def models(lane: Lane) -> set[tuple[int | None, str]]:
        return {(step.model_id, step.model) for step in lane.steps}

    by_name = {fold(lane.name): lane for lane in earlier.lanes}
    found = []
    for lane in later.lanes:
        same_models = (other for other in earlier.lanes if models(other) == models(lane) and len(models(lane)) == 1)
        if partner := by_name.get(fold(lane.name)) or next(same_models, None):
            found.append((partner, lane))
    return found or [(earlier.lanes[0], later.lanes[0])]


def between(
    session: Session, earlier: Job, later: Job, lanes: Sequence[tuple[Lane, Lane]], cases: Pairing
) -> list[LanePair]:
    """The tests are adjusted over these pairs."""
    old_steps = {step.key: step.position for step in earlier.version.steps}
    steps = [(old_steps[step.key], step.position) for step in later.version.steps if step.key in old_steps]
    pairs, summed_up = [], [results.of_job(session, job) for job in (earlier, later)]
    for old, new in lanes:
        rows = list(
            _paired(outcomes.grid(session, earlier, old.id), outcomes.grid(session, later, new.id), cases.same, steps)
        )
        before, after = grids.total(row.before for row in rows), grids.total(row.after for row in rows)
        test = comparisons.compare((row.after, row.before) for row in rows)
        was, now = summed_up[0].model(old.id), summed_up[1].model(new.id)
        violations = summed_up[0].card(was).gates.total(), summed_up[1].card(now).gates.total()
        ungraded = was.gradable - was.graded, now.gradable - now.graded
        moved = [row for row in rows if row.steps or row.direction]
        pairs.append(LanePair(old, new, before, after, test, moved, violations, ungraded, was.graded - before.graded))
    tests = iter(comparisons.adjusted([pair.test for pair in pairs if pair.test]))
    return [replace(pair, test=pair.test and next(tests)) for pair in pairs]


def _paired(
    old: grids.Grid, new: grids.Grid, cases: Sequence[tuple[int, int]], steps: Sequence[tuple[int, int]]
) -> Iterator[Change]:
    for was_at, at in cases:
        shares = {step: (old[was_at - 1][step[0] - 1], new[at - 1][step[1] - 1]) for step in steps}
        if both := {step: (was, now) for step, (was, now) in shares.items() if was.graded and now.graded}:
            before, after = map(grids.total, zip(*both.values(), strict=True))
            moved = {step: (was, now) for step, (was, now) in both.items() if was.accuracy != now.accuracy}
            yield Change((was_at, at), before, after, moved)


def answers(session: Session, pair: LanePair, shown: Sequence[Change]) -> dict[tuple[int, int, int], Any]:
    """By lane, case and step: the start of an answer and its result's id. With repeats, a wrong one comes first."""
    found: dict[tuple[int, int, int], Any] = {}
    place = (StepResult.lane_id, StepResult.case_position, StepResult.step_position)
    columns = select(*place, StepResult.id, func.substr(StepResult.answer, 1, EXCERPT).label("excerpt"))
    for side, lane in enumerate((pair.earlier, pair.later)):
        cases = StepResult.case_position.in_([change.positions[side] for change in shown])
        graded = columns.where(StepResult.lane_id == lane.id, cases, FINAL_VERDICT.is_not(None))
        for row in session.execute(graded.order_by(FINAL_VERDICT, StepResult.trial)):
            found.setdefault((row.lane_id, row.case_position, row.step_position), row)
    return found
