"""Says what a model's missing steps mean for the decision, and what to do about them."""

from collections.abc import Iterator

from curator_flask.i18n.translate import _, ngettext
from curator_flask.names import join_names
from curator_flask.results.grading_offers import OfferKind
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.ranking import OUT_OF_THE_RACE, Doubt, Standing
from curator_flask.scoring.states import UNENDED

MAX_MODELS_DESCRIBED = 2


def describe_count(result: JobResult, model: ModelResult) -> str:
    """Say how many steps a model is missing."""
    return ngettext(
        "%(name)s has no result for %(num)s step.",
        "%(name)s has no result for %(num)s steps.",
        result.missing_steps(model),
        name=model.name,
    )


def list_models_with_decisive_gaps(result: JobResult) -> list[ModelResult]:
    """Return the models that have ended with steps missing, where those steps could change the verdict."""
    ended = [model for model in result.models if model.state not in UNENDED and model.standing not in OUT_OF_THE_RACE]
    incomplete = [model for model in ended if result.missing_steps(model)]
    if result.evidence.rule:
        return [model for model in incomplete if _might_qualify(result, model)]
    if result.blocker:
        at_odds = [model for model in incomplete if model in (result.models[0], result.blocker)]
        return at_odds or incomplete
    if result.best and result.doubt in (None, Doubt.DROPPED):
        return []
    challengers = result.evidence.ranking.challengers
    return [model for model in incomplete if model.standing == result.models[0].standing or model.id in challengers]


def describe_gaps_and_remedies(result: JobResult, models: list[ModelResult]) -> Iterator[str]:
    """Say what these models lack, and how to get it."""
    if len(models) > MAX_MODELS_DESCRIBED:
        yield _("%(count)s models have steps with no result, which could change the decision.", count=len(models))
    else:
        yield from _describe_gaps(result, models)
    yield from _describe_remedies(result, models)


def _describe_gaps(result: JobResult, models: list[ModelResult]) -> Iterator[str]:
    for model in models:
        yield describe_count(result, model)
        if _has_only_final_gaps(model):
            yield _("It refused or failed at a step that has no reference, so Retry would change nothing.")
        elif model.standing == Standing.PARTIAL and model.id in result.evidence.ranking.challengers:
            yield _("It already has more right answers than %(name)s.", name=result.models[0].name)
    hopefuls = [model.name for model in models if not _has_only_final_gaps(model)]
    if hopefuls and result.evidence.rule:
        yield _("With those results, %(names)s might meet the rule.", names=join_names(hopefuls))


def _describe_remedies(result: JobResult, models: list[ModelResult]) -> Iterator[str]:
    if any(model.can_be_retried for model in models):
        yield _("Use Retry to finish the missing steps.")
    if not any(model.steps.grader_failures for model in models):
        return
    if any(offer.kind == OfferKind.FIELD for offer in result.grading_offers):
        yield _("Choose the field that holds the answer, so that every answer can be graded.")
    else:
        yield _("Regrade the job, or mark the answers that have no grade.")


def explain_blocked(result: JobResult, first: ModelResult, rival: ModelResult) -> str:
    """Say why the first in the ranking is not named best."""
    names = {"name": first.name, "rival": rival.name}
    card = result.card(first)
    if card.gates and not result.card(rival).gates:
        return _("%(name)s broke a hard gate. %(rival)s broke none, but was only partly measured.", **names)
    if card.unchecked:
        return _("%(name)s is first, but the hard gates could not check all of its steps.", name=first.name)
    if not _leads_with_gaps(result, first):
        return _("Whether %(name)s or %(rival)s is better depends on steps that have no result.", **names)
    return _(
        "%(name)s is first on the steps that all the measured models finished. But if its missing steps count as "
        "wrong, %(rival)s may be better.",
        **names,
    )


def describe_same_work(result: JobResult) -> str:
    """Say what the measured models were compared on, when that is less than each one's own work."""
    # Every measured model has the same number of graded steps here, so any one of them will do.
    share = next(iter(result.evidence.ranking.same_work.values())).share
    return ngettext(
        "The measured models did not all finish the same steps. They are ranked on shared steps: the %(num)s graded "
        "step that all of them finished.",
        "The measured models did not all finish the same steps. They are ranked on shared steps: the %(num)s graded "
        "steps that all of them finished.",
        share.graded,
    )


def _leads_with_gaps(result: JobResult, model: ModelResult) -> bool:
    """Return whether a model has missing steps, and no rival is ahead of it on the same work."""
    same_work = result.evidence.ranking.same_work
    most_right = max(work.share.correct for work in same_work.values())
    return bool(result.missing_steps(model)) and same_work[model.id].share.correct == most_right


def _has_only_final_gaps(model: ModelResult) -> bool:
    """Return whether a model's steps are missing only through its own refusals and failures, which Retry skips."""
    has_failed = model.steps.refused + model.steps.own_failures > 0
    return has_failed and not model.can_be_retried and not model.steps.grader_failures


def _might_qualify(result: JobResult, model: ModelResult) -> bool:
    findings = result.evidence.findings[model.id]
    return model.id not in result.evidence.qualified and all(finding.could_be_met for finding in findings)
