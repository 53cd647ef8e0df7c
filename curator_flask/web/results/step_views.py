"""The page for one step of one trial: its prompt, answer, grade, calls and marks."""

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from curator_flask.db.tables import Role
from curator_flask.jobs import progress
from curator_flask.results import step_details
from curator_flask.web.access import allow
from curator_flask.web.database import reading, writing
from curator_flask.web.paging import keeping_filters
from curator_flask.web.review import marking

blueprint = Blueprint("steps", __name__)


@blueprint.route("/steps/<int:step_id>", methods=["GET", "POST"])
@allow(Role.REVIEWER)
def show(job_id: int, step_id: int) -> ResponseReturnValue:
    """Show one step in full, and save a mark on it."""
    form = marking.build_mark_form(job_id, step_id)
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                job, step = marking.get_job_and_step(session, job_id, step_id)
                message = marking.apply_action(session, job, step, form)
            flash(message)
            return redirect(keeping_filters(url_for(".show", job_id=job_id, step_id=step_id)))
    page = marking.load_page(job_id, step_id, form)
    return render_template(
        "results/step.html",
        form=form,
        detail=step_details.load_detail(reading(), page.job, page.step, page.case),
        lanes={lane.id: lane for lane in progress.load_progress(reading(), page.job).lanes},
        **vars(page),
    )
