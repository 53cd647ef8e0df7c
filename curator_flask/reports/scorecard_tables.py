"""Formats scorecards and comparisons as text, for a page and a terminal alike. Each figure comes with its basis."""

from typing import NamedTuple

from curator_flask.grading import gate_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.results.job_result import JobResult
from curator_flask.results.scorecards import Scores
from curator_flask.scoring.looks import ComparedPair
from curator_flask.scoring.scorecard import Rate, Scorecard


class ScorecardCell(NamedTuple):
    """One model's figure, with the counts that it rests on, such as "75%" and "30 of 40"."""

    text: str
    basis: str = ""


class Column(NamedTuple):
    """One figure of a scorecard, with a cell for each model in ranking order."""

    title: str
    meaning: str
    cells: list[ScorecardCell]


def build_quality_columns(result: JobResult, scores: Scores) -> list[Column]:
    """Return the columns on how often the models were right."""
    cards = _list_cards(result, scores)
    return [
        Column(_("Accuracy"), _("Graded steps that were right."), [_format_fraction(card.accuracy) for card in cards]),
        Column(
            _("95%% interval"),
            _("Where accuracy on other cases like these probably lies, whatever the missing steps were."),
            [ScorecardCell(figures.interval(card.accuracy.interval)) for card in cards],
        ),
        Column(
            _("Perfect-task rate"),
            _("Trials that finished with every step right and no hard gate broken, as a mean over cases."),
            [_format_mean(card.perfect) for card in cards],
        ),
        Column(
            _("Criteria coverage"),
            _("Checks passed. Each top-level field of a JSON reference is one check."),
            [_format_fraction(card.coverage) for card in cards],
        ),
        Column(
            _("First-try success"),
            _("Cases whose first trial passed."),
            [_format_fraction(card.first_try) for card in cards],
        ),
        Column(
            _("Error rate"),
            _("Steps with no result: no answer, or no grade where one is due."),
            [_format_fraction(card.error_rate) for card in cards],
        ),
    ]


def build_cost_and_time_columns(result: JobResult, scores: Scores) -> list[Column]:
    """Return the columns on what the models cost and how long they took."""
    cards = _list_cards(result, scores)
    columns = [
        Column(
            _("Cost per success"),
            _("The estimated cost ÷ trials passed. Each trial is priced whole, as its case's first one."),
            _format_costs(cards, fix_nano=0),
        )
    ]
    if result.fix_cost_nano is not None:
        meaning = _("The same, after adding your cost of a fix for each trial that failed.")
        columns.append(Column(_("With fixes"), meaning, _format_costs(cards, result.fix_cost_nano)))
    columns += [
        Column(
            _("p50"),
            _("Half of the trials took this long or less."),
            [_format_time(card, card.p50_s) for card in cards],
        ),
        Column(
            _("p95"), _("19 trials in 20 took this long or less."), [_format_time(card, card.p95_s) for card in cards]
        ),
    ]
    return columns


def build_gate_columns(result: JobResult, scores: Scores) -> list[Column]:
    """Return a column of all the violations, and then one for each hard gate that has any."""
    if not result.evidence.has_gates:
        return []
    cards = _list_cards(result, scores)
    meaning = _("Times that an answer broke a hard gate. Each fails its trial.")
    columns = [Column(_("Hard-gate violations"), meaning, [_format_violations(card) for card in cards])]
    for step, name in sorted({gate for card in cards for gate in card.gates}):
        title = f"{gate_names.display_name(name)} ({result.step_names[step - 1]})"
        cells = [
            ScorecardCell(figures.count(card.gates[step, name]) if card.answered else figures.DASH) for card in cards
        ]
        columns.append(Column(title, meaning, cells))
    return columns


def build_repeat_columns(result: JobResult, scores: Scores) -> list[Column]:
    """Return the pass^k and pass@k columns. There are none for a single trial, where both are the perfect-task rate."""
    cards = _list_cards(result, scores)
    pass_all_columns = []
    pass_at_columns = []
    for k in range(2, result.repeats + 1):
        cells = [_format_mean(card.pass_all[k]) for card in cards]
        pass_all_columns.append(Column(f"pass^{k}", _("The chance that all k trials pass."), cells))
        cells = [_format_mean(card.pass_at[k]) for card in cards]
        pass_at_columns.append(Column(f"pass@{k}", _("The chance that at least one of k trials passes."), cells))
    return pass_all_columns + pass_at_columns


def describe_conclusion(result: JobResult, pair: ComparedPair) -> str:
    """Say which of two models is clearly ahead, or why neither is."""
    if pair.test.rests_on_missing_steps:
        return _("No clear difference: the lead rests on missing steps")
    if pair.test.is_held_back:
        return _("No clear difference: small wins against large losses")
    if not pair.test.lead:
        return _("No clear difference")
    return _("%(name)s is clearly ahead", name=result.model(pair.a if pair.test.lead > 0 else pair.b).name)


def _list_cards(result: JobResult, scores: Scores) -> list[Scorecard]:
    return [scores.cards[model.id] for model in result.models]


def _format_fraction(rate: Rate) -> ScorecardCell:
    if rate.value is None:
        return ScorecardCell(figures.DASH)
    part = round(rate.value * rate.basis)
    basis = _("%(part)s of %(whole)s", part=figures.count(part), whole=figures.count(rate.basis))
    return ScorecardCell(figures.percent(part, rate.basis), basis)


def _format_mean(rate: Rate) -> ScorecardCell:
    return ScorecardCell(
        figures.share(rate.value), ngettext("%(num)s case", "%(num)s cases", rate.basis) if rate.basis else ""
    )


def _format_costs(cards: list[Scorecard], fix_nano: int) -> list[ScorecardCell]:
    def describe_basis(card: Scorecard) -> str:
        if not card.passes:
            return _("none passed") if card.failures else ""
        return _("%(count)s passed", count=figures.count(card.passes)) if card.cost_nano is not None else _("unknown")

    costs = [card.cost_per_success(fix_nano) for card in cards]
    return [
        ScorecardCell(figures.dollars(cost, costs), describe_basis(card))
        for cost, card in zip(costs, cards, strict=True)
    ]


def _format_time(card: Scorecard, seconds: float | None) -> ScorecardCell:
    trials = ngettext("%(num)s trial", "%(num)s trials", card.timed_trials)
    return ScorecardCell(figures.duration(seconds), trials if card.timed_trials else "")


def _format_violations(card: Scorecard) -> ScorecardCell:
    if not card.answered:
        return ScorecardCell(figures.DASH)
    if card.unchecked:
        known = figures.count(card.gates.total()) if card.gates else figures.DASH
        return ScorecardCell(known, _("%(count)s unchecked", count=figures.count(card.unchecked)))
    return ScorecardCell(
        figures.count(card.gates.total()), ngettext("%(num)s answer", "%(num)s answers", card.answered)
    )
