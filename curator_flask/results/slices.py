"""Works out how the models fare by tag and by step: where the leader loses, and where wrong answers gather."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from curator_flask.batches.case_counts import MAX_TAGS
from curator_flask.results import scorecards
from curator_flask.results.model_result import ModelResult
from curator_flask.results.scorecards import JobReader, Measurement, Slice
from curator_flask.scoring import comparisons, grids, looks, missing, patterns
from curator_flask.scoring.comparisons import Comparison
from curator_flask.scoring.grids import Share
from curator_flask.scoring.missing import Work
from curator_flask.scoring.patterns import SharedErrors

MAX_NOTABLE_LOSSES = 3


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


class FailingCases(NamedTuple):
    """Of a lane's `graded` cases in a slice, how many have a `wrong` step. Copies of a case count once."""

    wrong: int
    graded: int


@dataclass(frozen=True)
class Slices:
    """A job by its commonest tags and its steps. Lanes go by id."""

    by_tag: dict[str, TagShares]
    losses: list[SliceLoss]  # One for each slice that the leader lost, strongest first.
    shared_errors: dict[int, list[SharedErrors]]  # By step, for the lanes whose wording another model ran too.
    failing: dict[tuple[int, Slice], FailingCases]

    @property
    def notable_losses(self) -> list[SliceLoss]:
        """The leader's first few clear losses, or else its strongest loss."""
        clear_losses = [loss for loss in self.losses if loss.test.lead > 0]
        return clear_losses[:MAX_NOTABLE_LOSSES] or self.losses[:1]


def analyse_slices(reader: JobReader, measurements: Mapping[int, Measurement], ranked: Sequence[ModelResult]) -> Slices:
    """Go through the whole job, each of its commonest tags and each of its steps."""
    comparable_ids = [model.id for model in scorecards.list_comparable(ranked)]
    tag_slices = [Slice(tag) for tag in islice(reader.cases_by_tag, MAX_TAGS)]
    step_slices = [Slice(step=step) for step in reader.steps]
    by_tag = {}
    failing = {}
    peer_groups = _group_by_wording(scorecards.list_comparable(ranked))
    shared_errors: dict[int, list[SharedErrors]] = {lane_id: [] for lane_ids in peer_groups for lane_id in lane_ids}
    possible_losses: list[SliceLoss] = []
    for part in (Slice(), *tag_slices, *step_slices):
        work_by_lane = reader.join_copies(measurements, part)
        shares_by_lane = {lane_id: [cluster.share() for cluster in work] for lane_id, work in work_by_lane.items()}
        for lane_id, shares in shares_by_lane.items():
            failing[lane_id, part] = _count_failing_cases(shares)
        if part.tag:
            totals = {lane_id: grids.total(shares) for lane_id, shares in shares_by_lane.items()}
            by_tag[part.tag] = TagShares(cases=len(reader.list_cases(part)), by_lane=totals)
        if part.step:
            for lane_ids in peer_groups:
                errors_at_step = patterns.find_shared_errors([shares_by_lane[lane_id] for lane_id in lane_ids])
                for lane_id, errors in zip(lane_ids, errors_at_step, strict=True):
                    shared_errors[lane_id].append(errors)
        if _is_less_than_the_job(reader, part):
            comparable_work = {lane_id: work_by_lane[lane_id] for lane_id in comparable_ids}
            possible_losses += _test_against_the_leader(part, comparable_work)
    losses = _keep_strongest(possible_losses, len(reader.job.extensions))
    return Slices(by_tag=by_tag, losses=losses, shared_errors=shared_errors, failing=failing)


def _group_by_wording(models: Sequence[ModelResult]) -> list[list[int]]:
    """Return, for each wording that several models ran, the first lane of each of them.

    Only their common errors point at an instruction. Lanes of one model share answers, and so errors, in any case.
    """
    lanes_by_variant: dict[str | None, dict[str, int]] = {}
    for model in models:
        lanes_by_variant.setdefault(model.variant, {}).setdefault(model.model_name, model.id)
    return [list(lanes.values()) for lanes in lanes_by_variant.values() if len(lanes) > 1]


def _count_failing_cases(shares: Sequence[Share]) -> FailingCases:
    return FailingCases(
        wrong=sum(1 for share in shares if share.wrong), graded=sum(1 for share in shares if share.graded)
    )


def _is_less_than_the_job(reader: JobReader, part: Slice) -> bool:
    if part.step:
        return len(reader.steps) > 1
    return len(reader.list_cases(part)) < len(reader.list_cases(Slice()))


def _test_against_the_leader(part: Slice, work_by_lane: Mapping[int, Work]) -> Iterator[SliceLoss]:
    """Test each rival against the leader. `work_by_lane` has the measured lanes in ranking order."""
    leaders_work = next(iter(work_by_lane.values()), [])
    for rival, rivals_work in islice(work_by_lane.items(), 1, None):
        if test := missing.compare(rivals_work, leaders_work):
            yield SliceLoss(
                part=part,
                rival=rival,
                rivals_share=missing.share_on_same_work(rivals_work, leaders_work),
                leaders_share=missing.share_on_same_work(leaders_work, rivals_work),
                test=test,
            )


def _keep_strongest(possible_losses: Sequence[SliceLoss], extensions: int) -> list[SliceLoss]:
    """Keep one for each slice that the leader lost. Some go to a rival by chance, so all the tests are adjusted."""
    tests = comparisons.adjust_by_holm([loss.test for loss in possible_losses])
    tests = [looks.adjust_for_extensions(test, extensions) for test in tests]
    adjusted = [loss._replace(test=test) for loss, test in zip(possible_losses, tests, strict=True)]
    strongest: dict[Slice, SliceLoss] = {}
    for loss in sorted(adjusted, key=lambda loss: (-loss.test.lead, loss.test.p_value)):
        if loss.test.gap > 0 and loss.rivals_share.correct > loss.leaders_share.correct:
            strongest.setdefault(loss.part, loss)
    return list(strongest.values())
