"""Applies a price that was entered after a model's calls were made. A cost that is known never changes."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import ColumnElement, Connection, and_, bindparam, func, select, update
from sqlalchemy.orm import Session

from curator_flask.db.records.prices import freeze_price
from curator_flask.db.tables import Call, Job, Lane, LaneStep, Model, Outcome, ProviderConnection, TryCall
from curator_flask.providers.billing import OWN
from curator_flask.providers.catalogue import HTTP
from curator_flask.providers.prices import Price, Rates
from curator_flask.providers.types import BUCKETS, ErrorKind, Usage

CALLS_AT_ONCE = 5000
Ledger = type[Call] | type[TryCall]


def fill_in_costs(session: Session, model: Model) -> None:
    """Cost the model's unpriced calls at its own rates, from their stored tokens, as a competitor and as a judge.

    Jobs that froze no price for it take this one, for the calls that they have yet to make.
    """
    if not model.rates:
        return
    rates = Rates.from_json(model.rates)
    lane_ids = set(session.scalars(select(Call.lane_id).where(_is_unpriced(Call, model)).distinct()))
    for ledger in (Call, TryCall):
        _cost_calls(session.connection(), ledger, model, rates)
    for lane_id in lane_ids:
        _count_towards_cap(session, lane_id)

    lane_ids |= _price_lane_steps(session, model, Price(rates))
    job_ids = {session.get_one(Lane, lane_id).job_id for lane_id in lane_ids}
    job_ids |= _price_judges(session, model, Price(rates))
    for job_id in job_ids:
        session.execute(update(Job).where(Job.id == job_id).values(changes=Job.changes + 1))


def find_rates(connection: Connection, call_ids: Sequence[int]) -> dict[int, Rates]:
    """Return the user's own rates for the model of each of these calls, by call id, where Settings has any."""
    own_rates = (
        select(Call.id, Model.rates)
        .join(Model, and_(Model.id == Call.model_id, Model.model == Call.model))
        .join(ProviderConnection, ProviderConnection.id == Model.connection_id)
        .where(Call.id.in_(call_ids), Call.address.is_not_distinct_from(ProviderConnection.base_url))
    )
    return {call_id: Rates.from_json(stored) for call_id, stored in connection.execute(own_rates) if stored}


def _is_unpriced(ledger: Ledger, model: Model) -> ColumnElement[bool]:
    """Return the SQL condition that a call is this model's, and lacks only a price to have a cost.

    A call from before the model got another id or server is not its own.
    """
    is_countable: ColumnElement[bool] = ledger.output_tokens.is_not(None)
    if model.connection.provider == HTTP:
        is_countable = ledger.outcome == Outcome.ANSWERED
        if ledger is Call:  # A try's ledger does not say which error a call had.
            is_countable |= Call.error == ErrorKind.ENDPOINT_UNREADABLE
    return and_(
        ledger.cost_nano.is_(None),
        is_countable,
        ledger.model_id == model.id,
        ledger.model == model.model,
        ledger.address.is_not_distinct_from(model.connection.base_url),
    )


def _cost_calls(connection: Connection, ledger: Ledger, model: Model, rates: Rates) -> None:
    """Store a cost for each of the model's unpriced calls in one ledger, a chunk at a time."""
    token_columns = [func.coalesce(getattr(ledger, f"{bucket}_tokens"), 0) for bucket in BUCKETS]
    unpriced = select(ledger.id, *token_columns).where(_is_unpriced(ledger, model)).limit(CALLS_AT_ONCE)
    save = update(ledger).where(ledger.id == bindparam("call")).values(rates=rates.to_json(), price_source=OWN)
    while rows := connection.execute(unpriced).all():
        costs = [{"call": call_id, "cost_nano": rates.cost_nano(Usage(*counts))} for call_id, *counts in rows]
        connection.execute(save, costs)


def _count_towards_cap(session: Session, lane_id: int) -> None:
    """Raise a lane's running total to its known costs. It may be higher already, by guesses for the unknown ones."""
    paid = select(func.sum(Call.cost_nano)).where(Call.lane_id == lane_id, Call.reused_from_id.is_(None))
    known_nano = int(session.scalar(paid) or 0)
    session.execute(update(Lane).where(Lane.id == lane_id, Lane.spent_nano < known_nano).values(spent_nano=known_nano))


def _price_lane_steps(session: Session, model: Model, price: Price) -> set[int]:
    """Give the price to the lanes' steps that run this model and froze none. Return the ids of those lanes."""
    unpriced = select(LaneStep).filter_by(model_id=model.id, model=model.model).where(LaneStep.price.is_(None))
    steps = session.scalars(unpriced).all()
    for step in steps:
        step.price = freeze_price(price)
    return {step.lane_id for step in steps}


def _price_judges(session: Session, model: Model, price: Price) -> set[int]:
    """Give the price to the jobs' judges that are this model and froze none. Return the ids of those jobs."""
    job_ids = set()
    for job_id, graders in session.execute(select(Job.id, Job.graders)).all():
        priced_graders = {}
        for step_key, grader in graders.items():
            judge = grader.judge
            if judge and judge.price is None and (judge.model_id, judge.model) == (model.id, model.model):
                priced_graders[step_key] = replace(grader, judge=replace(judge, price=freeze_price(price)))
        if priced_graders:
            session.execute(update(Job).where(Job.id == job_id).values(graders=graders | priced_graders))
            job_ids.add(job_id)
    return job_ids
