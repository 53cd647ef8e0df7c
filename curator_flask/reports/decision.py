"""Writes the decision that opens the result page, the Excel report, the terminal's result and the shared summary.

It has only texts, and names no tag, field or gate, so it may be shown to someone with no account.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, local_number, ngettext
from curator_flask.reports import candidate_text, certainty, cost_text, summaries, verdict
from curator_flask.reports.certainty import Certainty
from curator_flask.reports.verdict import Verdict
from curator_flask.results.costs import forecasts
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult, StepModel
from curator_flask.scoring.ranking import Standing
from curator_flask.scoring.states import UNENDED


@dataclass(frozen=True, kw_only=True)
class Choice:
    """One model, or one mix of models, with the figures that decide. A text that does not apply is empty."""

    lane_id: int
    name: str
    step_models: list[StepModel]  # Empty unless it is a mix.
    wording: str  # Says which steps it asks in its own words.
    accuracy: str
    accuracy_basis: str  # The counts behind the accuracy.
    missing: str  # Says how many answers the accuracy leaves out.
    cost: str
    converted_cost: str  # In the second currency.
    cost_basis: str
    cost_with_fixes: str


@dataclass(frozen=True)
class Alternative:
    """The next best choice, or the first in the ranking where no model is chosen."""

    title: str
    choice: Choice
    sentences: list[str]


@dataclass(frozen=True, kw_only=True)
class Decision:
    """Which model to use and why, how sure that is, and what to use otherwise."""

    title: str
    chosen: Choice | None
    is_provisional: bool
    is_by_accuracy: bool  # Whether accuracy alone decided.
    reasons: list[str]
    cost_title: str  # Says whether the costs are a month's, or those of 1,000 cases.
    certainty: Certainty | None
    alternative: Alternative | None


def write_decision(result: JobResult, announced: Verdict) -> Decision:
    """Add the figures, the certainty and the next best choice to the verdict that was announced."""
    model = announced.model
    if model:
        sureness: Certainty | None = certainty.assess_choice(result, model, announced.is_provisional)
    else:
        sureness = certainty.assess_no_qualifier(result)
    return Decision(
        title=announced.title,
        chosen=describe_choice(result, model) if model else None,
        is_provisional=announced.is_provisional,
        is_by_accuracy=verdict.is_decided_by_accuracy(result),
        reasons=announced.reasons,
        cost_title=cost_text.name_cost(result),
        certainty=sureness,
        alternative=_describe_alternative(result),
    )


def describe_choice(result: JobResult, model: ModelResult) -> Choice:
    month = forecasts.forecast_month(result, model)
    return Choice(
        lane_id=model.id,
        name=summaries.model_name(model),
        step_models=model.step_models,
        wording=candidate_text.describe_wording(model) or "",
        accuracy=summaries.format_accuracy(model),
        accuracy_basis=_describe_accuracy_basis(model),
        missing=_describe_missing(result, model),
        cost=figures.forecast(month.cost_usd),
        converted_cost=cost_text.format_converted(result, month.cost_usd),
        cost_basis=cost_text.describe_basis(result, model),
        cost_with_fixes=_describe_cost_with_fixes(month.with_fixes_usd),
    )


def describe_violations(result: JobResult, model: ModelResult) -> Iterator[str]:
    """Say how often a model broke a hard gate, if it did, without naming the gate."""
    if violations := result.card(model).gates.total():
        yield ngettext("It broke a hard gate once.", "It broke a hard gate %(num)s times.", violations)


def list_facts(result: JobResult) -> Iterator[tuple[str, str]]:
    """Yield the decision as labelled lines, for a sheet or a terminal. With the verdict's cautions, it is private."""
    announced = verdict.write_verdict(result)
    decision = write_decision(result, announced)
    if decision.chosen:
        yield announced.full_title, decision.chosen.name
        yield from _list_figures(decision.chosen, decision.cost_title)
    else:
        yield _("Decision"), decision.title
    if decision.reasons:
        yield _("Why"), " ".join(decision.reasons)
    if decision.certainty:
        yield _("How sure is this?"), decision.certainty.text
    if announced.warnings:
        yield _("Take care"), " ".join(announced.warnings)
    if alternative := decision.alternative:
        figures_text = (f"{label}: {text}." for label, text in _list_figures(alternative.choice, decision.cost_title))
        sentences = [f"{alternative.choice.name}.", *figures_text, *alternative.sentences]
        if not decision.chosen:
            sentences.append(verdict.explain_others(result).get(alternative.choice.lane_id, ""))
        yield alternative.title, " ".join(filter(None, sentences))
    if announced.remarks:
        yield _("Good to know"), " ".join(announced.remarks)
    if assumptions := list(cost_text.list_assumptions(result)):
        yield _("About the costs"), " ".join(assumptions)


def _list_figures(choice: Choice, cost_title: str) -> Iterator[tuple[str, str]]:
    for step, model in choice.step_models:
        yield _("Step %(name)s", name=step), model
    yield _("Accuracy"), _add_notes(choice.accuracy, choice.accuracy_basis, choice.missing.removesuffix("."))
    cost = f"{choice.cost} = {choice.converted_cost}" if choice.converted_cost else choice.cost
    yield cost_title, _add_notes(cost, choice.cost_basis, choice.cost_with_fixes)


def _add_notes(figure: str, *notes: str) -> str:
    return f"{figure} ({'; '.join(filter(None, notes))})" if any(notes) else figure


def _describe_accuracy_basis(model: ModelResult) -> str:
    if model.is_pending or not model.graded:
        return ""
    return ngettext(
        "%(correct)s of %(num)s answer",
        "%(correct)s of %(num)s answers",
        model.graded,
        correct=figures.count(model.correct),
    )


def _describe_missing(result: JobResult, model: ModelResult) -> str:
    missing = result.missing_steps(model)
    if not missing or model.state in UNENDED:
        return ""
    return ngettext("%(num)s answer is missing.", "%(num)s answers are missing.", missing)


def _describe_cost_with_fixes(total_usd: float | None) -> str:
    return "" if total_usd is None else _("%(cost)s with the cost of corrections", cost=figures.forecast(total_usd))


def _describe_alternative(result: JobResult) -> Alternative | None:
    """Return the model that a reader would ask about next. Only a fully measured one is offered."""
    chosen = result.named
    rivals = [model for model in result.models if model is not chosen and model.standing == Standing.MEASURED]
    if not rivals or result.is_pending or result.has_only_answers:
        return None
    if chosen is None:
        title = _("First in the ranking, but not recommended") if result.evidence.rule else _("First in the ranking")
        return Alternative(title, describe_choice(result, rivals[0]), [])
    next_id = result.evidence.next_recommended
    rival = result.model(next_id) if next_id else rivals[0]
    sentences = [*_compare_costs(result, chosen, rival), *_compare_accuracies(result, chosen, rival)]
    sentences += describe_violations(result, rival)
    if result.evidence.rule:
        sentences.append(_describe_fit(result, rival))
    return Alternative(_("Next best choice"), describe_choice(result, rival), sentences)


def _describe_fit(result: JobResult, rival: ModelResult) -> str:
    findings = result.evidence.findings[rival.id]
    if rival.id in result.evidence.qualified:
        if any(finding.is_unconfirmed for finding in findings):
            return _("It meets the rule here, but may fall below it.")
        return _("It also meets the rule.")
    if not rival.correct:
        return _("It got nothing right.")
    unmet = [finding for finding in findings if not finding.is_met]
    if all(finding.is_unknown for finding in unmet):
        return _("A figure that the rule needs is unknown, so it could not be checked.")
    if all(finding.could_be_met for finding in unmet):
        return _("It might meet the rule, but answers are missing.")
    return _("It does not meet the rule.")


def _compare_costs(result: JobResult, chosen: ModelResult, rival: ModelResult) -> Iterator[str]:
    month = forecasts.forecast_month(result, chosen)
    rival_month = forecasts.forecast_month(result, rival)
    if month.cost_usd is None or rival_month.cost_usd is None:
        return
    yield cost_text.describe_difference(result, rival_month.cost_usd, month.cost_usd)
    if month.with_fixes_usd is None or rival_month.with_fixes_usd is None:
        return
    # Fixing its failed cases can cost more than a cheaper model saves.
    extra_usd = cost_text.subtract(rival_month.with_fixes_usd, month.with_fixes_usd)
    if extra_usd and extra_usd * cost_text.subtract(rival_month.cost_usd, month.cost_usd) <= 0:
        amount = cost_text.format_gap(result, rival_month.with_fixes_usd, month.with_fixes_usd)
        if extra_usd > 0:
            yield _("Counting corrections, though, it costs an extra %(amount)s.", amount=amount)
        else:
            yield _("Counting corrections, though, it saves %(amount)s.", amount=amount)


def _compare_accuracies(result: JobResult, chosen: ModelResult, rival: ModelResult) -> Iterator[str]:
    """Say how many points of accuracy the rival gains or loses, on the steps that every measured model finished."""
    test = result.evidence.whole.against(chosen.id).get(rival.id)
    work = result.same_work(chosen)
    rival_work = result.same_work(rival)
    if not (test and work and rival_work and work.share.graded):
        return
    more_right = rival_work.share.correct - work.share.correct
    # The difference between the two percentages as they are shown, so that a reader's own sum agrees with it.
    gap = abs(figures.round_percent(*rival_work.share) - figures.round_percent(*work.share))
    points = local_number(str(gap))
    if not gap:
        difference = _("It has about the same accuracy") if more_right else _("It has the same accuracy")
    elif more_right > 0:
        difference = _("It gains %(points)s points of accuracy", points=points)
    else:
        difference = _("It loses %(points)s points of accuracy", points=points)
    if result.has_uneven_work:
        difference = _("%(difference)s on shared steps", difference=difference)
    if not gap:
        yield _("%(difference)s in this job.", difference=difference)
    elif test.lead * more_right < 0:  # The test is from the chosen model's side.
        yield _("%(difference)s: too much to be luck.", difference=difference)
    elif test.rests_on_missing_steps:
        yield _("%(difference)s, but the missing answers could change that.", difference=difference)
    else:
        yield _("%(difference)s, which may be only luck.", difference=difference)
