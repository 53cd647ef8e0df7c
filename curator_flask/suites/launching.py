"""Stores a suite and queues its job. The caller's transaction makes that all or nothing."""

import secrets
from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import Engine, select
from sqlalchemy.orm import Session

from curator_flask.batches import decision_rule
from curator_flask.batches.cases import CaseContent
from curator_flask.config import settings
from curator_flask.connections import price_updates
from curator_flask.db import database
from curator_flask.db.tables import Batch, Job, JobCase, Model
from curator_flask.grading import judges
from curator_flask.i18n.lane_names import AS_CONFIGURED
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition
from curator_flask.jobs.launch import JobDraft, JobOptions, draft_job, queue_job
from curator_flask.jobs.planning import document_checks, provider_checks, shared_steps
from curator_flask.jobs.planning.case_selection import Selection
from curator_flask.names import fold
from curator_flask.providers import price_list
from curator_flask.providers.catalogue import PROVIDERS
from curator_flask.providers.prices import to_nano
from curator_flask.suites import variants
from curator_flask.suites.loading import Suite
from curator_flask.suites.model_entries import ModelEntry
from curator_flask.suites.storing import SuiteWriter


def load_prices(engine: Engine, entries: Iterable[ModelEntry]) -> None:
    """Load the price list, if any of these models may need it.

    Call this before the transaction, which would otherwise hold running lanes up while the list loads.
    """
    if any(entry.connection or (not entry.price and PROVIDERS[entry.provider].price_list) for entry in entries):
        with database.reading(engine) as session:
            price_updates.apply(session)
        price_list.load()


def launch(session: Session, suite: Suite, cases: list[CaseContent]) -> Job:
    """Store the suite, and queue a new job of it. Refuses a suite that would undo people's work."""
    draft, _losses = store(session, suite, cases)
    return queue_job(session, draft, secrets.token_hex())


def store(
    session: Session, suite: Suite, cases: list[CaseContent], overwrite: bool = False
) -> tuple[JobDraft, list[str]]:
    """Store the suite. Return a draft of its job, and the work of people that `overwrite` allowed it to undo."""
    writer = SuiteWriter(session)
    file = suite.file
    # A judge gets a name of its own where a model has the same, or one would rewrite the other's settings.
    model_names = {fold(entry.name) for entry in file.models}
    judges_by_name = {
        entry.name: writer.model(entry, " (judge)" if fold(entry.name) in model_names else "") for entry in file.judges
    }
    models_by_name = {entry.name: writer.model(entry) for entry in file.models}

    definition = suite.definition()
    steps = [
        replace(step, model_id=models_by_name[suite.model(entry.model).name].id) if entry.model else step
        for step, entry in zip(definition.steps, file.steps, strict=True)
    ]
    graders = []
    for choice in suite.graders():
        judge = suite.find_judge(choice)
        graders.append(replace(choice, judge_id=judges_by_name[judge.name].id) if judge else choice)
    version = writer.store_interpreter(file.name, Definition(definition.inputs, tuple(steps)), file.name)
    batch = writer.store_batch(file, version, cases, graders)
    writer.check(overwrite)

    models: dict[str, Model | None] = {**models_by_name, **({AS_CONFIGURED: None} if file.as_configured else {})}
    reuse_days = settings().reuse_days if file.reuse_days is None else file.reuse_days
    options = JobOptions(
        selection=Selection.from_options(file.tags, file.sample, file.holdout),
        repeats=file.repeats,
        max_cost_nano=None if file.max_cost_usd is None else to_nano(file.max_cost_usd),
        is_screened=file.screen,
        reuse_days=reuse_days if file.reuse else None,
    )
    draft = draft_job(session, batch, variants.list_candidates(file, definition, models), options)
    return draft, writer.losses


def list_warnings(session: Session, job: Job) -> list[str]:
    """Return what to beware of in a job's rule, its judges and its providers."""
    case_ids = session.scalars(select(JobCase.case_id).filter_by(job_id=job.id)).all()
    self_judged = judges.find_self_judged_lanes([job.graders[step.key] for step in job.version.steps], job.lanes)
    return [
        *decision_rule.find_warnings(session, session.get_one(Batch, job.batch_id), case_ids, job.lanes, job.repeats),
        *shared_steps.warn_of_twins(versions.load_definition(job.version), job.lanes),
        *judges.describe_self_judging(self_judged),
        *provider_checks.list_warnings(session, job.version, job.lanes),
        *document_checks.warn_of_job(session, job, job.lanes),
    ]
