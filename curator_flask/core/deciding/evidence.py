"""All that a decision rests on beyond the ranking. It holds no words, and is worked out once for an unchanged job."""

from collections.abc import Iterator, Mapping, Sequence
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
from curator_flask.scoring.grids import Share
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
    qualified: list[int]
    recommended: int | None
    by_tag: dict[str, TagShares]
    upsets: list[Upset]
    shared_errors: dict[int, list[int]]
    answer_costs: dict[int, list[float | None]]
    failing_cases: dict[tuple[int, Slice], int]

    @property
    def notable_upsets(self) -> list[Upset]:
        """Those that are clear, or else the strongest."""
        return [each for each in self.upsets if each.test.lead > 0][:3] or self.upsets[:1]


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
        if conditions and is_eligible(model) and all(each.is_met for each in findings[model.id])
    ]
    tags = dict(islice(outcomes.tagged(session, job).items(), MOST_TAGS))
    parts: dict[Slice, Sequence[int]] = {Slice(tag): cases for tag, cases in tags.items()}
    parts |= {Slice(step=at): range(1, job.case_count + 1) for at in range(1, len(job.graders) + 1)}
    by_tag: dict[str, TagShares] = {}
    failing_cases: dict[tuple[int, Slice], int] = {}
    tried: list[Upset] = []
    for part, cases in parts.items():
        shares = {lane_id: list(scores.by_case(grid, cases, part.step)) for lane_id, grid in every.items()}
        failing_cases |= {
            (lane_id, part): sum(correct < graded for correct, graded in own) for lane_id, own in shares.items()
        }
        if part.tag:
            by_tag[part.tag] = TagShares(len(cases), {lane_id: grids.total(own) for lane_id, own in shares.items()})
        if len(job.graders) > 1 if part.step else len(cases) < job.case_count:
            tried += _against_the_leader(part, {lane_id: shares[lane_id] for lane_id in measured})
    return Evidence(
        whole=whole,
        has_gates=job.has_gates,
        rule=conditions,
        findings=findings,
        qualified=qualified,
        recommended=min(qualified, key=lambda lane_id: rule.preference(whole.cards[lane_id]), default=None),
        by_tag=by_tag,
        upsets=_strongest(tried),
        failing_cases=failing_cases,
        shared_errors=dict(zip(measured, grids.shared_errors([*measured.values()]), strict=True)),
        answer_costs={
            model.id: [None] * len(job.graders)
            if model.cost_nano is None
            else outcomes.answer_costs(session, job, model.id)
            for model in ranked
        },
    )


def is_eligible(model: ModelResult) -> bool:
    """As with the best model, one that got nothing right is never named, whatever the rule leaves unsaid."""
    return model.standing == Standing.MEASURED and (model.correct > 0 or not model.graded)


def _against_the_leader(part: Slice, shares: Mapping[int, Sequence[Share]]) -> Iterator[Upset]:
    """`shares` has the measured lanes in ranking order."""
    leaders = next(iter(shares.values()), [])
    for rival, own in islice(shares.items(), 1, None):
        if test := comparisons.compare(zip(own, leaders, strict=True)):
            yield Upset(part, rival, grids.total(own), grids.total(leaders), test)


def _strongest(tried: Sequence[Upset]) -> list[Upset]:
    """One for each slice that the leader lost. Some go to a rival by chance, so the tests are adjusted over all."""
    tests = comparisons.adjusted([each.test for each in tried])
    strongest: dict[Slice, Upset] = {}
    for upset, test in sorted(zip(tried, tests, strict=True), key=lambda each: (-each[1].lead, each[1].p_value)):
        if test.gap > 0 and (upset.rivals_share.accuracy or 0) > (upset.leaders_share.accuracy or 0):
            strongest.setdefault(upset.part, upset._replace(test=test))
    return list(strongest.values())
