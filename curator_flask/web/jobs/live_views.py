"""The live page of a job, and its buttons that pause, stop, resume and retry lanes."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session
from werkzeug import Response

from curator_flask.db.tables import Job, Lane, Role
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.jobs import controls, job_cases, live, progress
from curator_flask.providers.prices import to_nano
from curator_flask.reports import summaries
from curator_flask.scoring.states import ACTIVE, UNENDED
from curator_flask.web.access import allow
from curator_flask.web.accounts.views import OWN_PATH
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.jobs.forms import CapForm
from curator_flask.web.jobs.subscribing import subscribe_visitor

blueprint = Blueprint("live", __name__, url_prefix="/jobs/<int:job_id>")


@blueprint.get("/live")
@allow(Role.REVIEWER)
def show(job_id: int) -> str:
    """Show the job's progress. With `?partial`, send only the part that the page polls."""
    template = "jobs/live/board.html" if "partial" in request.args else "jobs/live.html"
    return _render_live(template, job_id, CapForm(formdata=None))


@blueprint.post("/steer")
@allow(Role.MEMBER)
def steer(job_id: int) -> Response:
    """Pause, stop, resume or retry one lane, or all of the job's."""
    lane_id = request.form.get("lane", type=int)
    action = request.form.get("action", "")
    try:
        with writing() as session:
            job = get_or_404(session, Job, job_id)
            lanes = [lane for lane in job.lanes if lane_id in (None, lane.id)] or abort(404)
            changed_lanes = _apply_action(session, job, lanes, action)
            if changed_lanes and action in ("resume", "retry"):
                subscribe_visitor(session, job_id)
            if changed_lanes:
                message = _describe_change(action, changed_lanes)
                category = "message"
            else:
                message = _describe_no_change(lanes)
                category = "caution"
    except InputError as problem:
        message = str(problem)
        category = "caution"
    flash(message, category)
    if (back_url := request.form.get("back", "")) and OWN_PATH.fullmatch(back_url):
        return redirect(back_url)
    return redirect(url_for(".show", job_id=job_id, model=lane_id or request.args.get("model")))


@blueprint.post("/cap")
@allow(Role.MEMBER)
def raise_cap(job_id: int) -> ResponseReturnValue:
    """Raise the job's spending cap, and resume the lanes that it had paused."""
    form = CapForm()
    if form.validate() and form.cap.data:
        with form.showing_refusals():
            with writing() as session:
                job = get_or_404(session, Job, job_id)
                controls.raise_cap_and_resume(session, job, to_nano(form.cap.data))
                subscribe_visitor(session, job_id)
            flash(_("The spending cap has been raised."))
            return redirect(url_for(".show", job_id=job_id))
    return _render_live("jobs/live.html", job_id, form)


def _apply_action(session: Session, job: Job, lanes: list[Lane], action: str) -> list[Lane]:
    """Do what the button says, and return the lanes that it changed."""
    if action == "retry":
        # A second click must not buy a second round, even when the first has ended already.
        return controls.retry(session, job, [lane for lane in lanes if str(lane.round) == request.form.get("round")])
    if action == "resume":
        return controls.resume(session, job, lanes)
    if action == "pause":
        return controls.pause(session, lanes)
    if action == "stop":
        return controls.stop(session, lanes)
    return abort(400)


def _describe_change(action: str, lanes: list[Lane]) -> str:
    names = quote_names((lane_names.display_name(lane.name) for lane in lanes), 5)
    # These stay on the page while the states change, so each tells what was done and not what is happening.
    messages = {
        "pause": _("You paused %(names)s. Calls that have already started will finish and be saved.", names=names),
        "stop": _(
            "You stopped %(names)s. Calls that have already started will finish and be saved. Press Retry to "
            "continue later.",
            names=names,
        ),
        "resume": _("You resumed %(names)s.", names=names),
        "retry": _("You retried the steps that %(names)s had no answer for.", names=names),
    }
    return messages[action]


def _describe_no_change(lanes: list[Lane]) -> str:
    states = "; ".join(
        f"{lane_names.display_name(lane.name)}: {summaries.state_name(lane.state).lower()}" for lane in lanes[:5]
    )
    return _(
        "Nothing was changed, because the state has changed since the page was loaded (%(states)s).", states=states
    )


def _render_live(template: str, job_id: int, form: CapForm) -> str:
    session = reading()
    job = get_or_404(session, Job, job_id)
    job_progress = progress.load_progress(session, job)
    requested_id = request.args.get("model", type=int)
    # Show the lane that the URL names, or else the first active one, or else the first.
    lane = min(job_progress.lanes, key=lambda lane: (lane.id != requested_id, lane.state not in ACTIVE))
    log = live.load_latest_steps(session, lane)
    positions = {step.case_position for step in log}
    positions |= {lane.at_case for lane in job_progress.lanes if lane.at_case}
    return render_template(
        template,
        form=form,
        job=job,
        job_progress=job_progress,
        lane=lane,
        log=log,
        case=job_cases.load_one(session, job, lane.at_case).content if lane.at_case and lane.state in UNENDED else None,
        case_labels=job_cases.load_labels(session, job, positions),
        definition=versions.load_definition(job.version),
        lane_names={each.id: lane_names.display_name(each.name) for each in job_progress.lanes},
        can_retry=lane.state not in UNENDED and controls.has_steps_to_retry(session, job, lane.id),
        unattended=progress.is_unattended(session, job_id),
    )
