"""Drafts the job that confirms a winning wording on the holdout, which played no part in choosing it."""

from sqlalchemy.orm import Session

from curator_flask.db.tables import Batch, Job, Lane
from curator_flask.errors import quote_names
from curator_flask.i18n.translate import _
from curator_flask.jobs import launch
from curator_flask.jobs.launch import JobDraft, JobOptions
from curator_flask.jobs.planning import lane_drafts
from curator_flask.jobs.planning.case_selection import Selection
from curator_flask.review import changed_questions


def draft_job(session: Session, job: Job, winner: Lane) -> JobDraft:
    """Return a job of the holdout cases that races the winner against its own model with the job's own steps."""
    candidate = (winner.model_name, winner.settings)
    lanes = [
        lane
        for lane in job.lanes
        if lane is winner or ((lane.model_name, lane.settings) == candidate and not lane.variant)
    ]
    selection = Selection(tuple(job.selection.tags), holdout=True)
    options = JobOptions(selection=selection, repeats=job.repeats, max_cost_nano=job.max_cost_nano)
    holdout_job, cases = launch.freeze_batch(session, session.get_one(Batch, job.batch_id), job.version, options)
    return JobDraft(holdout_job, cases, [lane_drafts.repeat_lane(session, lane) for lane in lanes])


def list_warnings(session: Session, job: Job) -> list[str]:
    """Return a warning if the holdout's references may by now belong to other questions than the job asked."""
    changed_keys = changed_questions.changed_steps(session, job)
    names = [step.name for step in job.version.steps if step.key in changed_keys]
    text = _(
        "The batch now asks %(steps)s in other words. This runs the job's words, against the batch's references.",
        steps=quote_names(names),
    )
    return [text] if names else []
