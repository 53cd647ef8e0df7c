"""Whether a job's grades can be trusted: its judges' calibration, and its suspect references."""

from itertools import groupby

from flask import Blueprint, flash, redirect, render_template, request, url_for
from werkzeug import Response

from curator_flask.db.tables import Job, Role, StepResult
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.jobs import progress
from curator_flask.review import corrections, judge_calibration, suspect_references
from curator_flask.review.suspect_references import Suspect
from curator_flask.web.access import allow
from curator_flask.web.database import found, reading, writing
from curator_flask.web.paging import number
from curator_flask.web.results import regrade_requests

SUSPECTS_PER_PAGE = 20

blueprint = Blueprint("trust", __name__)


@blueprint.get("/calibration")
@allow(Role.REVIEWER)
def calibrate(job_id: int) -> str:
    job = found(reading(), Job, job_id)
    steps = [
        (each, judge_calibration.disagreements(reading(), job, each.position))
        for each in judge_calibration.load_calibrations(reading(), job)
    ]
    return render_template("review/calibration.html", job=job, steps=steps)


@blueprint.get("/suspects")
@allow(Role.REVIEWER)
def list_suspects(job_id: int) -> str:
    session, has_more, problem = reading(), False, None
    job = found(session, Job, job_id)
    shown: list[Suspect] = []
    try:
        for _position, of_case in groupby(
            suspect_references.find_suspects(session, job, number("after")), lambda each: each.case_position
        ):
            if has_more := len(shown) >= SUSPECTS_PER_PAGE:
                break
            shown += of_case
    except InputError as refusal:
        problem = str(refusal)
    rows = [
        (each, corrections.reference_in_batch(session, job, each.case_position, each.step_position)) for each in shown
    ]
    state = progress.load_progress(session, job).state
    return render_template(
        "review/suspects.html",
        job=job,
        state=state,
        rows=rows,
        has_more=has_more,
        problem=problem,
        digest=corrections.digest,
    )


@blueprint.post("/suspects/<int:step_id>")
@allow(Role.MEMBER)
def correct(job_id: int, step_id: int) -> Response:
    back = redirect(url_for(".list_suspects", job_id=job_id))
    job, step = found(reading(), Job, job_id), found(reading(), StepResult, step_id)
    try:
        near = suspect_references.find_suspects(reading(), job, step.case_position - 1, step.case_position)
        proposed = next((each.proposed for each in near if each.step_id == step_id), None)
        if proposed is None or corrections.digest(proposed) != request.form.get("proposed"):
            raise InputError(_("That reference is no longer suspect in the same way, so nothing was changed."))
        with writing() as session:
            job, step = found(session, Job, job_id), found(session, StepResult, step_id)
            regrade_requests.check_can_start(session, job)
            corrections.replace_with(session, job, step, proposed, request.form.get("seen", ""))
            flash(_("Corrected the batch's reference."))
            if "later" in request.form:
                return back
            next_page = regrade_requests.start_or_ask(session, job)
    except InputError as problem:
        flash(str(problem), "caution")
        return back
    return redirect(next_page)
