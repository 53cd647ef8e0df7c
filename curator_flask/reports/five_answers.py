"""The five answers that follow the verdict, for a reader who knows no statistics."""

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from curator_flask.errors import quote_names
from curator_flask.i18n import figures, lane_names
from curator_flask.i18n.translate import _, ngettext
from curator_flask.providers.prices import to_usd
from curator_flask.reports import error_pattern_text, lead_text, missing_step_text, verdict
from curator_flask.results.costs import forecasts
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.review.judge_calibration import ENOUGH_MARKS
from curator_flask.scoring.ranking import Standing
from curator_flask.scoring.states import UNENDED

SMOKE_TEST_CASES = 10


class Answer(NamedTuple):
    key: str
    question: str
    text: str


def write_answers(result: JobResult) -> list[Answer]:
    """They are about the model that the verdict names, or else the first in the ranking."""
    model = result.named or result.models[0]
    parts = [
        ("basis", _("How much stands behind it?"), _basis(result, model)),
        ("failed", _("Did any model fail?"), _failed(result)),
        ("lead", _("Is the lead clear?"), lead_text.of(result, model)),
        ("cost", _("What does the difference cost?"), _cost(result, model)),
        ("errors", _("Where do the errors gather?"), error_pattern_text.of(result, model)),
    ]
    return [Answer(key, question, " ".join(sentences)) for key, question, sentences in parts]


def _basis(result: JobResult, model: ModelResult) -> Iterator[str]:
    card = result.card(model)
    if result.is_pending or not card.graded:
        cases = ngettext("The job has %(num)s case.", "The job has %(num)s cases.", result.case_count)
        yield f"{cases} " + (_("Its review is not finished.") if result.is_pending else _("No step has been graded."))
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
    if unchecked := [each.step for each in result.judges if each.agreement.marks < ENOUGH_MARKS]:
        yield _("The grades of %(steps)s come from a judge that is not calibrated.", steps=quote_names(unchecked))
    if card.graded_clusters < SMOKE_TEST_CASES:
        yield _("So few cases show that the chain runs, and little more.")


def _failed(result: JobResult) -> Iterator[str]:
    said: list[str] = []
    for model in result.models:
        counts = {"name": model.name, "graded": figures.count(model.graded), "all": figures.count(model.gradable)}
        if model.standing == Standing.FAILED:
            said.append(_("%(name)s failed.", name=model.name) + (f" {model.cause}" if model.cause else ""))
        elif model.state in UNENDED:
            said.append(_("%(name)s has not finished.", name=model.name))
        elif not model.has_enough_finished_trials:
            said.append(
                _(
                    "%(name)s was only partly measured: %(count)s of its %(all)s trials did not finish.",
                    name=model.name,
                    count=figures.count(model.unfinished_trials),
                    all=figures.count(model.trials),
                )
            )
        elif model.standing == Standing.PARTIAL and not result.is_pending:
            said.append(_("%(name)s was only partly measured, on %(graded)s of %(all)s steps.", **counts))
        elif errors := model.steps.errors:
            said.append(
                ngettext("%(name)s met %(num)s error.", "%(name)s met %(num)s errors.", errors, name=model.name)
            )
        elif result.missing_steps(model):
            said.append(missing_step_text.count(result, model))
        elif model.cause:
            said.append(f"{model.name}: {model.cause}")
    broken = [text for model in result.models if (text := verdict.gates_broken(result, model))]
    if not said:
        ended = ngettext("The model ran to the end.", "The %(num)s models ran to the end.", len(result.models))
        said = [ended] if broken else [_("No."), ended]
    yield from (*said, *broken)


def _cost(result: JobResult, model: ModelResult) -> Iterator[str]:
    own = forecasts.forecast_month(result, model)
    if own.cost_usd is None:
        yield _("The cost of a case on %(name)s is unknown, so no difference can be worked out.", name=model.name)
        return
    volume = figures.count(result.monthly_volume or forecasts.SAMPLE_VOLUME)
    words = {"volume": volume, "name": model.name, "cost": figures.dollars(own.cost_usd)}
    if result.monthly_volume:
        yield _("At %(volume)s cases a month, %(name)s would cost about %(cost)s.", **words)
    else:
        yield _("For every %(volume)s cases, %(name)s would cost about %(cost)s.", **words)
    rivals = _alternatives(result, model)
    for rival in rivals:
        yield _difference(rival.name, own.cost_usd, forecasts.forecast_month(result, rival).cost_usd)
    if not rivals:
        yield _("There is no other measured model to compare it with.")
    if any(each.steps.answered < result.planned_steps for each in (model, *rivals)):
        yield _("These costs include an estimate for the steps that a model did not answer.")
    months = {each.name: forecasts.forecast_month(result, each) for each in (model, *rivals)}
    totals = [f"{name} {figures.dollars(m.with_fixes_usd)}" for name, m in months.items() if m.with_fixes_usd]
    if totals:
        yield _(
            "With %(fix)s to fix each failed case, at the failure rates seen here, the totals are about: %(totals)s.",
            fix=figures.dollars(to_usd(result.fix_cost_nano)),
            totals="; ".join(totals),
        )


def _alternatives(result: JobResult, model: ModelResult) -> list[ModelResult]:
    """Return the first of the others in the ranking, the cheapest with and without fixes, and the incumbent."""
    others = [each for each in result.models if each is not model and each.standing == Standing.MEASURED]
    months, wanted = (
        {each.id: forecasts.forecast_month(result, each) for each in others},
        {each.id for each in others[:1]},
    )
    for figure in (attrgetter("cost_usd"), attrgetter("with_fixes_usd")):
        costs = {lane_id: figure(month) for lane_id, month in months.items() if figure(month) is not None}
        wanted.update(sorted(costs, key=costs.__getitem__)[:1])
    return [
        each for each in others if each.id in wanted or each.name == lane_names.display_name(lane_names.AS_CONFIGURED)
    ]


def _difference(name: str, own: float, theirs: float | None) -> str:
    if theirs is None:
        return _("The cost on %(name)s is unknown.", name=name)
    if figures.dollars(theirs) == figures.dollars(own):
        return _("%(name)s would cost about the same.", name=name)
    words = {"name": name, "amount": figures.dollars(abs(theirs - own))}
    if theirs > own:
        return _("%(name)s would cost %(amount)s more.", **words)
    return _("%(name)s would cost %(amount)s less.", **words)
