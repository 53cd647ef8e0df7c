"""Drafts the job that confirms a winning wording on the holdout, which played no part in choosing it."""

from collections.abc import Iterator

from sqlalchemy.orm import Session

from curator_flask.db.tables import Batch, Job, Lane
from curator_flask.errors import quote_names
from curator_flask.i18n.translate import _, ngettext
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


def list_warnings(session: Session, job: Job) -> Iterator[str]:
    """Warn if the holdout has been used, or if its references may by now answer other questions than the job asked."""
    if runs := session.get_one(Batch, job.batch_id).holdout_runs:
        yield ngettext(
            "The holdout has been run once already. The more often you run it, the less it says about new cases.",
            "The holdout has been run %(num)s times already. The more often you run it, the less it says about new "
            "cases.",
            runs,
        )
    changed_keys = changed_questions.changed_steps(session, job)
    if names := [step.name for step in job.version.steps if step.key in changed_keys]:
        yield _(
            "The instructions of %(steps)s have changed since this job. This run uses the job's instructions, and "
            "the batch's current references.",
            steps=quote_names(names),
        )
