"""Review: where it stands, the queue, and finishing. The next step is chosen on a POST, which claims its case."""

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
from curator_flask.web.access import allow, visitor
from curator_flask.web.database import found, reading, writing
from curator_flask.web.forms.base import Form
from curator_flask.web.paging import number
from curator_flask.web.review import calibration_views, judging

REPORTS_SHOWN = 50

blueprint = Blueprint("review", __name__, url_prefix="/jobs/<int:job_id>/review")
blueprint.register_blueprint(calibration_views.blueprint)


class FinishForm(Form):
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
    session = reading()
    job = found(session, Job, job_id)
    reports = corrections.list_reports(session, job)
    return render_template(
        "review/overview.html",
        job=job,
        now=progress.load_progress(session, job),
        standing=review_status.load_status(session, job),
        spot=review_status.spot_checks(session, job),
        judges=judge_calibration.load_calibrations(session, job),
        reports=reports[:REPORTS_SHOWN],
        report_count=len(reports),
        cases=job_cases.load_many(session, job, {report.case_position for report in reports[:REPORTS_SHOWN]}),
        addresses=versions.definition_of(job.version).step_names,
        undoable=marks.find_last_mark(session, job, visitor().user_id),
    )


@blueprint.post("/next")
@allow(Role.REVIEWER)
def start(job_id: int) -> Response:
    with writing() as session:
        return _onwards(session, found(session, Job, job_id), None)


@blueprint.route("/steps/<int:step_id>", methods=["GET", "POST"])
@allow(Role.REVIEWER)
def step(job_id: int, step_id: int) -> ResponseReturnValue:
    form, is_skipped = judging.form_for(job_id, step_id), request.form.get("action") == "skip"
    if is_skipped or form.validate_on_submit():
        with form.showing_refusals(), writing() as session:
            job, judged = judging.find(session, job_id, step_id)
            message = _("Skipped.") if is_skipped else judging.act(session, job, judged, form, _is_spot_check())
            flash(message)
            return _onwards(session, job, judged)
    shown = judging.shown(job_id, step_id, form)
    sent = prompts.sent_names(shown.definition, shown.job.sent_extras)
    remaining = review_queue.remaining(reading(), shown.job)
    return render_template(
        "review/step.html",
        sent=[name for name in shown.case.inputs if fold(name) in sent],
        received=step_details.received(reading(), shown.definition, shown.step),
        form=form,
        is_spot=_is_spot_check(),
        remaining=list(remaining.values()),
        **vars(shown),
    )


@blueprint.post("/undo")
@allow(Role.REVIEWER)
def undo(job_id: int) -> Response:
    try:
        with writing() as session:
            job = found(session, Job, job_id)
            mark, undone = marks.undo(session, job, visitor().user_id, one_line(request.form.get("token", "")))
            review_queue.claim(session, job, visitor().user_id, undone)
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
        url_for(endpoint, job_id=job_id, step_id=undone.id, spot=request.args.get("spot"), step=number("step") or None)
    )


@blueprint.route("/finish", methods=["GET", "POST"])
@allow(Role.REVIEWER)
def finish(job_id: int) -> ResponseReturnValue:
    form, job = FinishForm(), found(reading(), Job, job_id)
    standing = review_status.load_status(reading(), job)
    if job.grading_mode != GradingMode.MANUAL or not standing.passing + standing.others:
        flash(_("Nothing is left to finish."))
        return redirect(url_for(".overview", job_id=job_id))
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                job = found(session, Job, job_id)
                standing = review_status.load_status(session, job)
                if form.seen.data != str(standing):
                    raise InputError(
                        _("The counts have changed since you opened this page. Check them, and finish again.")
                    )
                review_status.finish(session, job, Closing(form.others.data), visitor().email)
            flash(_("The review is finished."))
            return redirect(url_for("results.ranking", job_id=job_id))
    form.seen.data = str(standing)
    return render_template("review/finish.html", form=form, job=found(reading(), Job, job_id), standing=standing)


@blueprint.post("/reports/<int:report_id>/dismiss")
@allow(Role.MEMBER)
def dismiss(job_id: int, report_id: int) -> Response:
    with writing() as session:
        corrections.dismiss(session, found(session, Job, job_id), report_id)
    flash(_("Dismissed the report."))
    return redirect(url_for(".overview", job_id=job_id))


def _is_spot_check() -> bool:
    return bool(request.args.get("spot"))


def _onwards(session: Session, job: Job, after: StepResult | None) -> Response:
    user_id, is_spot = visitor().user_id, _is_spot_check()
    following = (
        review_queue.take_random(session, job, user_id, number("step") or None)
        if is_spot
        else review_queue.take_next(session, job, user_id, after)
    )
    if following:
        return redirect(
            url_for(
                ".step", job_id=job.id, step_id=following.id, spot=1 if is_spot else None, step=number("step") or None
            )
        )
    if review_queue.others_at_work(session, job, user_id) and any(review_queue.remaining(session, job).values()):
        flash(_("Other reviewers are on the cases that are left."), "caution")
    elif is_spot:
        flash(_("No unmarked answer has an automatic grade to check."), "caution")
    return redirect(url_for(".overview", job_id=job.id))
