"""Where a model's errors gather, and whether that points at an instruction or at the model."""

from collections.abc import Iterator

from curator_flask.errors import quote_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.results.scorecards import Slice
from curator_flask.scoring.grids import Share
from curator_flask.scoring.patterns import Overlap

FEWEST_CASES_FOR_A_PATTERN = 3
NOTABLE_EXCESS = 1.5


def of(result: JobResult, model: ModelResult) -> Iterator[str]:
    wrong = model.graded - model.correct
    if result.is_pending or not model.graded:
        yield _("That is not known until the review is finished.") if result.is_pending else _("Nothing was graded.")
        return
    if not wrong:
        yield _("%(name)s got no graded step wrong.", name=model.name)
        return
    yield ngettext("%(name)s got %(num)s step wrong.", "%(name)s got %(num)s steps wrong.", wrong, name=model.name)
    shares = list(model.by_step.values())
    worst = max(range(len(shares)), key=lambda index: shares[index].wrong)
    words = {"step": quote_names([result.step_names[worst]]), "count": figures.count(shares[worst].wrong)}
    if len(shares) > 1 and sum(share.wrong == shares[worst].wrong for share in shares) > 1:
        yield _("No one step stands out; %(step)s has %(count)s.", **words)
    elif len(shares) > 1:
        yield _("The step with the most is %(step)s, with %(count)s.", **words)
    yield _blame(result, model, worst, shares[worst].wrong)
    yield from _by_tag(result, model)


def _blame(result: JobResult, model: ModelResult, step: int, wrong: int) -> str:
    by_lane = result.evidence.slices.shared_errors
    if _failing_cases(result, model, step) < FEWEST_CASES_FOR_A_PATTERN:
        return _("Those are in too few cases to show a pattern.")
    if len(by_lane) < 2 or model.id not in by_lane:
        return _("It takes two fully measured models to tell a weak instruction from a weak model.")
    count, compared, overlap = by_lane[model.id][step]
    is_mostly_shared = 2 * count > wrong
    if is_mostly_shared and overlap.is_beyond_chance():
        return _(
            "Every model fails on %(count)s of those, which points at the instruction or the references.",
            count=figures.count(count),
        )
    if all(_stumbles(result, result.model(lane_id), step) for lane_id in by_lane):
        return _("Every model does badly there. These results cannot tell a hard task from an unclear instruction.")
    if is_mostly_shared:
        return _(
            "Every model fails on %(count)s of those, which chance alone could explain.", count=figures.count(count)
        )
    if 2 * compared <= wrong:
        return _("The other models have no result for most of those, so the cause cannot be told.")
    if not count:
        return _("None of those defeats every model, which points at the model rather than the instruction.")
    return _(
        "Every model fails on only %(count)s of those, which points at the model rather than the instruction.",
        count=figures.count(count),
    )


def _failing_cases(result: JobResult, model: ModelResult, step: int) -> int:
    return result.evidence.slices.failing[model.id, Slice(step=step + 1)].wrong


def _stumbles(result: JobResult, model: ModelResult, step: int) -> bool:
    """Whether it gets a quarter of that step wrong, or twice the share that it does of the others."""
    here = model.by_step[result.step_names[step]]
    rest = Share(model.correct - here.correct, model.graded - here.graded)
    is_weak_spot = rest.graded > 0 and here.wrong * rest.graded >= 2 * rest.wrong * here.graded
    is_pattern = _failing_cases(result, model, step) >= FEWEST_CASES_FOR_A_PATTERN
    return is_pattern and (4 * here.wrong >= here.graded or is_weak_spot)


def _by_tag(result: JobResult, model: ModelResult) -> Iterator[str]:
    """Name the tag with the most excess errors. Among many tags one fares worse by chance, so that is tested."""
    slices = result.evidence.slices
    usual = 1 - model.correct / model.graded
    shares = {tag: each.by_lane[model.id] for tag, each in slices.by_tag.items()}
    notable = {
        tag: share
        for tag, share in shares.items()
        if share.wrong >= NOTABLE_EXCESS * usual * share.graded
        and slices.failing[model.id, Slice(tag)].wrong >= FEWEST_CASES_FOR_A_PATTERN
    }
    if not notable:
        return
    tag = max(notable, key=lambda tag: notable[tag].wrong - usual * notable[tag].graded)
    counts = {"wrong": figures.count(notable[tag].wrong), "graded": figures.count(notable[tag].graded)}
    yield _(
        "Cases tagged %(tag)s fare worse, with %(wrong)s of %(graded)s steps wrong.", tag=quote_names([tag]), **counts
    )
    whole = slices.failing[model.id, Slice()]
    tagged = slices.failing[model.id, Slice(tag)]
    overlap = Overlap(cases=whole.graded, failed=whole.wrong, marked=tagged.graded, both=tagged.wrong)
    if not overlap.is_beyond_chance(tests=len(shares)):
        yield _("That may be chance.")
