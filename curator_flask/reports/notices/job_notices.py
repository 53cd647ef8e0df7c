"""All that a reader must know before trusting a result's figures."""

from collections.abc import Iterator
from dataclasses import dataclass

from curator_flask.errors import quote_names
from curator_flask.grading import grader_versions, judges
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.reports import rule_text, summaries
from curator_flask.reports.notices import model_notices, offer_notices, regrade_notices
from curator_flask.results.job_result import JobResult
from curator_flask.scoring.states import JobState


@dataclass(frozen=True)
class Notice:
    """About one model, or the whole job."""

    model: str | None
    text: str
    unpriced_model_id: int | None = None


def list_notices(result: JobResult, with_offers: bool = True) -> list[Notice]:
    """Return every notice. The result page shows the grading offers apart, with their buttons."""
    found = [Notice(None, offer_notices.describe_with_remedy(offer)) for offer in result.grading_offers if with_offers]
    for model in result.models:
        unpriced = [] if model.has_price else [_("Its price is unknown, so its cost is too.")]
        if sentences := [*model_notices.of_model(model), *unpriced]:
            found.append(Notice(model.name, " ".join(sentences), model.unpriced_model_id))
    return [*found, *(Notice(None, text) for text in _about_job(result))]


def _about_job(result: JobResult) -> Iterator[str]:
    if result.is_pending:
        yield ngettext(
            "Accuracy is pending: %(num)s answer awaits review. Until then, counts and order rest on the pre-marks.",
            "Accuracy is pending: %(num)s answers await review. Until then, counts and order rest on the pre-marks.",
            sum(model.steps.unreviewed for model in result.models),
        )
    if result.state in (JobState.COMPLETED, JobState.INTERRUPTED) and any(model.graded for model in result.models):
        for name in result.step_names:
            if not any(share.graded for share in result.step_shares(name)):
                yield _('No answer to the step "%(step)s" has a grade, so accuracy says nothing about it.', step=name)
    yield from _about_judges(result)
    yield from _about_cases(result)
    yield from map(rule_text.change, result.rule_changes)
    if result.batch_has_another_rule:
        yield _("The batch's decision rule has changed since. This result does not follow that change.")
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
    yield from map(summaries.regrade, result.regrades)
    if len({model.concurrency for model in result.models}) > 1:
        each = ", ".join(f"{model.name}: {model.concurrency}" for model in result.models)
        yield _("Durations do not compare: the models made different numbers of calls at once (%(each)s).", each=each)
    if result.has_discounted_work:
        yield _(
            "A cache made repeats or copies cheaper, or a content filter turned requests away for free. Costs on the "
            "same work, costs per success and forecasts leave those savings out."
        )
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
    if result.case_count < result.selection.available_cases:
        counts = {"count": figures.count(result.case_count), "all": figures.count(result.selection.available_cases)}
        tags = (
            _("Only those tagged %(tags)s.", tags=quote_names(result.selection.tags)) if result.selection.tags else ""
        )
        if result.selection.holdout:
            ran = _("The job ran %(count)s of the %(all)s holdout cases.", **counts)
        elif result.selection.held_out:
            ran = _("The job ran %(count)s of the %(all)s cases outside the holdout.", **counts)
        else:
            ran = _("The job ran %(count)s of the %(all)s cases in its batch.", **counts)
        yield f"{ran} {tags}".strip()
    if result.selection.held_out and not result.selection.holdout:
        yield ngettext(
            "%(num)s holdout case was left out.", "%(num)s holdout cases were left out.", result.selection.held_out
        )
    if result.holdout:
        yield from result.holdout.notices()
    if result.selection.holdout and result.holdout_runs > 1:
        yield _(
            "The holdout has been run %(count)s times. Each look makes it less of a fresh test.",
            count=result.holdout_runs,
        )
