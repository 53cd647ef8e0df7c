"""The work of `curator run`."""

from pathlib import Path

import click

from curator_flask.cli import waiting
from curator_flask.cli.children import JobSupervisor
from curator_flask.core import database, jobs
from curator_flask.core.migrating import open_database
from curator_flask.suites import launching, loading


def run(suite_path: Path, as_json: bool, report_path: Path | None, spare: JobSupervisor | None) -> int:
    """Returns the exit status. Without a `spare`, it only queues the job."""
    if report_path:
        from curator_flask.sheets import export  # openpyxl is slow to load.

        export.check_destination(report_path, (".xlsx",))
    suite = loading.load(suite_path)
    found = suite.read_cases()
    launching.load_prices([*suite.file.models, *suite.file.judges])
    engine = open_database()
    with database.writing(engine) as session:
        job = launching.launch(session, suite, found.cases)
        job_id, about_the_job, started = job.id, launching.warnings(session, job), waiting.announcement(job)
    for warning in [*suite.warnings(found), *about_the_job]:
        click.echo(f"Warning: {warning}", err=True)
    del found  # They can be large, and the wait long.
    if spare is None:
        click.echo(job_id)
        return 0
    click.echo(started, err=True)
    status = waiting.wait_and_report(engine, job_id, as_json, spare)
    if report_path:
        with database.reading(engine) as session:
            export.export_job(session, jobs.find(session, job_id), report_path)
    return status
