"""Gives each of a job's models its figures for the summary, with what a reader must know to compare them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from curator_flask.i18n.translate import _, ngettext
from curator_flask.reports import decision, field_text, missing_step_text, rule_text, summaries
from curator_flask.reports.decision import Choice
from curator_flask.results.costs import forecasts
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.ranking import Standing
from curator_flask.scoring.rule import Condition
from curator_flask.scoring.states import UNENDED


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """One row of the ranking."""

    rank: int
    choice: Choice
    is_chosen: bool
    notes: list[str]


def describe_candidates(result: JobResult) -> list[Candidate]:
    """Return each model's figures, in ranking order."""
    candidates = []
    for rank, model in enumerate(result.models, 1):
        choice = decision.describe_choice(result, model)
        notes = list(_list_notes(result, model, choice))
        candidates.append(Candidate(rank=rank, choice=choice, is_chosen=model is result.named, notes=notes))
    return candidates


def explain_ranking(result: JobResult) -> Iterator[str]:
    """Yield the sentences under the ranking, which say what its order and its figures mean."""
    if result.has_only_answers:
        return
    yield _("Accuracy is the share of graded answers that were right. Each run of a step gives one answer.")
    if any(model.standing != Standing.MEASURED for model in result.models):
        yield _("Fully measured models come first.")
    if result.has_uneven_work:
        yield missing_step_text.describe_same_work(result)
    if result.dropped:
        yield _("A dropped model ran fewer cases, so its figures cannot be compared with the others'.")
    if any(result.card(model).gates for model in result.models):
        yield _("A hard gate is a check that no answer may ever break.")
        yield _("A model that broke a hard gate comes after those that broke none.")


def describe_rule(result: JobResult) -> list[str]:
    """Return each condition of the decision rule, without the name of its tag or its field."""
    return [
        _add_scope(condition, rule_text.describe_rule([_without_scope(condition)], result.repeats))
        for condition in result.evidence.rule
    ]


def describe_unmet_conditions(result: JobResult, model: ModelResult) -> Iterator[str]:
    """Say how a model fell short of the rule, without the name of any tag or field."""
    for finding in result.evidence.findings[model.id]:
        if not finding.is_met:
            unnamed = replace(finding, condition=_without_scope(finding.condition))
            yield _add_scope(finding.condition, rule_text.describe_unmet(unnamed, result.repeats))


def _without_scope(condition: Condition) -> Condition:
    return Condition(condition.key, condition.limit)


def _add_scope(condition: Condition, text: str) -> str:
    """Say that a text is about one field or one tag's cases, if its condition is."""
    if condition.field:
        return _("For one field of the answer – %(text)s", text=text)
    if condition.tag:
        return _("For one group of cases – %(text)s", text=text)
    return text


def _list_notes(result: JobResult, model: ModelResult, choice: Choice) -> Iterator[str]:
    if model.standing == Standing.FAILED:
        yield _("It failed.")
        return
    yield from _describe_standing(result, model)
    if choice.wording:
        yield f"{choice.wording}."
    yield from decision.describe_violations(result, model)
    if choice.missing:
        yield choice.missing
    if same_work := summaries.same_work_accuracy(result, model):
        yield _("On shared steps: %(figure)s", figure=same_work) + "."
    if on_peoples := field_text.format_on_peoples_references(result, model):
        yield _("On people's references: %(figure)s", figure=on_peoples) + "."
    if model.steps.answered and forecasts.forecast_month(result, model).cost_usd is None:
        yield _("Its cost is unknown.")


def _describe_standing(result: JobResult, model: ModelResult) -> Iterator[str]:
    """Say whether a model was measured in full, and if it was, how it fared on the rule."""
    if model.standing == Standing.DROPPED:
        yield ngettext("Dropped after %(num)s case.", "Dropped after %(num)s cases.", model.size.cases)
    elif model.state in UNENDED:
        yield _("It has not finished.")
    elif result.is_pending or result.has_only_answers:
        return
    elif model.standing == Standing.PARTIAL:
        yield _("It was only partly measured.")
    elif model.id in result.evidence.qualified:
        yield _("It meets the rule.")
    else:
        yield from describe_unmet_conditions(result, model)
