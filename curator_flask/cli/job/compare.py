"""The `curator job` subcommands that look across jobs: `record`, `again`, `compare`, `history` and `copy-failures`."""

import sys
from collections.abc import Sequence

import click

from curator_flask.cli.console import print_json
from curator_flask.cli.hosts import Host, server_option
from curator_flask.cli.options import fail_on_option, fresh_option, id_argument, json_option
from curator_flask.cli.outputs import Outputs, announce, output_options
from curator_flask.commands.printouts import ComparisonRequest
from curator_flask.commands.result_text import print_reference_cautions
from curator_flask.commands.starting import StartOptions
from curator_flask.commands.terminal import print_table, say
from curator_flask.comparisons import job_record, trends
from curator_flask.comparisons.copy_failures import copy_to_batch
from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.errors import InputError
from curator_flask.i18n import figures
from curator_flask.jobs.lookup import find_job, find_lane
from curator_flask.providers.text import one_line
from curator_flask.reports import result_json, summaries
from curator_flask.results import job_result
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.sheets.exports.case_files import write_json_lines

MAX_BATCH_NAME_LENGTH = 200


@click.command()
@id_argument
@click.option("--cases", "as_cases", is_flag=True, help="Print its cases instead, as JSON Lines.")
def record(job_id: int, as_cases: bool) -> None:
    """Print the settings that a job ran with, as JSON."""
    with database.reading(open_database()) as session:
        job = find_job(session, job_id)
        if as_cases:
            write_json_lines(sys.stdout.buffer, job_record.iter_cases(session, job))
        else:
            print_json(job_record.build_record(session, job))


@click.command()
@id_argument
@click.option("--detach", is_flag=True, help="Print the job's id, and do not wait. `curator serve` runs the job.")
@fresh_option
@fail_on_option
@server_option
@output_options
def again(job_id: int, detach: bool, fresh: bool, fail_on: str | None, host: Host, outputs: Outputs) -> None:
    """Run a job again, and print the result. It uses the same cases, instructions and settings."""
    if detach and (fail_on or outputs.paths):
        raise InputError(
            "--fail-on, --markdown and --junit need the finished job, so they cannot be used with --detach."
        )
    baseline_id = job_id if fail_on else None
    started = host.start_again(job_id, StartOptions(fresh=fresh, baseline_id=baseline_id), detach)
    announce(started, detach)
    if detach:
        return
    if not fail_on:
        click.echo(f"It repeats job {job_id}. `curator job compare {started.job}` then compares the two.", err=True)
    host.wait(started.job)
    sys.exit(outputs.give(host.print_job(started.job, baseline_id, fails_if_worse=bool(fail_on))))


@click.command()
@click.argument("job_ids", metavar="[EARLIER] LATER", type=int, nargs=-1, required=True)
@click.option("--model", "model_name", metavar="NAME", help="Only this model of the later job.")
@click.option("--against", metavar="NAME", help="The earlier job's model to compare it with, if it has another name.")
@fail_on_option
@server_option
@output_options
def compare(
    job_ids: tuple[int, ...],
    model_name: str | None,
    against: str | None,
    fail_on: str | None,
    host: Host,
    outputs: Outputs,
) -> None:
    """Compare two jobs of a batch, case by case.

    Without EARLIER, it takes the job that LATER repeats, or else the nearest one.
    """
    if len(job_ids) > 2:
        raise InputError("Name one job or two.")
    earlier_id = job_ids[0] if len(job_ids) == 2 else None
    request = ComparisonRequest(earlier_id=earlier_id, model=model_name, against=against, fails_if_worse=bool(fail_on))
    sys.exit(outputs.give(host.print_comparison(job_ids[-1], request)))


@click.command()
@id_argument
@json_option
def history(job_id: int, as_json: bool) -> None:
    """List the results of all the jobs of this job's batch. The oldest is first."""
    with database.reading(open_database()) as session:
        newest_first = trends.list_jobs(session, find_job(session, job_id).batch_id)
        results = [job_result.load_result(session, job) for job in newest_first]
    results.reverse()
    if as_json:
        print_json([result_json.result_to_json(result) for result in results])
        return
    all_costs_usd = [cost for result in results for cost in result.costs_usd]
    print_table(
        ["Job", "Started", "Versions", "Model", "Accuracy", "At worst", "Graded", "Cost"],
        (_format_history_row(result, model, all_costs_usd) for result in results for model in result.models),
        left=("Job", "Model"),
    )
    say(
        "\nVersions: first the batch's, then the interpreter's.\n"
        "At worst: the accuracy if every step with no grade were wrong.\n"
        "To see what changed between two jobs, run `curator job compare`."
    )
    for result in results:
        print_reference_cautions(result)


@click.command("copy-failures")
@id_argument
@click.option(
    "--to", "batch_name", metavar="BATCH", required=True, help="A batch of the same interpreter, or a new one."
)
@click.option("--model", "model_name", metavar="NAME", help="Only this model's failures. The default is all models.")
def copy_failures(job_id: int, batch_name: str, model_name: str | None) -> None:
    """Copy the cases that failed to another batch. You can then run only those after a change."""
    batch_name = one_line(batch_name, MAX_BATCH_NAME_LENGTH)
    if not batch_name:
        raise InputError("--to needs the name of a batch.")
    with database.writing(open_database()) as session:
        job = find_job(session, job_id)
        lane_ids = [find_lane(job, model_name).id] if model_name else job.lane_ids
        click.echo(copy_to_batch(session, job, lane_ids, batch_name).text, err=True)


def _format_history_row(result: JobResult, model: ModelResult, all_costs_usd: Sequence[float | None]) -> list[str]:
    accuracy = summaries.format_accuracy(model)
    worst_accuracy = accuracy if model.is_pending else figures.percent(model.correct, model.gradable)
    return [
        f"{result.id} (holdout)" if result.selection.holdout else str(result.id),
        f"{result.created_at.astimezone():%Y-%m-%d}",
        f"{result.batch_version}, {result.interpreter_version}",
        summaries.model_name(model),
        accuracy,
        worst_accuracy,
        f"{figures.count(model.graded)} of {figures.count(model.gradable)}",
        figures.dollars(model.cost_usd, all_costs_usd),
    ]


COMMANDS = (record, again, compare, history, copy_failures)
