"""The work of `curator run`."""

from pathlib import Path

import click
from sqlalchemy.orm import configure_mappers

from curator_flask.cli import apart, waiting
from curator_flask.cli.children import JobSupervisor
from curator_flask.core import database, jobs, progress
from curator_flask.core.migrating import open_database
from curator_flask.loading import without_collecting


def run(suite_path: Path, as_json: bool, report_path: Path | None, spare: JobSupervisor | None) -> int:
    """Returns the exit status. Without a `spare`, it only queues the job."""
    with without_collecting():
        configure_mappers()  # Once, for both processes.
    # The cases, the price list and the tables that detect an encoding are large, and the wait is long.
    job_id, is_unattended = apart.call(lambda: _launch(suite_path, report_path, is_announced=spare is not None))
    if spare is None:
        click.echo(job_id)
        return 0
    if is_unattended:
        spare.give(job_id)
    spare.dismiss()
    engine = database.connect()
    status = waiting.wait_and_report(engine, job_id, as_json, spare if is_unattended else None)
    if report_path:
        from curator_flask.sheets import export

        with database.reading(engine) as session:
            export.export_job(session, jobs.find(session, job_id), report_path)
    return status


def _launch(suite_path: Path, report_path: Path | None, is_announced: bool) -> tuple[int, bool]:
    """The job's id, and whether no supervisor is there to run it."""
    with without_collecting():
        from curator_flask.suites import launching, loading
    if report_path:
        from curator_flask.sheets import export  # openpyxl is slow to load.

        export.check_destination(report_path, (".xlsx",))
    suite = loading.load(suite_path)
    found = suite.read_cases()
    launching.load_prices([*suite.file.models, *suite.file.judges])
    with database.writing(open_database()) as session:
        job = launching.launch(session, suite, found.cases)
        job_id, about_the_job, started = job.id, launching.warnings(session, job), waiting.announcement(job)
        is_unattended = progress.is_unattended(session, job_id)
    for warning in [*suite.warnings(found), *about_the_job]:
        click.echo(f"Warning: {warning}", err=True)
    if is_announced:
        click.echo(started, err=True)
    return job_id, is_unattended
