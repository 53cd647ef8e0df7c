"""Builds the report's `Ranking` sheet: a row for each model, with its scorecard and its slices."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from curator_flask.grading import gate_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, pgettext
from curator_flask.providers.prices import to_usd
from curator_flask.reports import cost_text, rule_text, summaries
from curator_flask.results.costs import forecasts
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.grids import Share
from curator_flask.sheets.excel.writing import Heading, Value

# Excel number formats. Each "_W" leaves a letter's width, which keeps a figure off the text in the next column.
COUNT = "#,##0_W"
PERCENT = "0.0%_W"
SECONDS = "#,##0.00_W"
BOUND = "0.00%_W"  # At one decimal, Excel would round inwards where the pages round outwards.
MAX_TAGS = 30
MAX_PLACES = 8
MIN_TEXT_WIDTH = 24
MAX_WIDTH = 45


class RankingCell(NamedTuple):
    """One model's value in one column. A value of None is unknown, and a text has no number format."""

    title: str
    value: Value
    number_format: str | None = None


def build_table(result: JobResult) -> tuple[list[Heading], list[list[Value]]]:
    """Return the sheet's headings and its rows of values."""
    rows = [
        [
            *_iter_ranking_cells(result, rank, model),
            *_iter_forecast_cells(result, model),
            *_iter_scorecard_cells(result, model),
            *_iter_rule_cells(result, model),
            *_iter_slice_cells(result, model),
        ]
        for rank, model in enumerate(result.models, 1)
    ]
    headings = [_build_heading(column) for column in zip(*rows, strict=True)]
    values: list[list[Value]] = [[figures.DASH if cell.value is None else cell.value for cell in row] for row in rows]
    return headings, values


def _build_heading(column: Sequence[RankingCell]) -> Heading:
    title, _value, number_format = column[0]
    if number_format is None:
        return Heading(title, max(MIN_TEXT_WIDTH, min(MAX_WIDTH, len(title) + 4)))
    if number_format in (PERCENT, BOUND):
        shares = [cell.value for cell in column if isinstance(cell.value, float)]
        number_format = choose_percent_format(shares, places=1 if number_format == PERCENT else 2)
    return Heading(title, min(MAX_WIDTH, len(title) + 6), number_format)


def choose_percent_format(shares: Iterable[float], places: int) -> str:
    """Return a number format with enough decimal places that only all shows as 100%, and only none as 0%."""
    smallest_gap = min((min(share, 1 - share) for share in shares if 0 < share < 1), default=1)
    # Half of the last place would round away. 0.51 keeps clear of exactly half.
    while 100 * smallest_gap < 0.51 * 10**-places and places < MAX_PLACES:
        places += 1
    return f"0.{'0' * places}%_W"


def _iter_ranking_cells(result: JobResult, rank: int, model: ModelResult) -> Iterator[RankingCell]:
    yield RankingCell(_("Position"), None if result.has_only_answers else rank, COUNT)
    yield RankingCell(_("Model"), summaries.model_name(model))
    yield RankingCell(_("Accuracy"), get_accuracy(result, Share(model.correct, model.graded)), PERCENT)
    yield RankingCell(pgettext("count", "Correct"), model.correct, COUNT)
    yield RankingCell(_("Graded"), model.graded, COUNT)
    yield RankingCell(_("Steps with a reference"), model.gradable, COUNT)
    yield RankingCell(_("Estimated cost of this job (US$)"), model.cost_usd, _choose_money_format(result.costs_usd))
    if result.reused_steps:
        yield RankingCell(_("Paid by this job (US$)"), model.paid_usd, _choose_money_format(result.costs_usd))
        yield RankingCell(_("Reused answers"), model.calls.reused_answers, COUNT)
    if any(candidate.variant for candidate in result.models):
        yield RankingCell(_("Wording"), model.variant)
    if result.by_field.agreed_references:
        peoples = result.by_field.on_peoples_references.share(model.id)
        yield RankingCell(_("Accuracy on people's references"), get_accuracy(result, peoples), PERCENT)
        yield RankingCell(_("Graded on people's references"), peoples.graded, COUNT)
    share, cost_nano = result.same_work(model) or (Share(), None)
    if result.has_uneven_work:
        yield RankingCell(_("Accuracy on shared steps"), share.accuracy, PERCENT)
    if result.has_adjusted_costs:
        yield RankingCell(_("Cost on shared steps (US$)"), to_usd(cost_nano), _choose_money_format(result.costs_usd))
    yield RankingCell(_("Duration (s)"), model.duration_s, SECONDS)
    yield RankingCell(_("State"), summaries.model_state(model))
    yield RankingCell(_("Errors"), model.steps.errors, COUNT)
    yield RankingCell(pgettext("count", "Skipped"), model.steps.skipped, COUNT)


def _iter_forecast_cells(result: JobResult, model: ModelResult) -> Iterator[RankingCell]:
    title = cost_text.name_cost(result)
    months = {each.id: forecasts.forecast_month(result, each) for each in result.models}
    costs = {lane_id: month.cost_usd for lane_id, month in months.items()}
    yield from _iter_currency_cells(result, model, title, costs)
    if result.fix_cost_nano is not None:
        totals = {lane_id: month.with_fixes_usd for lane_id, month in months.items()}
        yield from _iter_currency_cells(result, model, _("%(title)s, with corrections", title=title), totals)


def _iter_currency_cells(
    result: JobResult, model: ModelResult, title: str, usd_by_lane: dict[int, float | None]
) -> Iterator[RankingCell]:
    """Yield a model's forecast in each currency, rounded as on the pages, so that the two never differ."""
    dollars = {lane_id: float(figures.round_forecast(usd)) for lane_id, usd in usd_by_lane.items() if usd is not None}
    yield RankingCell(f"{title} (US$)", dollars.get(model.id), _choose_forecast_format(dollars.values()))
    if currency := result.currency:
        converted = {lane_id: float(figures.convert_forecast(usd, currency.rate)) for lane_id, usd in dollars.items()}
        money_format = _choose_forecast_format(converted.values())
        yield RankingCell(f"{title} ({currency.code})", converted.get(model.id), money_format)


def _iter_scorecard_cells(result: JobResult, model: ModelResult) -> Iterator[RankingCell]:
    card = result.card(model)
    cards = result.evidence.whole.cards.values()
    low, high = card.accuracy.interval or (None, None)
    yield RankingCell(_("Accuracy to expect, from (95%%)"), low, BOUND)
    yield RankingCell(_("Accuracy to expect, to (95%%)"), high, BOUND)
    yield RankingCell(_("Cases fully right"), card.perfect.value, PERCENT)
    yield RankingCell(_("Cases with a result"), None if result.is_pending else card.perfect.basis, COUNT)
    yield RankingCell(_("Checks passed"), card.coverage.value, PERCENT)
    yield RankingCell(_("Right the first time"), card.first_try.value, PERCENT)
    for k in range(2, result.repeats + 1):
        yield RankingCell(_("Right at least once in %(count)s", count=k), card.pass_at[k].value, PERCENT)
        yield RankingCell(_("Right in all %(count)s repeats", count=k), card.pass_all[k].value, PERCENT)
        yield RankingCell(
            _("Cases with %(k)s trials", k=k), None if result.is_pending else card.pass_all[k].basis, COUNT
        )
    yield RankingCell(
        _("Cost per fully right case (US$)"), card.cost_per_success(), _choose_money_format(result.success_costs_usd)
    )
    if (fix_nano := result.fix_cost_nano) is not None:
        costs = (any_card.cost_per_success(fix_nano) for any_card in cards)
        title = _("Cost per fully right case, with corrections (US$)")
        yield RankingCell(title, card.cost_per_success(fix_nano), _choose_money_format(costs))
    yield RankingCell(_("Time of a typical case, p50 (s)"), card.p50_s, SECONDS)
    yield RankingCell(_("Time of a slow case, p95 (s)"), card.p95_s, SECONDS)
    yield RankingCell(_("Error rate"), card.error_rate.value, PERCENT)
    if result.evidence.has_gates:
        yield RankingCell(_("Hard gates broken"), card.gates.total() or card.violations, COUNT)
    gates_of_any_model = {gate for any_card in cards for gate in any_card.gates}
    for step, name in sorted(gates_of_any_model):
        title = _("Gate: %(name)s (%(step)s)", name=gate_names.display_name(name), step=result.step_names[step - 1])
        yield RankingCell(title, card.gates[step, name] if card.answered else None, COUNT)


def _iter_rule_cells(result: JobResult, model: ModelResult) -> Iterator[RankingCell]:
    findings = result.evidence.findings[model.id]
    if findings:
        if model is result.recommended:
            outcome = _("Recommended")
        elif model.id in result.evidence.qualified:
            outcome = _("Qualifies")
        else:
            outcome = _("Dropped") if model.is_dropped else _("Misses")
        yield RankingCell(_("Decision rule"), outcome)
    for finding in findings:
        subject = rule_text.name_condition(finding.condition, result.repeats)
        title = f"{subject}: {rule_text.describe_limit(finding.condition)}"
        yield RankingCell(title, f"{rule_text.format_value(finding)}: {rule_text.describe_status(finding)}")


def _iter_slice_cells(result: JobResult, model: ModelResult) -> Iterator[RankingCell]:
    shares = list(model.by_step.items())
    for tag, tag_shares in islice(result.evidence.slices.by_tag.items(), MAX_TAGS):
        shares.append((_("tag %(name)s", name=tag), tag_shares.by_lane[model.id]))
    for name, share in shares:
        yield RankingCell(_("Accuracy: %(slice)s", slice=name), get_accuracy(result, share), PERCENT)
        yield RankingCell(_("Graded: %(slice)s", slice=name), share.graded, COUNT)


def get_accuracy(result: JobResult, share: Share) -> Value:
    return _("pending") if result.is_pending else share.accuracy


def _choose_forecast_format(amounts: Iterable[float]) -> str:
    """Return a number format in which a large forecast has no cents, as it was rounded to a whole number."""
    return f"[>={figures.WHOLE_FORECASTS_FROM}]{COUNT};{_choose_money_format(amounts)}"


def _choose_money_format(amounts: Iterable[float | None]) -> str:
    """Return a number format with the most decimal places that the pages give any of these amounts."""
    places = max((figures.count_money_places(amount) for amount in amounts if amount is not None), default=2)
    return f"#,##0.{'0' * places}_W"
