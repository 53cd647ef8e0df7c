"""Formats scorecards and comparisons as text, for a page and a terminal alike. Each figure comes with its basis."""

from collections.abc import Sequence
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
    family: str = ""  # The name under which it is explained, if other columns share its meaning.


def list_terms(columns: Sequence[Column]) -> list[tuple[str, str]]:
    """Return each term of a table once, with its meaning."""
    return list(dict.fromkeys((column.family or column.title, column.meaning) for column in columns))


def build_quality_columns(result: JobResult, scores: Scores) -> list[Column]:
    """Return the columns on how often the models were right."""
    cards = _list_cards(result, scores)
    return [
        Column(
            _("Accuracy"),
            _("The share of graded steps that were right."),
            [_format_fraction(card.accuracy) for card in cards],
        ),
        Column(
            _("95%% interval"),
            _(
                "The range of accuracy to expect on other cases like these, with 95%% confidence. More cases make it "
                "narrower. Steps with no result make it wider. Its lower end is rounded down, and its upper end up."
            ),
            [ScorecardCell(figures.interval(card.accuracy.interval)) for card in cards],
        ),
        Column(
            _("Cases fully right"),
            _("How often a case finished with every step right and no hard gate broken."),
            [_format_mean(card.perfect) for card in cards],
        ),
        Column(
            _("Checks passed"),
            _(
                "Like accuracy, but a partly right answer gets part of the credit. An answer with 4 of its 5 "
                "fields right passes 4 of 5 checks. An answer with no fields counts as one check."
            ),
            [_format_fraction(card.coverage) for card in cards],
        ),
        Column(
            _("Right the first time"),
            _("The share of cases that were fully right the first time they ran."),
            [_format_fraction(card.first_try) for card in cards],
        ),
        Column(
            _("Error rate"),
            _(
                "The share of steps with no result: the model gave no answer, or the answer could not be graded. "
                "Wrong answers do not count here."
            ),
            [_format_fraction(card.error_rate) for card in cards],
        ),
    ]


def build_cost_and_time_columns(result: JobResult, scores: Scores) -> list[Column]:
    """Return the columns on what the models cost and how long they took."""
    cards = _list_cards(result, scores)
    columns = [
        Column(
            _("Cost per fully right case"),
            _(
                "The estimated cost of all trials, divided by the number that were fully right. To compare fairly, a "
                "trial that stopped early, or got a discount as a repeat, counts at the full price."
            ),
            _format_costs(cards, fix_nano=0),
        )
    ]
    if result.fix_cost_nano is not None:
        meaning = _("The same, plus what it costs you to correct each failed case by hand.")
        columns.append(
            Column(_("Per fully right case, with corrections"), meaning, _format_costs(cards, result.fix_cost_nano))
        )
    columns += [
        Column(
            _("Time of a typical case (p50)"),
            _("Half of the trials took this long or less."),
            [_format_time(card, card.p50_s) for card in cards],
        ),
        Column(
            _("Time of a slow case (p95)"),
            _("95%% of the trials took this long or less. Only 1 in 20 was slower."),
            [_format_time(card, card.p95_s) for card in cards],
        ),
    ]
    return columns


def build_gate_columns(result: JobResult, scores: Scores) -> list[Column]:
    """Return a column of all the violations, and then one for each hard gate that has any."""
    if not result.evidence.has_gates:
        return []
    cards = _list_cards(result, scores)
    meaning = _(
        "A hard gate is a check that an answer must never break. This counts the times that one was broken, in total "
        "and for each gate. Such a trial is never fully right."
    )
    columns = [Column(_("Hard gates broken"), meaning, [_format_violations(card) for card in cards])]
    for step, name in sorted({gate for card in cards for gate in card.gates}):
        title = f"{gate_names.display_name(name)} ({result.step_names[step - 1]})"
        cells = [
            ScorecardCell(figures.count(card.gates[step, name]) if card.answered else figures.DASH) for card in cards
        ]
        columns.append(Column(title, meaning, cells, family=columns[0].title))
    return columns


def build_repeat_columns(result: JobResult, scores: Scores) -> list[Column]:
    """Return the pass^k and pass@k columns. With one trial there are none, as both equal the cases fully right."""
    cards = _list_cards(result, scores)
    k_values = range(2, result.repeats + 1)
    always_right = [
        Column(
            title=_("Right in all %(count)s repeats", count=k),
            meaning=_(
                "The chance that a case is fully right every time, if it is run that many times. Also called pass^k."
            ),
            cells=[_format_mean(card.pass_all[k]) for card in cards],
            family=_("Right in all repeats"),
        )
        for k in k_values
    ]
    once_right = [
        Column(
            title=_("Right at least once in %(count)s", count=k),
            meaning=_(
                "The chance that a case is fully right at least once, if it is run that many times. Also called pass@k."
            ),
            cells=[_format_mean(card.pass_at[k]) for card in cards],
            family=_("Right at least once"),
        )
        for k in k_values
    ]
    return always_right + once_right


def describe_conclusion(result: JobResult, pair: ComparedPair) -> str:
    """Say which of two models is clearly ahead, or why neither is."""
    if pair.test.rests_on_missing_steps:
        return _("No clear difference: steps with no result could change it")
    if pair.test.is_held_back:
        return _("No clear difference: one wins more often, but loses by more")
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
        figures.share(rate.value), ngettext("of %(num)s case", "of %(num)s cases", rate.basis) if rate.basis else ""
    )


def _format_costs(cards: list[Scorecard], fix_nano: int) -> list[ScorecardCell]:
    def describe_basis(card: Scorecard) -> str:
        if not card.passes:
            return _("none fully right") if card.failures else ""
        return (
            _("%(count)s fully right", count=figures.count(card.passes)) if card.cost_nano is not None else _("unknown")
        )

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
        return ScorecardCell(known, _("%(count)s not checked", count=figures.count(card.unchecked)))
    return ScorecardCell(
        figures.count(card.gates.total()), ngettext("%(num)s answer", "%(num)s answers", card.answered)
    )
