"""`curator run` and `curator demo`."""

import sys
from pathlib import Path

import click

from curator_flask.cli import waiting
from curator_flask.cli.options import FILE, json_option, suite_argument
from curator_flask.core import database, jobs
from curator_flask.core.errors import InputError
from curator_flask.core.migrating import open_database
from curator_flask.suites import launching, loading


@click.command()
@suite_argument
@json_option
@click.option("--xlsx", "report_path", metavar="FILE", type=FILE, help="Also write the Excel report.")
@click.option("--detach", is_flag=True, help="Print only the job's id, and leave the job to a supervisor.")
def run(suite_path: Path, as_json: bool, report_path: Path | None, detach: bool) -> None:
    """Run a suite on its models, and print their ranking."""
    if report_path:
        from curator_flask.sheets import export  # openpyxl is slow to load.

        if detach:
            raise InputError("--xlsx needs the finished job, so it cannot go with --detach. Use `job export` later.")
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
    if detach:
        click.echo(job_id)
        return
    click.echo(started, err=True)
    status = waiting.wait_and_report(engine, job_id, as_json)
    if report_path:
        with database.reading(engine) as session:
            export.export_job(session, jobs.find(session, job_id), report_path)
    sys.exit(status)


@click.command()
@click.argument("sample", type=click.Choice(["letters", "refunds"]), default="letters")
@json_option
@click.pass_context
def demo(context: click.Context, sample: str, as_json: bool) -> None:
    """Run a sample on the demo models, which need no key."""
    context.invoke(run, suite_path=loading.sample(sample), as_json=as_json)
