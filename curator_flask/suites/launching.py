"""Stores a suite and queues its job. The caller's transaction makes that all or nothing."""

import secrets

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.core import addresses, batches, connections, holdout, interpreters, jobs, judges, models
from curator_flask.core.cases import CaseContent
from curator_flask.core.deciding import rules
from curator_flask.core.errors import InputError, quoted
from curator_flask.core.lane_names import AS_CONFIGURED
from curator_flask.core.lanes import Contender
from curator_flask.core.models import ModelSettings
from curator_flask.core.names import fold
from curator_flask.core.selections import Selection
from curator_flask.core.settings import settings
from curator_flask.core.tables import Batch, GradingMode, Job, JobCase, Model
from curator_flask.providers import price_list
from curator_flask.providers.catalogue import PROVIDERS
from curator_flask.providers.prices import to_nano
from curator_flask.suites.keys import ModelEntry
from curator_flask.suites.loading import Suite


def load_prices(entries: list[ModelEntry]) -> None:
    """Call this before the transaction, which would otherwise hold running lanes up while the list loads."""
    if any(entry.connection or (not entry.price and PROVIDERS[entry.provider].price_list) for entry in entries):
        price_list.load()


def launch(session: Session, suite: Suite, cases: list[CaseContent]) -> Job:
    file = suite.file
    # Stored under a name of its own where a model has the same, or one would rewrite the other's settings.
    taken = {fold(entry.name) for entry in file.models}
    judge_ids = {
        entry.name: model_for(session, entry, f"{entry.name} (judge)" if fold(entry.name) in taken else None).id
        for entry in file.judges
    }
    stored = {entry.name: model_for(session, entry) for entry in file.models}
    definition = suite.definition({name: model.id for name, model in stored.items()})
    version = interpreters.save_by_name(session, file.name, definition)
    if file.holdout_share and (stored_batch := batches.named(session, version.interpreter_id, file.name)):
        cases = holdout.without_leavers(session, stored_batch, cases)
    batch = batches.save_by_name(
        session,
        file.name,
        version,
        cases,
        suite.graders(judge_ids),
        sent_extras=file.send_columns,
        grading_mode=GradingMode(file.grading),
        rule=file.rule.stored() if file.rule else [],
    )
    batch.monthly_volume = file.monthly_volume or batch.monthly_volume
    batch.fix_cost_nano = batch.fix_cost_nano if file.fix_cost_usd is None else to_nano(file.fix_cost_usd)
    contenders = [Contender(name, model) for name, model in stored.items()]
    if file.as_configured:
        contenders.append(Contender(AS_CONFIGURED, None))
    cap = None if file.max_cost_usd is None else to_nano(file.max_cost_usd)
    return jobs.start(
        session,
        batch,
        contenders,
        launch_token=secrets.token_hex(),
        selection=Selection.asked(file.tags, file.sample, file.holdout),
        repeats=file.repeats,
        max_cost_nano=cap,
    )


def warnings(session: Session, job: Job) -> list[str]:
    case_ids = session.scalars(select(JobCase.case_id).filter_by(job_id=job.id)).all()
    own = judges.self_judging([job.graders[step.key] for step in job.version.steps], job.lanes)
    return [
        *rules.warnings(session, session.get_one(Batch, job.batch_id), case_ids, job.lanes, job.repeats),
        *judges.warnings(own),
    ]


def model_for(session: Session, entry: ModelEntry, name: str | None = None) -> Model:
    """The one in Settings that the entry names, or else the entry itself, stored."""
    try:
        return (
            _from_settings(session, entry.connection, entry.model_id)
            if entry.connection
            else _save(session, entry, name or entry.name)
        )
    except InputError as problem:
        raise InputError(f'The model "{entry.name}" cannot run. {problem}') from None


def _from_settings(session: Session, connection_name: str, name: str) -> Model:
    connection = connections.named(session, connection_name)
    if connection is None:
        known = quoted(each.name for each in connections.all_of_them(session)) or "none"
        raise InputError(f"Settings has no connection {quoted([connection_name])}. It has {known}.")
    model = models.named(connection, name) or next((each for each in connection.models if each.model == name), None)
    if model is None:
        known = quoted(each.name for each in connection.models) or "none"
        raise InputError(f"The connection {quoted([connection.name])} has no model {quoted([name])}. It has {known}.")
    connections.endpoint_of(session, connection)  # Refuses now, rather than fail the lane, when there is no key.
    return model


def _save(session: Session, entry: ModelEntry, name: str) -> Model:
    address = addresses.base_url(entry.provider, entry.base_url)
    connection = connections.save_for_suite(session, entry.provider, address, entry.api_key_env)
    rates = entry.price.model_dump(exclude_none=True) if entry.price else {}
    chosen = ModelSettings(
        name=name,
        model=entry.model_id,
        parameters=entry.parameters(),
        rates={bucket: str(rate) for bucket, rate in rates.items()} or None,
        concurrency=entry.concurrency,
        timeout_s=entry.timeout_s or settings().max_call_s,
        max_attempts=entry.max_attempts,
    )
    return models.save_for_suite(session, connection, chosen)
