"""Reads what each step of each case cost a model, for comparing models and for forecasts.

A provider's cache makes repeats and copies of a document cheap, which new documents never are. So each is priced as
the document's first trial. Trials can start together, and the first is then the one that read least from the cache.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from sqlalchemy import and_, func, or_, select
from sqlalchemy.orm import Session

from curator_flask.db.tables import Call, Job, Outcome, Purpose, StepResult, StepStatus
from curator_flask.providers.billing import CHARGED
from curator_flask.providers.types import Ending
from curator_flask.results.costs import step_sizes
from curator_flask.results.costs.step_sizes import TOKENS_SENT
from curator_flask.scoring import costs
from curator_flask.scoring.costs import Costs, StepCosts

ROWS_AT_ONCE = 2000
# An answer whose cost is not known. No prompt has zero tokens, so that count is as good as none.
IS_UNMETERED = and_(
    Call.outcome == Outcome.ANSWERED,
    or_(Call.cost_nano.is_(None), and_(Call.cost_nano > 0, TOKENS_SENT == 0, Call.price_source != CHARGED)),
)
# A request that a content filter turned away unread. It was not billed, which says nothing of what the work costs.
_WAS_TURNED_AWAY = and_(
    Call.id == StepResult.call_id, StepResult.ending == Ending.REFUSED, Call.cost_nano == 0, TOKENS_SENT == 0
)


class LaneCosts(NamedTuple):
    """A lane's cost of each step in each case, and the estimated cost of its answers that were not metered."""

    by_step: Costs
    unmetered_nano: int | None


class _Gap(NamedTuple):
    """A step of one trial whose whole cost is not known. `step` and `case` count from 0."""

    step: int
    case: int
    known_nano: int
    is_unmetered: bool


@dataclass(slots=True)
class _Trials:
    """The metered trials of one step of one case. The `first` ones are those that read least from the cache."""

    least_cached: int
    count: int = 0
    cost_nano: int = 0
    first_count: int = 0
    first_cost_nano: int = 0

    def add(self, cost_nano: int, cached: int) -> None:
        self.count += 1
        self.cost_nano += cost_nano
        if cached < self.least_cached:
            self.least_cached = cached
            self.first_count = self.first_cost_nano = 0
        if cached == self.least_cached:
            self.first_count += 1
            self.first_cost_nano += cost_nano


def of_job(session: Session, job: Job, clusters: Sequence[Sequence[int]]) -> dict[int, LaneCosts]:
    """Return each lane's costs by its id, with an estimate wherever an answer is missing or was not metered.

    `clusters` has the job's case positions, with the copies of a document together.
    """
    stored = {lane_id: _read(session, job, lane_id, clusters) for lane_id in job.lane_ids}
    cases_with_gaps = {gap.case + 1 for _known, gaps in stored.values() for gap in gaps}
    sizes = step_sizes.measure(session, job, cases_with_gaps) if cases_with_gaps else None
    filled = costs.fill_in_missing({lane_id: known for lane_id, (known, _gaps) in stored.items()}, sizes)
    found = {}
    for lane_id, (known, gaps) in stored.items():
        by_step = [list(step) for step in filled[lane_id]]
        unmetered = []
        for gap in gaps:
            estimate = filled[lane_id][gap.step][gap.case]
            if estimate is not None and known[gap.step][gap.case] is None:
                by_step[gap.step][gap.case] = max(estimate, gap.known_nano)
            if gap.is_unmetered:
                unmetered.append(None if estimate is None else max(0, estimate - gap.known_nano))
        found[lane_id] = LaneCosts(by_step, costs.total(unmetered))
    return found


def _read(session: Session, job: Job, lane_id: int, clusters: Sequence[Sequence[int]]) -> tuple[Costs, list[_Gap]]:
    place = ("lane_id", "case_position", "trial", "step_position")
    its_calls = [getattr(Call, name) == getattr(StepResult, name) for name in place]
    rows = session.connection().execute(
        select(
            StepResult.case_position,
            StepResult.step_position,
            func.count().filter(StepResult.status == StepStatus.ANSWERED),
            func.count().filter(_WAS_TURNED_AWAY),
            func.count().filter(IS_UNMETERED),
            func.coalesce(func.sum(Call.cost_nano), 0),
            func.coalesce(func.sum(Call.cache_read_tokens), 0),
        )
        .join(Call, and_(*its_calls, Call.purpose == Purpose.ANSWER))
        .where(StepResult.lane_id == lane_id)
        .group_by(StepResult.case_position, StepResult.trial, StepResult.step_position)
        .execution_options(yield_per=ROWS_AT_ONCE)
    )
    metered: list[dict[int, _Trials]] = [{} for _ in job.graders]
    gaps = []
    for case, step, answered, turned_away, unmetered, cost, cached in chain.from_iterable(rows.partitions()):
        if unmetered or turned_away or not answered:
            gaps.append(_Gap(step - 1, case - 1, int(cost), is_unmetered=bool(unmetered)))
        else:
            metered[step - 1].setdefault(case, _Trials(cached)).add(int(cost), cached)
    return [_price_as_new(by_case, clusters, job.case_count) for by_case in metered], gaps


def _price_as_new(by_case: dict[int, _Trials], clusters: Sequence[Sequence[int]], case_count: int) -> StepCosts:
    """Return one step's cost in each case: that of its document's first trials, or its own mean if that is more."""
    known: list[int | None] = [None] * case_count
    for cluster in clusters:
        copies = {case: by_case[case] for case in cluster if case in by_case}
        if not copies:
            continue
        least_cached = min(trials.least_cached for trials in copies.values())
        firsts = [trials for trials in copies.values() if trials.least_cached == least_cached]
        first_cost = sum(trials.first_cost_nano for trials in firsts) / sum(trials.first_count for trials in firsts)
        for case, trials in copies.items():
            was_discounted = trials.least_cached > least_cached or trials.first_count < trials.count
            billed = trials.cost_nano / trials.count
            known[case - 1] = round(max(billed, first_cost) if was_discounted else billed)
    return known
