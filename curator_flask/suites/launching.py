"""Stores a suite and queues its job. The caller's transaction makes that all or nothing."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import replace

from sqlalchemy import Engine
from sqlalchemy.orm import Session

from curator_flask.batches import decision_rule
from curator_flask.batches.cases import CaseContent
from curator_flask.config import settings
from curator_flask.connections import price_updates
from curator_flask.db import database
from curator_flask.db.tables import Batch, Job, Model
from curator_flask.grading import judges
from curator_flask.i18n.lane_names import AS_CONFIGURED
from curator_flask.interpreters import versions, wordings
from curator_flask.interpreters.definitions import Definition
from curator_flask.jobs.launch import JobDraft, JobOptions, draft_job, load_as_draft, queue_job
from curator_flask.jobs.planning import document_checks, provider_checks, recording_checks, shared_steps
from curator_flask.jobs.planning.case_selection import Selection
from curator_flask.jobs.planning.lane_drafts import Candidate
from curator_flask.names import fold
from curator_flask.providers import price_list
from curator_flask.providers.catalogue import PROVIDERS, RECORDED
from curator_flask.providers.prices import to_nano
from curator_flask.suites import remote_models, stored_batch, variants
from curator_flask.suites.loading import Suite
from curator_flask.suites.model_entries import ModelEntry
from curator_flask.suites.recorded_models import StagedAnswers
from curator_flask.suites.storing import SuiteWriter, list_conditions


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
    session: Session,
    suite: Suite,
    cases: list[CaseContent],
    overwrite: bool = False,
    answers: StagedAnswers | None = None,
) -> tuple[JobDraft, list[str]]:
    """Store the suite. Return a draft of its job, and the work of people that `overwrite` allowed it to undo."""
    writer = SuiteWriter(session)
    file = suite.file
    models = {
        entry.name: remote_models.find_model(writer, entry) if suite.is_remote else writer.model(entry)
        for entry in file.models
        if entry.provider != RECORDED
    }
    if file.batch:
        batch = stored_batch.find_for_suite(session, suite)
    else:
        batch = _store_interpreter_and_batch(writer, suite, cases, models)
    writer.check(overwrite)

    reuse_days = settings().reuse_days if file.reuse_days is None else file.reuse_days
    options = JobOptions(
        selection=Selection.from_options(file.tags, file.sample, file.holdout),
        repeats=file.repeats,
        max_cost_nano=None if file.max_cost_usd is None else to_nano(file.max_cost_usd),
        is_screened=file.screen,
        reuse_days=reuse_days if file.reuse else None,
        rule=list_conditions(file) if file.rule else None,
    )
    candidates = _list_candidates(session, suite, batch, models, answers or StagedAnswers())
    return draft_job(session, batch, candidates, options), writer.losses


def _store_interpreter_and_batch(
    writer: SuiteWriter, suite: Suite, cases: list[CaseContent], models: Mapping[str, Model]
) -> Batch:
    file = suite.file
    # A judge gets a name of its own where a model has the same, or one would rewrite the other's settings.
    model_names = {fold(entry.name) for entry in file.models}
    judges_by_name = {
        entry.name: writer.model(entry, " (judge)" if fold(entry.name) in model_names else "") for entry in file.judges
    }
    definition = suite.definition()
    steps = [
        replace(step, model_id=models[suite.model(entry.model).name].id) if entry.model else step
        for step, entry in zip(definition.steps, file.steps, strict=True)
    ]
    graders = []
    for choice in suite.graders():
        judge = suite.find_judge(choice)
        graders.append(replace(choice, judge_id=judges_by_name[judge.name].id) if judge else choice)
    name = file.name + stored_batch.REMOTE_SUFFIX if suite.is_remote else file.name
    version = writer.store_interpreter(name, Definition(definition.inputs, tuple(steps)), file.name)
    return writer.store_batch(file, version, cases, graders)


def _list_candidates(
    session: Session, suite: Suite, batch: Batch, models: Mapping[str, Model], answers: StagedAnswers
) -> list[Candidate]:
    """Return each of the suite's models with the suite's own steps, and then with its variants."""
    stored = versions.load_batch_definition(session, batch)
    asked = stored_batch.reword(session, batch, suite)
    own_wording = wordings.make_variant(suite.file.name, stored, asked)
    variant = own_wording if suite.file.batch and own_wording.wordings else None
    candidates = []
    for entry in suite.file.models:
        if entry.provider == RECORDED:
            candidates.append(Candidate(entry.name, None, recording=answers.find_recording(session, batch, entry)))
        else:
            candidates.append(Candidate(entry.name, models[entry.name], variant))
    if suite.file.as_configured:
        entries = zip(suite.definition().step_names, suite.file.steps, strict=True)
        own_models = {fold(name): models[suite.model(step.model).name] for name, step in entries if step.model}
        step_models = [own_models.get(fold(name)) for name in stored.step_names]
        candidates.append(Candidate(AS_CONFIGURED, None, variant, step_models=step_models))
    return [each for candidate in candidates for each in variants.add_variants(suite.file, asked, candidate)]


def list_warnings(session: Session, job: Job) -> list[str]:
    """Return what to beware of in a job's rule, its judges, its providers and its recorded answers."""
    stored = load_as_draft(session, job)
    self_judged = judges.find_self_judged_lanes([job.graders[step.key] for step in job.version.steps], job.lanes)
    return [
        *decision_rule.find_warnings(session, job, [case.case_id for case in stored.cases], job.lanes),
        *shared_steps.warn_of_twins(versions.load_definition(job.version), job.lanes),
        *judges.describe_self_judging(self_judged),
        *provider_checks.list_warnings(session, job.version, job.lanes),
        *document_checks.warn_of_job(session, job, job.lanes),
        *recording_checks.list_warnings(session, job, stored.run_revision_ids, job.lanes),
    ]
