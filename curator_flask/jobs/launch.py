"""Starts jobs and adds models to them. Both freeze all that they use, so that later edits change no job."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import batches, decision_rule, revisions
from curator_flask.config import settings
from curator_flask.db.tables import Batch, Case, CaseRevision, Job, JobCase, Lane
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.errors import InputError
from curator_flask.grading import grader_versions, judges
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts, versions
from curator_flask.jobs import retention
from curator_flask.jobs.planning import lane_drafts, provider_checks
from curator_flask.jobs.planning.case_selection import Selection
from curator_flask.jobs.planning.lane_drafts import LaneModels
from curator_flask.names import first_repeat


class DraftCase(NamedTuple):
    """A case of a job, with the revision that is run and the one whose references grade it."""

    case_id: int
    run_revision_id: int
    graded_revision_id: int


@dataclass(frozen=True)
class JobDraft:
    """All that a job freezes. It need not be stored."""

    job: Job
    cases: list[DraftCase]
    lanes: list[Lane]


def start_job(
    session: Session,
    batch: Batch,
    contenders: Sequence[LaneModels],
    *,
    launch_token: str,
    repeats: int = 1,
    max_cost_nano: int | None = None,
    selection: Selection | None = None,
) -> Job:
    """Create a job, and queue a lane for each contender. Starting again with the same token gives the same job."""
    if started := session.scalar(select(Job).filter_by(launch_token=launch_token)):
        return started
    draft = draft_job(session, batch, contenders, repeats=repeats, max_cost_nano=max_cost_nano, selection=selection)
    return queue_job(session, draft, launch_token)


def draft_job(
    session: Session,
    batch: Batch,
    contenders: Sequence[LaneModels],
    *,
    repeats: int = 1,
    max_cost_nano: int | None = None,
    selection: Selection | None = None,
) -> JobDraft:
    """Check and freeze a job of the batch as it is now, and store nothing."""
    selection = selection or Selection()
    case_ids = selection.case_ids(session, batch)
    if not contenders:
        raise InputError(_("A job needs at least one model."))
    limit = settings().max_repeats
    if repeats > limit:
        raise InputError(_("There are %(count)s repeats. The limit is %(limit)s.", count=repeats, limit=limit))

    version = versions.load_batch_version(session, batch)
    prompts.check_placeholders(versions.load_definition(version), batch.tally.extras)
    decision_rule.check(session, batch, decision_rule.load(batch))
    job = Job(
        name=batch.name,
        batch_id=batch.id,
        batch_version=batch.version,
        version=version,
        grading_mode=batch.grading_mode,
        graders={step.key: judges.freeze(session, batches.get_grader(batch, step.key)) for step in version.steps},
        sent_extras=batch.sent_extras,
        tags=list(batch.tally.tags),
        extra_names=list(batch.tally.extras),
        selection=selection.freeze(batch.tally),
        rule=batch.rule,
        case_count=len(case_ids),
        repeats=repeats,
        max_cost_nano=max_cost_nano,
    )
    revision_ids = dict(
        session.execute(select(Case.id, CaseRevision.id).where(Case.batch_id == batch.id, IS_PRESENT_REVISION)).all()
    )
    cases = [DraftCase(case_id, revision_ids[case_id], revision_ids[case_id]) for case_id in case_ids]
    return JobDraft(job, cases, [lane_drafts.draft_lane(session, version, contender) for contender in contenders])


def load_as_draft(session: Session, job: Job) -> JobDraft:
    """Return what a stored job froze, to compare it with a draft."""
    columns = select(JobCase.case_id, JobCase.run_revision_id, JobCase.graded_revision_id).filter_by(job_id=job.id)
    return JobDraft(job, [DraftCase(*row) for row in session.execute(columns.order_by(JobCase.position))], job.lanes)


def queue_job(session: Session, draft: JobDraft, launch_token: str) -> Job:
    """Store a draft as a job, with its cases and its queued lanes."""
    job = draft.job
    job.launch_token = launch_token
    session.add(job)
    session.flush()
    rows = [{"job_id": job.id, "position": position} | case._asdict() for position, case in enumerate(draft.cases, 1)]
    revisions.insert_rows(session, JobCase, rows)
    add_lanes(session, job, draft.lanes)
    if job.selection.holdout:
        session.get_one(Batch, job.batch_id).holdout_runs += 1
    return job


def add_lanes(session: Session, job: Job, drafts: Sequence[Lane]) -> None:
    """Queue these lanes in the job. Each starts from its first case. Old jobs past the limits are then deleted."""
    if job.lanes:
        grader_versions.check_current(job)
    names = [lane.name for lane in (*job.lanes, *drafts)]
    if repeat := first_repeat(names):
        raise InputError(_('The job already has a model named "%(name)s".', name=repeat))
    check_size(job.planned_steps, len(names))
    provider_checks.check(job.version, drafts, job.graders)
    if job.lanes and job.selection.holdout:  # Adding a model is another look at the holdout.
        session.get_one(Batch, job.batch_id).holdout_runs += 1
    for lane in drafts:
        lane.job_id = job.id
        session.add(lane)
    session.flush()
    session.expire(job, ["lanes"])
    if job.max_cost_nano is not None:
        lane_drafts.check_priced(job.lanes, job.graders)
    retention.prune(session)


def check_size(steps_per_model: int, models: int) -> None:
    """Refuse a job with more models or more steps than the settings allow."""
    limit = settings().max_models
    if models > limit:
        raise InputError(_("The job would have %(count)s models. The limit is %(limit)s.", count=models, limit=limit))
    planned = steps_per_model * models
    limit = settings().max_planned_steps
    if planned > limit:
        raise InputError(
            _(
                "The job would have %(count)s steps (cases × steps × repeats × models). The limit is %(limit)s.",
                count=planned,
                limit=limit,
            )
        )
