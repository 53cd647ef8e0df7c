"""All that a reader must know before trusting a result's figures."""

from collections.abc import Iterator
from dataclasses import dataclass

from curator_flask.core import causes, figures, judges, summaries
from curator_flask.core.deciding import rule_words
from curator_flask.core.errors import quoted
from curator_flask.core.language import _, ngettext
from curator_flask.core.model_results import ModelResult
from curator_flask.core.results import JobResult
from curator_flask.providers.billing import CHARGED, OWN
from curator_flask.providers.text import one_line
from curator_flask.scoring.ranking import Standing
from curator_flask.scoring.states import ACTIVE


@dataclass(frozen=True)
class Notice:
    """About one model, or the whole job."""

    model: str | None
    text: str
    unpriced_model_id: int | None = None


def of_result(result: JobResult) -> list[Notice]:
    found = []
    for model in result.models:
        unpriced = [] if model.has_price else [_("Its price is unknown, so its cost is too.")]
        if sentences := [*_about_model(model), *unpriced]:
            found.append(Notice(model.name, " ".join(sentences), model.unpriced_model_id))
    return [*found, *(Notice(None, text) for text in _about_job(result))]


def _about_job(result: JobResult) -> Iterator[str]:
    if result.is_pending:
        yield ngettext(
            "Accuracy is pending: %(num)s answer awaits review. Until then, counts and order rest on the pre-marks.",
            "Accuracy is pending: %(num)s answers await review. Until then, counts and order rest on the pre-marks.",
            sum(model.steps.unreviewed for model in result.models),
        )
    yield from _about_judges(result)
    yield from _about_cases(result)
    yield from map(rule_words.change, result.rule_changes)
    if result.batch_has_another_rule:
        yield _("The batch's decision rule has changed since. This result does not follow that change.")
    if result.reported_references:
        yield ngettext(
            "Reviewers have reported %(num)s reference as wrong.",
            "Reviewers have reported %(num)s references as wrong.",
            result.reported_references,
        )
    yield from map(summaries.regrade, result.regrades)
    if len({model.concurrency for model in result.models}) > 1:
        each = ", ".join(f"{model.name}: {model.concurrency}" for model in result.models)
        yield _("Durations do not compare: the models made different numbers of calls at once (%(each)s).", each=each)
    if result.is_demo:
        yield _("Demo models are simple rules that see only the prompt. Their prices and speeds are fictional.")
    yield _("Costs are estimates in US dollars, from the tokens that each provider reported.")


def _about_judges(result: JobResult) -> Iterator[str]:
    yield from (each.text for each in result.judges)
    yield from judges.warnings(result.self_judged)
    if result.judge_cost_usd is None:
        yield _("What judging cost is unknown. It is in no model's cost.")
    elif result.judges or result.judge_cost_usd:
        yield _(
            "Judging cost about %(cost)s, which is in no model's cost.", cost=figures.dollars(result.judge_cost_usd)
        )
    if unbilled := result.judge_calls_possibly_billed:
        yield ngettext(
            "%(num)s call to a judge got no reply, and may be billed besides.",
            "%(num)s calls to a judge got no reply, and may be billed besides.",
            unbilled,
        )


def _about_cases(result: JobResult) -> Iterator[str]:
    if result.case_count < result.selection["of"]:
        counts = {"count": figures.count(result.case_count), "all": figures.count(result.selection["of"])}
        tags = (
            _("Only those tagged %(tags)s.", tags=quoted(result.selection["tags"])) if result.selection["tags"] else ""
        )
        if result.selection["holdout"]:
            ran = _("The job ran %(count)s of the %(all)s holdout cases.", **counts)
        elif result.selection["held_out"]:
            ran = _("The job ran %(count)s of the %(all)s cases outside the holdout.", **counts)
        else:
            ran = _("The job ran %(count)s of the %(all)s cases in its batch.", **counts)
        yield f"{ran} {tags}".strip()
    if result.selection["held_out"] and not result.selection["holdout"]:
        yield ngettext(
            "%(num)s holdout case was left out.", "%(num)s holdout cases were left out.", result.selection["held_out"]
        )
    if result.outside_holdout:
        job_id, shares = result.outside_holdout
        each = "; ".join(f"{name} {figures.part(*share)}" for name, share in shares.items())
        yield _("Outside the holdout, job %(id)s ran the same instructions: %(each)s.", id=job_id, each=each)
    if result.selection["holdout"] and result.holdout_runs > 1:
        yield _(
            "The holdout has been run %(count)s times. Each look makes it less of a fresh test.",
            count=result.holdout_runs,
        )


def _about_model(model: ModelResult) -> Iterator[str]:
    if model.cause:
        yield model.cause
    if model.standing == Standing.PARTIAL and model.state not in ACTIVE:
        counts = {"graded": figures.count(model.graded), "gradable": figures.count(model.gradable)}
        yield _(
            "Partial: %(graded)s of %(gradable)s steps were graded, so it ranks below fully measured models.", **counts
        )
    for error in model.errors:
        cause = causes.describe(error.cause, error.example_detail)
        errored = ngettext("%(num)s step ended in an error.", "%(num)s steps ended in an error.", error.count)
        if error.details_differ:
            yield f"{errored} {_('For example: %(cause)s', cause=cause)}"
        elif cause != model.cause:
            yield f"{errored} {cause}"
        elif error.count > 1:
            yield ngettext(
                "%(num)s step ended that way.",
                "%(num)s steps ended that way.",
                error.count,
            )
    if model.other_served_models:
        yield _("The provider says that it answered with %(names)s.", names=quoted(model.other_served_models, 3))
    yield from _about_answers(model)
    yield from _about_cost(model)


def _about_cost(model: ModelResult) -> Iterator[str]:
    if CHARGED in model.price_sources:
        yield _("Its cost is what the provider says that it charged.")
    if entries := [source for source in model.price_sources if source not in (OWN, CHARGED)]:
        yield _("Its cost is at the list price of %(entries)s.", entries=quoted(entries, 3))
    if model.has_price and (unknown := model.calls.answers_without_cost):
        yield ngettext(
            "%(num)s answer came without token counts, so the cost is unknown.",
            "%(num)s answers came without token counts, so the cost is unknown.",
            unknown,
        )
    if failures := model.calls.billed_failures:
        yield ngettext(
            "%(num)s call failed and was billed all the same. It is in the cost.",
            "%(num)s calls failed and were billed all the same. They are in the cost.",
            failures,
        )
    if undercounted := model.calls.undercounted:
        yield ngettext(
            "%(num)s call reported no input tokens or no output tokens, so the cost may be too low.",
            "%(num)s calls reported no input tokens or no output tokens, so the cost may be too low.",
            undercounted,
        )
    if unbilled := model.calls.possibly_billed:
        yield ngettext(
            "%(num)s call timed out, broke off or was lost in a crash. It may be billed, and is not in the cost.",
            "%(num)s calls timed out, broke off or were lost in a crash. They may be billed, and are not in the cost.",
            unbilled,
        )


def _about_answers(model: ModelResult) -> Iterator[str]:
    steps = model.steps
    if steps.left_ungraded:
        yield ngettext(
            "The review was finished with %(num)s answer left ungraded.",
            "The review was finished with %(num)s answers left ungraded.",
            steps.left_ungraded,
        )
    if steps.closed_as_wrong:
        yield ngettext(
            "The review was finished with %(num)s unmarked answer counted as wrong.",
            "The review was finished with %(num)s unmarked answers counted as wrong.",
            steps.closed_as_wrong,
        )
    if steps.cut_off:
        yield ngettext(
            "%(num)s answer was cut off, and graded as it stood.",
            "%(num)s answers were cut off, and graded as they stood.",
            steps.cut_off,
        )
    if steps.out_of_turns:
        yield ngettext(
            "%(num)s step was still calling tools at its limit of turns, and was graded as it stood.",
            "%(num)s steps were still calling tools at their limit of turns, and were graded as they stood.",
            steps.out_of_turns,
        )
    if steps.acted_then_errored:
        yield ngettext(
            "%(num)s step called tools before its error, and no hard gate has checked those calls. Retry finishes it.",
            "%(num)s steps called tools before an error, and no hard gate has checked those calls. Retry goes on.",
            steps.acted_then_errored,
        )
    if steps.empty:
        yield ngettext("%(num)s answer was empty.", "%(num)s answers were empty.", steps.empty)
    if steps.awaiting_grade and model.state not in ACTIVE:
        yield ngettext(
            "%(num)s saved answer has not been graded. Retry or Regrade does that.",
            "%(num)s saved answers have not been graded. Retry or Regrade does that.",
            steps.awaiting_grade,
        )
    if steps.refused:
        yield ngettext(
            "%(num)s answer was a refusal, and graded as it stood.",
            "%(num)s answers were refusals, and graded as they stood.",
            steps.refused,
        )
    if steps.near_misses:
        yield ngettext(
            "%(num)s wrong answer differs only in accents, punctuation or emphasis.",
            "%(num)s wrong answers differ only in accents, punctuation or emphasis.",
            steps.near_misses,
        )
    if steps.among_several:
        yield ngettext(
            "%(num)s answer passed by listing the reference among other values.",
            "%(num)s answers passed by listing the reference among other values.",
            steps.among_several,
        )
    if steps.grader_failures:
        yield ngettext(
            "The grader failed on %(num)s answer, which is left out of accuracy.",
            "The grader failed on %(num)s answers, which are left out of accuracy.",
            steps.grader_failures,
        )
        yield _(
            "For example: %(cause)s", cause=one_line(model.a_grader_failure or "").removeprefix("The grader failed. ")
        )
