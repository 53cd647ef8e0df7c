"""The work of `curator run`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from sqlalchemy import Engine
from sqlalchemy.orm import configure_mappers

from curator_flask.cli import waiting
from curator_flask.cli.children import JobSupervisor
from curator_flask.core import database, jobs, progress
from curator_flask.core.migrating import open_database
from curator_flask.loading import give_memory_back, without_collecting
from curator_flask.suites import launching
from curator_flask.suites.orders import Order


def start(receive: Callable[[], Any], detach: bool) -> tuple[int, JobSupervisor | None]:
    """The job's id, and the supervisor that was started for it, if any.

    `receive` gives the suite's order, and then its cases with their warnings.
    """
    with without_collecting():
        configure_mappers()
        order: Order = receive()
        launching.load_prices([*order.models, *order.judges])
    engine = open_database()
    engine.dispose()
    # Made now, so that it shares the price list, and holds none of the cases.
    spare = None if detach else JobSupervisor(as_copy=True)
    try:
        job_id = _store(engine, order, receive, spare)
    finally:
        if spare:
            spare.dismiss()
    give_memory_back()  # That of the cases, as the wait may be long.
    return job_id, spare if spare and spare.has_a_job else None


def finish(job_id: int, supervisor: JobSupervisor | None, as_json: bool, report_path: Path | None) -> int:
    """Returns the exit status."""
    engine = database.connect()
    status = waiting.wait_and_report(engine, job_id, as_json, supervisor)
    if report_path:
        from curator_flask.sheets import export  # openpyxl is slow to load.

        with database.reading(engine) as session:
            export.export_job(session, jobs.find(session, job_id), report_path)
    return status


def _store(engine: Engine, order: Order, receive: Callable[[], Any], spare: JobSupervisor | None) -> int:
    cases, warnings = receive()
    with database.writing(engine) as session:
        job_id = launching.launch(session, order, cases).id
        is_unattended = progress.is_unattended(session, job_id)
    if spare and is_unattended:
        spare.give(job_id)
    with database.reading(engine) as session:
        job = jobs.find(session, job_id)
        for warning in [*warnings, *launching.warnings(session, job)]:
            click.echo(f"Warning: {warning}", err=True)
        if spare:
            click.echo(waiting.announcement(job), err=True)
    engine.dispose()
    return job_id
