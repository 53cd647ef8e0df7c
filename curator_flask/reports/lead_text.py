"""Whether a lead is clear, in words. No clear difference is never worded as equal."""

from collections.abc import Iterator

from curator_flask.config import settings
from curator_flask.errors import quote_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.names import join_names
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.results.slices import SliceLoss
from curator_flask.scoring import power
from curator_flask.scoring.comparisons import Comparison


def of(result: JobResult, model: ModelResult) -> Iterator[str]:
    tests = {result.model(other).name: test for other, test in result.evidence.whole.against(model.id).items()}
    if not tests:
        yield why_no_test(result)
        return
    ahead, unclear, behind = ([name for name, test in tests.items() if test.lead == lead] for lead in (1, 0, -1))
    if behind:
        yield _("%(name)s is clearly less accurate than %(others)s.", name=model.name, others=join_names(behind))
        yield _cases(behind[0], model.name, tests[behind[0]].reversed())
    if unclear:
        words = {"name": model.name, "others": join_names(unclear)}
        opening = "" if behind or model is not result.models[0] else _("No.")
        sentence = _("These cases do not clearly set %(name)s apart from %(others)s.", **words)
        yield f"{opening} {sentence}".strip()
        yield _cases(model.name, unclear[0], tests[unclear[0]])
        yield more_cases(tests[unclear[0]], sum(not pair.test.lead for pair in result.evidence.whole.pairs))
    if ahead and (behind or unclear):
        yield _("%(name)s is clearly more accurate than %(others)s.", name=model.name, others=join_names(ahead))
    elif ahead:
        yield _(
            "Yes. %(name)s is more accurate than %(others)s, by more than chance would explain.",
            name=model.name,
            others=join_names(ahead),
        )
        yield _cases(model.name, ahead[0], tests[ahead[0]])


def why_no_test(result: JobResult) -> str:
    if len(result.models) == 1:
        return _("There is only one model, so there is no lead to test.")
    if result.is_pending:
        return _("That cannot be tested until the review is finished.")
    return _("That cannot be tested: it takes two fully measured models that were graded on the same cases.")


def more_cases(test: Comparison, pairs: int) -> str:
    if test.rests_on_missing_steps:
        return _("That lead is no longer clear if the leader's missing steps count as wrong.")
    needed = power.cases_to_settle(test, pairs)
    if needed is None:
        return _("They may still differ, but with no leader there is no saying how many cases would show it.")
    if needed > settings().max_cases:
        return _(
            "A gap this small would take more than %(count)s cases to show.", count=figures.count(settings().max_cases)
        )
    step = 10 ** max(0, len(str(needed)) - 2)
    return _(
        "If the gap is real, about %(count)s cases in all would show it four times in five.",
        count=figures.count(-(-needed // step) * step),
    )


def in_figures(test: Comparison) -> str:
    """For a statistician."""
    return _(
        "Cases won %(wins)s, lost %(losses)s, tied %(ties)s. Mean difference %(gap)s points (95%% interval "
        "%(interval)s). Sign test p %(p)s; Holm-adjusted %(adjusted)s.",
        **{name: figures.count(getattr(test, name)) for name in ("wins", "losses", "ties")},
        gap=figures.points(test.gap),
        interval=figures.points_interval(test.interval),
        p=figures.p_value(test.p_value),
        adjusted=figures.p_value(test.p_adjusted),
    )


def describe_slice_loss(result: JobResult, found: SliceLoss) -> str:
    tag, step = found.part
    where = (
        _("In the step %(name)s", name=quote_names([result.step_names[step - 1]]))
        if step
        else _("On cases tagged %(name)s", name=quote_names([tag or ""]))
    )
    rivals, leaders = (
        _("%(correct)s of %(graded)s", correct=figures.count(share.correct), graded=figures.count(share.graded))
        for share in (found.rivals_share, found.leaders_share)
    )
    sentence = _(
        "%(where)s, %(rival)s did better than %(leader)s: %(rivals)s right, against %(leaders)s.",
        where=where,
        rival=result.model(found.rival).name,
        leader=result.models[0].name,
        rivals=rivals,
        leaders=leaders,
    )
    return f"{sentence} " + (_("That is more than chance.") if found.test.lead > 0 else _("That may be chance."))


def _cases(name: str, other: str, test: Comparison) -> str:
    return ngettext(
        "Of %(num)s case, %(name)s did better on %(wins)s and %(other)s on %(losses)s.",
        "Of %(num)s cases, %(name)s did better on %(wins)s and %(other)s on %(losses)s.",
        test.cases,
        name=name,
        other=other,
        wins=figures.count(test.wins),
        losses=figures.count(test.losses),
    )
