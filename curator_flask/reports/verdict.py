"""Puts the choice of model into words: which one won, and why each of the others did not.

Nothing is chosen here. `curator_flask.results.evidence` chooses the best model and the recommended one, by the order
of `curator_flask.scoring.ranking` and the rule of `curator_flask.scoring.rule`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from curator_flask.errors import quote_names
from curator_flask.grading import gate_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.names import join_names
from curator_flask.reports import candidate_text, field_text, missing_step_text, rule_text, screening_text, summaries
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.ranking import UNSETTLED, Standing
from curator_flask.scoring.screening import DropKind
from curator_flask.scoring.states import UNENDED

MAX_GATES_NAMED = 5


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """The model that is named, if any, and why. Only its `reasons` are sure to name no tag, field or gate."""

    title: str
    model: ModelResult | None = None
    is_provisional: bool = False
    reasons: list[str]
    shortfall: list[str] = field(default_factory=list)  # How the first in the ranking misses a rule that none meets.
    warnings: list[str] = field(default_factory=list)  # What must be known before acting on it.
    remarks: list[str] = field(default_factory=list)
    to_retry: list[ModelResult] = field(default_factory=list)  # The models whose Retry could change it.

    @property
    def full_title(self) -> str:
        return _("%(title)s (provisional)", title=self.title) if self.is_provisional else self.title

    @property
    def text(self) -> str:
        """The whole verdict as one paragraph."""
        opening = f"{self.full_title}: {_name_in_full(self.model)}." if self.model else f"{self.full_title}."
        return " ".join([opening, *self.reasons, *self.shortfall, *self.warnings, *self.remarks])


def write_verdict(result: JobResult) -> Verdict:
    """Announce the winner, which is `result.named`, or say why there is none."""
    if result.has_only_answers:
        sentence = _("No case has a reference answer, so there is no accuracy to compare, and no model is ranked.")
        return Verdict(title=_("No best model yet"), reasons=[sentence])
    winner = result.named
    has_rule = bool(result.evidence.rule)
    is_unsettled = result.state in UNSETTLED
    shortfall = []
    if has_rule and winner:
        title = _("Recommended model")
        reasons = list(_explain_recommended(result, winner))
    elif has_rule:
        title = _("No model qualifies yet") if is_unsettled else _("No model qualifies")
        reasons = [_explain_no_qualifier(result)]
        if result.models[0].standing == Standing.MEASURED and not result.is_pending:
            first = result.models[0]
            shortfall = [_("The first in the ranking is %(name)s.", name=first.name)]
            shortfall += _explain_passed_over(result, first)
    elif winner:
        title = _("Best model")
        reasons = list(_explain_best(result, winner))
    else:
        title = _("No best model yet") if result.blocker else _("No best model")
        reasons = [summaries.explain_no_best(result)]
    is_in_doubt = is_unsettled if has_rule else result.doubt is not None
    awaits_more = bool(result.by_field.unbuilt_references or result.wrongly_dropped)
    incomplete = missing_step_text.list_models_with_decisive_gaps(result)
    return Verdict(
        title=title,
        model=winner,
        is_provisional=winner is not None and (is_in_doubt or awaits_more),
        reasons=reasons,
        shortfall=shortfall,
        warnings=list(_list_warnings(result, winner, incomplete)),
        remarks=list(_list_remarks(result, winner)) if winner else [],
        to_retry=[model for model in incomplete if model.can_be_retried] + result.wrongly_dropped,
    )


def _name_in_full(model: ModelResult) -> str:
    """Name a model, and for a mix the model of each step."""
    steps = "; ".join(f"{step}: {name}" for step, name in model.step_models)
    return f"{summaries.model_name(model)} ({steps})" if steps else summaries.model_name(model)


def _list_warnings(result: JobResult, winner: ModelResult | None, incomplete: list[ModelResult]) -> Iterator[str]:
    yield from screening_text.warn_of_wrong_drops(result)
    if winner:
        yield from candidate_text.warn_of_picking_a_wording(result, winner)
    yield from field_text.describe_references(result.by_field)
    yield from field_text.describe_on_peoples_references(result, winner)
    yield from missing_step_text.describe_gaps_and_remedies(result, incomplete)
    if result.grading_offers:
        yield _("Some answers may have been graded on their form rather than their content, so accuracy may be off.")
    if winner and result.card(winner).gates:
        yield ngettext(
            "%(name)s broke a hard gate once: %(gates)s.",
            "%(name)s broke a hard gate %(num)s times: %(gates)s.",
            result.card(winner).gates.total(),
            name=winner.name,
            gates=list_broken_gates(result, winner),
        )
    if winner and winner.retirement:
        yield winner.retirement.describe()
    if result.rule_changes:
        yield _("The rule was changed after the job started.")


def _list_remarks(result: JobResult, winner: ModelResult) -> Iterator[str]:
    for finding in result.evidence.findings[winner.id]:
        if finding.is_unconfirmed:
            yield ngettext(
                "%(figure)s: the rule asks for %(limit)s, and with %(num)s case the true figure could be %(interval)s.",
                "%(figure)s: the rule asks for %(limit)s, and with %(num)s cases the true figure could be "
                "%(interval)s.",
                finding.cases,
                figure=rule_text.name_condition(finding.condition, result.repeats),
                limit=rule_text.describe_limit(finding.condition),
                interval=figures.interval(finding.interval),
            )
    yield from candidate_text.describe_effects(result, winner)
    if result.selection.holdout:
        yield _("This job ran holdout cases only.")


def explain_others(result: JobResult) -> dict[int, str]:
    """Say why each model but the recommended one was passed over, by lane id. Without a rule there is nothing.

    The models that screening dropped are left to `screening_text`.
    """
    if not result.evidence.rule:
        return {}
    passed_over = [model for model in result.models if model is not result.recommended and model not in result.dropped]
    return {model.id: " ".join(_explain_passed_over(result, model)) for model in passed_over}


def list_broken_gates(result: JobResult, model: ModelResult) -> str:
    """Name the hard gates that a model broke, commonest first."""
    gates = result.card(model).gates
    distinct_names = dict.fromkeys(gate_names.display_name(name) for (_step, name), _count in gates.most_common())
    return quote_names(distinct_names, MAX_GATES_NAMED)


def _explain_best(result: JobResult, model: ModelResult) -> Iterator[str]:
    """Say what qualifies the best model's place: a doubt, a tie, or a rival's broken gate."""
    yield from filter(None, [summaries.explain_provisional(result), summaries.explain_tie(result)])
    breakers = [rival for rival in result.models if rival.standing == model.standing and result.card(rival).gates]
    if breakers and not result.card(model).gates:
        names = join_names([rival.name for rival in breakers])
        yield _("A model that broke a hard gate ranks below those that broke none: %(names)s.", names=names)


def is_decided_by_accuracy(result: JobResult) -> bool:
    """Return whether a model is named for having the highest accuracy, with no rule and no tie to break."""
    winner = result.named
    if winner is None or result.evidence.rule or summaries.explain_tie(result):
        return False
    return all((rival.accuracy or 0) <= (winner.accuracy or 0) for rival in result.models)


def _explain_recommended(result: JobResult, model: ModelResult) -> Iterator[str]:
    yield _explain_what_decided(result, model)
    if result.fix_cost_nano and len(result.evidence.qualified) > 1:
        yield _("That leaves out the cost of corrections.")
    if result.missing_steps(model):
        yield _("It meets the rule even with its missing answers counted as wrong.")
    if not any(condition.key.is_minimum for condition in result.evidence.rule):
        yield _("The rule sets no minimum for quality, so this does not say that its answers are good enough.")
    if result.state in UNSETTLED:
        yield summaries.describe_unsettled(result)


def _explain_what_decided(result: JobResult, model: ModelResult) -> str:
    """Say what put the recommended model ahead of the others that meet the rule."""
    cards = result.evidence.worst_cards
    cost = cards[model.id].cost_per_success()
    rival_costs = [cards[lane_id].cost_per_success() for lane_id in result.evidence.qualified if lane_id != model.id]
    if not rival_costs and any(drop.reason.kind == DropKind.COSTS_MORE for drop in result.evidence.drops.values()):
        return _("It meets the rule. The other models miss it, or clearly cost more per fully right case.")
    if not rival_costs:
        return _("It is the only model that meets the rule.") if len(result.models) > 1 else _("It meets the rule.")
    if cost is None:
        return _("Several models meet the rule. Their cost per fully right case is unknown, so speed decided.")
    if cost in rival_costs:
        return _("Several models meet the rule at the same cost per fully right case, so speed decided.")
    if None in rival_costs:
        return _("Of the models that meet the rule and have a known cost, it costs the least per fully right case.")
    return _(
        "%(count)s models meet the rule. This one gives right results for the least money.",
        count=len(rival_costs) + 1,
    )


def _explain_no_qualifier(result: JobResult) -> str:
    if result.state in UNSETTLED:
        return summaries.describe_unsettled(result)
    if result.dropped and not result.has_a_measured_model and not result.wrongly_dropped:
        return screening_text.summarise(result)
    if result.best is None and result.blocker is None:
        return summaries.explain_no_best(result)
    if all(model.standing == Standing.MEASURED for model in result.models):
        return _("No model meets the rule.")
    return _("No fully measured model meets every condition of the rule.")


def _explain_passed_over(result: JobResult, model: ModelResult) -> Iterator[str]:
    if model.standing == Standing.FAILED:
        yield _("It failed.")
        return
    if model.standing == Standing.PARTIAL:
        yield _("It has not finished.") if model.state in UNENDED else _("It was only partly measured.")
    unmet = [finding for finding in result.evidence.findings[model.id] if not finding.is_met]
    for finding in unmet:
        yield rule_text.describe_unmet(finding, result.repeats)
    if model.graded and not model.correct and not unmet:
        yield _("It got nothing right.")
    if model.id in result.evidence.qualified and result.recommended is not None:
        yield _compare_with_recommended(result, model, result.recommended)


def _compare_with_recommended(result: JobResult, model: ModelResult, recommended: ModelResult) -> str:
    """Say why a model that also meets the rule was not recommended."""
    cost = result.evidence.worst_cards[model.id].cost_per_success()
    recommended_cost = result.evidence.worst_cards[recommended.id].cost_per_success()
    if cost == recommended_cost:
        return _("It meets the rule too, and is no cheaper or faster.")
    if cost is None:
        return _("It meets the rule too, but its cost per fully right case is unknown.")
    both_costs = [cost, recommended_cost]
    return _(
        "It meets the rule too, but a fully right case costs %(own)s, against %(other)s.",
        own=figures.dollars(cost, both_costs),
        other=figures.dollars(recommended_cost, both_costs),
    )
