"""Puts into words what each model would cost a month, or for 1,000 cases where no volume is given."""

from collections.abc import Iterator

from curator_flask.i18n import figures, lane_names
from curator_flask.i18n.translate import _, ngettext
from curator_flask.providers.prices import to_usd
from curator_flask.reports import summaries
from curator_flask.reports.answer_parts import Answer, ModelRow, ModelTable
from curator_flask.results.costs import forecasts
from curator_flask.results.costs.currency import Currency
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.ranking import Standing


def name_cost(result: JobResult) -> str:
    if result.monthly_volume:
        return _("Monthly cost")
    return _("Cost of %(volume)s cases", volume=figures.count(forecasts.SAMPLE_VOLUME))


def describe_basis(result: JobResult, model: ModelResult) -> str:
    """Say in a few words what kind of figure a model's forecast is."""
    if forecasts.forecast_month(result, model).cost_usd is None:
        return _("unknown")
    if model.is_demo:
        kind = _("invented demo price")
    elif model.is_recorded:
        kind = _("from recorded costs")
    else:
        kind = _("estimated")
    if not result.monthly_volume:
        return kind
    return ngettext("%(kind)s, for %(num)s case", "%(kind)s, for %(num)s cases", result.monthly_volume, kind=kind)


def format_converted(result: JobResult, usd: float | None) -> str:
    """Format a forecast in the second currency. It is empty if there is none, or the amount is unknown."""
    if result.currency is None or usd is None:
        return ""
    return figures.converted_forecast(usd, result.currency.rate, result.currency.code)


def format_in_both(result: JobResult, usd: float | None) -> str:
    """Format a forecast in dollars, and in the second currency if there is one: "$100 (R$540)"."""
    converted = format_converted(result, usd)
    return f"{figures.forecast(usd)} ({converted})" if converted else figures.forecast(usd)


def format_for_volume(result: JobResult, usd: float) -> str:
    """Format a forecast with what it pays for: "$100 a month"."""
    return _add_volume(result, format_in_both(result, usd))


def format_gap(result: JobResult, usd: float, against_usd: float) -> str:
    """Format how far apart two forecasts are. In each currency, that is the gap between the figures as shown."""
    amount = figures.forecast(abs(subtract(usd, against_usd)))
    currency = result.currency
    converted = figures.converted_gap(usd, against_usd, currency.rate, currency.code) if currency else ""
    return _add_volume(result, f"{amount} ({converted})" if converted else amount)


def _add_volume(result: JobResult, amount: str) -> str:
    if result.monthly_volume:
        return _("%(amount)s a month", amount=amount)
    return _("%(amount)s per %(volume)s cases", amount=amount, volume=figures.count(forecasts.SAMPLE_VOLUME))


def describe_rate(currency: Currency) -> str:
    return _(
        "Exchange rate: US$1 = %(rate)s, entered on %(day)s.",
        rate=figures.add_currency_symbol(figures.exact_money(currency.rate), currency.code),
        day=figures.day(currency.set_at.isoformat()),
    )


def subtract(usd: float, against_usd: float) -> float:
    """Return the difference between two forecasts as they are shown, so that a reader's own sum agrees with it."""
    return float(figures.round_forecast(usd) - figures.round_forecast(against_usd))


def describe_difference(result: JobResult, usd: float, against_usd: float) -> str:
    """Say what something that costs `usd` saves or adds, against something else."""
    extra_usd = subtract(usd, against_usd)
    if not extra_usd:
        return _("It costs about the same.")
    amount = format_gap(result, usd, against_usd)
    if extra_usd < 0:
        return _("It saves %(amount)s.", amount=amount)
    return _("It costs an extra %(amount)s.", amount=amount)


def describe_mix(result: JobResult, case_usd: float | None) -> str:
    """Price a mix, at this much a case, against the model that the verdict names, or else the first in the ranking."""
    if case_usd is None:
        return _("The cost of this mix is unknown.")
    usd = forecasts.count_cases(result) * case_usd
    model = result.named or result.models[0]
    model_usd = forecasts.forecast_month(result, model).cost_usd
    if model_usd is None:
        return _("This mix would cost about %(cost)s.", cost=format_for_volume(result, usd))
    comparison = _(
        "This mix would cost about %(cost)s, against %(other)s for %(name)s.",
        cost=format_for_volume(result, usd),
        other=format_in_both(result, model_usd),
        name=model.name,
    )
    return f"{comparison} {describe_difference(result, usd, model_usd)}"


def write_answer(result: JobResult, model: ModelResult) -> Answer:
    """Answer "What would it cost?"."""
    cost_usd = forecasts.forecast_month(result, model).cost_usd
    if cost_usd is None:
        return Answer(_("The cost of a case on %(name)s is unknown.", name=model.name))
    rivals = [*_choose_rivals(result, model), *filter(None, [result.dearer_rival])]
    compared = [model, *rivals]
    price_rises = dict.fromkeys(each.price_rise.describe() for each in compared if each.price_rise)
    sentences = [_name_cheapest(result, model), *price_rises]
    if any(each.steps.answered < result.planned_steps for each in compared):
        sentences.append(_("These costs include an estimate for the steps that a model did not answer."))
    has_fixes = result.fix_cost_nano is not None
    return Answer(
        _describe_cost(result, model, cost_usd),
        sentences,
        table=_build_table(result, compared, cost_usd) if rivals or has_fixes else None,
        details=list(_explain_method(result)),
    )


def _describe_cost(result: JobResult, model: ModelResult, cost_usd: float) -> str:
    if not result.monthly_volume:
        return _("%(name)s would cost about %(cost)s.", name=model.name, cost=format_for_volume(result, cost_usd))
    return ngettext(
        "%(name)s would cost about %(cost)s, for %(num)s case.",
        "%(name)s would cost about %(cost)s, for %(num)s cases.",
        result.monthly_volume,
        name=model.name,
        cost=format_for_volume(result, cost_usd),
    )


def _name_cheapest(result: JobResult, model: ModelResult) -> str:
    """Name the cheapest model, and say so if some models could not be considered."""
    if len(result.models) == 1:
        return _("There is no model to compare it with.")
    considered = [model, *(rival for rival in result.models if rival.standing == Standing.MEASURED)]
    costs = {each.id: forecasts.forecast_month(result, each).cost_usd for each in considered}
    if len(costs) == 1:
        return _("The other models were not measured in full.")
    cheapest = result.model(find_cheapest(costs) or model.id)
    shown_costs = {lane_id: figures.round_forecast(usd) for lane_id, usd in costs.items() if usd is not None}
    equally_cheap = [lane_id for lane_id, cost in shown_costs.items() if cost == shown_costs[cheapest.id]]
    if len(equally_cheap) > 1:
        return _("Of the fully measured models, %(count)s share the lowest known cost.", count=len(equally_cheap))
    if len(costs) == len(result.models) and None not in costs.values():
        return _("The cheapest model is %(name)s.", name=cheapest.name)
    return _("Of the fully measured models with a known cost, the cheapest is %(name)s.", name=cheapest.name)


def _build_table(result: JobResult, models: list[ModelResult], cost_usd: float) -> ModelTable:
    """Set each model's forecast beside `cost_usd`, which is the first one's."""
    has_fixes = result.fix_cost_nano is not None
    headings = [_("Accuracy"), name_cost(result), _("Difference")]
    if has_fixes:
        headings.append(_("With corrections"))
    rows = []
    for model in models:
        month = forecasts.forecast_month(result, model)
        difference = "" if model is models[0] else _format_difference(month.cost_usd, cost_usd)
        cells = [summaries.format_accuracy(model), format_in_both(result, month.cost_usd), difference]
        if has_fixes:
            cells.append(format_in_both(result, month.with_fixes_usd))
        rows.append(ModelRow(model, cells))
    return ModelTable(headings, rows, has_figures=True)


def _format_difference(usd: float | None, against_usd: float) -> str:
    if usd is None:
        return figures.DASH
    extra_usd = subtract(usd, against_usd)
    if not extra_usd:
        return _("about the same")
    amount = figures.forecast(abs(extra_usd))
    return _("%(amount)s less", amount=amount) if extra_usd < 0 else _("%(amount)s more", amount=amount)


def _explain_method(result: JobResult) -> Iterator[str]:
    yield _("The forecast is the average cost of a case in this job, multiplied by the number of cases.")
    yield from list_assumptions(result)


def list_assumptions(result: JobResult) -> Iterator[str]:
    """Yield the figures that people entered, on which the forecasts rest."""
    if result.fix_cost_nano is not None:
        yield _(
            "The cost of corrections assumes %(fix)s for each wrong case, and as many wrong cases as in this job.",
            fix=figures.dollars(to_usd(result.fix_cost_nano)),
        )
    if result.currency:
        yield describe_rate(result.currency)


def _choose_rivals(result: JobResult, model: ModelResult) -> list[ModelResult]:
    """Return the measured models whose costs are worth stating beside this one's, in ranking order.

    They are the first of the others in the ranking, the next to meet the rule, the cheapest with and without fixes,
    and the one in use today.
    """
    rivals = [rival for rival in result.models if rival is not model and rival.standing == Standing.MEASURED]
    if not rivals:
        return []
    months = {rival.id: forecasts.forecast_month(result, rival) for rival in rivals}
    chosen_ids = {
        rivals[0].id,
        result.evidence.next_recommended,
        find_cheapest({lane_id: month.cost_usd for lane_id, month in months.items()}),
        find_cheapest({lane_id: month.with_fixes_usd for lane_id, month in months.items()}),
    }
    name_in_use = lane_names.display_name(lane_names.AS_CONFIGURED)
    return [rival for rival in rivals if rival.id in chosen_ids or rival.name == name_in_use]


def find_cheapest(costs_by_lane: dict[int, float | None]) -> int | None:
    """Return the id of the first lane with the lowest known cost, or None if no cost is known."""
    known_costs = {lane_id: cost for lane_id, cost in costs_by_lane.items() if cost is not None}
    return min(known_costs, key=lambda lane_id: known_costs[lane_id], default=None)
