"""Deletes jobs, batches and interpreters, with all their documents and answers."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from sqlalchemy import Engine, delete, func, select
from sqlalchemy.orm import Session

from curator_flask.batches import batches, case_editing
from curator_flask.db import database
from curator_flask.db.tables import Batch, Interpreter, Job, Lane, StepResult, StepStatus
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.scoring.states import ACTIVE


@dataclass(frozen=True)
class Loss:
    """What would go."""

    batches: int
    cases: int
    jobs: int
    kept_jobs: int
    answers: int


def count_loss(session: Session, doomed: Job | Batch | Interpreter) -> Loss:
    its_batches, jobs = _batches(session, doomed), _jobs(session, doomed)
    answered = select(func.count()).select_from(StepResult).join(Lane).where(StepResult.status == StepStatus.ANSWERED)
    answers = session.execute(answered.where(Lane.job_id.in_([job.id for job in jobs]))).scalar_one()
    cases = sum(batch.tally.cases for batch in its_batches)
    return Loss(len(its_batches), cases, len(jobs), sum(job.is_kept for job in jobs), answers)


def remove(session: Session, doomed: Job | Batch | Interpreter) -> None:
    """Refuses while a model is running, since the answers that it is buying would have nowhere to go.

    The jobs' answers and calls are left for `leftovers` to erase.
    """
    job_ids = [job.id for job in _jobs(session, doomed)]
    if running := session.scalar(select(Lane.job_id).where(Lane.job_id.in_(job_ids), Lane.state.in_(ACTIVE))):
        raise InputError(_("Job %(id)s is running. Stop it, or let it finish.", id=running))
    connection = session.connection()
    connection.execute(delete(Job).where(Job.id.in_(job_ids)))
    connection.execute(delete(Batch).where(Batch.id.in_([batch.id for batch in _batches(session, doomed)])))
    if isinstance(doomed, Job):
        case_editing.forget_unused(session, doomed.batch_id)
    elif isinstance(doomed, Interpreter):
        connection.execute(delete(Interpreter).filter_by(id=doomed.id))


def empty_the_log(engine: Engine) -> None:
    """SQLite blanks what is deleted, but its log holds old pages until overwritten. A reader may prevent this."""
    if database.is_sqlite(engine):
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(str(engine.url.database), timeout=1)) as file:
            file.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _batches(session: Session, doomed: Job | Batch | Interpreter) -> list[Batch]:
    if isinstance(doomed, Interpreter):
        return batches.list_batches(session, doomed.id)
    return [doomed] if isinstance(doomed, Batch) else []


def _jobs(session: Session, doomed: Job | Batch | Interpreter) -> Sequence[Job]:
    of_batches = select(Job).where(Job.batch_id.in_([batch.id for batch in _batches(session, doomed)]))
    return [doomed] if isinstance(doomed, Job) else session.scalars(of_batches).all()
