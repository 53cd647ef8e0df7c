"""Stores a suite and queues its job. The caller's transaction makes that all or nothing."""

import secrets
from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.core import batches, connections, holdout, interpreters, jobs, judges, models
from curator_flask.core.cases import CaseContent
from curator_flask.core.deciding import rules
from curator_flask.core.definitions import Definition
from curator_flask.core.errors import InputError, quoted
from curator_flask.core.lane_names import AS_CONFIGURED
from curator_flask.core.lanes import Contender
from curator_flask.core.names import fold
from curator_flask.core.selections import Selection
from curator_flask.core.tables import Batch, Job, JobCase, Model
from curator_flask.providers import price_list
from curator_flask.providers.catalogue import PROVIDERS
from curator_flask.providers.prices import to_nano
from curator_flask.suites.orders import ModelOrder, Order


def load_prices(entries: Iterable[ModelOrder]) -> None:
    """Call this before the transaction, which would otherwise hold running lanes up while the list loads."""
    if any(each.connection or (not each.chosen.rates and PROVIDERS[each.provider].price_list) for each in entries):
        price_list.load()


def launch(session: Session, order: Order, cases: list[CaseContent]) -> Job:
    # Stored under a name of its own where a model has the same, or one would rewrite the other's settings.
    taken = {fold(entry.chosen.name) for entry in order.models}
    judge_ids = {
        entry.chosen.name: model_for(session, entry, " (judge)" if fold(entry.chosen.name) in taken else "").id
        for entry in order.judges
    }
    stored = {entry.chosen.name: model_for(session, entry) for entry in order.models}
    steps = [
        replace(step, model_id=stored[name].id) if name else step
        for step, name in zip(order.definition.steps, order.step_models, strict=True)
    ]
    graders = [
        replace(choice, judge_id=judge_ids[name]) if name else choice
        for choice, name in zip(order.graders, order.step_judges, strict=True)
    ]
    version = interpreters.save_by_name(session, order.name, Definition(order.definition.inputs, tuple(steps)))
    if order.draws_a_holdout and (stored_batch := batches.named(session, version.interpreter_id, order.name)):
        cases = holdout.without_leavers(session, stored_batch, cases)
    batch = batches.save_by_name(
        session,
        order.name,
        version,
        cases,
        graders,
        sent_extras=order.sent_extras,
        grading_mode=order.grading_mode,
        rule=rules.stored(order.rule),
    )
    batch.monthly_volume = order.monthly_volume or batch.monthly_volume
    batch.fix_cost_nano = batch.fix_cost_nano if order.fix_cost_usd is None else to_nano(order.fix_cost_usd)
    contenders = [Contender(name, model) for name, model in stored.items()]
    if order.as_configured:
        contenders.append(Contender(AS_CONFIGURED, None))
    return jobs.start(
        session,
        batch,
        contenders,
        launch_token=secrets.token_hex(),
        selection=Selection.asked(order.tags, order.sample, order.holdout),
        repeats=order.repeats,
        max_cost_nano=None if order.max_cost_usd is None else to_nano(order.max_cost_usd),
    )


def warnings(session: Session, job: Job) -> list[str]:
    case_ids = session.scalars(select(JobCase.case_id).filter_by(job_id=job.id)).all()
    own = judges.self_judging([job.graders[step.key] for step in job.version.steps], job.lanes)
    return [
        *rules.warnings(session, session.get_one(Batch, job.batch_id), case_ids, job.lanes, job.repeats),
        *judges.warnings(own),
    ]


def model_for(session: Session, entry: ModelOrder, suffix: str = "") -> Model:
    """The one in Settings that the entry names, or else the entry itself, stored with `suffix` after its name."""
    try:
        if entry.connection:
            return _from_settings(session, entry.connection, entry.chosen.model)
        connection = connections.save_for_suite(session, entry.provider, entry.base_url, entry.key_variable)
        return models.save_for_suite(session, connection, replace(entry.chosen, name=entry.chosen.name + suffix))
    except InputError as problem:
        raise InputError(f'The model "{entry.chosen.name}" cannot run. {problem}') from None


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
