"""All that a decision rests on beyond the ranking. It holds no words, and is worked out once for an unchanged job."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache, cached
from sqlalchemy.orm import Session

from curator_flask.core import counting
from curator_flask.core.deciding import outcomes, rules, scores
from curator_flask.core.deciding.scores import Scores, Slice
from curator_flask.core.model_results import ModelResult
from curator_flask.core.tables import Job
from curator_flask.core.tallies import MOST_TAGS
from curator_flask.scoring import comparisons, grids, rule
from curator_flask.scoring.comparisons import Comparison
from curator_flask.scoring.grids import Grid, Share
from curator_flask.scoring.ranking import Standing
from curator_flask.scoring.rule import Condition, Finding


class TagShares(NamedTuple):
    cases: int
    by_lane: dict[int, Share]


class Upset(NamedTuple):
    """A slice in which a rival beat the most accurate model. `test` is from the rival's side."""

    part: Slice
    rival: int
    rivals_share: Share
    leaders_share: Share
    test: Comparison


@dataclass(frozen=True)
class Evidence:
    """Lanes go by id. `shared_errors` and `answer_costs` have an entry for each step."""

    whole: Scores
    has_gates: bool
    rule: list[Condition]
    findings: dict[int, list[Finding]]
    recommended: int | None
    by_tag: dict[str, TagShares]
    upsets: list[Upset]
    shared_errors: dict[int, list[int]]
    answer_costs: dict[int, list[float | None]]


@cached(LRUCache(maxsize=200), key=lambda session, job, _ranked: counting.fingerprint(session, job), lock=Lock())
def of_job(session: Session, job: Job, ranked: Sequence[ModelResult]) -> Evidence:
    every = scores.grids_of(session, job, ranked)
    measured = {model.id: every[model.id] for model in scores.comparable(ranked)}
    whole = scores.work_out(session, job, ranked, Slice(), measured)
    conditions = rule.in_force(rules.of(job), job.has_gates)
    cards = {
        tag: (scores.work_out(session, job, ranked, Slice(tag), {}) if tag else whole).cards
        for tag in {each.tag for each in conditions}
    }
    findings = {model.id: [rule.check(each, cards[each.tag][model.id]) for each in conditions] for model in ranked}
    qualified = [
        model.id
        for model in ranked
        if conditions and model.standing == Standing.MEASURED and all(each.is_met for each in findings[model.id])
    ]
    tags = dict(islice(outcomes.tagged(session, job).items(), MOST_TAGS))
    return Evidence(
        whole=whole,
        has_gates=job.has_gates,
        rule=conditions,
        findings=findings,
        recommended=min(qualified, key=lambda lane_id: rule.preference(whole.cards[lane_id]), default=None),
        by_tag={
            tag: TagShares(
                len(cases), {at: grids.total(scores.by_case(grid, cases, None)) for at, grid in every.items()}
            )
            for tag, cases in tags.items()
        },
        upsets=_upsets(job, measured, tags),
        shared_errors=dict(zip(measured, grids.shared_errors([*measured.values()]), strict=True)),
        answer_costs={
            model.id: [None] * len(job.graders)
            if model.cost_nano is None
            else outcomes.answer_costs(session, job, model.id)
            for model in ranked
        },
    )


def _upsets(job: Job, measured: Mapping[int, Grid], tags: Mapping[str, Sequence[int]]) -> list[Upset]:
    """The strongest first. Among many slices some go to a rival by chance, so the tests are adjusted over them all."""
    if len(measured) < 2:
        return []
    (leader, *rivals), tried = measured, []
    parts = {Slice(tag): cases for tag, cases in tags.items() if len(cases) < job.case_count}
    if len(job.graders) > 1:
        parts |= {Slice(step=at): range(1, job.case_count + 1) for at in range(1, len(job.graders) + 1)}
    for part, cases in parts.items():
        shares = {lane_id: list(scores.by_case(grid, cases, part.step)) for lane_id, grid in measured.items()}
        totals = {lane_id: grids.total(each) for lane_id, each in shares.items()}
        for rival in rivals:
            if test := comparisons.compare(zip(shares[rival], shares[leader], strict=True)):
                tried.append(Upset(part, rival, totals[rival], totals[leader], test))
    tests = comparisons.adjusted([each.test for each in tried])
    strongest: dict[Slice, Upset] = {}
    for upset, test in sorted(zip(tried, tests, strict=True), key=lambda each: (-each[1].lead, each[1].p_value)):
        if test.gap > 0 and (upset.rivals_share.accuracy or 0) > (upset.leaders_share.accuracy or 0):
            strongest.setdefault(upset.part, upset._replace(test=test))
    return list(strongest.values())
