"""Enters a recorded answer's cost, time and tokens in a lane's ledger, as those of a call that was made elsewhere."""

from typing import Any

from sqlalchemy import Connection, Row, bindparam, insert, select

from curator_flask.db.fast_statements import Prepared
from curator_flask.db.tables import Call, Outcome, Purpose
from curator_flask.db.tables.base import utc_now
from curator_flask.grading.submissions import StepPlace
from curator_flask.providers.billing import CHARGED
from curator_flask.providers.types import BUCKETS

_FIND_CALL = Prepared(
    select(Call.id).filter_by(
        purpose=Purpose.ANSWER, **{name: bindparam(name) for name in ("lane_id", *StepPlace._fields)}
    )
)
_ADD_CALL = Prepared(insert(Call).returning(Call.id))


def enter(connection: Connection, lane_id: int, place: StepPlace, answer: Row[Any]) -> int:
    """Add the row, and return its id. It counts towards no spending cap, since this job did not pay for it.

    A step that is made again, by a Retry or by another process, keeps its first row.
    """
    if entered := _FIND_CALL.run(connection, {"lane_id": lane_id, **place._asdict()}).fetchall():
        return int(entered[0][0])
    row = {
        "lane_id": lane_id,
        **place._asdict(),
        "purpose": Purpose.ANSWER,
        "turn": 1,
        "attempt": 1,
        "request_hash": "",  # What was sent is not known.
        "started_at": utc_now(),
        "outcome": Outcome.BROKEN if answer.answer is None else Outcome.ANSWERED,
        "duration_s": answer.duration_s,
        "cost_nano": answer.cost_nano,
        "price_source": None if answer.cost_nano is None else CHARGED,
        "served_model": answer.served_model,
        **{f"{bucket}_tokens": answer.usage[bucket] if answer.usage else None for bucket in BUCKETS},
    }
    [(call_id,)] = _ADD_CALL.run(connection, row).fetchall()
    return int(call_id)
