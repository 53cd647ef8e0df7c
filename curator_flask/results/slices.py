"""How the models fare by tag and by step: where the leader loses, and where wrong answers gather."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from curator_flask.batches.case_counts import MAX_TAGS
from curator_flask.results import scorecards
from curator_flask.results.model_result import ModelResult
from curator_flask.results.scorecards import JobReader, Measurement, Slice
from curator_flask.scoring import comparisons, grids, missing, patterns
from curator_flask.scoring.comparisons import Comparison
from curator_flask.scoring.grids import Share
from curator_flask.scoring.missing import Work
from curator_flask.scoring.patterns import SharedErrors


class TagShares(NamedTuple):
    """The number of cases with one tag, and each lane's counts on them."""

    cases: int
    by_lane: dict[int, Share]


class SliceLoss(NamedTuple):
    """A slice in which a rival beat the first model. The shares are on the same work, and `test` is the rival's."""

    part: Slice
    rival: int
    rivals_share: Share
    leaders_share: Share
    test: Comparison


class Failing(NamedTuple):
    """Of a lane's `graded` cases in a slice, how many have a `wrong` step. Copies of a case count once."""

    wrong: int
    graded: int


@dataclass(frozen=True)
class Slices:
    """A job by its commonest tags and its steps. Lanes go by id, and `shared_errors` has an entry for each step."""

    by_tag: dict[str, TagShares]
    upsets: list[SliceLoss]
    shared_errors: dict[int, list[SharedErrors]]
    failing: dict[tuple[int, Slice], Failing]

    @property
    def notable_upsets(self) -> list[SliceLoss]:
        """Those that are clear, or else the strongest."""
        return [each for each in self.upsets if each.test.lead > 0][:3] or self.upsets[:1]


def of_job(reader: JobReader, measured: Mapping[int, Measurement], ranked: Sequence[ModelResult]) -> Slices:
    comparable = [model.id for model in scorecards.comparable(ranked)]
    tags = [Slice(tag) for tag in islice(reader.tagged, MAX_TAGS)]
    steps = [Slice(step=step) for step in reader.steps]
    by_tag = {}
    failing = {}
    shared_errors: dict[int, list[SharedErrors]] = {lane_id: [] for lane_id in comparable}
    tried: list[SliceLoss] = []
    for part in (Slice(), *tags, *steps):
        works = reader.by_cluster(measured, part)
        shares = {lane_id: [cluster.share() for cluster in work] for lane_id, work in works.items()}
        for lane_id, own in shares.items():
            failing[lane_id, part] = Failing(
                wrong=sum(1 for share in own if share.wrong), graded=sum(1 for share in own if share.graded)
            )
        cases = len(reader.cases_in(part))
        if part.tag:
            by_tag[part.tag] = TagShares(cases, {lane_id: grids.total(own) for lane_id, own in shares.items()})
        if part.step:
            at_this_step = patterns.find_shared_errors([shares[lane_id] for lane_id in comparable])
            for lane_id, errors in zip(comparable, at_this_step, strict=True):
                shared_errors[lane_id].append(errors)
        is_less_than_the_job = len(steps) > 1 if part.step else cases < len(reader.cases_in(Slice()))
        if is_less_than_the_job:
            tried += _against_the_leader(part, {lane_id: works[lane_id] for lane_id in comparable})
    return Slices(by_tag, _strongest(tried), shared_errors, failing)


def _against_the_leader(part: Slice, works: Mapping[int, Work]) -> Iterator[SliceLoss]:
    """Test each rival against the leader. `works` has the measured lanes in ranking order."""
    leaders = next(iter(works.values()), [])
    for rival, own in islice(works.items(), 1, None):
        if test := missing.compare(own, leaders):
            yield SliceLoss(
                part, rival, missing.share_on_same_work(own, leaders), missing.share_on_same_work(leaders, own), test
            )


def _strongest(tried: Sequence[SliceLoss]) -> list[SliceLoss]:
    """Keep one for each slice that the leader lost. Some go to a rival by chance, so all the tests are adjusted."""
    tests = comparisons.adjust_by_holm([each.test for each in tried])
    strongest: dict[Slice, SliceLoss] = {}
    for upset, test in sorted(zip(tried, tests, strict=True), key=lambda each: (-each[1].lead, each[1].p_value)):
        if test.gap > 0 and upset.rivals_share.correct > upset.leaders_share.correct:
            strongest.setdefault(upset.part, upset._replace(test=test))
    return list(strongest.values())
