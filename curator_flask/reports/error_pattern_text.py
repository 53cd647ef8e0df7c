"""Says where a model's wrong answers are, and whether that points at an instruction or at the model."""

from collections.abc import Iterator

from curator_flask.errors import quote_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.reports.answer_parts import Answer
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.results.scorecards import Slice
from curator_flask.scoring.grids import Share
from curator_flask.scoring.patterns import Overlap

MIN_CASES_FOR_A_PATTERN = 3
# A tag stands out when its share of wrong steps is at least this many times the model's share over the whole job.
NOTABLE_EXCESS = 1.5


def write_answer(result: JobResult, model: ModelResult) -> Answer:
    """Answer "Where are the wrong answers?"."""
    if result.is_pending:
        return Answer(_("That is not known until the review is finished."))
    if not model.graded:
        return Answer(_("Nothing was graded."))
    if model.correct == model.graded:
        return Answer(_("%(name)s gave no wrong answer.", name=model.name))
    wrong_by_step = [share.wrong for share in model.by_step.values()]
    worst_index = wrong_by_step.index(max(wrong_by_step))
    cause = _describe_likely_cause(result, model, worst_index, wrong_by_step[worst_index])
    return Answer(_locate(result, model, worst_index), [cause, *_describe_worst_tag(result, model)])


def _locate(result: JobResult, model: ModelResult, worst_index: int) -> str:
    """Say how many of a model's wrong answers are at the step that has the most."""
    wrong_by_step = [share.wrong for share in model.by_step.values()]
    wrong = sum(wrong_by_step)
    most = wrong_by_step[worst_index]
    values = {"name": model.name, "step": quote_names([result.step_names[worst_index]]), "count": figures.count(most)}
    if len(wrong_by_step) == 1:
        return ngettext("%(name)s gave %(num)s wrong answer.", "%(name)s gave %(num)s wrong answers.", wrong, **values)
    if wrong_by_step.count(most) > 1:
        return _(
            "No step stands out: %(step)s has %(count)s of the %(all)s wrong answers of %(name)s.",
            all=figures.count(wrong),
            **values,
        )
    return ngettext(
        "The step %(step)s has the one wrong answer of %(name)s.",
        "The step %(step)s has the most: %(count)s of the %(num)s wrong answers of %(name)s.",
        wrong,
        **values,
    )


def _describe_likely_cause(result: JobResult, model: ModelResult, step_index: int, wrong: int) -> str:
    """Say whether a model's `wrong` answers at one step point at the instruction or at the model."""
    errors_by_lane = result.evidence.slices.shared_errors
    if not _has_enough_failing_cases(result, model, step_index):
        return _("That is too few cases to show a pattern.")
    if model.id not in errors_by_lane:
        return _("It takes two fully measured models to tell whether the model or the instruction is the cause.")
    shared = errors_by_lane[model.id][step_index]
    count = figures.count(shared.wrong)
    is_mostly_shared = 2 * shared.wrong > wrong
    if is_mostly_shared and shared.overlap.is_beyond_chance():
        return _("Every model got %(count)s of those wrong, so check the instruction and the references.", count=count)
    if all(_does_badly_at(result, result.model(lane_id), step_index) for lane_id in errors_by_lane):
        return _("That step is a weak point of every model: the task may be hard, or the instruction unclear.")
    if is_mostly_shared:
        return _("Every model got %(count)s of those wrong, but that could be chance.", count=count)
    if 2 * shared.compared <= wrong:
        return _("The other models have no result for most of those, so the cause is unknown.")
    if not shared.wrong:
        return _("None of those was missed by every model, so the likely cause is the model, not the instruction.")
    return ngettext(
        "Only %(num)s of those was missed by every model, so the likely cause is the model, not the instruction.",
        "Only %(num)s of those were missed by every model, so the likely cause is the model, not the instruction.",
        shared.wrong,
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
    whole = slices.failing[model.id, Slice()]
    tagged = slices.failing[model.id, Slice(tag)]
    overlap = Overlap(cases=whole.graded, failed=whole.wrong, marked=tagged.graded, both=tagged.wrong)
    values = {
        "tag": quote_names([tag]),
        "wrong": figures.count(notable[tag].wrong),
        "graded": figures.count(notable[tag].graded),
    }
    if overlap.is_beyond_chance(tests=len(shares)):
        yield _("It does worse on cases tagged %(tag)s, with %(wrong)s of %(graded)s answers wrong.", **values)
    else:
        yield _("It may do worse on cases tagged %(tag)s, with %(wrong)s of %(graded)s answers wrong.", **values)
