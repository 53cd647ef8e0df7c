"""Chooses the one thing that a result's first screen offers to do next."""

from dataclasses import dataclass, field

from flask import url_for
from sqlalchemy.orm import Session

from curator_flask.db.tables import Job
from curator_flask.experiments import extending
from curator_flask.i18n.translate import _
from curator_flask.reports import evidence_text, lead_text
from curator_flask.reports.verdict import Verdict
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.review import changed_questions
from curator_flask.scoring.states import JobState


@dataclass(frozen=True)
class NextStep:
    """A button. `key` names the action, so that the page does not offer it twice.

    One that `posts` acts at once, and sends its `fields`. The others open a page.
    """

    key: str
    label: str
    address: str
    posts: bool = False
    fields: dict[str, object] = field(default_factory=dict)


def choose(session: Session, job: Job, result: JobResult, verdict: Verdict, is_member: bool) -> NextStep | None:
    """Return the first of these that is due: finish the result, make sure of it, and act on it.

    Return None where a reviewer has nothing to do but read.
    """
    if result.state in (JobState.RUNNING, JobState.PAUSED):
        return NextStep("progress", _("Follow the progress"), url_for("jobs.live.show", job_id=result.id))
    if result.is_pending:
        return NextStep("review", _("Review the answers"), url_for("review.overview", job_id=result.id))
    if not is_member:
        return None
    if step := _choose_repair(result, verdict):
        return step
    if verdict.model is None:
        return _choose_without_a_winner(result)
    winner = verdict.model
    return (
        _choose_holdout(result, winner)
        or _choose_more_cases(session, job, result, winner)
        or _choose_use(result, winner)
    )


def _choose_repair(result: JobResult, verdict: Verdict) -> NextStep | None:
    if result.has_only_answers or result.by_field.unbuilt_references:
        return NextStep("references", _("Build the references"), url_for("references.overview", job_id=result.id))
    if result.cases_with_newer_references:
        address = url_for("results.tasks.regrade", job_id=result.id)
        return NextStep("regrade", _("Regrade with the new references"), address)
    if result.grading_offers:
        return NextStep("offers", _("Check the grading"), "#offer-1")
    if model := _find_model_to_retry(result, verdict):
        return NextStep(
            "retry",
            _("Retry %(name)s", name=model.name),
            url_for("jobs.live.steer", job_id=result.id),
            posts=True,
            fields={"action": "retry", "lane": model.id, "round": model.round},
        )
    return None


def _find_model_to_retry(result: JobResult, verdict: Verdict) -> ModelResult | None:
    """Return a model whose missing steps could change the winner, or could make the winner's lead clear."""
    if verdict.to_retry:
        return verdict.to_retry[0]
    winner = verdict.model
    return winner if winner and winner.can_be_retried and lead_text.rests_on_missing_steps(result, winner) else None


def _choose_without_a_winner(result: JobResult) -> NextStep:
    if not result.has_a_measured_model and not result.dropped:
        return NextStep("progress", _("See what went wrong"), url_for("jobs.live.show", job_id=result.id))
    first = result.models[0]
    if first.correct and any(finding.is_unknown for finding in result.evidence.findings[first.id]):
        return NextStep("rule", _("See what the rule needs"), "#rule")
    if result.evidence.rule and result.best:
        return NextStep("add", _("Try other models"), url_for("jobs.start.add", job_id=result.id))
    return NextStep("cases", _("Look at the answers"), url_for("results.cases", job_id=result.id))


def _choose_holdout(result: JobResult, winner: ModelResult) -> NextStep | None:
    if not (winner.variant and result.selection.leaves_out_a_holdout):
        return None
    address = url_for("jobs.again.confirm", job_id=result.id, lane_id=winner.id)
    return NextStep("confirm", _("Confirm it on the holdout"), address)


def _choose_more_cases(session: Session, job: Job, result: JobResult, winner: ModelResult) -> NextStep | None:
    """Offer the cases that could make the choice sure: to run them, or to add them if the batch lacks them."""
    # Under a rule, the choice does not rest on a lead, and we cannot say how many cases it would take.
    needed = None if result.evidence.rule else extending.find_settling_case_count(result)
    is_unconfirmed = any(finding.is_unconfirmed for finding in result.evidence.findings[winner.id])
    needs_more = needed or is_unconfirmed or evidence_text.has_too_few_cases(result.card(winner))
    if not needs_more or not extending.can_grow(session, job, result):
        return None
    if extending.count_available_cases(session, job) >= (needed or job.case_count + 1):
        address = url_for("jobs.extensions.extend", job_id=result.id, cases=needed)
        return NextStep("extend", _("Run more cases to be sure"), address)
    if changed_questions.changed_steps(session, job):  # New cases would answer another question than this job's.
        return None
    return NextStep("batch", _("Add cases to be sure"), url_for("batches.show", batch_id=result.batch_id))


def _choose_use(result: JobResult, winner: ModelResult) -> NextStep:
    if winner.variant or winner.settings:
        address = url_for("results.mixes.apply", job_id=result.id, lane_id=winner.id)
        return NextStep("apply", _("Make it the interpreter's model"), address)
    return NextStep("share", _("Share this result"), url_for("sharing.index", job_id=result.id))
