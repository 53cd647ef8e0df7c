"""Scorecards and comparisons as text, for a page and a terminal alike. Each figure comes with its basis."""

from typing import NamedTuple

from curator_flask.grading import gate_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.results.job_result import JobResult
from curator_flask.results.scorecards import Pair, Scores
from curator_flask.scoring.scorecard import Rate, Scorecard


class Cell(NamedTuple):
    text: str
    basis: str = ""


class Column(NamedTuple):
    """A cell for each model, in ranking order."""

    title: str
    meaning: str
    cells: list[Cell]


def quality(result: JobResult, scores: Scores) -> list[Column]:
    cards = _cards(result, scores)
    return [
        Column(_("Accuracy"), _("Graded steps that were right."), [_part(card.accuracy) for card in cards]),
        Column(
            _("95%% interval"),
            _("Where accuracy on other cases like these probably lies, whatever the missing steps were."),
            [Cell(figures.interval(card.accuracy.interval)) for card in cards],
        ),
        Column(
            _("Perfect-task rate"),
            _("Trials that finished with every step right and no hard gate broken, as a mean over cases."),
            [_mean(card.perfect) for card in cards],
        ),
        Column(
            _("Criteria coverage"),
            _("Checks passed. Each top-level field of a JSON reference is one check."),
            [_part(card.coverage) for card in cards],
        ),
        Column(_("First-try success"), _("Cases whose first trial passed."), [_part(card.first_try) for card in cards]),
        Column(
            _("Error rate"),
            _("Steps with no result: no answer, or no grade where one is due."),
            [_part(card.error_rate) for card in cards],
        ),
    ]


def running(result: JobResult, scores: Scores) -> list[Column]:
    cards = _cards(result, scores)
    columns = [
        Column(
            _("Cost per success"),
            _("The estimated cost ÷ trials passed. Each trial is priced whole, as its case's first one."),
            _costs(cards, 0),
        )
    ]
    if result.fix_cost_nano is not None:
        meaning = _("The same, after adding your cost of a fix for each trial that failed.")
        columns.append(Column(_("With fixes"), meaning, _costs(cards, result.fix_cost_nano)))
    columns += [
        Column(_("p50"), _("Half of the trials took this long or less."), [_time(c, c.p50_s) for c in cards]),
        Column(_("p95"), _("19 trials in 20 took this long or less."), [_time(c, c.p95_s) for c in cards]),
    ]
    return columns


def gates(result: JobResult, scores: Scores) -> list[Column]:
    """All the violations, and then those of each gate that has any."""
    cards, meaning = _cards(result, scores), _("Times that an answer broke a hard gate. Each fails its trial.")
    columns = [Column(_("Hard-gate violations"), meaning, list(map(_violations, cards)))]
    for step, name in sorted({gate for card in cards for gate in card.gates}):
        cells = [Cell(figures.count(card.gates[step, name]) if card.answered else figures.DASH) for card in cards]
        columns.append(Column(f"{gate_names.display_name(name)} ({result.step_names[step - 1]})", meaning, cells))
    return columns if result.evidence.has_gates else []


def repeated(result: JobResult, scores: Scores) -> list[Column]:
    """Nothing for a single trial, where both are the perfect-task rate."""
    cards, counts = _cards(result, scores), range(2, result.repeats + 1)
    once, always = _("The chance that at least one of k trials passes."), _("The chance that all k trials pass.")
    return [
        *(Column(f"pass^{k}", always, [_mean(card.pass_all[k]) for card in cards]) for k in counts),
        *(Column(f"pass@{k}", once, [_mean(card.pass_at[k]) for card in cards]) for k in counts),
    ]


def conclusion(result: JobResult, pair: Pair) -> str:
    if pair.test.rests_on_missing_steps:
        return _("No clear difference: the lead rests on missing steps")
    if pair.test.is_held_back:
        return _("No clear difference: small wins against large losses")
    if not pair.test.lead:
        return _("No clear difference")
    return _("%(name)s is clearly ahead", name=result.model(pair.a if pair.test.lead > 0 else pair.b).name)


def _cards(result: JobResult, scores: Scores) -> list[Scorecard]:
    return [scores.cards[model.id] for model in result.models]


def _part(rate: Rate) -> Cell:
    if rate.value is None:
        return Cell(figures.DASH)
    part = round(rate.value * rate.basis)
    counts = {"part": figures.count(part), "whole": figures.count(rate.basis)}
    return Cell(figures.percent(part, rate.basis), _("%(part)s of %(whole)s", **counts))


def _mean(rate: Rate) -> Cell:
    return Cell(figures.share(rate.value), ngettext("%(num)s case", "%(num)s cases", rate.basis) if rate.basis else "")


def _costs(cards: list[Scorecard], fix_nano: int) -> list[Cell]:
    def basis(card: Scorecard) -> str:
        if not card.passes:
            return _("none passed") if card.failures else ""
        return _("%(count)s passed", count=figures.count(card.passes)) if card.cost_nano is not None else _("unknown")

    costs = [card.cost_per_success(fix_nano) for card in cards]
    return [Cell(figures.dollars(cost, costs), basis(card)) for cost, card in zip(costs, cards, strict=True)]


def _time(card: Scorecard, seconds: float | None) -> Cell:
    trials = ngettext("%(num)s trial", "%(num)s trials", card.timed_trials)
    return Cell(figures.duration(seconds), trials if card.timed_trials else "")


def _violations(card: Scorecard) -> Cell:
    if not card.answered:
        return Cell(figures.DASH)
    if card.unchecked:
        known = figures.count(card.gates.total()) if card.gates else figures.DASH
        return Cell(known, _("%(count)s unchecked", count=figures.count(card.unchecked)))
    return Cell(figures.count(card.gates.total()), ngettext("%(num)s answer", "%(num)s answers", card.answered))
