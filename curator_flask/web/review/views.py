"""The pages of a job's review: its overview, the queue of answers to mark, and finishing.

The next answer is chosen on a POST, because choosing it claims its case.
"""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session
from werkzeug import Response
from wtforms import HiddenField, RadioField, SelectChoice
from wtforms.validators import InputRequired

from curator_flask.db.tables import Closing, Job, Role, StepResult
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.interpreters import prompts, versions
from curator_flask.jobs import job_cases, progress
from curator_flask.names import fold
from curator_flask.providers.text import one_line
from curator_flask.results import step_details
from curator_flask.review import corrections, judge_calibration, marks, review_queue, review_status
from curator_flask.web.access import allow, current_visitor
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.forms.base import Form
from curator_flask.web.paging import query_int
from curator_flask.web.review import calibration_views, marking

REPORTS_SHOWN = 50

blueprint = Blueprint("review", __name__, url_prefix="/jobs/<int:job_id>/review")
blueprint.register_blueprint(calibration_views.blueprint)


class FinishForm(Form):
    """What the unmarked answers count as once the review is finished. `seen` holds the counts that were shown."""

    seen = HiddenField()
    others = RadioField(
        _l("The other unmarked answers"),
        choices=[
            SelectChoice(Closing.WRONG.value, _l("Count them as wrong")),
            SelectChoice(Closing.UNGRADED.value, _l("Leave them ungraded")),
        ],
        validators=[InputRequired(_l("Choose what they count as."))],
    )


@blueprint.get("")
@allow(Role.REVIEWER)
def overview(job_id: int) -> str:
    """Show how far the review has got, the spot checks, and the references reported as wrong."""
    session = reading()
    job = get_or_404(session, Job, job_id)
    reports = corrections.list_reports(session, job)
    return render_template(
        "review/overview.html",
        job=job,
        job_progress=progress.load_progress(session, job),
        standing=review_status.load_status(session, job),
        spot=review_status.count_spot_checks(session, job),
        judges=judge_calibration.load_calibrations(session, job),
        reports=reports[:REPORTS_SHOWN],
        report_count=len(reports),
        cases=job_cases.load_many(session, job, {report.case_position for report in reports[:REPORTS_SHOWN]}),
        step_names=versions.load_definition(job.version).step_names,
        undoable=marks.find_last_mark(session, job, current_visitor().user_id),
    )


@blueprint.post("/next")
@allow(Role.REVIEWER)
def start(job_id: int) -> Response:
    """Claim the first answer to mark, and go to it."""
    with writing() as session:
        return _redirect_to_next(session, get_or_404(session, Job, job_id), None)


@blueprint.route("/steps/<int:step_id>", methods=["GET", "POST"])
@allow(Role.REVIEWER)
def step(job_id: int, step_id: int) -> ResponseReturnValue:
    """Show one answer of the queue. Once it is marked or skipped, go on to the next."""
    form = marking.build_mark_form(job_id, step_id)
    is_skipped = request.form.get("action") == "skip"
    if is_skipped or form.validate_on_submit():
        with form.showing_refusals(), writing() as session:
            job, step_result = marking.get_job_and_step(session, job_id, step_id)
            if is_skipped:
                flash(_("Skipped."))
            else:
                flash(marking.apply_action(session, job, step_result, form, is_blind=_is_spot_check()))
            return _redirect_to_next(session, job, step_result)
    page = marking.load_page(job_id, step_id, form)
    sent_names = prompts.sent_names(page.definition, page.job.sent_extras)
    remaining = review_queue.count_remaining(reading(), page.job)
    return render_template(
        "review/step.html",
        sent=[name for name in page.case.inputs if fold(name) in sent_names],
        received=step_details.load_received_answers(reading(), page.definition, page.step),
        form=form,
        is_spot=_is_spot_check(),
        remaining=list(remaining.values()),
        **vars(page),
    )


@blueprint.post("/undo")
@allow(Role.REVIEWER)
def undo(job_id: int) -> Response:
    """Undo the user's last mark, and go back to its answer."""
    try:
        with writing() as session:
            job = get_or_404(session, Job, job_id)
            mark, undone = marks.undo(session, job, current_visitor().user_id, one_line(request.form.get("token", "")))
            review_queue.claim(session, job, current_visitor().user_id, undone)
            message = _("Undid your mark on this answer.")
            if mark.replaced_reference is not None:
                if corrections.restore_reference(session, job, undone, mark.replaced_reference):
                    message = _("Undid your mark, and put the batch's earlier reference back.")
                else:
                    message = _("Undid your mark. The batch's reference has been changed since, and is left as it is.")
    except InputError as problem:
        flash(str(problem), "caution")
        return redirect(url_for(".overview", job_id=job_id))
    flash(message)
    endpoint = "results.steps.show" if "detail" in request.args else ".step"
    return redirect(
        url_for(
            endpoint, job_id=job_id, step_id=undone.id, spot=request.args.get("spot"), step=query_int("step") or None
        )
    )


@blueprint.route("/finish", methods=["GET", "POST"])
@allow(Role.REVIEWER)
def finish(job_id: int) -> ResponseReturnValue:
    """Close a manual review, counting the answers that are still unmarked as the user chooses."""
    form = FinishForm()
    job = get_or_404(reading(), Job, job_id)
    standing = review_status.load_status(reading(), job)
    if job.grading_mode != GradingMode.MANUAL or not standing.passing + standing.others:
        flash(_("Nothing is left to finish."))
        return redirect(url_for(".overview", job_id=job_id))
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                job = get_or_404(session, Job, job_id)
                standing = review_status.load_status(session, job)
                if form.seen.data != str(standing):
                    raise InputError(
                        _("The counts have changed since you opened this page. Check them, and finish again.")
                    )
                review_status.finish(session, job, Closing(form.others.data), current_visitor().email)
            flash(_("The review is finished."))
            return redirect(url_for("results.ranking", job_id=job_id))
    form.seen.data = str(standing)
    return render_template("review/finish.html", form=form, job=get_or_404(reading(), Job, job_id), standing=standing)


@blueprint.post("/reports/<int:report_id>/dismiss")
@allow(Role.MEMBER)
def dismiss(job_id: int, report_id: int) -> Response:
    """Dismiss a reviewer's report that a reference is wrong."""
    with writing() as session:
        corrections.dismiss(session, get_or_404(session, Job, job_id), report_id)
    flash(_("Dismissed the report."))
    return redirect(url_for(".overview", job_id=job_id))


def _is_spot_check() -> bool:
    return bool(request.args.get("spot"))


def _redirect_to_next(session: Session, job: Job, after: StepResult | None) -> Response:
    """Claim the next answer to mark and redirect to it, or to the overview if none is left for this user."""
    user_id = current_visitor().user_id
    is_spot = _is_spot_check()
    step_position = query_int("step") or None
    if is_spot:
        next_step = review_queue.take_random(session, job, user_id, step_position)
    else:
        next_step = review_queue.take_next(session, job, user_id, after)
    if next_step:
        spot = 1 if is_spot else None
        return redirect(url_for(".step", job_id=job.id, step_id=next_step.id, spot=spot, step=step_position))
    if review_queue.list_cases_claimed_by_others(session, job, user_id) and any(
        review_queue.count_remaining(session, job).values()
    ):
        flash(_("Other reviewers are working on the remaining cases."), "caution")
    elif is_spot:
        flash(_("No unmarked answer has an automatic grade to check."), "caution")
    return redirect(url_for(".overview", job_id=job.id))
