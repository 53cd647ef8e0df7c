"""The report's `Ranking` sheet: a row for each model, with its scorecard and its slices."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from curator_flask.grading import gate_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, pgettext
from curator_flask.providers.prices import to_usd
from curator_flask.reports import rule_text, summaries
from curator_flask.results.costs import forecasts
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.grids import Share
from curator_flask.sheets.excel.writing import Heading, Value

# Each "_W" leaves a letter's width, which keeps a figure off the text in the next column.
COUNT, PERCENT, SECONDS = "#,##0_W", "0.0%_W", "#,##0.00_W"
BOUND = "0.00%_W"  # At one decimal, Excel would round inwards where the pages round outwards.
MAX_TAGS = 30
MAX_PLACES = 8
Cell = tuple[str, Value, str | None]


def table(result: JobResult) -> tuple[list[Heading], list[list[Value]]]:
    rows = [
        [*_ranking(result, rank, model), *_scorecard(result, model), *_rule(result, model), *_slices(result, model)]
        for rank, model in enumerate(result.models, 1)
    ]
    headings = [_heading(column) for column in zip(*rows, strict=True)]
    return headings, [[figures.DASH if value is None else value for _title, value, _format in row] for row in rows]


def _heading(column: Sequence[Cell]) -> Heading:
    title, _value, number_format = column[0]
    if number_format is None:
        return Heading(title, max(24, min(45, len(title) + 4)))
    if number_format in (PERCENT, BOUND):
        shares = [value for _title, value, _format in column if isinstance(value, float)]
        number_format = percent_format(shares, places=1 if number_format == PERCENT else 2)
    return Heading(title, min(45, len(title) + 6), number_format)


def percent_format(shares: Iterable[float], places: int) -> str:
    """Return a number format with enough decimal places that only all shows as 100%, and only none as 0%."""
    nearest = min((min(share, 1 - share) for share in shares if 0 < share < 1), default=1)
    while 100 * nearest < 0.51 * 10**-places and places < MAX_PLACES:
        places += 1
    return f"0.{'0' * places}%_W"


def _ranking(result: JobResult, rank: int, model: ModelResult) -> Iterator[Cell]:
    yield _("Position"), rank, COUNT
    yield _("Model"), summaries.model_name(model), None
    yield _("Accuracy"), _accuracy(result, Share(model.correct, model.graded)), PERCENT
    yield pgettext("count", "Correct"), model.correct, COUNT
    yield _("Graded"), model.graded, COUNT
    yield _("Gradable"), model.gradable, COUNT
    yield _("Estimated cost (US$)"), model.cost_usd, _dollars(result.costs_usd)
    share, cost_nano = result.same_work(model) or (Share(), None)
    if result.has_uneven_work:
        yield _("Accuracy on the same work"), share.accuracy, PERCENT
    if result.has_adjusted_costs:
        yield _("Cost on the same work (US$)"), to_usd(cost_nano), _dollars(result.costs_usd)
    yield _("Duration (s)"), model.duration_s, SECONDS
    yield _("State"), summaries.model_state(model), None
    yield _("Errors"), model.steps.errors, COUNT
    yield pgettext("count", "Skipped"), model.steps.skipped, COUNT


def _scorecard(result: JobResult, model: ModelResult) -> Iterator[Cell]:
    card, cards = result.card(model), result.evidence.whole.cards.values()
    low, high = card.accuracy.interval or (None, None)
    yield _("Accuracy, 95%% from"), low, BOUND
    yield _("Accuracy, 95%% to"), high, BOUND
    yield _("Perfect-task rate"), card.perfect.value, PERCENT
    yield _("Decided cases"), None if result.is_pending else card.perfect.basis, COUNT
    yield _("Criteria coverage"), card.coverage.value, PERCENT
    yield _("First-try success"), card.first_try.value, PERCENT
    for k in range(2, result.repeats + 1):
        yield f"pass@{k}", card.pass_at[k].value, PERCENT
        yield f"pass^{k}", card.pass_all[k].value, PERCENT
        yield _("Cases with %(k)s trials", k=k), None if result.is_pending else card.pass_all[k].basis, COUNT
    yield _("Cost per success (US$)"), card.cost_per_success(), _dollars(result.success_costs_usd)
    if (fix := result.fix_cost_nano) is not None:
        yield _("With fixes (US$)"), card.cost_per_success(fix), _dollars(each.cost_per_success(fix) for each in cards)
    if result.monthly_volume:
        costs = (forecasts.forecast_month(result, each).cost_usd for each in result.models)
        yield _("Cost a month (US$)"), forecasts.forecast_month(result, model).cost_usd, _dollars(costs)
    yield _("Latency p50 (s)"), card.p50_s, SECONDS
    yield _("Latency p95 (s)"), card.p95_s, SECONDS
    yield _("Error rate"), card.error_rate.value, PERCENT
    if result.evidence.has_gates:
        yield _("Hard-gate violations"), card.gates.total() or card.violations, COUNT
    for step, name in sorted({gate for each in cards for gate in each.gates}):
        title = _("Gate: %(name)s (%(step)s)", name=gate_names.display_name(name), step=result.step_names[step - 1])
        yield title, card.gates[step, name] if card.answered else None, COUNT


def _rule(result: JobResult, model: ModelResult) -> Iterator[Cell]:
    findings = result.evidence.findings[model.id]
    if findings:
        qualifies = model.id in result.evidence.qualified
        outcome = _("Recommended") if model is result.recommended else _("Qualifies") if qualifies else _("Misses")
        yield _("Decision rule"), outcome, None
    for each in findings:
        title = f"{rule_text.subject(each.condition, result.repeats)}: {rule_text.limit(each.condition)}"
        yield title, f"{rule_text.value(each)}: {rule_text.status(each)}", None


def _slices(result: JobResult, model: ModelResult) -> Iterator[Cell]:
    tags = islice(result.evidence.slices.by_tag.items(), MAX_TAGS)
    shares = [*model.by_step.items(), *((_("tag %(name)s", name=tag), each.by_lane[model.id]) for tag, each in tags)]
    for name, share in shares:
        yield _("Accuracy: %(slice)s", slice=name), _accuracy(result, share), PERCENT
        yield _("Graded: %(slice)s", slice=name), share.graded, COUNT


def _accuracy(result: JobResult, share: Share) -> Value:
    return _("pending") if result.is_pending else share.accuracy


def _dollars(amounts: Iterable[float | None]) -> str:
    """A number format with the decimal places that the pages give these amounts."""
    places = len(figures.dollars(0, amounts)) - len(figures.dollars(0)) + 2
    return f"#,##0.{'0' * places}_W"
