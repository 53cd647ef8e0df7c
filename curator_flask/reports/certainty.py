"""Says how sure a decision is, from the paired tests and the intervals. It names no tag, field or gate."""

from collections.abc import Iterator
from dataclasses import dataclass

from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.reports import cost_text, evidence_text, lead_text, summaries
from curator_flask.results.costs import forecasts
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.ranking import UNSETTLED, Standing
from curator_flask.scoring.rule import Finding


@dataclass(frozen=True)
class Certainty:
    """A conclusion in a few words, and the sentences behind it."""

    conclusion: str
    sentences: list[str]
    is_sure: bool | None = None  # Whether the chosen model can be relied on. None where no model is chosen.

    @property
    def text(self) -> str:
        return " ".join([self.conclusion, *self.sentences])


def assess_choice(result: JobResult, model: ModelResult, is_provisional: bool) -> Certainty:
    """Say how sure the choice of this model is. Under a rule, what matters most is whether it surely meets it."""
    has_minimum = any(condition.key.is_minimum for condition in result.evidence.rule)
    if is_provisional:
        conclusion, is_sure = _("This could still change."), False
    elif evidence_text.has_too_few_cases(result.card(model)):
        conclusion, is_sure = _("There are too few cases to decide on."), False
    elif has_minimum:
        conclusion, is_sure = _conclude_on_rule(result, model)
    else:
        conclusion, is_sure = _conclude_on_lead(result, model)
    # The range comes before any rival is named, or it would be read as the rival's.
    sentences = [*_describe_range(result, model), *_describe_rivals(result, model)]
    return Certainty(conclusion, [*sentences, *lead_text.describe_dearer_rival(result)], is_sure)


def assess_no_qualifier(result: JobResult) -> Certainty | None:
    """Say how sure it is that no model meets the rule. Return None while there is nothing to go by."""
    measured = [model for model in result.models if model.standing == Standing.MEASURED and model.graded]
    if not result.evidence.rule or not measured or result.state in UNSETTLED:
        return None
    if any(model.standing in (Standing.PARTIAL, Standing.FAILED) for model in result.models) or result.wrongly_dropped:
        return Certainty(_("This could still change."), [_("Not every model was measured in full.")])
    unmet = {model.id: [each for each in result.evidence.findings[model.id] if not each.is_met] for model in measured}
    if all(any(map(_is_clearly_missed, findings)) for findings in unmet.values()):
        sentence = _("Each model is too far below the rule for bad luck to explain it.")
        return Certainty(_("They are clearly not good enough."), [sentence])
    # A model that got nothing right never qualifies, whatever its other figures are.
    contenders = [model for model in measured if model.correct]
    if not contenders:
        return None
    if any(all(finding.is_unknown for finding in unmet[model.id]) for model in contenders):
        return Certainty(_("Not certain."), [_("A figure that the rule needs is unknown, so it could not be checked.")])
    for model in contenders:
        if all(map(_is_within_reach, unmet[model.id])):
            sentence = _("%(name)s misses the rule here, but might meet it with more answers.", name=model.name)
            return Certainty(_("Not certain."), [sentence])
    return Certainty(_("Every model missed the rule on these cases."), [_("Another run could give other figures.")])


def _is_clearly_missed(finding: Finding) -> bool:
    """Return whether a minimum lies above its figure's whole interval, even with every missing step right."""
    interval = finding.at_best.interval
    return finding.condition.key.is_minimum and interval is not None and interval.high < finding.condition.limit


def _is_within_reach(finding: Finding) -> bool:
    has_interval = finding.condition.key.is_minimum and finding.at_best.interval is not None
    return finding.could_be_met or (has_interval and not _is_clearly_missed(finding))


def _conclude_on_rule(result: JobResult, model: ModelResult) -> tuple[str, bool]:
    minimums = [finding for finding in result.evidence.findings[model.id] if finding.condition.key.is_minimum]
    if any(finding.is_unconfirmed or finding.interval is None for finding in minimums):
        return _("Not certain: it may fall below the rule's minimum."), False
    if len(minimums) < len(result.evidence.rule):  # A maximum has no interval to be sure by.
        return _("Its quality is clearly good enough. It met the rule's other limits in this job."), True
    return _("It is clearly good enough for the rule."), True


def _conclude_on_lead(result: JobResult, model: ModelResult) -> tuple[str, bool]:
    rivals = lead_text.group_rivals(result, model)
    if rivals.better:
        return _("Another model is more accurate."), False
    if rivals.unclear:
        is_first = model is result.models[0]
        return _("The lead is not clear.") if is_first else _("It has no clear lead in accuracy."), False
    if lead_text.has_outlasted_every_rival(result) or 0 < len(rivals.worse) == len(result.models) - 1:
        return _("The lead is clear."), True
    if rivals.worse:
        return _("The lead is clear among the fully measured models."), True
    return _("No lead was tested."), False


def _describe_rivals(result: JobResult, model: ModelResult) -> Iterator[str]:
    """Say the least favourable thing that the tests show of a model, and name the rival that a reader would want."""
    rivals = lead_text.group_rivals(result, model)
    if rivals.better:
        yield _describe_better(result, rivals.better[0])
    elif rivals.ahead_but_incomplete:
        yield _(
            "%(name)s did better, though some of its answers are missing.", name=rivals.ahead_but_incomplete[0].name
        )
    elif lead_text.rests_on_missing_steps(result, model):
        yield _("Answers are missing, and they could close the gap.")
    elif rivals.unclear:
        yield ngettext(
            "These cases cannot tell it apart from %(num)s other model.",
            "These cases cannot tell it apart from %(num)s other models.",
            len(rivals.unclear),
        )
        yield from _name_cheapest(result, model, rivals.unclear)
    elif rivals.worse:
        yield _("It is clearly more accurate than every model that it was compared with.")
    else:
        yield lead_text.explain_no_test(result)


def _describe_better(result: JobResult, rival: ModelResult) -> str:
    values = {"name": rival.name, "accuracy": summaries.format_accuracy(rival)}
    usd = forecasts.forecast_month(result, rival).cost_usd
    if usd is None:
        return _("%(name)s is clearly more accurate (%(accuracy)s).", **values)
    cost = cost_text.format_for_volume(result, usd)
    return _("%(name)s is clearly more accurate (%(accuracy)s), and costs %(cost)s.", cost=cost, **values)


def _name_cheapest(result: JobResult, model: ModelResult, close: list[ModelResult]) -> Iterator[str]:
    """Name the cheapest of several close rivals, if it is cheaper than the model. A rule has weighed costs already."""
    costs = {each.id: forecasts.forecast_month(result, each).cost_usd for each in (model, *close)}
    if result.evidence.rule or len(close) < 2 or None in costs.values():
        return
    cheapest = result.model(cost_text.find_cheapest(costs) or model.id)
    usd = costs[cheapest.id]
    if cheapest is model or usd is None:
        return
    yield _(
        "The cheapest of them is %(name)s (%(accuracy)s), at %(cost)s.",
        name=cheapest.name,
        accuracy=summaries.format_accuracy(cheapest),
        cost=cost_text.format_for_volume(result, usd),
    )


def _describe_range(result: JobResult, model: ModelResult) -> Iterator[str]:
    interval = result.card(model).accuracy.interval
    if interval is not None:
        yield _("On new cases, its accuracy will probably be %(interval)s.", interval=figures.interval(interval))
