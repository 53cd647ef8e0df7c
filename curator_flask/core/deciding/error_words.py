"""Where a model's errors gather, and whether that points at an instruction or at the model."""

from collections.abc import Iterator

from curator_flask.core import figures
from curator_flask.core.deciding.scores import Slice
from curator_flask.core.errors import quoted
from curator_flask.core.language import _, ngettext
from curator_flask.core.model_results import ModelResult
from curator_flask.core.results import JobResult
from curator_flask.scoring.grids import Share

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
    words = {"step": quoted([result.step_names[worst]]), "count": figures.count(shares[worst].wrong)}
    if len(shares) > 1 and sum(share.wrong == shares[worst].wrong for share in shares) > 1:
        yield _("No one step stands out; %(step)s has %(count)s.", **words)
    elif len(shares) > 1:
        yield _("The step with the most is %(step)s, with %(count)s.", **words)
    yield _blame(result, model, worst, shares[worst].wrong)
    yield from _by_tag(result, model)


def _blame(result: JobResult, model: ModelResult, step: int, wrong: int) -> str:
    shared = result.evidence.shared_errors
    if result.evidence.failing_cases[model.id, Slice(step=step + 1)] < FEWEST_CASES_FOR_A_PATTERN:
        return _("Those are in too few cases to show a pattern.")
    if len(shared) < 2 or model.id not in shared:
        return _("It takes two fully measured models to tell a weak instruction from a weak model.")
    count = shared[model.id][step]
    if 2 * count > wrong:
        return _(
            "Every model fails on %(count)s of those, which points at the instruction or the references.",
            count=figures.count(count),
        )
    if all(_stumbles(result, result.model(lane_id), step) for lane_id in shared):
        return _("Every model does badly there, which points at the instruction or the references.")
    if not count:
        return _("None of those defeats every model, which points at the model rather than the instruction.")
    return _(
        "Every model fails on only %(count)s of those, which points at the model rather than the instruction.",
        count=figures.count(count),
    )


def _stumbles(result: JobResult, model: ModelResult, step: int) -> bool:
    """It gets a quarter of that step wrong, or twice the share that it does of the others."""
    here = model.by_step[result.step_names[step]]
    rest = Share(model.correct - here.correct, model.graded - here.graded)
    is_weak_spot = rest.graded > 0 and here.wrong * rest.graded >= 2 * rest.wrong * here.graded
    is_pattern = result.evidence.failing_cases[model.id, Slice(step=step + 1)] >= FEWEST_CASES_FOR_A_PATTERN
    return is_pattern and (4 * here.wrong >= here.graded or is_weak_spot)


def _by_tag(result: JobResult, model: ModelResult) -> Iterator[str]:
    usual = 1 - model.correct / model.graded
    shares = {tag: each.by_lane[model.id] for tag, each in result.evidence.by_tag.items()}
    notable = {
        tag: share
        for tag, share in shares.items()
        if share.wrong >= NOTABLE_EXCESS * usual * share.graded
        and result.evidence.failing_cases[model.id, Slice(tag)] >= FEWEST_CASES_FOR_A_PATTERN
    }
    if notable:
        tag = max(notable, key=lambda tag: notable[tag].wrong - usual * notable[tag].graded)
        counts = {"wrong": figures.count(notable[tag].wrong), "graded": figures.count(notable[tag].graded)}
        yield _(
            "Cases tagged %(tag)s fare worse, with %(wrong)s of %(graded)s steps wrong.", tag=quoted([tag]), **counts
        )
