"""The second currency, in which forecasts are shown beside US dollars. Everything is stored in dollars."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from sqlalchemy.orm import Session

from curator_flask.db.tables.base import utc_now
from curator_flask.jobs import preferences


@dataclass(frozen=True)
class Currency:
    """A currency's ISO 4217 code, with how much of it one US dollar buys."""

    code: str
    rate: Decimal
    set_at: datetime


def load(session: Session) -> Currency | None:
    stored = preferences.load(session)
    if not (stored.currency_code and stored.currency_rate and stored.currency_set_at):
        return None
    return Currency(stored.currency_code, Decimal(stored.currency_rate), stored.currency_set_at)


def save(session: Session, code: str, rate: Decimal) -> None:
    stored = preferences.load(session)
    stored.currency_code = code
    stored.currency_rate = f"{rate:f}"
    stored.currency_set_at = utc_now()
    session.add(stored)


def remove(session: Session) -> None:
    stored = preferences.load(session)
    stored.currency_code = None
    stored.currency_rate = None
    stored.currency_set_at = None
