"""The pages that show whether a job's grades can be trusted: its judges' calibration, and its suspect references."""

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
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.paging import query_int
from curator_flask.web.results import regrade_requests

SUSPECTS_PER_PAGE = 20

blueprint = Blueprint("trust", __name__)


@blueprint.get("/calibration")
@allow(Role.REVIEWER)
def calibrate(job_id: int) -> str:
    """Show how well each judge agrees with people's marks."""
    job = get_or_404(reading(), Job, job_id)
    steps = [
        (calibration, judge_calibration.list_disagreements(reading(), job, calibration.position))
        for calibration in judge_calibration.load_calibrations(reading(), job)
    ]
    return render_template("review/calibration.html", job=job, steps=steps)


@blueprint.get("/suspects")
@allow(Role.REVIEWER)
def list_suspects(job_id: int) -> str:
    """List the references that may be wrong, from the case after `?after=`."""
    session = reading()
    job = get_or_404(session, Job, job_id)
    suspects: list[Suspect] = []
    has_more = False
    problem = None
    try:
        all_suspects = suspect_references.find_suspects(session, job, query_int("after"))
        # A page ends between two cases, because the next one starts after a case.
        for _position, case_suspects in groupby(all_suspects, lambda suspect: suspect.case_position):
            if len(suspects) >= SUSPECTS_PER_PAGE:
                has_more = True
                break
            suspects += case_suspects
    except InputError as refusal:
        problem = str(refusal)
    rows = [
        (suspect, corrections.reference_in_batch(session, job, suspect.case_position, suspect.step_position))
        for suspect in suspects
    ]
    state = progress.load_progress(session, job).state
    return render_template(
        "review/suspects.html",
        job=job,
        state=state,
        rows=rows,
        has_more=has_more,
        problem=problem,
        digest=corrections.hash_reference,
    )


@blueprint.post("/suspects/<int:step_id>")
@allow(Role.MEMBER)
def correct(job_id: int, step_id: int) -> Response:
    """Replace a suspect reference with the proposed one, and regrade unless that is left for later."""
    back_to_list = redirect(url_for(".list_suspects", job_id=job_id))
    job = get_or_404(reading(), Job, job_id)
    step = get_or_404(reading(), StepResult, step_id)
    try:
        case_suspects = suspect_references.find_suspects(reading(), job, step.case_position - 1, step.case_position)
        proposed = next((suspect.proposed for suspect in case_suspects if suspect.step_id == step_id), None)
        if proposed is None or corrections.hash_reference(proposed) != request.form.get("proposed"):
            raise InputError(
                _("That reference or its answers have changed since you opened the list, so nothing was changed.")
            )
        with writing() as session:
            job = get_or_404(session, Job, job_id)
            step = get_or_404(session, StepResult, step_id)
            regrade_requests.check_can_start(session, job)
            corrections.replace_reference(session, job, step, proposed, request.form.get("seen", ""))
            flash(_("Corrected the batch's reference."))
            if "later" in request.form:
                return back_to_list
            next_page = regrade_requests.start_or_ask(session, job)
    except InputError as problem:
        flash(str(problem), "caution")
        return back_to_list
    return redirect(next_page)
