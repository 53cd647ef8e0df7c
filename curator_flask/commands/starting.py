"""Starts the job of a suite or of a stored batch, or runs a job again.

Where the same suite's job, or the same rerun, was left unfinished, that one is carried on.
"""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Engine
from sqlalchemy.orm import Session

from curator_flask.commands import announcements
from curator_flask.db import database
from curator_flask.db.tables import Batch, Job
from curator_flask.db.tables.base import utc_now
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.errors import InputError, quote_names
from curator_flask.interpreters import versions
from curator_flask.jobs import job_states, launch, reruns
from curator_flask.jobs.launch import JobDraft, JobOptions
from curator_flask.jobs.lookup import find_job
from curator_flask.jobs.planning import model_choices
from curator_flask.jobs.unfinished_jobs import resume_matching_job, resume_matching_rerun
from curator_flask.names import fold
from curator_flask.scoring.states import UNENDED
from curator_flask.sheets.column_mapping.mapping import ParsedCases
from curator_flask.sheets.documents import local_files
from curator_flask.suites import launching, recorded_models, stored_batch
from curator_flask.suites.loading import Suite
from curator_flask.tryouts import model_lists

# Is called with the job in the transaction that starts it. It returns any warnings, and may refuse.
BeforeCommit = Callable[[Session, Job], list[str]]
# A younger baseline was probably run for this one comparison. Keeping each of those would fill the history.
LASTING_BASELINE_AGE = timedelta(days=1)


@dataclass(frozen=True, kw_only=True)
class StartOptions:
    """How a job is started, beside what its suite or its record says."""

    fresh: bool = False
    reuse: bool = False
    overwrite: bool = False
    baseline_id: int | None = None  # The job that it is to be compared with.
    api_token_id: int | None = None  # None on the server's own command line.


@dataclass(frozen=True)
class Started:
    """A job that has been started or carried on, with what its user is to be told."""

    job: int
    is_new: bool
    announcement: str
    warnings: list[str]


def start_suite(
    engine: Engine, suite: Suite, parsed: ParsedCases | None, options: StartOptions, before_commit: BeforeCommit
) -> Started:
    """Store a suite and start its job. `parsed` has its cases, unless it names a batch."""
    suite = suite.with_run_options(reuse=options.reuse, fresh=options.fresh)
    cases = parsed.cases if parsed else []
    launching.load_prices(engine, [*suite.file.models, *suite.file.judges])
    with recorded_models.staged(engine, suite, cases) as answers, database.writing(engine) as session:
        if parsed:
            local_files.store_documents(session.connection(), parsed)
        draft, losses = launching.store(session, suite, cases, options.overwrite, answers)
        _prepare_baseline(session, draft.job, options.baseline_id)
        draft.job.api_token_id = options.api_token_id
        unfinished = None if options.fresh else resume_matching_job(session, draft, options.api_token_id)
        job = unfinished or launch.queue_job(session, draft, secrets.token_hex())
        warnings = [*announcements.describe_other_unfinished_jobs(session, job, is_new=not unfinished)]
        warnings += before_commit(session, job)
    warnings += answers.warnings
    if losses:
        warnings.append(announcements.describe_overwritten(losses))

    model_lists.refresh_retirements(engine, job.id)
    with database.reading(engine) as session:
        job = find_job(session, job.id)
        if suite.file.batch:
            warnings += stored_batch.list_warnings(session, suite)
        return _announce(session, job, not unfinished, [*warnings, *launching.list_warnings(session, job)])


def start_batch(
    engine: Engine,
    batch_id: int,
    model_names: Sequence[str],
    job_options: JobOptions,
    api_token_id: int,
    before_commit: BeforeCommit,
) -> Started:
    """Start a job of a stored batch, on the models or recorded answers that the start page lists under these names."""
    with database.reading(engine) as session:
        _draft_job(session, batch_id, model_names, job_options)  # This loads the price list, outside the write lock.
    with database.writing(engine) as session:
        draft = _draft_job(session, batch_id, model_names, job_options)
        draft.job.api_token_id = api_token_id
        job = launch.queue_job(session, draft, secrets.token_hex())
        warnings = before_commit(session, job)
    model_lists.refresh_retirements(engine, job.id)
    with database.reading(engine) as session:
        job = find_job(session, job.id)
        return _announce(session, job, True, [*warnings, *launching.list_warnings(session, job)])


def _draft_job(session: Session, batch_id: int, model_names: Sequence[str], job_options: JobOptions) -> JobDraft:
    batch = session.get(Batch, batch_id)
    if batch is None:
        raise InputError(f"There is no batch {batch_id}.")
    choices = model_choices.list_for_new_job(session, versions.load_batch_definition(session, batch), batch.id)
    candidates = []
    for name in model_names:
        choice = next((choice for choice in choices if fold(choice.name) == fold(name)), None)
        if choice is None:
            known = quote_names(choice.name for choice in choices if not choice.blocked) or "none"
            raise InputError(f"There is no model {quote_names([name])}. This batch can run {known}.")
        if choice.blocked:
            raise InputError(f"{quote_names([choice.name])} cannot run. {choice.blocked}")
        candidates += choice.list_candidates(variants=[])
    return launch.draft_job(session, batch, candidates, job_options)


def start_again(engine: Engine, job_id: int, options: StartOptions, before_commit: BeforeCommit) -> Started:
    """Start a job that repeats this one as it was recorded."""
    with database.reading(engine) as session:
        # This loads the price list, which must not hold up the lanes by happening under the write lock.
        reruns.draft_lanes(session, find_job(session, job_id))
    with database.writing(engine) as session:
        original = find_job(session, job_id)
        _prepare_baseline(session, original, options.baseline_id)
        warnings = reruns.list_warnings(session, original)
        unfinished = None if options.fresh else resume_matching_rerun(session, original, options.api_token_id)
        rerun = unfinished or reruns.start_rerun(session, original, secrets.token_hex(), options.api_token_id)
        warnings += announcements.describe_other_unfinished_jobs(session, rerun, is_new=not unfinished)
        warnings += before_commit(session, rerun)
        return _announce(session, rerun, not unfinished, warnings)


def _announce(session: Session, job: Job, is_new: bool, warnings: list[str]) -> Started:
    describe = announcements.describe_start if is_new else announcements.describe_carrying_on
    return Started(job.id, is_new, describe(session, job), warnings)


def _prepare_baseline(session: Session, job: Job, baseline_id: int | None) -> None:
    """Refuse, before anything is spent, a baseline that the job could not be compared with.

    Otherwise save a lasting one from the history limits, which the new job itself could push it past.
    """
    if baseline_id is None:
        return
    baseline = find_job(session, baseline_id)
    if baseline.batch_id != job.batch_id:
        raise InputError(
            f"Job {baseline_id} ran another batch, so it has no case in common with this one. A baseline is an "
            'earlier run of the same suite. To compare with a job of a stored batch, name that as the suite\'s "batch".'
        )
    if any(lane.state in UNENDED for lane in baseline.lanes) or job_states.review_is_open(session, baseline):
        raise InputError(f"Job {baseline_id} is not finished, so it cannot be a baseline yet.")
    if job.grading_mode == GradingMode.MANUAL:
        raise InputError("People grade this batch, so its jobs can be compared only after their review.")
    if baseline.created_at < utc_now() - LASTING_BASELINE_AGE:
        baseline.is_kept = True
