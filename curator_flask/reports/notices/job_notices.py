"""Lists all that a reader must know before trusting a result's figures."""

from collections.abc import Iterator
from dataclasses import dataclass

from curator_flask.errors import quote_names
from curator_flask.grading import grader_versions, judges
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.reports import rule_text, summaries
from curator_flask.reports.notices import model_notices, offer_notices, recording_notices, regrade_notices
from curator_flask.results.job_result import JobResult
from curator_flask.scoring.states import JobState


@dataclass(frozen=True)
class Notice:
    """A caution about one model, or about the whole job."""

    model: str | None  # The model's name, or None for the whole job.
    text: str
    unpriced_model_id: int | None = None  # A stored model whose price can be entered.


def list_notices(result: JobResult, with_offers: bool = True) -> list[Notice]:
    """Return every notice. The result page shows the grading offers apart, with their buttons."""
    notices = []
    if with_offers:
        for offer in result.grading_offers:
            notices.append(Notice(model=None, text=offer_notices.describe_with_remedy(offer)))
    for model in result.models:
        sentences = list(model_notices.describe_model(model))
        if model.is_recorded:
            sentences += recording_notices.describe_model(result, model)
        elif not model.has_price:
            sentences.append(_("Its price is unknown, so we cannot work out its cost."))
        if sentences:
            notices.append(Notice(model.name, " ".join(sentences), model.unpriced_model_id))
    notices += [Notice(model=None, text=text) for text in _describe_job(result)]
    return notices


def _describe_job(result: JobResult) -> Iterator[str]:
    if result.is_pending:
        yield ngettext(
            "Accuracy is pending: %(num)s answer still needs review. Until then, the counts and the ranking use the "
            "suggested marks.",
            "Accuracy is pending: %(num)s answers still need review. Until then, the counts and the ranking use the "
            "suggested marks.",
            sum(model.steps.unreviewed for model in result.models),
        )
    if result.state in (JobState.COMPLETED, JobState.INTERRUPTED) and any(model.graded for model in result.models):
        for name in result.step_names:
            if not any(share.graded for share in result.step_shares(name)):
                yield _('No answer to the step "%(step)s" has a grade, so accuracy says nothing about it.', step=name)
    yield from recording_notices.describe_verdicts(result)
    yield from _describe_judges(result)
    yield from _describe_cases(result)
    yield from _describe_later_changes(result)
    yield from _describe_costs_and_durations(result)


def _describe_later_changes(result: JobResult) -> Iterator[str]:
    """Say what has happened to the rule, the references and the grades since the job started."""
    yield from map(rule_text.describe_change, result.rule_changes)
    if result.batch_has_another_rule:
        yield _("The batch's decision rule has changed. This result still uses the job's own rule.")
    if result.cases_with_newer_references:
        yield regrade_notices.describe_newer_references(result.cases_with_newer_references)
    if result.has_outdated_grader:
        yield grader_versions.describe_outdated()
    if result.reported_references:
        yield ngettext(
            "Reviewers have reported %(num)s reference as wrong.",
            "Reviewers have reported %(num)s references as wrong.",
            result.reported_references,
        )
    yield from map(summaries.describe_regrade, result.regrades)
    if result.extensions:
        yield ngettext(
            "The job was extended once. Each extension is another chance for a lucky result, so we ask for stronger "
            "evidence before we call a lead clear.",
            "The job was extended %(num)s times. Each extension is another chance for a lucky result, so we ask for "
            "stronger evidence before we call a lead clear.",
            len(result.extensions),
        )
    if result.dropped and result.evidence.rule:
        yield _("The ranking compares only the models that ran to the end. A dropped model may be more accurate.")


def _describe_costs_and_durations(result: JobResult) -> Iterator[str]:
    if result.reused_steps:
        yield " ".join(_describe_reuse(result))
    called = [model for model in result.models if not model.is_recorded]
    if len({model.concurrency for model in called}) > 1:
        concurrencies = ", ".join(f"{model.name}: {model.concurrency}" for model in called)
        yield _(
            "Do not compare the durations: the models made different numbers of calls at once (%(each)s).",
            each=concurrencies,
        )
    if result.has_discounted_work:
        yield _(
            "The provider charged less for repeated text, or nothing for requests that its content filter refused. "
            "New cases may not get those savings, so we leave them out when we compare and forecast costs."
        )
    if result.is_demo:
        yield _("Demo models are small programs that imitate AI models. Their prices and speeds are invented.")
    if not all(model.has_endpoint for model in called):
        yield _("Costs are estimates in US dollars, from the amount of text (tokens) that each provider counted.")
    if any(model.has_endpoint for model in called):
        yield _(
            "An endpoint's cost is what its replies report, in US dollars. If they report none, we use its price per "
            "call."
        )


def _describe_reuse(result: JobResult) -> Iterator[str]:
    if result.reuse_days is None:
        yield ngettext(
            "%(num)s answer was reused, because several variants sent the same prompt.",
            "%(num)s answers were reused, because several variants sent the same prompt.",
            result.reused_steps,
        )
    else:
        yield ngettext(
            "%(num)s saved answer was reused, at no new cost.",
            "%(num)s saved answers were reused, at no new cost.",
            result.reused_steps,
        )
    yield _("To keep the comparison fair, each model's cost and duration still include reused answers.")
    if result.paid_usd is not None:
        yield _("This job paid about %(cost)s.", cost=figures.dollars(result.paid_usd))
    if result.reuse_days is not None:
        yield ngettext(
            "Reused answers can be up to %(num)s day old, so they may not show a recent change in a model.",
            "Reused answers can be up to %(num)s days old, so they may not show a recent change in a model.",
            result.reuse_days,
        )


def _describe_judges(result: JobResult) -> Iterator[str]:
    yield from (calibration.text for calibration in result.judges)
    yield from judges.describe_self_judging(result.self_judged)
    if result.judge_cost_usd is None:
        yield _("The judge's cost is unknown. It is not included in the models' costs.")
    elif result.judges or result.judge_cost_usd:
        yield _(
            "Judging cost about %(cost)s. That is not included in the models' costs.",
            cost=figures.dollars(result.judge_cost_usd),
        )
    if result.judge_calls_possibly_billed:
        yield ngettext(
            "%(num)s call to a judge got no reply. The provider may still charge for it.",
            "%(num)s calls to a judge got no reply. The provider may still charge for them.",
            result.judge_calls_possibly_billed,
        )


def _describe_cases(result: JobResult) -> Iterator[str]:
    selection = result.selection
    if result.case_count < selection.available_cases:
        yield _describe_partial_selection(result)
    if selection.leaves_out_a_holdout:
        yield ngettext(
            "%(num)s holdout case was left out. It is kept to confirm your choice later.",
            "%(num)s holdout cases were left out. They are kept to confirm your choice later.",
            selection.held_out,
        )
    if result.holdout:
        yield from result.holdout.notices()
    if selection.holdout and result.holdout_runs > 1:
        yield _(
            "The holdout has been run %(count)s times. The more you use it, the less it tells you about new cases.",
            count=result.holdout_runs,
        )


def _describe_partial_selection(result: JobResult) -> str:
    selection = result.selection
    counts = {"count": figures.count(result.case_count), "all": figures.count(selection.available_cases)}
    if selection.holdout:
        sentences = [_("The job ran %(count)s of the %(all)s holdout cases.", **counts)]
    elif selection.held_out:
        sentences = [_("The job ran %(count)s of the %(all)s cases outside the holdout.", **counts)]
    else:
        sentences = [_("The job ran %(count)s of the %(all)s cases in its batch.", **counts)]
    if selection.tags:
        sentences.append(_("Only those tagged %(tags)s.", tags=quote_names(selection.tags)))
    return " ".join(sentences)
