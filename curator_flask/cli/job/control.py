"""`curator job …`: reading jobs, and steering their models."""

import sys
from collections.abc import Callable
from pathlib import Path

import click
from sqlalchemy.orm import Session

from curator_flask.cli import announcements, audit, printing, waiting
from curator_flask.cli.job import compare, decide
from curator_flask.cli.options import FILE, finite, id_argument, json_option, overwrite_option, suite_argument
from curator_flask.connections import connections
from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.db.tables import Job, Lane
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n import figures, translate
from curator_flask.jobs import controls, launch, progress
from curator_flask.jobs.lookup import find_job, lane_named, step_named
from curator_flask.jobs.planning.lane_drafts import LaneModels, draft_lane
from curator_flask.providers.prices import to_nano
from curator_flask.reports import summaries
from curator_flask.results import job_result
from curator_flask.review import regrading
from curator_flask.scoring.states import ACTIVE
from curator_flask.sheets.exports.job_export import export_job
from curator_flask.suites import launching, loading, storing

model_option = click.option("--model", "name", metavar="NAME", help="Only this model. Without it, all of them.")
cap_option = click.option(
    "--max-cost-usd", "cap", type=click.FloatRange(0, 1e9, min_open=True), callback=finite, help="The new spending cap."
)


@click.group(commands=[*decide.COMMANDS, *compare.COMMANDS, *audit.JOB_COMMANDS])
def job() -> None:
    """List, read and steer jobs."""


@job.command("list")
def list_jobs() -> None:
    """List the jobs, newest first."""
    with database.reading(open_database()) as session:
        found = progress.newest_jobs(session)
        if not found:
            click.echo("There are no jobs yet. Start one with `curator demo` or `curator run SUITE`.", err=True)
            return
        printing.print_jobs([progress.load_progress(session, each) for each in found])
        for each in found:
            announcements.warn_if_unattended(session, each)


@job.command()
@id_argument
@json_option
def show(job_id: int, as_json: bool) -> None:
    """Print a job's result as it stands."""
    with database.reading(open_database()) as session:
        found = find_job(session, job_id)
        printing.print_result(job_result.load_result(session, found), as_json)
        announcements.warn_if_unattended(session, found)


@job.command()
@id_argument
@json_option
def wait(job_id: int, as_json: bool) -> None:
    """Wait until a job is not running, then print its result."""
    sys.exit(waiting.wait_and_report(open_database(), job_id, as_json))


@job.command()
@id_argument
@model_option
def pause(job_id: int, name: str | None) -> None:
    """Pause, once the calls in flight are saved."""
    _steer(job_id, name, lambda session, _, lanes: controls.pause(session, lanes), "Pausing", "Nothing to pause")


@job.command()
@id_argument
@model_option
@cap_option
def resume(job_id: int, name: str | None, cap: float | None) -> None:
    """Go on from a pause, redoing nothing."""
    _steer(job_id, name, controls.resume, "Resuming", "Nothing is paused (after a stop or a failure, use `retry`)", cap)


@job.command()
@id_argument
@model_option
def stop(job_id: int, name: str | None) -> None:
    """Stop, once the calls in flight are saved. Answers are kept."""
    _steer(job_id, name, lambda session, _, lanes: controls.stop(session, lanes), "Stopping", "Nothing to stop")


@job.command()
@id_argument
@model_option
@cap_option
def retry(job_id: int, name: str | None, cap: float | None) -> None:
    """Make the missing, errored and skipped steps, reading keys again."""

    def act(session: Session, found: Job, lanes: list[Lane]) -> list[Lane]:
        moved = controls.retry(session, found, lanes)
        connections.read_keys_again(session, found, moved)
        return moved

    _steer(job_id, name, act, "Retrying", "No idle model has a step to retry", cap)


@job.command()
@id_argument
@suite_argument
@click.option("--model", "name", metavar="NAME", required=True, help="The model's name in the suite.")
@overwrite_option
def add(job_id: int, suite_path: Path, name: str, overwrite: bool) -> None:
    """Add one of a suite's models to a job. It runs the job's own cases and steps."""
    entry = loading.load(suite_path).model(name)
    launching.load_prices([entry])
    with database.writing(open_database()) as session:
        found = find_job(session, job_id)
        writer = storing.SuiteWriter(session)
        contender = LaneModels(entry.name, writer.model(entry))
        writer.check(overwrite)
        launch.add_lanes(session, found, [draft_lane(session, found.version, contender)])
        announcements.report_overwritten(writer.losses)
        click.echo(f"Adding {quote_names([contender.name])}.", err=True)
        announcements.warn_if_unattended(session, found)


@job.command()
@id_argument
@click.option("--undo", is_flag=True, help="Let the history limits apply to it again.")
def keep(job_id: int, undo: bool) -> None:
    """Keep a job, however many come after it."""
    with database.writing(open_database()) as session:
        find_job(session, job_id).is_kept = not undo
    click.echo(f"Job {job_id} is {'no longer kept' if undo else 'kept'}.", err=True)


@job.command()
@id_argument
@cap_option
@click.option(
    "--same-question",
    "step_names",
    metavar="STEP",
    multiple=True,
    help="This step was only reworded since the job ran, so its new references and grader apply.",
)
def regrade(job_id: int, cap: float | None, step_names: tuple[str, ...]) -> None:
    """Grade the saved answers again, by the batch's present references and graders."""
    with database.writing(engine := open_database()) as session:
        connections.read_keys_again(session, found := find_job(session, job_id), [])
        same_questions = [step_named(found, name).key for name in step_names]
        if cap is not None:
            controls.set_cap(session, found, to_nano(cap))
    record = regrading.regrade(engine, job_id, None, lambda _done: None, same_questions)
    click.echo(summaries.regrade(record), err=True)
    if record.kept_steps:
        click.echo("If a step was only reworded, regrade again with --same-question and its name.", err=True)


@job.command()
@id_argument
@click.argument("path", metavar="FILE", type=FILE)
@click.option(
    "--language", "language_code", type=click.Choice(list(translate.LANGUAGE_NAMES)), default=translate.ENGLISH
)
def export(job_id: int, path: Path, language_code: str) -> None:
    """Write the report as .xlsx, or every step's details as .jsonl."""
    translate.set_reader(language_code)
    with database.reading(open_database()) as session:
        export_job(session, find_job(session, job_id), path)


def _steer(
    job_id: int,
    name: str | None,
    act: Callable[[Session, Job, list[Lane]], list[Lane]],
    doing: str,
    nothing: str,
    cap: float | None = None,
) -> None:
    engine = open_database()
    with database.writing(engine) as session:
        found = find_job(session, job_id)
        lanes = found.lanes
        chosen = lanes if name is None else [lane_named(found, name)]
        if cap is not None:
            controls.set_cap(session, found, to_nano(cap))
        try:
            moved = act(session, found, chosen)
        except controls.CapReachedError as problem:
            raise InputError(f"{problem} Add --max-cost-usd with the new amount.") from None
        if cap is not None and not moved and not any(lane.state in ACTIVE for lane in lanes):
            raise InputError(f"{nothing}, so the spending cap was left as it is.")
    if cap is not None:
        click.echo(f"The spending cap is now {figures.dollars(cap)}.", err=True)
    if moved:
        click.echo(f"{doing} {quote_names(lane.name for lane in moved)}.", err=True)
    else:
        states = ", ".join(f"{quote_names([lane.name])} is {lane.state}" for lane in chosen)
        click.echo(f"{nothing}: {states}.", err=True)
    with database.reading(engine) as session:
        announcements.warn_if_unattended(session, find_job(session, job_id))
