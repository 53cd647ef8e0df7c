"""The pages for the Excel report and the regrade, and the page that follows either while a supervisor works on it."""

import secrets
from functools import partial

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from curator_flask.db.tables import Batch, Job, Role, Task, TaskKind, TaskState
from curator_flask.i18n.translate import _
from curator_flask.jobs import controls
from curator_flask.lanes import supervisors, tasks
from curator_flask.providers.prices import to_nano
from curator_flask.providers.text import one_line
from curator_flask.reports import large_reports
from curator_flask.review import regrading
from curator_flask.scoring.states import ACTIVE
from curator_flask.sheets.exports import job_export
from curator_flask.web import downloads
from curator_flask.web.access import allow, current_visitor
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.results.forms import RegradeForm

blueprint = Blueprint("tasks", __name__)


@blueprint.route("/report.xlsx", methods=["GET", "POST"])
@allow(Role.REVIEWER)
def report(job_id: int) -> ResponseReturnValue:
    """Download the Excel report. A large one is offered as a background task instead, which a POST queues."""
    if request.method == "POST":
        with writing() as session:
            task = large_reports.queue(session, get_or_404(session, Job, job_id))
        return redirect(url_for(".show", job_id=job_id, task_id=task.id))
    session = reading()
    job = get_or_404(session, Job, job_id)
    if large_reports.is_large(session, job):
        return render_template("results/task.html", job=job, task=None, kind=TaskKind.REPORT)
    return downloads.build_and_send(partial(job_export.write_report, session, job), _file_name(job), ".xlsx")


@blueprint.route("/regrade", methods=["GET", "POST"])
@allow(Role.MEMBER)
def regrade(job_id: int) -> ResponseReturnValue:
    """Show what a regrade would do, and queue it unless one is under way."""
    form = RegradeForm()
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                job = get_or_404(session, Job, job_id)
                regrading.check_idle(job)
                if form.cap.data:
                    controls.set_cap(session, job, to_nano(form.cap.data))
                open_task = tasks.find_open(session, job_id, TaskKind.REGRADE)
                token = f"regrade-{job_id}-{one_line(request.form.get('token', ''))}"
                same_questions = [key for key in job.graders if key in request.form.getlist("same_question")]
                task_request = {"by": current_visitor().email, "same_questions": same_questions}
                task = open_task or tasks.queue(
                    session, TaskKind.REGRADE, token, task_request, job.case_count, job_id=job_id
                )
            return redirect(url_for(".show", job_id=job_id, task_id=task.id))
    job = get_or_404(reading(), Job, job_id)
    return render_template(
        "results/regrade.html",
        job=job,
        batch=reading().get_one(Batch, job.batch_id),
        token=secrets.token_hex(),
        form=form,
        steps_in_doubt=regrading.find_steps_in_doubt(reading(), job),
        to_judge=regrading.count_answers_to_judge(reading(), job),
        is_running=any(lane.state in ACTIVE for lane in job.lanes),
    )


@blueprint.get("/tasks/<int:task_id>")
@allow(Role.REVIEWER)
def show(job_id: int, task_id: int) -> str:
    """Show the progress or the outcome of a report or a regrade."""
    job, task = _get_job_and_task(job_id, task_id)
    return render_template(
        "results/task.html",
        job=job,
        task=task,
        kind=task.kind,
        is_outdated=task.kind == TaskKind.REPORT and large_reports.is_outdated(reading(), job, task),
        unattended=not supervisors.is_attended(reading().connection(), None),
    )


@blueprint.get("/tasks/<int:task_id>/report.xlsx")
@allow(Role.REVIEWER)
def download(job_id: int, task_id: int) -> Response:
    """Download the report that a background task has built."""
    job, task = _get_job_and_task(job_id, task_id)
    if task.state != TaskState.DONE:
        return redirect(url_for(".report", job_id=job_id))
    return downloads.build_and_send(partial(large_reports.copy_to, reading(), task), _file_name(job), ".xlsx")


def _get_job_and_task(job_id: int, task_id: int) -> tuple[Job, Task]:
    task = get_or_404(reading(), Task, task_id)
    if task.job_id != job_id:
        abort(404)
    return get_or_404(reading(), Job, job_id), task


def _file_name(job: Job) -> str:
    return _("Job %(id)s - %(name)s", id=job.id, name=job.name)
