"""Takes up one of a result's grading offers: sets the grader's option, and regrades."""

from flask import Blueprint, flash, redirect, request, url_for
from werkzeug import Response

from curator_flask.db.tables import Job, Role
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.reports.notices import offer_notices
from curator_flask.results import grading_offers
from curator_flask.web.access import allow
from curator_flask.web.database import get_or_404, writing
from curator_flask.web.results import regrade_requests

blueprint = Blueprint("offers", __name__)
blueprint.add_app_template_global(offer_notices.describe, "describe_offer")


@blueprint.post("/offers")
@allow(Role.MEMBER)
def accept(job_id: int) -> Response:
    """Apply a grading offer to the batch's grader, and go on to regrade the job."""
    form = request.form
    try:
        with writing() as session:
            job = get_or_404(session, Job, job_id)
            regrade_requests.check_can_start(session, job)
            grading_offers.apply_offer(session, job, form.get("step", ""), form.get("kind", ""), form.get("field", ""))
            next_page = regrade_requests.start_or_ask(session, job)
    except InputError as problem:
        flash(str(problem), "caution")
        return redirect(url_for("results.ranking", job_id=job_id))
    flash(_("Saved in the batch's grader. Later jobs will use it too."))
    return redirect(next_page)
