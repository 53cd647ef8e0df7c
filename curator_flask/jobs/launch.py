"""Starts jobs and adds models to them. Both freeze all that they use, so that later edits change no job."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import batches, decision_rule, revisions
from curator_flask.config import settings
from curator_flask.db.tables import Batch, Case, CaseRevision, Job, JobCase, Lane, Version
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.errors import FieldError, InputError
from curator_flask.grading import grader_versions, judges
from curator_flask.i18n import figures, lane_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts, versions, wordings
from curator_flask.jobs import retention
from curator_flask.jobs.planning import endpoint_checks, lane_drafts, provider_checks
from curator_flask.jobs.planning.case_selection import Selection
from curator_flask.jobs.planning.lane_drafts import Candidate
from curator_flask.names import first_repeat
from curator_flask.scoring import screening
from curator_flask.scoring.rule import Condition

SHUFFLE_SEED = 1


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

    @property
    def run_revision_ids(self) -> list[int]:
        return [case.run_revision_id for case in self.cases]


@dataclass(frozen=True, kw_only=True)
class JobOptions:
    """How much of a batch a job runs, and how it saves on that."""

    selection: Selection = field(default_factory=Selection)
    repeats: int = 1
    max_cost_nano: int | None = None
    is_screened: bool = False
    reuse_days: int | None = None  # None to take no answer from other jobs.
    rule: list[Condition] | None = None  # None for the batch's own.


def draft_job(session: Session, batch: Batch, candidates: Sequence[Candidate], options: JobOptions) -> JobDraft:
    """Check and freeze a job of the batch as it is now, and store nothing."""
    version = versions.load_batch_version(session, batch)
    job, cases = freeze_batch(session, batch, version, options)
    if not candidates:
        raise InputError(_("A job needs at least one model."))
    definition = versions.load_definition(version)
    for variant in filter(None, (candidate.variant for candidate in candidates)):
        try:
            prompts.check_placeholders(wordings.reword(definition, variant.wordings), batch.tally.extras)
        except InputError as problem:
            raise InputError(_('In the wording "%(name)s": %(cause)s', name=variant.name, cause=problem)) from None
    return JobDraft(job, cases, [lane_drafts.draft_lane(session, version, candidate) for candidate in candidates])


def freeze_batch(session: Session, batch: Batch, version: Version, options: JobOptions) -> tuple[Job, list[DraftCase]]:
    """Return an unsaved job that runs this version on the batch's present cases, graders and rule, and its cases."""
    case_ids = options.selection.case_ids(session, batch)
    check_repeats(options.repeats)
    if options.is_screened:
        if batch.grading_mode == GradingMode.MANUAL:
            raise FieldError(
                "screen",
                _(
                    "Screening needs grades while the job runs, and people grade this batch afterwards. Run it "
                    "without screening."
                ),
            )
        # The same order each time, so that a screened job can be repeated, carried on and reused.
        random.Random(SHUFFLE_SEED).shuffle(case_ids)
    prompts.check_placeholders(versions.load_definition(version), batch.tally.extras)
    rule = decision_rule.load(batch) if options.rule is None else options.rule
    decision_rule.check(session, batch, rule)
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
        selection=options.selection.freeze(batch.tally),
        rule=batch.rule if options.rule is None else decision_rule.to_json(rule),
        case_count=len(case_ids),
        repeats=options.repeats,
        max_cost_nano=options.max_cost_nano,
        is_screened=options.is_screened,
        reuse_days=options.reuse_days,
    )
    return job, draft_cases(session, batch, case_ids)


def draft_cases(session: Session, batch: Batch, case_ids: Sequence[int]) -> list[DraftCase]:
    """Return these cases of the batch with their present revisions."""
    present = select(Case.id, CaseRevision.id).where(Case.batch_id == batch.id, IS_PRESENT_REVISION)
    revision_ids = dict(session.execute(present).all())
    return [DraftCase(case_id, revision_ids[case_id], revision_ids[case_id]) for case_id in case_ids]


def load_as_draft(session: Session, job: Job) -> JobDraft:
    """Return what a stored job froze, to compare it with a draft."""
    columns = select(JobCase.case_id, JobCase.run_revision_id, JobCase.graded_revision_id).filter_by(job_id=job.id)
    return JobDraft(job, [DraftCase(*row) for row in session.execute(columns.order_by(JobCase.position))], job.lanes)


def queue_job(session: Session, draft: JobDraft, launch_token: str) -> Job:
    """Store a draft as a job, with its cases and its queued lanes. A token that was used before gives the same job."""
    if started := session.scalar(select(Job).filter_by(launch_token=launch_token)):
        return started
    job = draft.job
    job.launch_token = launch_token
    session.add(job)
    session.flush()
    add_cases(session, job, draft.cases, first_position=1)
    add_lanes(session, job, draft.lanes)
    if job.selection.holdout:
        session.get_one(Batch, job.batch_id).holdout_runs += 1
    return job


def add_cases(session: Session, job: Job, cases: Sequence[DraftCase], first_position: int) -> None:
    numbered = enumerate(cases, first_position)
    rows = [{"job_id": job.id, "position": position} | case._asdict() for position, case in numbered]
    revisions.insert_rows(session, JobCase, rows)


def add_lanes(session: Session, job: Job, drafts: Sequence[Lane]) -> None:
    """Queue these lanes in the job. Each starts from its first case. Old jobs past the limits are then deleted.

    Only a job's first lanes are screened, as the evidence that a drop needs was set by their number. Recorded
    answers are not, since stopping them would save nothing.
    """
    if job.lanes:
        grader_versions.check_current(job)
    check_lanes(job, job.lanes, drafts)
    if job.lanes and job.selection.holdout:  # Adding a model is another look at the holdout.
        session.get_one(Batch, job.batch_id).holdout_runs += 1
    is_screened = job.is_screened and not job.lanes
    for lane in drafts:
        lane.job_id = job.id
        if is_screened and not lane.is_recorded:
            lane.screened_cases = 0
            lane.case_limit = screening.case_limit(0, math.ceil(lane.concurrency / job.repeats))
        session.add(lane)
    session.flush()
    session.expire(job, ["lanes"])
    if job.max_cost_nano is not None:
        lane_drafts.check_priced(job.lanes, job.graders)
    retention.prune(session)


def check_lanes(job: Job, earlier: Sequence[Lane], drafts: Sequence[Lane]) -> None:
    """Refuse lanes that cannot run beside the job's earlier ones: a name is taken, or they pass a limit."""
    names = [lane.name for lane in (*earlier, *drafts)]
    if repeat := first_repeat(names):
        raise InputError(_('The job already has a model named "%(name)s".', name=lane_names.display_name(repeat)))
    if earlier and job.logged_verdicts:
        raise InputError(
            _(
                "This job's grades were imported from %(tool)s, so a new model cannot be graded in the same way. "
                "Start a new job of its batch, where one grader grades every model.",
                tool=job.logged_verdicts,
            )
        )
    check_size(job.planned_steps, len(names))
    provider_checks.check(job.version, drafts, job.graders)
    endpoint_checks.check_lanes(job, drafts)


def check_repeats(repeats: int) -> None:
    limit = settings().max_repeats
    if repeats > limit:
        raise InputError(_("There are %(count)s repeats. The limit is %(limit)s.", count=repeats, limit=limit))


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
                count=figures.count(planned),
                limit=figures.count(limit),
            )
        )
