"""Reads what each step of each case cost a model, for comparing models and for forecasts.

A provider's cache makes repeats and copies of a document cheap, which new documents never are. So each is priced as
the document's first trial. Trials can start together, and the first is then the one that read least from the cache.
Likewise, variants of one model warm the cache for one another, and none is cheaper for having come second.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from sqlalchemy import and_, func, or_, select
from sqlalchemy.orm import Session

from curator_flask.batches.revisions import HAS_A_CONVERSATION
from curator_flask.db.tables import (
    Call,
    CaseRevision,
    Job,
    JobCase,
    Lane,
    LaneStep,
    Outcome,
    Purpose,
    StepResult,
    StepStatus,
)
from curator_flask.interpreters import prompts, wordings
from curator_flask.providers import attachments
from curator_flask.providers.billing import CHARGED
from curator_flask.providers.catalogue import SendDocuments
from curator_flask.providers.endpoints.setups import find_setup
from curator_flask.providers.prices import Price, Rates
from curator_flask.providers.types import Ending, Usage
from curator_flask.results.costs import step_sizes
from curator_flask.results.costs.step_sizes import TOKENS_SENT
from curator_flask.scoring import costs
from curator_flask.scoring.costs import Costs, StepCosts

ROWS_AT_ONCE = 2000
_ATTACHED_FORMS = (SendDocuments.FILE, SendDocuments.PAGES)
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


class _StoredCosts(NamedTuple):
    """What the ledger says of one lane: the costs that are known, and the steps whose cost is not."""

    known: Costs
    gaps: list[_Gap]
    # For each step, the fewest tokens that a trial read from the cache, by case position.
    cached_tokens: list[dict[int, int]]


@dataclass(slots=True)
class _MeteredTrials:
    """The metered trials of one step of one case. The `first` ones are those that read least from the cache."""

    least_cached: int
    count: int = 0
    cost_nano: int = 0
    first_count: int = 0
    first_cost_nano: int = 0

    def add(self, cost_nano: int, cached_tokens: int) -> None:
        self.count += 1
        self.cost_nano += cost_nano
        if cached_tokens < self.least_cached:
            self.least_cached = cached_tokens
            self.first_count = 0
            self.first_cost_nano = 0
        if cached_tokens == self.least_cached:
            self.first_count += 1
            self.first_cost_nano += cost_nano


def load_lane_costs(
    session: Session, job: Job, clusters: Sequence[Sequence[int]], case_count: int | None = None
) -> dict[int, LaneCosts]:
    """Return each lane's costs by its id, with an estimate wherever an answer is missing or was not metered.

    `clusters` has the job's case positions, with the copies of a document together. With `case_count`, only the first
    so many cases are read.
    """
    case_count = case_count or job.case_count
    stored_by_lane = {lane.id: _read_stored_costs(session, job, lane.id, clusters, case_count) for lane in job.lanes}
    stored_by_lane = _without_siblings_discount(session, job, stored_by_lane)
    cases_with_gaps = {gap.case + 1 for stored in stored_by_lane.values() for gap in stored.gaps}
    sizes = step_sizes.measure(session, job, cases_with_gaps) if cases_with_gaps else None
    sizes = sizes and [step[:case_count] for step in sizes]
    scalable = {lane.id: _without_flat_costs(lane, stored_by_lane[lane.id]) for lane in job.lanes}
    estimates = costs.fill_in_missing(scalable, sizes)
    return {
        lane.id: _fill_gaps(
            stored_by_lane[lane.id], _with_flat_costs(lane, stored_by_lane[lane.id], estimates[lane.id])
        )
        for lane in job.lanes
    }


def _has_flat_cost(frozen: LaneStep) -> bool:
    """Return whether a step costs the same whatever the case, as at an endpoint that reports no cost of its own."""
    setup = find_setup(frozen.parameters)
    return setup is not None and setup.cost is None


def _without_flat_costs(lane: Lane, stored: _StoredCosts) -> Costs:
    """Return a lane's known costs, less the flat ones. They say nothing of a case's size, so guide no estimate."""
    steps = zip(lane.steps, stored.known, strict=True)
    return [[None] * len(known) if _has_flat_cost(frozen) else known for frozen, known in steps]


def _with_flat_costs(lane: Lane, stored: _StoredCosts, estimates: Costs) -> Costs:
    """Return a lane's estimates, with its price per call in the gaps of each step that has a flat cost."""
    by_step = list(estimates)
    for index, frozen in enumerate(lane.steps):
        if _has_flat_cost(frozen):
            price_nano = Price.from_json(frozen.price).rates.cost_nano(Usage()) if frozen.price else None
            by_step[index] = [price_nano if cost is None else cost for cost in stored.known[index]]
    return by_step


def _has_conversations(session: Session, job: Job) -> bool:
    cases = (
        select(JobCase.position).filter_by(job_id=job.id).join(CaseRevision, CaseRevision.id == JobCase.run_revision_id)
    )
    return session.scalar(cases.where(HAS_A_CONVERSATION).limit(1)) is not None


def _without_siblings_discount(
    session: Session, job: Job, stored_by_lane: Mapping[int, _StoredCosts]
) -> dict[int, _StoredCosts]:
    """Price at the full rate whatever a lane read from the cache beyond a sibling, at the same step and case.

    Only siblings whose prompts open alike, as far as a part of the case, can put that case in the cache for each other.
    """
    has_siblings = len({lane.model_name for lane in job.lanes}) < len(job.lanes)
    has_history = has_siblings and _has_conversations(session, job)  # Like a file, it goes before the instruction.
    families = defaultdict(list)
    for lane in job.lanes:
        definition = wordings.load_lane_definition(job, lane)
        for index, (step, frozen) in enumerate(zip(definition.steps, lane.steps, strict=True)):
            sends_files = attachments.find_setting(frozen.provider, frozen.parameters) in _ATTACHED_FORMS
            opens_with_case = has_history or (sends_files and bool(definition.document_names))
            opening = prompts.find_opening(step, has_attachments=opens_with_case)
            families[lane.model_name, index, opening].append(frozen)
    known_by_lane = {lane_id: list(stored.known) for lane_id, stored in stored_by_lane.items()}
    for (_model, index, _opening), family in families.items():
        cached = [stored_by_lane[frozen.lane_id].cached_tokens[index] for frozen in family]
        for frozen, own_cached in zip(family, cached, strict=True):
            if frozen.price and len(family) > 1:
                known = known_by_lane[frozen.lane_id]
                known[index] = _charge_for_excess(known[index], own_cached, cached, Price.from_json(frozen.price).rates)
    return {lane_id: stored._replace(known=known_by_lane[lane_id]) for lane_id, stored in stored_by_lane.items()}


def _charge_for_excess(
    step_costs: StepCosts, own_cached: Mapping[int, int], all_cached: Sequence[Mapping[int, int]], rates: Rates
) -> StepCosts:
    charged = list(step_costs)
    for case, tokens in own_cached.items():
        excess = tokens - min(cached.get(case, tokens) for cached in all_cached)
        if excess and (cost := charged[case - 1]) is not None:
            charged[case - 1] = cost + rates.cost_nano(Usage(input=excess, cache_read=-excess))
    return charged


def _fill_gaps(stored: _StoredCosts, estimates: Costs) -> LaneCosts:
    """Price a lane's gaps at their estimates, but never below what they are already known to have cost."""
    by_step = [list(step) for step in estimates]
    unmetered_amounts = []
    for gap in stored.gaps:
        estimate = estimates[gap.step][gap.case]
        if estimate is not None and stored.known[gap.step][gap.case] is None:
            by_step[gap.step][gap.case] = max(estimate, gap.known_nano)
        if gap.is_unmetered:
            unmetered_amounts.append(None if estimate is None else max(0, estimate - gap.known_nano))
    return LaneCosts(by_step, unmetered_nano=costs.total(unmetered_amounts))


def _read_stored_costs(
    session: Session, job: Job, lane_id: int, clusters: Sequence[Sequence[int]], case_count: int
) -> _StoredCosts:
    answers_the_step = and_(
        Call.lane_id == StepResult.lane_id,
        Call.case_position == StepResult.case_position,
        Call.trial == StepResult.trial,
        Call.step_position == StepResult.step_position,
        Call.purpose == Purpose.ANSWER,
    )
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
        .join(Call, answers_the_step)
        # With a range of cases here, SQLite would search that whole range of calls for each step.
        .where(StepResult.lane_id == lane_id)
        .group_by(StepResult.case_position, StepResult.trial, StepResult.step_position)
        .execution_options(yield_per=ROWS_AT_ONCE)
    )
    metered: list[dict[int, _MeteredTrials]] = [{} for _ in job.graders]
    gaps = []
    for case, step, answered, turned_away, unmetered, cost, cached_tokens in chain.from_iterable(rows.partitions()):
        if case > case_count:
            continue
        if unmetered or turned_away or not answered:
            gaps.append(_Gap(step - 1, case - 1, int(cost), is_unmetered=bool(unmetered)))
        else:
            metered[step - 1].setdefault(case, _MeteredTrials(cached_tokens)).add(int(cost), cached_tokens)
    known = [_price_as_new(by_case, clusters, case_count) for by_case in metered]
    cached = [{case: trials.least_cached for case, trials in by_case.items()} for by_case in metered]
    return _StoredCosts(known, gaps, cached)


def _price_as_new(by_case: dict[int, _MeteredTrials], clusters: Sequence[Sequence[int]], case_count: int) -> StepCosts:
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
