"""Starts a regrade after a button has changed a job's batch, as a grading offer or a corrected reference does."""

import secrets

from flask import url_for
from sqlalchemy.orm import Session

from curator_flask.db.tables import Job, TaskKind
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.lanes import tasks
from curator_flask.review import regrading
from curator_flask.web.access import current_visitor


def check_can_start(session: Session, job: Job) -> None:
    """Refuse while the job is running, or is being regraded already."""
    regrading.check_idle(job)
    if tasks.find_open(session, job.id, TaskKind.REGRADE):
        raise InputError(_("This job is being regraded, so nothing was changed. Try again when that has finished."))


def start_or_ask(session: Session, job: Job) -> str:
    """Queue a regrade, and return the URL of its progress page.

    Return that of the *Regrade* page instead if a judge would be paid, a reworded step may be another question, or
    another tool's verdicts would be replaced.
    """
    if (
        job.logged_verdicts
        or regrading.count_answers_to_judge(session, job)
        or regrading.find_steps_in_doubt(session, job)
    ):
        return url_for("results.tasks.regrade", job_id=job.id)
    task_request = {"by": current_visitor().email}
    task = tasks.queue(session, TaskKind.REGRADE, secrets.token_hex(), task_request, job.case_count, job_id=job.id)
    return url_for("results.tasks.show", job_id=job.id, task_id=task.id)
