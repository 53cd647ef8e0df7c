"""Writes a large recording a little at a time, so that it neither fills the memory nor holds running jobs up.

It belongs to no batch while it is written, so nobody sees it. The caller then gives it one, in the transaction that
stores whatever else goes with it. If that never happens, it is erased.
"""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice

from sqlalchemy import Engine, delete, insert, select, tuple_, update

from curator_flask.config import settings
from curator_flask.db import database
from curator_flask.db.tables import RecordedAnswer, Recording
from curator_flask.db.tables.base import utc_now
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.recordings.matching import AnswerRow

ROWS_AT_ONCE = 200
ROWS_ERASED_AT_ONCE = 2000
# One that has had no batch for this long was left by a process that was killed.
ABANDONED_AFTER = timedelta(days=1)


@contextmanager
def staged(engine: Engine, rows: Iterable[AnswerRow]) -> Iterator[int]:
    """Store the rows as a recording with no batch, and yield its id. It is erased unless the block gives it a batch."""
    with database.writing(engine) as session:
        recording = Recording(name="")
        session.add(recording)
        session.flush()
    try:
        _write_rows(engine, recording.id, iter(rows))
        yield recording.id
    finally:
        _erase_unclaimed(engine, recording.id)


def check_size(answer_count: int) -> None:
    if answer_count > (limit := settings().max_planned_steps):
        raise InputError(_("There are more recorded answers than the limit of %(limit)s.", limit=limit))


def _write_rows(engine: Engine, recording_id: int, rows: Iterator[AnswerRow]) -> None:
    digest = hashlib.sha256()
    answer_count = 0
    # Each chunk is read between two transactions, which is when other writers get their turn.
    while chunk := list(islice(rows, ROWS_AT_ONCE)):
        digest.update(repr(chunk).encode())
        answer_count += sum(row.answer is not None for row in chunk)
        check_size(answer_count)
        with database.for_writing(engine).begin() as connection:
            connection.execute(insert(RecordedAnswer), [vars(row) | {"recording_id": recording_id} for row in chunk])
    with database.for_writing(engine).begin() as connection:
        totals = {"digest": digest.hexdigest(), "answer_count": answer_count}
        connection.execute(update(Recording).filter_by(id=recording_id).values(totals))


def _erase_unclaimed(engine: Engine, recording_id: int) -> None:
    """Erase this recording if it has no batch, and any that an earlier process left behind."""
    is_due = (Recording.id == recording_id) | (Recording.created_at < utc_now() - ABANDONED_AFTER)
    unclaimed_ids = select(Recording.id).where(Recording.batch_id.is_(None), is_due)
    key = RecordedAnswer.__table__.primary_key
    chunk = select(*key).where(RecordedAnswer.recording_id.in_(unclaimed_ids)).limit(ROWS_ERASED_AT_ONCE)
    while True:
        with database.for_writing(engine).begin() as connection:
            if not connection.execute(delete(RecordedAnswer).where(tuple_(*key).in_(chunk.correlate(None)))).rowcount:
                connection.execute(delete(Recording).where(Recording.id.in_(unclaimed_ids.correlate(None))))
                return
