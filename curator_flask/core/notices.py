"""A result in words: who is best, and all that a reader must know before trusting the figures."""

from collections.abc import Iterator
from dataclasses import dataclass

from curator_flask.core import causes, figures
from curator_flask.core.language import _, ngettext
from curator_flask.core.results import JobResult, ModelResult
from curator_flask.scoring.ranking import UNSETTLED, Doubt, Standing
from curator_flask.scoring.states import JobState, LaneState


@dataclass(frozen=True)
class Notice:
    """About one model, or the whole job."""

    model: str | None
    text: str


def state_name(state: JobState | LaneState) -> str:
    names = {
        "queued": _("Queued"),
        "running": _("Running"),
        "paused": _("Paused"),
        "completed": _("Completed"),
        "awaiting_review": _("Awaiting review"),
        "interrupted": _("Interrupted"),
        "failed": _("Failed"),
    }
    return names[state]


def model_name(model: ModelResult) -> str:
    return _("%(name)s (demo)", name=model.name) if model.is_demo else model.name


def model_state(model: ModelResult) -> str:
    is_partial = model.standing == Standing.PARTIAL and model.state == LaneState.COMPLETED
    return _("Completed, partial") if is_partial else state_name(model.state)


def headline(result: JobResult) -> str:
    if not result.best:
        return f"{_('No best model.')} {why_no_best(result)}"
    name, doubt = model_name(result.best), why_provisional(result)
    best = _("Best model (provisional): %(name)s.", name=name) if doubt else _("Best model: %(name)s.", name=name)
    return " ".join(filter(None, [best, doubt, tie(result)]))


def size(result: JobResult) -> str:
    parts = [
        ngettext("%(count)s case", "%(count)s cases", result.case_count, count=figures.count(result.case_count)),
        ngettext("%(num)s step", "%(num)s steps", len(result.step_names)),
        ngettext("%(num)s model", "%(num)s models", len(result.models)),
    ]
    if result.repeats > 1:
        parts.append(_("%(count)s repeats", count=result.repeats))
    return " × ".join(parts)


def why_no_best(result: JobResult) -> str:
    first = result.models[0]
    if result.state == JobState.FAILED:
        return _("Every model failed.")
    if not first.gradable:
        return _("No case has a reference answer, so there is no accuracy to compare.")
    if not any(model.graded for model in result.models):
        return _("Nothing has been graded yet.") if result.state in UNSETTLED else _("Nothing was graded.")
    if any(model.correct for model in result.models):
        return _("The model in first place got nothing right, and those that did were not measured in full.")
    return _("No model has a right answer yet.") if result.state in UNSETTLED else _("No model got anything right.")


def why_provisional(result: JobResult) -> str | None:
    reasons = {
        Doubt.UNSETTLED: _("The job is not finished."),
        Doubt.PARTIAL: _("This model was only partly measured."),
        Doubt.CATCHABLE: _("Steps that were left ungraded could put another model first."),
    }
    return reasons[result.doubt] if result.best and result.doubt else None


def tie(result: JobResult) -> str | None:
    """Says so when accuracy did not decide the first place."""
    if not result.best or len(result.models) < 2:
        return None
    first, second = result.models[:2]
    if (first.standing, first.accuracy) != (second.standing, second.accuracy):
        return None
    if first.cost_nano == second.cost_nano:
        return _("%(name)s is as accurate, so duration decided.", name=second.name)
    if second.cost_nano is None:
        return _("%(name)s is as accurate, but its cost is unknown.", name=second.name)
    return _("%(name)s is as accurate, but costs more.", name=second.name)


def of_result(result: JobResult) -> list[Notice]:
    about_models = [Notice(model.name, text) for model in result.models for text in _about_model(model)]
    return [*about_models, *(Notice(None, text) for text in _about_job(result))]


def _about_job(result: JobResult) -> Iterator[str]:
    if len({model.concurrency for model in result.models}) > 1:
        each = ", ".join(f"{model.name}: {model.concurrency}" for model in result.models)
        yield _("Durations do not compare: the models made different numbers of calls at once (%(each)s).", each=each)
    if result.is_demo:
        yield _("Demo models are simple rules that see only the prompt. Their prices and speeds are fictional.")
    yield _("Costs are estimates in US dollars, from the tokens that each provider reported.")


def _about_model(model: ModelResult) -> Iterator[str]:
    if model.cause:
        yield model.cause
    if model.standing == Standing.PARTIAL and model.state not in (LaneState.QUEUED, LaneState.RUNNING):
        counts = {"graded": figures.count(model.graded), "gradable": figures.count(model.gradable)}
        yield _(
            "Partial: %(graded)s of %(gradable)s steps were graded, so it ranks below fully measured models.", **counts
        )
    for error in model.errors:
        cause = causes.describe(error.cause, error.example_detail)
        if cause != model.cause:
            errored = ngettext("%(num)s step ended in an error.", "%(num)s steps ended in an error.", error.count)
            yield f"{errored} {cause}"
    yield from _about_answers(model)
    if not model.has_price:
        yield _("Its price is unknown, so its cost is too.")
    elif unknown := model.calls.answers_without_cost:
        yield ngettext(
            "%(num)s answer came without token counts, so the cost is unknown.",
            "%(num)s answers came without token counts, so the cost is unknown.",
            unknown,
        )
    if unbilled := model.calls.possibly_billed:
        yield ngettext(
            "%(num)s call timed out, broke off or was lost in a crash. It may be billed, and is not in the cost.",
            "%(num)s calls timed out, broke off or were lost in a crash. They may be billed, and are not in the cost.",
            unbilled,
        )


def _about_answers(model: ModelResult) -> Iterator[str]:
    steps = model.steps
    if steps.cut_off:
        yield ngettext(
            "%(num)s answer was cut off, and graded as it stood.",
            "%(num)s answers were cut off, and graded as they stood.",
            steps.cut_off,
        )
    if steps.refused:
        yield ngettext(
            "%(num)s answer was a refusal, and graded as it stood.",
            "%(num)s answers were refusals, and graded as they stood.",
            steps.refused,
        )
    if steps.near_misses:
        yield ngettext(
            "%(num)s wrong answer differs only in accents, punctuation or emphasis.",
            "%(num)s wrong answers differ only in accents, punctuation or emphasis.",
            steps.near_misses,
        )
    if steps.among_several:
        yield ngettext(
            "%(num)s answer passed by listing the reference among other values.",
            "%(num)s answers passed by listing the reference among other values.",
            steps.among_several,
        )
    if steps.grader_failures:
        yield ngettext(
            "The grader failed on %(num)s answer, which is left out of accuracy.",
            "The grader failed on %(num)s answers, which are left out of accuracy.",
            steps.grader_failures,
        )
