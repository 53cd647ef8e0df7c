"""Makes and totals the calls that belong to no job: those of *Try* boxes, and of tests in Settings."""

from dataclasses import dataclass

from sqlalchemy import Engine, func, select, update
from sqlalchemy.orm import Session

from curator_flask.db import database
from curator_flask.db.retrying import RetryingDatabase
from curator_flask.db.tables import TryCall
from curator_flask.grading.judges import CallTarget
from curator_flask.lanes import direct_calls, ledger
from curator_flask.lanes.ledger import EndedCall
from curator_flask.providers.catalogue import DEMO
from curator_flask.providers.prices import to_usd
from curator_flask.providers.types import Request


@dataclass(frozen=True)
class Spend:
    """What was spent on one model at one URL. `cost_usd` adds up the known costs, and is None if there is none."""

    model: str
    address: str | None
    calls: int
    calls_of_unknown_cost: int
    cost_usd: float | None


def send(engine: Engine, target: CallTarget, request: Request, timeout_s: float | None = None) -> EndedCall:
    """Send one request. It is in the ledger before it is sent, so that no crash can hide it."""
    with database.writing(engine) as session:
        entry = TryCall(provider=target.endpoint.provider, **ledger.recipient_columns(target))
        session.add(entry)
    ended = direct_calls.send(engine, target, request, entry.id, timeout_s)
    save = update(TryCall).where(TryCall.id == entry.id).values(ledger.cost_columns(ended))
    RetryingDatabase(engine).write(lambda connection: connection.execute(save))
    return ended


def total_by_model(session: Session) -> list[Spend]:
    """Return the spend on each model, in order of name. The demo's calls cost nothing real, and are left out."""
    unknown_count = func.count().filter(TryCall.cost_nano.is_(None))
    totals = (
        select(TryCall.model, TryCall.address, func.count(), unknown_count, func.sum(TryCall.cost_nano))
        .where(TryCall.provider != DEMO)
        .group_by(TryCall.model, TryCall.address)
        .order_by(TryCall.model, TryCall.address)
    )
    spends = []
    for model, url, calls, calls_of_unknown_cost, cost_nano in session.execute(totals):
        cost_usd = None if cost_nano is None else to_usd(int(cost_nano))
        spends.append(Spend(model, url, calls, calls_of_unknown_cost, cost_usd))
    return spends
