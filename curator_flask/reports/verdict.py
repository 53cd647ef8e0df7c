"""The verdict: one model named, and why each of the others was not."""

from collections.abc import Iterator
from dataclasses import dataclass

from curator_flask.errors import quote_names
from curator_flask.grading import gate_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.names import join_names
from curator_flask.reports import missing_step_text, rule_text, summaries
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.ranking import UNSETTLED, Standing
from curator_flask.scoring.states import UNENDED, JobState


@dataclass(frozen=True)
class Verdict:
    """The model that is named, if any, and why. `to_retry` are the models whose Retry could change that."""

    title: str
    model: ModelResult | None
    is_provisional: bool
    sentences: list[str]
    to_retry: list[ModelResult]

    @property
    def text(self) -> str:
        title = _("%(title)s (provisional)", title=self.title) if self.is_provisional else self.title
        opening = f"{title}: {summaries.model_name(self.model)}." if self.model else f"{title}."
        return " ".join([opening, *self.sentences])


def write_verdict(result: JobResult) -> Verdict:
    model = result.named
    is_unsettled = result.state in UNSETTLED
    if result.evidence.rule and model:
        title = _("Recommended model")
        said = list(_recommended(result, model))
    elif result.evidence.rule:
        title = _("No model qualifies yet") if is_unsettled else _("No model qualifies")
        said = list(_none(result))
    elif model:
        title = _("Best model")
        said = list(_best(result, model))
    else:
        title = _("No best model yet") if result.blocker else _("No best model")
        said = [summaries.why_no_best(result)]
    incomplete = missing_step_text.models_that_matter(result)
    said += missing_step_text.of_verdict(result, incomplete)
    if model and (broken := gates_broken(result, model)):
        said.append(broken)
    if result.rule_changes:
        said.append(_("The rule was changed after the job started."))
    if result.selection.holdout:
        said.append(_("This job ran holdout cases only."))
    is_provisional = model is not None and (is_unsettled if result.evidence.rule else result.doubt is not None)
    return Verdict(title, model, is_provisional, said, to_retry=[each for each in incomplete if each.can_be_retried])


def explain_others(result: JobResult) -> dict[int, str]:
    """Why each model but the recommended one was passed over, by lane id."""
    others = [model for model in result.models if model is not result.recommended and result.evidence.rule]
    return {model.id: " ".join(_passed_over(result, model)) for model in others}


def gates_broken(result: JobResult, model: ModelResult) -> str | None:
    gates = result.card(model).gates
    names = quote_names(
        dict.fromkeys(gate_names.display_name(name) for (_step, name), _count in gates.most_common()), 5
    )
    sentence = ngettext(
        "%(name)s broke a hard gate once: %(gates)s.",
        "%(name)s broke a hard gate %(num)s times: %(gates)s.",
        gates.total(),
        name=model.name,
        gates=names,
    )
    return sentence if gates else None


def _best(result: JobResult, model: ModelResult) -> Iterator[str]:
    yield from filter(None, [summaries.why_provisional(result), summaries.tie(result)])
    if result.doubt is None and result.missing_steps(model):
        yield missing_step_text.count(result, model)
    breakers = [each for each in result.models if each.standing == model.standing and result.card(each).gates]
    if breakers and not result.card(model).gates:
        names = join_names([each.name for each in breakers])
        yield _("A model that broke a hard gate ranks below those that broke none: %(names)s.", names=names)


def _recommended(result: JobResult, model: ModelResult) -> Iterator[str]:
    findings = result.evidence.findings
    cards = result.evidence.worst_cards
    rivals = [cards[other] for other in result.evidence.qualified if other != model.id]
    cost = cards[model.id].cost_per_success()
    costs = [rival.cost_per_success() for rival in rivals]
    if not rivals:
        yield _("It is the only model that meets the rule.") if result.models[1:] else _("It meets the rule.")
    elif cost is None:
        yield _("Several models meet the rule. No cost per success can be worked out, so speed decided.")
    elif cost in costs:
        yield _("Several models meet the rule at the same cost per success, so speed decided.")
    elif None in costs:
        yield _("Of the models that meet the rule and have a known cost, it costs the least for each case got right.")
    else:
        yield _(
            "Of the %(count)s models that meet the rule, it costs the least for each case got right.",
            count=len(rivals) + 1,
        )
    if result.missing_steps(model):
        yield missing_step_text.count(result, model)
        yield _("It meets the rule even with every missing step counted as wrong.")
    for finding in findings[model.id]:
        if finding.is_unconfirmed:
            yield ngettext(
                "%(figure)s is met, not confirmed: the rule asks for %(limit)s, and the one case behind it allows "
                "anything from %(interval)s.",
                "%(figure)s is met, not confirmed: the rule asks for %(limit)s, and the %(num)s cases behind it allow "
                "anything from %(interval)s.",
                finding.cases,
                figure=rule_text.subject(finding.condition, result.repeats),
                limit=rule_text.limit(finding.condition),
                interval=figures.interval(finding.interval),
            )
    if not any(each.key.is_minimum for each in result.evidence.rule):
        yield _("The rule sets no minimum for quality, so this does not say that its answers are good enough.")
    if result.state in UNSETTLED:
        yield _unsettled(result)


def _none(result: JobResult) -> Iterator[str]:
    if result.state in UNSETTLED:
        yield _unsettled(result)
    elif result.best is None and result.blocker is None:
        yield summaries.why_no_best(result)
    else:
        first = result.models[0]
        yield _("No fully measured model meets every condition of the rule.")
        yield _("The first in the ranking is %(name)s.", name=first.name)
        yield from _passed_over(result, first)


def _unsettled(result: JobResult) -> str:
    is_reviewed = result.state == JobState.AWAITING_REVIEW
    return _("The review is not finished.") if is_reviewed else _("The job is not finished.")


def _passed_over(result: JobResult, model: ModelResult) -> Iterator[str]:
    if model.standing == Standing.FAILED:
        yield _("It failed.")
        return
    if model.standing == Standing.PARTIAL:
        yield _("It has not finished.") if model.state in UNENDED else _("It was only partly measured.")
    unmet = [each for each in result.evidence.findings[model.id] if not each.is_met]
    yield from (rule_text.miss(each, result.repeats) for each in unmet)
    if model.graded and not model.correct and not unmet:
        yield _("It got nothing right.")
    if model.id not in result.evidence.qualified or result.recommended is None:
        return
    costs = [result.evidence.worst_cards[each.id].cost_per_success() for each in (model, result.recommended)]
    if costs[0] == costs[1]:
        yield _("It meets the rule too, and is no cheaper or faster.")
    elif costs[0] is None:
        yield _("It meets the rule too, but its cost per success is unknown.")
    else:
        own_cost, chosen_cost = (figures.dollars(cost, costs) for cost in costs)
        yield _(
            "It meets the rule too, but a success costs %(own)s, against %(other)s.", own=own_cost, other=chosen_cost
        )
