"""The live page, and steering a job's models from it."""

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
from curator_flask.web.database import found, reading, writing
from curator_flask.web.jobs.forms import CapForm

blueprint = Blueprint("live", __name__, url_prefix="/jobs/<int:job_id>")


@blueprint.get("/live")
@allow(Role.REVIEWER)
def show(job_id: int) -> str:
    """With `partial`, only the part that the page polls."""
    return _page(
        "jobs/live/board.html" if "partial" in request.args else "jobs/live.html", job_id, CapForm(formdata=None)
    )


@blueprint.post("/steer")
@allow(Role.MEMBER)
def steer(job_id: int) -> Response:
    lane_id = request.form.get("lane", type=int)
    try:
        with writing() as session:
            job = found(session, Job, job_id)
            lanes = [lane for lane in job.lanes if lane_id in (None, lane.id)] or abort(404)
            message, kind = _apply(session, job, lanes, request.form.get("action", ""))
    except InputError as problem:
        message, kind = str(problem), "caution"
    flash(message, kind)
    return redirect(url_for(".show", job_id=job_id, model=lane_id or request.args.get("model")))


@blueprint.post("/cap")
@allow(Role.MEMBER)
def raise_cap(job_id: int) -> ResponseReturnValue:
    form = CapForm()
    if form.validate() and form.cap.data:
        with form.showing_refusals():
            with writing() as session:
                job = found(session, Job, job_id)
                controls.raise_cap_and_resume(session, job, to_nano(form.cap.data))
            flash(_("The spending cap has been raised."))
            return redirect(url_for(".show", job_id=job_id))
    return _page("jobs/live.html", job_id, form)


def _apply(session: Session, job: Job, lanes: list[Lane], action: str) -> tuple[str, str]:
    if action == "retry":
        # A second click must not buy a second round, even when the first has ended already.
        moved = controls.retry(session, job, [lane for lane in lanes if str(lane.round) == request.form.get("round")])
    elif action == "resume":
        moved = controls.resume(session, job, lanes)
    else:
        moved = ({"pause": controls.pause, "stop": controls.stop}.get(action) or abort(400))(session, lanes)
    if not moved:
        states = "; ".join(
            f"{lane_names.display_name(lane.name)}: {summaries.state_name(lane.state).lower()}" for lane in lanes[:5]
        )
        return _("Nothing was changed, as that no longer applies (%(states)s).", states=states), "caution"
    names = quote_names((lane_names.display_name(lane.name) for lane in moved), 5)
    done = {
        "pause": _("Pausing %(names)s, once the calls in flight are saved.", names=names),
        "stop": _("Stopping %(names)s, once the calls in flight are saved. Retry would go on from there.", names=names),
        "resume": _("Resuming %(names)s.", names=names),
        "retry": _("Retrying the steps that %(names)s has no answer for.", names=names),
    }
    return done[action], "message"


def _page(template: str, job_id: int, form: CapForm) -> str:
    session = reading()
    job = found(session, Job, job_id)
    now, asked = progress.load_progress(session, job), request.args.get("model", type=int)
    lane = min(now.lanes, key=lambda each: (each.id != asked, each.state not in ACTIVE))
    log = live.latest_steps(session, lane)
    positions = {*(step.case_position for step in log), *(each.at_case for each in now.lanes if each.at_case)}
    return render_template(
        template,
        form=form,
        job=job,
        now=now,
        lane=lane,
        log=log,
        case=job_cases.load_one(session, job, lane.at_case).content if lane.at_case and lane.state in UNENDED else None,
        case_labels=job_cases.load_labels(session, job, positions),
        definition=versions.definition_of(job.version),
        can_retry=lane.state not in UNENDED and controls.has_steps_to_retry(session, job, lane.id),
        unattended=progress.is_unattended(session, job_id),
    )
