"""Stores a suite and queues its job. The caller's transaction makes that all or nothing."""

import secrets

from sqlalchemy.orm import Session

from curator_flask.cli.suite_format import ModelEntry
from curator_flask.cli.suites import Suite
from curator_flask.core import batches, interpreters, jobs, models
from curator_flask.core.cases import CaseContent
from curator_flask.core.errors import InputError
from curator_flask.core.jobs import Contender
from curator_flask.core.models import ModelSettings
from curator_flask.core.settings import settings
from curator_flask.core.tables import Job, Model
from curator_flask.providers.contract import Endpoint
from curator_flask.providers.prices import Rates, to_nano

AS_CONFIGURED = "As configured"


def launch(session: Session, suite: Suite, cases: list[CaseContent]) -> Job:
    file = suite.file
    stored = [save_model(session, entry) for entry in file.models]
    definition = suite.definition({model.name: model.id for model in stored})
    version = interpreters.save_by_name(session, file.name, definition)
    batch = batches.save_by_name(session, file.name, version, cases, suite.graders, file.send_columns)
    contenders = [Contender(model.name, model) for model in stored]
    if file.as_configured:
        contenders.append(Contender(AS_CONFIGURED, None))
    cap = None if file.max_cost_usd is None else to_nano(file.max_cost_usd)
    return jobs.start(
        session, batch, contenders, launch_token=secrets.token_hex(), repeats=file.repeats, max_cost_nano=cap
    )


def save_model(session: Session, entry: ModelEntry) -> Model:
    model = ModelSettings(
        name=entry.name,
        model=entry.model_id,
        parameters=entry.parameters(),
        rates=Rates.of(entry.price.model_dump(exclude_none=True)) if entry.price else None,
        concurrency=entry.concurrency,
        timeout_s=entry.timeout_s or settings().max_call_s,
        max_attempts=entry.max_attempts,
    )
    return models.save_by_name(session, endpoint_of(entry), entry.api_key_env, model)


def endpoint_of(entry: ModelEntry) -> Endpoint:
    key = models.key_from(entry.api_key_env) if entry.api_key_env else None
    if entry.api_key_env and not key:
        raise InputError(f'The model "{entry.name}" needs its key. Set the environment variable {entry.api_key_env}.')
    return Endpoint(entry.provider, entry.base_url, key)
