"""Says where a model's errors gather, and whether that points at an instruction or at the model."""

from collections.abc import Iterator

from curator_flask.errors import quote_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.results.scorecards import Slice
from curator_flask.scoring.grids import Share
from curator_flask.scoring.patterns import Overlap

MIN_CASES_FOR_A_PATTERN = 3
# A tag stands out when its share of wrong steps is at least this many times the model's share over the whole job.
NOTABLE_EXCESS = 1.5


def describe_errors(result: JobResult, model: ModelResult) -> Iterator[str]:
    """Yield the sentences that answer "Where do the errors gather?"."""
    wrong = model.graded - model.correct
    if result.is_pending or not model.graded:
        yield _("That is not known until the review is finished.") if result.is_pending else _("Nothing was graded.")
        return
    if not wrong:
        yield _("%(name)s got no graded step wrong.", name=model.name)
        return
    yield ngettext("%(name)s got %(num)s step wrong.", "%(name)s got %(num)s steps wrong.", wrong, name=model.name)
    wrong_by_step = [share.wrong for share in model.by_step.values()]
    max_wrong = max(wrong_by_step)
    worst_index = wrong_by_step.index(max_wrong)
    values = {"step": quote_names([result.step_names[worst_index]]), "count": figures.count(max_wrong)}
    if wrong_by_step.count(max_wrong) > 1:
        yield _("No one step stands out; %(step)s has %(count)s.", **values)
    elif len(wrong_by_step) > 1:
        yield _("The step with the most is %(step)s, with %(count)s.", **values)
    yield _describe_likely_cause(result, model, worst_index, max_wrong)
    yield from _describe_worst_tag(result, model)


def _describe_likely_cause(result: JobResult, model: ModelResult, step_index: int, wrong: int) -> str:
    """Say whether a model's `wrong` answers at one step point at the instruction or at the model."""
    errors_by_lane = result.evidence.slices.shared_errors
    if not _has_enough_failing_cases(result, model, step_index):
        return _("Those are in too few cases to show a pattern.")
    if model.id not in errors_by_lane:
        return _("It takes two fully measured models to tell a weak instruction from a weak model.")
    shared = errors_by_lane[model.id][step_index]
    count = figures.count(shared.wrong)
    is_mostly_shared = 2 * shared.wrong > wrong
    if is_mostly_shared and shared.overlap.is_beyond_chance():
        return _(
            "Every model fails on %(count)s of those, which points at the instruction or the references.", count=count
        )
    if all(_does_badly_at(result, result.model(lane_id), step_index) for lane_id in errors_by_lane):
        return _("Every model does badly there. These results cannot tell a hard task from an unclear instruction.")
    if is_mostly_shared:
        return _("Every model fails on %(count)s of those, which chance alone could explain.", count=count)
    if 2 * shared.compared <= wrong:
        return _("The other models have no result for most of those, so the cause cannot be told.")
    if not shared.wrong:
        return _("None of those defeats every model, which points at the model rather than the instruction.")
    return _(
        "Every model fails on only %(count)s of those, which points at the model rather than the instruction.",
        count=count,
    )


def _has_enough_failing_cases(result: JobResult, model: ModelResult, step_index: int) -> bool:
    return result.evidence.slices.failing[model.id, Slice(step=step_index + 1)].wrong >= MIN_CASES_FOR_A_PATTERN


def _does_badly_at(result: JobResult, model: ModelResult, step_index: int) -> bool:
    """Return whether a model gets a quarter of that step wrong, or twice the share that it does of the others."""
    here = model.by_step[result.step_names[step_index]]
    elsewhere = Share(model.correct - here.correct, model.graded - here.graded)
    is_often_wrong = 4 * here.wrong >= here.graded
    is_weak_spot = elsewhere.graded > 0 and here.wrong * elsewhere.graded >= 2 * elsewhere.wrong * here.graded
    return _has_enough_failing_cases(result, model, step_index) and (is_often_wrong or is_weak_spot)


def _describe_worst_tag(result: JobResult, model: ModelResult) -> Iterator[str]:
    """Name the tag with the most excess errors. Among many tags one fares worse by chance, so that is tested."""
    slices = result.evidence.slices
    usual_wrong_rate = 1 - model.correct / model.graded
    shares = {tag: tag_shares.by_lane[model.id] for tag, tag_shares in slices.by_tag.items()}
    notable = {
        tag: share
        for tag, share in shares.items()
        if share.wrong >= NOTABLE_EXCESS * usual_wrong_rate * share.graded
        and slices.failing[model.id, Slice(tag)].wrong >= MIN_CASES_FOR_A_PATTERN
    }
    if not notable:
        return
    tag = max(notable, key=lambda tag: notable[tag].wrong - usual_wrong_rate * notable[tag].graded)
    yield _(
        "Cases tagged %(tag)s fare worse, with %(wrong)s of %(graded)s steps wrong.",
        tag=quote_names([tag]),
        wrong=figures.count(notable[tag].wrong),
        graded=figures.count(notable[tag].graded),
    )
    whole = slices.failing[model.id, Slice()]
    tagged = slices.failing[model.id, Slice(tag)]
    overlap = Overlap(cases=whole.graded, failed=whole.wrong, marked=tagged.graded, both=tagged.wrong)
    if not overlap.is_beyond_chance(tests=len(shares)):
        yield _("That may be chance.")
