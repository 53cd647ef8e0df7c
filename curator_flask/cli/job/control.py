"""The `curator job` group, with the subcommands that read a job and steer its models."""

import sys
from collections.abc import Callable
from pathlib import Path

import click
from sqlalchemy.orm import Session

from curator_flask.cli import audit, estimate
from curator_flask.cli.console import print_warnings, warn_if_unattended
from curator_flask.cli.hosts import Host, server_option
from curator_flask.cli.job import compare, decide, references
from curator_flask.cli.options import FILE, id_argument, overwrite_option, reject_nan, suite_argument
from curator_flask.cli.outputs import Outputs, output_options
from curator_flask.commands import announcements, result_text
from curator_flask.connections import connections
from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.db.tables import Job, Lane
from curator_flask.errors import InputError, quote_names
from curator_flask.experiments import extending
from curator_flask.i18n import figures, translate
from curator_flask.jobs import controls, launch, progress
from curator_flask.jobs.lookup import find_job, find_lane, find_step
from curator_flask.jobs.planning import provider_checks, variant_choices
from curator_flask.jobs.planning.lane_drafts import Candidate, draft_lane
from curator_flask.names import fold
from curator_flask.providers.catalogue import RECORDED
from curator_flask.providers.prices import to_nano
from curator_flask.reports import summaries
from curator_flask.results import job_result
from curator_flask.review import regrading
from curator_flask.scoring.looks import Size
from curator_flask.scoring.states import ACTIVE
from curator_flask.suites import launching, loading, storing, variants

model_option = click.option("--model", "model_name", metavar="NAME", help="Only this model. The default is all models.")
cap_option = click.option(
    "--max-cost-usd",
    "cap_usd",
    type=click.FloatRange(0, 1e9, min_open=True),
    callback=reject_nan,
    help="The new spending cap.",
)


@click.group(commands=[*decide.COMMANDS, *compare.COMMANDS, *audit.JOB_COMMANDS, references.references])
def job() -> None:
    """List jobs, read their results, and control them."""


@job.command("list")
def list_jobs() -> None:
    """List the jobs, newest first."""
    with database.reading(open_database()) as session:
        jobs = progress.list_jobs(session)
        if not jobs:
            click.echo("There are no jobs yet. Start one with `curator demo` or `curator run SUITE`.", err=True)
            return
        result_text.print_jobs([progress.load_progress(session, listed_job) for listed_job in jobs])
        for listed_job in jobs:
            warn_if_unattended(session, listed_job)


@job.command()
@id_argument
@server_option
@output_options
def show(job_id: int, host: Host, outputs: Outputs) -> None:
    """Print a job's result so far."""
    outputs.give(host.print_job(job_id))


@job.command()
@id_argument
@server_option
@output_options
def wait(job_id: int, host: Host, outputs: Outputs) -> None:
    """Wait for a job to end or pause, and print its result."""
    host.wait(job_id)
    sys.exit(outputs.give(host.print_job(job_id)))


@job.command()
@id_argument
@model_option
def pause(job_id: int, model_name: str | None) -> None:
    """Pause a job. Calls that have already started will finish and be saved."""
    _steer(
        job_id,
        model_name,
        lambda session, _job, lanes: controls.pause(session, lanes),
        verb="Pausing",
        refusal="Nothing to pause",
    )


@job.command()
@id_argument
@model_option
@cap_option
def resume(job_id: int, model_name: str | None, cap_usd: float | None) -> None:
    """Continue a paused job from where it paused."""
    _steer(
        job_id,
        model_name,
        controls.resume,
        verb="Resuming",
        refusal="Nothing is paused (after a stop or a failure, use `retry`)",
        cap_usd=cap_usd,
    )


@job.command()
@id_argument
@model_option
def stop(job_id: int, model_name: str | None) -> None:
    """Stop a job, and keep its answers. Calls that have already started will finish and be saved."""
    _steer(
        job_id,
        model_name,
        lambda session, _job, lanes: controls.stop(session, lanes),
        verb="Stopping",
        refusal="Nothing to stop",
    )


@job.command()
@id_argument
@model_option
@cap_option
def retry(job_id: int, model_name: str | None, cap_usd: float | None) -> None:
    """Run the steps that have no answer.

    API keys are read again from their environment variables. A model that screening dropped runs to the end.
    """

    def retry_lanes(session: Session, stored_job: Job, lanes: list[Lane]) -> list[Lane]:
        changed_lanes = controls.retry(session, stored_job, lanes)
        connections.read_keys_again(session, stored_job, changed_lanes)
        return changed_lanes

    _steer(job_id, model_name, retry_lanes, verb="Retrying", refusal="Nothing to retry", cap_usd=cap_usd)


@job.command()
@id_argument
@suite_argument
@click.option("--model", "model_name", metavar="NAME", required=True, help="The model's name in the suite.")
@overwrite_option
def add(job_id: int, suite_path: Path, model_name: str, overwrite: bool) -> None:
    """Add one of a suite's models to a job. It runs the job's own cases, steps and variants."""
    suite = loading.load(suite_path)
    entry = suite.model(model_name)
    variant_names = {fold(variant.name) for variant in suite.file.variants if variants.applies_to(variant, entry.name)}
    engine = open_database()
    launching.load_prices(engine, [entry])
    if entry.provider == RECORDED:
        raise InputError(
            f"{quote_names([entry.name])} has recorded answers. Run the suite with --reuse to compare them."
        )
    with database.writing(engine) as session:
        stored_job = find_job(session, job_id)
        writer = storing.SuiteWriter(session)
        model = writer.model(entry)
        writer.check(overwrite)
        job_variants = [choice.variant for choice in variant_choices.list_for_job(stored_job)]
        its_variants = [None, *(variant for variant in job_variants if fold(variant.name) in variant_names)]
        lanes = [draft_lane(session, stored_job.version, Candidate(entry.name, model, each)) for each in its_variants]
        launch.add_lanes(session, stored_job, lanes)
        print_warnings(provider_checks.list_warnings(session, stored_job.version, lanes))
        if writer.losses:
            print_warnings([announcements.describe_overwritten(writer.losses)])
        click.echo(f"Adding {quote_names(lane.name for lane in lanes)}.", err=True)
        warn_if_unattended(session, stored_job)


@job.command()
@id_argument
@click.option("--cases", type=click.IntRange(1), metavar="N", help="The new total of cases.")
@click.option("--repeats", type=click.IntRange(1), metavar="N", help="The new total of repeats.")
@cap_option
def extend(job_id: int, cases: int | None, repeats: int | None, cap_usd: float | None) -> None:
    """Add more cases or repeats to a job. You pay only for the new calls."""
    if cases is None and repeats is None:
        raise InputError("Give the job's new total with --cases or --repeats.")
    engine = open_database()
    with database.reading(engine) as session:
        result = job_result.load_result(session, find_job(session, job_id))
    size = Size(cases or result.case_count, repeats or result.repeats)
    with database.writing(engine) as session:
        stored_job = find_job(session, job_id)
        if cap_usd is not None:
            controls.set_cap(session, stored_job, to_nano(cap_usd))
        connections.read_keys_again(session, stored_job, stored_job.lanes)
        try:
            has_grown = extending.extend(session, stored_job, size)
        except controls.CapReachedError as problem:
            raise InputError(f"{problem} Add --max-cost-usd with the new amount.") from None
        description = summaries.format_size(size.cases, len(result.step_names), len(result.models), size.repeats)
        if has_grown:
            price = estimate.describe_purchase(extending.price(result, size))
            saving = "" if stored_job.reuse_days is None else ", or less if it reuses saved answers"
            click.echo(f"Job {job_id} now has {description}. The new work needs {price}{saving}.", err=True)
        else:
            click.echo(f"Job {job_id} has {description} already.", err=True)
        warn_if_unattended(session, stored_job)


@job.command()
@id_argument
@click.option("--undo", is_flag=True, help="Let it be deleted automatically again.")
def keep(job_id: int, undo: bool) -> None:
    """Protect a job from being deleted automatically."""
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
def regrade(job_id: int, cap_usd: float | None, step_names: tuple[str, ...]) -> None:
    """Grade the saved answers again. It uses the batch's current references and graders."""
    engine = open_database()
    with database.writing(engine) as session:
        stored_job = find_job(session, job_id)
        connections.read_keys_again(session, stored_job, [])
        same_questions = [find_step(stored_job, step_name).key for step_name in step_names]
        if cap_usd is not None:
            controls.set_cap(session, stored_job, to_nano(cap_usd))
    record = regrading.regrade(engine, job_id, None, lambda _done: None, same_questions)
    click.echo(summaries.describe_regrade(record), err=True)
    if record.kept_steps:
        click.echo("If a step was only reworded, regrade again with --same-question and its name.", err=True)


@job.command()
@id_argument
@click.argument("path", metavar="FILE", type=FILE)
@click.option(
    "--language", "language_code", type=click.Choice(list(translate.LANGUAGE_NAMES)), default=translate.ENGLISH
)
@server_option
def export(job_id: int, path: Path, language_code: str, host: Host) -> None:
    """Save a job's result to a file.

    End FILE in .xlsx for the report, .html for a one-page summary, or .jsonl for every step's details.
    """
    host.export_job(job_id, path, language_code)


def _steer(
    job_id: int,
    model_name: str | None,
    change_lanes: Callable[[Session, Job, list[Lane]], list[Lane]],
    *,
    verb: str,
    refusal: str,
    cap_usd: float | None = None,
) -> None:
    """Apply `change_lanes` to one model of a job or to all, after setting any new cap, and say what happened.

    `change_lanes` returns the lanes that it changed. The message opens with `verb`, or `refusal` if there are none.
    """
    engine = open_database()
    with database.writing(engine) as session:
        stored_job = find_job(session, job_id)
        all_lanes = stored_job.lanes
        chosen_lanes = all_lanes if model_name is None else [find_lane(stored_job, model_name)]
        if cap_usd is not None:
            controls.set_cap(session, stored_job, to_nano(cap_usd))
        try:
            changed_lanes = change_lanes(session, stored_job, chosen_lanes)
        except controls.CapReachedError as problem:
            raise InputError(f"{problem} Add --max-cost-usd with the new amount.") from None
        if cap_usd is not None and not changed_lanes and not any(lane.state in ACTIVE for lane in all_lanes):
            # Raising rolls the new cap back.
            raise InputError(f"{refusal}, so the spending cap was left as it is.")
    if cap_usd is not None:
        click.echo(f"The spending cap is now {figures.dollars(cap_usd)}.", err=True)
    if changed_lanes:
        click.echo(f"{verb} {quote_names(lane.name for lane in changed_lanes)}.", err=True)
    else:
        states = ", ".join(f"{quote_names([lane.name])} is {lane.state}" for lane in chosen_lanes)
        click.echo(f"{refusal}: {states}.", err=True)
    with database.reading(engine) as session:
        warn_if_unattended(session, find_job(session, job_id))
