"""Writes the five answers that follow the verdict, for a reader who knows no statistics."""

from collections.abc import Iterator
from typing import NamedTuple

from curator_flask.errors import quote_names
from curator_flask.i18n import figures, lane_names
from curator_flask.i18n.translate import _, ngettext
from curator_flask.providers.prices import to_usd
from curator_flask.reports import error_pattern_text, lead_text, missing_step_text, screening_text, verdict
from curator_flask.results.costs import forecasts
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.review.judge_calibration import ENOUGH_MARKS
from curator_flask.scoring.ranking import Standing
from curator_flask.scoring.states import UNENDED

# With fewer cases than this, a job shows little more than that the chain runs.
SMOKE_TEST_CASES = 10


class AnsweredQuestion(NamedTuple):
    """One of the five questions, with its answer. `key` names it in the result's JSON."""

    key: str
    question: str
    text: str


def write_answers(result: JobResult) -> list[AnsweredQuestion]:
    """Answer the five questions about the model that the verdict names, or else about the first in the ranking."""
    model = result.named or result.models[0]
    questions = [
        ("basis", _("How much stands behind it?"), _describe_basis(result, model)),
        ("failed", _("Did any model fail?"), _describe_failures(result)),
        ("lead", _("Is the lead clear?"), lead_text.describe_lead(result, model)),
        ("cost", _("What does the difference cost?"), _describe_costs(result, model)),
        ("errors", _("Where do the errors gather?"), error_pattern_text.describe_errors(result, model)),
    ]
    return [AnsweredQuestion(key, question, " ".join(sentences)) for key, question, sentences in questions]


def _describe_basis(result: JobResult, model: ModelResult) -> Iterator[str]:
    card = result.card(model)
    if result.is_pending or not card.graded:
        yield ngettext("The job has %(num)s case.", "The job has %(num)s cases.", result.case_count)
        yield _("Its review is not finished.") if result.is_pending else _("No step has been graded.")
        return
    yield ngettext(
        "%(name)s was graded on %(num)s case, and on %(graded)s of its %(gradable)s gradable steps.",
        "%(name)s was graded on %(num)s cases, and on %(graded)s of its %(gradable)s gradable steps.",
        card.graded_cases,
        name=model.name,
        graded=figures.count(card.graded),
        gradable=figures.count(card.gradable),
    )
    if card.graded_clusters < card.graded_cases:
        yield ngettext(
            "The cases are copies of %(num)s input, so they count as one case of evidence.",
            "Some cases are copies, so they count as %(num)s different cases of evidence.",
            card.graded_clusters,
        )
    if result.repeats > 1:
        yield _("Each case was tried %(count)s times, which does not make it more cases.", count=result.repeats)
    yield _(
        "It got %(accuracy)s right. On other cases like these, expect anything from %(interval)s.",
        accuracy=figures.percent(card.correct, card.graded),
        interval=figures.interval(card.accuracy.interval),
    )
    if card.ungraded:
        yield _("That range allows for the missing steps being all wrong, or all right.")
    uncalibrated = [judge.step for judge in result.judges if judge.agreement.marks < ENOUGH_MARKS]
    if uncalibrated:
        yield _("The grades of %(steps)s come from a judge that is not calibrated.", steps=quote_names(uncalibrated))
    if card.graded_clusters < SMOKE_TEST_CASES:
        yield _("So few cases show that the chain runs, and little more.")


def _describe_failures(result: JobResult) -> list[str]:
    problems = [_describe_worst_problem(result, model) for model in result.models]
    broken_gates = [verdict.describe_broken_gates(result, model) for model in result.models if result.card(model).gates]
    drops = [screening_text.summarise(result)] if result.dropped else []
    if any(problems):
        return [*filter(None, problems), *drops, *broken_gates]
    ending = drops or [ngettext("The model ran to the end.", "The %(num)s models ran to the end.", len(result.models))]
    return [*ending, *broken_gates] if broken_gates else [_("No."), *ending]


def _describe_worst_problem(result: JobResult, model: ModelResult) -> str | None:
    """Say the most serious thing that kept a model from running cleanly to the end, if anything did."""
    if model.standing == Standing.FAILED:
        failure = _("%(name)s failed.", name=model.name)
        return f"{failure} {model.cause}" if model.cause else failure
    if model.state in UNENDED:
        return _("%(name)s has not finished.", name=model.name)
    if not model.has_enough_finished_trials and not model.is_dropped:
        return _(
            "%(name)s was only partly measured: %(count)s of its %(all)s trials did not finish.",
            name=model.name,
            count=figures.count(model.unfinished_trials),
            all=figures.count(model.trials),
        )
    if model.standing == Standing.PARTIAL and not result.is_pending:
        return _(
            "%(name)s was only partly measured, on %(graded)s of %(all)s steps.",
            name=model.name,
            graded=figures.count(model.graded),
            all=figures.count(model.gradable),
        )
    if model.steps.errors:
        return ngettext(
            "%(name)s met %(num)s error.", "%(name)s met %(num)s errors.", model.steps.errors, name=model.name
        )
    if result.missing_steps(model):
        return missing_step_text.describe_count(result, model)
    return f"{model.name}: {model.cause}" if model.cause else None


def _describe_costs(result: JobResult, model: ModelResult) -> Iterator[str]:
    cost_usd = forecasts.forecast_month(result, model).cost_usd
    if cost_usd is None:
        yield _("The cost of a case on %(name)s is unknown, so no difference can be worked out.", name=model.name)
        return
    volume = figures.count(result.monthly_volume or forecasts.SAMPLE_VOLUME)
    values = {"volume": volume, "name": model.name, "cost": figures.dollars(cost_usd)}
    if result.monthly_volume:
        yield _("At %(volume)s cases a month, %(name)s would cost about %(cost)s.", **values)
    else:
        yield _("For every %(volume)s cases, %(name)s would cost about %(cost)s.", **values)
    rivals = [*_choose_rivals(result, model), *filter(None, [result.dearer_rival])]
    for rival in rivals:
        yield _describe_cost_difference(rival.name, cost_usd, forecasts.forecast_month(result, rival).cost_usd)
    if not rivals:
        yield _("There is no other measured model to compare it with.")
    yield from dict.fromkeys(compared.price_rise.describe() for compared in (model, *rivals) if compared.price_rise)
    if any(compared.steps.answered < result.planned_steps for compared in (model, *rivals)):
        yield _("These costs include an estimate for the steps that a model did not answer.")
    months = {compared.name: forecasts.forecast_month(result, compared) for compared in (model, *rivals)}
    totals = [
        f"{name} {figures.dollars(month.with_fixes_usd)}" for name, month in months.items() if month.with_fixes_usd
    ]
    if totals:
        yield _(
            "With %(fix)s to fix each failed case, at the failure rates seen here, the totals are about: %(totals)s.",
            fix=figures.dollars(to_usd(result.fix_cost_nano)),
            totals="; ".join(totals),
        )


def _choose_rivals(result: JobResult, model: ModelResult) -> list[ModelResult]:
    """Return the measured models whose costs are worth stating beside this one's, in ranking order.

    They are the first of the others in the ranking, the cheapest with and without fixes, and the one in use today.
    """
    rivals = [rival for rival in result.models if rival is not model and rival.standing == Standing.MEASURED]
    if not rivals:
        return []
    months = {rival.id: forecasts.forecast_month(result, rival) for rival in rivals}
    chosen_ids = {
        rivals[0].id,
        _find_cheapest({lane_id: month.cost_usd for lane_id, month in months.items()}),
        _find_cheapest({lane_id: month.with_fixes_usd for lane_id, month in months.items()}),
    }
    name_in_use = lane_names.display_name(lane_names.AS_CONFIGURED)
    return [rival for rival in rivals if rival.id in chosen_ids or rival.name == name_in_use]


def _find_cheapest(costs_by_lane: dict[int, float | None]) -> int | None:
    """Return the id of the first lane with the lowest known cost, or None if no cost is known."""
    known_costs = {lane_id: cost for lane_id, cost in costs_by_lane.items() if cost is not None}
    return min(known_costs, key=lambda lane_id: known_costs[lane_id], default=None)


def _describe_cost_difference(rival_name: str, cost: float, rival_cost: float | None) -> str:
    if rival_cost is None:
        return _("The cost on %(name)s is unknown.", name=rival_name)
    if figures.dollars(rival_cost) == figures.dollars(cost):
        return _("%(name)s would cost about the same.", name=rival_name)
    amount = figures.dollars(abs(rival_cost - cost))
    if rival_cost > cost:
        return _("%(name)s would cost %(amount)s more.", name=rival_name, amount=amount)
    return _("%(name)s would cost %(amount)s less.", name=rival_name, amount=amount)
