"""Says whether a lead is clear. No clear difference is never worded as equal."""

from collections.abc import Iterator
from typing import NamedTuple

from curator_flask.config import settings
from curator_flask.errors import quote_names
from curator_flask.experiments import extending
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.names import join_names
from curator_flask.reports.answer_parts import Answer, ModelRow, ModelTable
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.results.slices import SliceLoss
from curator_flask.scoring import power
from curator_flask.scoring.comparisons import Comparison
from curator_flask.scoring.grids import Share


class Rivals(NamedTuple):
    """A model's rivals, by how its accuracy compares with theirs. Each list is in ranking order."""

    better: list[ModelResult]  # Clearly more accurate than the model.
    unclear: list[ModelResult]
    ahead_but_incomplete: list[ModelResult]  # Those of `unclear` that only their own missing steps keep from `better`.
    worse: list[ModelResult]


def group_rivals(result: JobResult, model: ModelResult) -> Rivals:
    tests = result.evidence.whole.against(model.id)
    tested = [rival for rival in result.models if rival.id in tests]
    incomplete = [rival for rival in tested if tests[rival.id].rests_on_missing_steps]
    return Rivals(
        better=[rival for rival in tested if tests[rival.id].lead < 0],
        unclear=[rival for rival in tested if tests[rival.id].lead == 0],
        ahead_but_incomplete=[rival for rival in incomplete if tests[rival.id].gap < 0],
        worse=[rival for rival in tested if tests[rival.id].lead > 0],
    )


def write_answer(result: JobResult, model: ModelResult) -> Answer:
    """Answer "Is the lead clear?"."""
    tests = result.evidence.whole.against(model.id)
    dearer = list(describe_dearer_rival(result))
    if not tests and has_outlasted_every_rival(result):
        return Answer(_("Yes."), [explain_no_test(result)])
    if not tests:
        return Answer(explain_no_test(result), dearer)
    rivals = group_rivals(result, model)
    # The rival that stands most in the way of a clear lead, or else the nearest.
    rival = (rivals.better or rivals.ahead_but_incomplete or rivals.unclear or rivals.worse)[0]
    test = tests[rival.id]
    sentences = [_describe_wins(model.name, rival.name, test)]
    if rivals.unclear and not rivals.better:
        unclear_pairs = result.evidence.whole.unclear_pair_count
        needed_if_extended = extending.find_settling_case_count(result) if model is result.named else None
        sentences.append(describe_cases_needed(test, unclear_pairs, needed_if_extended))
    conclusion = _conclude(result, rivals, test)
    return Answer(
        conclusion,
        [*sentences, *dearer],
        details=list(_explain_tests(model, list(tests.values()))),
        detail_table=_build_table(result, tests),
    )


def _conclude(result: JobResult, rivals: Rivals, nearest_test: Comparison) -> str:
    if rivals.better:
        return _("No. It is clearly less accurate than %(others)s.", others=_list_rivals(rivals.better))
    if rivals.ahead_but_incomplete:
        name = rivals.ahead_but_incomplete[0].name
        return _("No. %(name)s did better, though some of its answers are missing.", name=name)
    if rivals.unclear and nearest_test.rests_on_missing_steps:
        return _("No, because answers are missing.")
    if rivals.unclear:
        return _("No. Its difference from %(others)s may be only luck.", others=_list_rivals(rivals.unclear))
    if len(rivals.worse) < len(result.models) - 1:
        return _("Yes, among the fully measured models.")
    return _("Yes. It beats every other model by too much to be luck.")


def rests_on_missing_steps(result: JobResult, model: ModelResult) -> bool:
    """Return whether only its own missing steps keep a model's lead from being clear."""
    unclear = [test for test in result.evidence.whole.against(model.id).values() if not test.lead]
    return bool(unclear) and all(test.rests_on_missing_steps and test.gap > 0 for test in unclear)


def describe_dearer_rival(result: JobResult) -> Iterator[str]:
    if rival := result.dearer_rival:
        yield _(
            "%(name)s may be more accurate: it got %(accuracy)s right in %(count)s cases, but was dropped for cost.",
            name=rival.name,
            accuracy=figures.percent(rival.correct, rival.graded),
            count=figures.count(rival.size.cases),
        )


def has_outlasted_every_rival(result: JobResult) -> bool:
    """Return whether screening dropped all the other models for their accuracy, which it does only without a rule."""
    return _are_all_rivals_dropped(result) and not result.evidence.rule


def _are_all_rivals_dropped(result: JobResult) -> bool:
    return bool(result.dropped) and len(result.dropped) == len(result.models) - 1 and not result.wrongly_dropped


def explain_no_test(result: JobResult) -> str:
    """Say why no two models could be tested against each other."""
    if len(result.models) == 1:
        return _("There is only one model, so there is no lead to test.")
    if has_outlasted_every_rival(result):
        return _("Every other model was clearly less accurate than another, and was dropped.")
    if _are_all_rivals_dropped(result):
        return _("Screening dropped every other model, so there is no lead to test.")
    if result.is_pending:
        return _("The lead cannot be tested until the review is finished.")
    return _("The lead cannot be tested without two fully measured models that were graded on the same cases.")


def describe_cases_needed(test: Comparison, pair_count: int, needed_if_extended: int | None = None) -> str:
    """Say how many cases would settle an unclear lead. `pair_count` is how many pairs are unclear.

    An extended job needs more cases than a new one, because its lead is tested more than once.
    """
    if test.rests_on_missing_steps:
        return _("That lead is no longer clear if the leader's missing steps count as wrong.")
    needed = power.cases_to_settle(test, pair_count)
    if needed is None:
        return _("They may still differ, but neither leads here, so we cannot say how many cases would show it.")
    if needed > settings().max_cases:
        return _(
            "Confirming a gap this small would take more than %(count)s cases.",
            count=figures.count(settings().max_cases),
        )
    if needed_if_extended:
        return _(
            "Confirming a gap of this size takes about %(count)s cases in a new job, or %(extended)s in total if you "
            "extend this one (an 80%% chance of detecting it).",
            count=figures.count(power.round_up(needed)),
            extended=figures.count(needed_if_extended),
        )
    return _(
        "To confirm a gap of this size, run about %(count)s cases in total (an 80%% chance of detecting it).",
        count=figures.count(power.round_up(needed)),
    )


def describe_statistics(test: Comparison) -> str:
    """State a comparison's counts, interval and p-values, for a statistician."""
    statistics = _(
        "Cases won %(wins)s, lost %(losses)s, tied %(ties)s. Mean difference %(gap)s points (95%% interval "
        "%(interval)s). Sign test p %(p)s; Holm-adjusted %(adjusted)s.",
        wins=figures.count(test.wins),
        losses=figures.count(test.losses),
        ties=figures.count(test.ties),
        gap=figures.points(test.gap),
        interval=figures.points_interval(test.interval),
        p=figures.p_value(test.p_value),
        adjusted=figures.p_value(test.p_adjusted),
    )
    penalty = _("That includes a factor of %(factor)s, as the job was extended.", factor=test.penalty)
    return statistics if test.penalty == 1 else f"{statistics} {penalty}"


def describe_slice_loss(result: JobResult, loss: SliceLoss) -> str:
    """Say at which step or tag a rival did better than the first model, and whether that may be chance."""
    if loss.part.step:
        where = _("In the step %(name)s", name=quote_names([result.step_names[loss.part.step - 1]]))
    else:
        where = _("On cases tagged %(name)s", name=quote_names([loss.part.tag or ""]))
    sentence = _(
        "%(where)s, %(rival)s did better than %(leader)s: %(rivals)s right, against %(leaders)s.",
        where=where,
        rival=result.model(loss.rival).name,
        leader=result.models[0].name,
        rivals=_format_share(loss.rivals_share),
        leaders=_format_share(loss.leaders_share),
    )
    certainty = _("That is more than chance.") if loss.test.lead > 0 else _("That may be chance.")
    return f"{sentence} {certainty}"


def _explain_tests(model: ModelResult, tests: list[Comparison]) -> Iterator[str]:
    yield _(
        "The models are compared case by case. The table counts the cases that each other model won or lost "
        "against %(name)s.",
        name=model.name,
    )
    yield _(
        "The p-value says how often luck alone would give such a result, allowing for the number of models. "
        "A difference can be called clear only when it is under 0.05."
    )
    if any(test.penalty > 1 for test in tests):
        yield _("This job was extended, so it needs stronger evidence: each further try gives luck another chance.")


def _build_table(result: JobResult, tests: dict[int, Comparison]) -> ModelTable:
    """Give each rival a row, which is told from its side, while the `tests` are from the model's."""
    conclusions = {1: _("clearly behind"), 0: _("not clear"), -1: _("clearly ahead")}
    rows = []
    for rival in result.models:
        if test := tests.get(rival.id):
            cells = [figures.count(test.losses), figures.count(test.wins), figures.p_value(test.p_adjusted)]
            rows.append(ModelRow(rival, [conclusions[test.lead], *cells]))
    return ModelTable([_("Result"), _("Cases won"), _("Cases lost"), _("p-value")], rows, has_figures=True)


def _list_rivals(rivals: list[ModelResult]) -> str:
    """Name one or two rivals, or the first of more. The table of tests has them all."""
    if len(rivals) <= 2:
        return join_names([rival.name for rival in rivals])
    return join_names([rivals[0].name, _("%(count)s other models", count=len(rivals) - 1)])


def _format_share(share: Share) -> str:
    return _("%(correct)s of %(graded)s", correct=figures.count(share.correct), graded=figures.count(share.graded))


def _describe_wins(name: str, rival_name: str, test: Comparison) -> str:
    return ngettext(
        "Of %(num)s case, %(name)s did better than %(other)s on %(wins)s, and worse on %(losses)s.",
        "Of %(num)s cases, %(name)s did better than %(other)s on %(wins)s, and worse on %(losses)s.",
        test.cases,
        name=name,
        other=rival_name,
        wins=figures.count(test.wins),
        losses=figures.count(test.losses),
    )
