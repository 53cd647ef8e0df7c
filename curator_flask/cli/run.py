"""The commands that start a job from a suite: `curator run` and `curator demo`."""

import secrets
import sys
from pathlib import Path

import click
from sqlalchemy import Engine

from curator_flask.cli import announcements, estimate, waiting
from curator_flask.cli.console import print_warnings
from curator_flask.cli.options import FILE, fresh_option, json_option, overwrite_option, suite_argument
from curator_flask.cli.progress_bars import track_documents
from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.errors import InputError
from curator_flask.jobs import command_locks, launch, unfinished_jobs
from curator_flask.jobs.lookup import find_job
from curator_flask.sheets.column_mapping.mapping import ParsedCases
from curator_flask.sheets.documents import local_files
from curator_flask.sheets.exports import job_export
from curator_flask.sheets.exports.destinations import check_destination
from curator_flask.suites import launching, loading
from curator_flask.suites.loading import Suite
from curator_flask.suites.samples import sample_path
from curator_flask.tryouts import model_lists


@click.command()
@suite_argument
@json_option
@click.option("--xlsx", "report_path", metavar="FILE", type=FILE, help="Also write the Excel report.")
@click.option("--detach", is_flag=True, help="Print only the job's id, and leave the job to a supervisor.")
@click.option("--reuse", is_flag=True, help="Take earlier jobs' answers to the very same requests.")
@click.option("--estimate", "only_estimates", is_flag=True, help="Print the calls and their cost, and run nothing.")
@overwrite_option
@fresh_option
def run(
    suite_path: Path,
    as_json: bool,
    report_path: Path | None,
    detach: bool,
    reuse: bool,
    only_estimates: bool,
    overwrite: bool,
    fresh: bool,
) -> None:
    """Run a suite on its models, and print their ranking."""
    if only_estimates and (report_path or detach):
        raise InputError("--estimate runs nothing, so it cannot go with --xlsx or --detach.")
    if report_path and detach:
        raise InputError("--xlsx needs the finished job, so it cannot go with --detach. Use `job export` later.")
    if report_path:
        check_destination(report_path, (".xlsx",))
    suite = loading.load(suite_path)
    suite = suite.with_reuse(reuse or (suite.file.reuse and not fresh))
    imported = suite.read_cases(track=track_documents)
    suite.check_references(imported)
    if only_estimates:
        estimate.print_estimate(suite, imported, as_json)
        return
    engine, job_id = _start_job(suite, imported, detach=detach, overwrite=overwrite, fresh=fresh)
    if detach:
        click.echo(job_id)
        return
    status = waiting.wait_and_report(engine, job_id, as_json)
    command_locks.forget(job_id)
    if report_path:
        with database.reading(engine) as session:
            job_export.export_job(session, find_job(session, job_id), report_path)
    sys.exit(status)


def _start_job(
    suite: Suite, imported: ParsedCases, *, detach: bool, overwrite: bool, fresh: bool
) -> tuple[Engine, int]:
    """Store the suite, and queue its job or carry on an unfinished one. Return the database and the job's id."""
    suite_warnings = suite.warnings(imported)

    engine = open_database()
    launching.load_prices(engine, [*suite.file.models, *suite.file.judges])
    with database.writing(engine) as session:
        local_files.store_documents(session.connection(), imported)
        draft, losses = launching.store(session, suite, imported.cases, overwrite)
        unfinished = None if fresh else unfinished_jobs.resume_matching_job(session, draft)
        job = unfinished or launch.queue_job(session, draft, secrets.token_hex())
        job_warnings = list(announcements.describe_other_unfinished_jobs(session, job, is_new=not unfinished))
        if not detach:  # Before the commit, or a second command could take this job for one that was left behind.
            command_locks.hold(job.id)

    model_lists.refresh_retirements(engine, job.id)
    print_warnings(job_warnings)
    announcements.report_overwritten(losses)
    with database.reading(engine) as session:
        job = find_job(session, job.id)
        print_warnings([*suite_warnings, *launching.list_warnings(session, job)])
        if unfinished:
            click.echo(announcements.describe_carrying_on(session, job), err=True)
        elif not detach:
            click.echo(announcements.describe_start(session, job), err=True)
        return engine, job.id


@click.command()
@click.argument("sample", type=click.Choice(["letters", "refunds", "documents"]), default="letters")
@json_option
@overwrite_option
@fresh_option
@click.pass_context
def demo(context: click.Context, sample: str, as_json: bool, overwrite: bool, fresh: bool) -> None:
    """Run a sample on the demo models, which need no key."""
    context.invoke(run, suite_path=sample_path(sample), as_json=as_json, overwrite=overwrite, fresh=fresh)
