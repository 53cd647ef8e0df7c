"""The commands that start a job from a suite: `curator run` and `curator demo`."""

import sys
from pathlib import Path

import click

from curator_flask.cli import estimate
from curator_flask.cli.console import print_warnings
from curator_flask.cli.hosts import Host, server_option
from curator_flask.cli.local import Local
from curator_flask.cli.options import FILE, fail_on_option, fresh_option, json_option, overwrite_option, suite_argument
from curator_flask.cli.outputs import Outputs, announce, output_options
from curator_flask.cli.progress_bars import track_documents
from curator_flask.commands.starting import StartOptions
from curator_flask.errors import InputError
from curator_flask.sheets.exports.destinations import check_destination
from curator_flask.suites import loading
from curator_flask.suites.samples import sample_path


@click.command()
@suite_argument
@click.option("--xlsx", "report_path", metavar="FILE", type=FILE, help="Also write the Excel report.")
@click.option("--detach", is_flag=True, help="Print the job's id, and do not wait. `curator serve` runs the job.")
@click.option("--reuse", is_flag=True, help="Reuse earlier jobs' answers to identical requests, at no cost.")
@click.option("--estimate", "only_estimates", is_flag=True, help="Print the calls and their cost, and run nothing.")
@click.option("--baseline", "baseline_id", metavar="JOB", type=int, help="Compare the result with this earlier job.")
@fail_on_option
@overwrite_option
@fresh_option
@server_option
@output_options
def run(
    suite_path: Path,
    report_path: Path | None,
    detach: bool,
    reuse: bool,
    only_estimates: bool,
    baseline_id: int | None,
    fail_on: str | None,
    overwrite: bool,
    fresh: bool,
    host: Host,
    outputs: Outputs,
) -> None:
    """Run a suite on its models, and print their ranking.

    SUITE is a TOML file that names the prompts, the cases and the models.
    """
    if fail_on and baseline_id is None:
        raise InputError("--fail-on needs --baseline, with the job to compare with.")
    needs_result = report_path or outputs.paths or baseline_id is not None
    if only_estimates and (needs_result or detach or not isinstance(host, Local)):
        raise InputError(
            "--estimate runs nothing, so it cannot be used with --xlsx, --markdown, --junit, --baseline, --detach "
            "or --server."
        )
    if detach and needs_result:
        raise InputError(
            "--xlsx, --markdown, --junit and --baseline need the finished job, so they cannot be used with --detach. "
            "Use `job export` or `job compare` later."
        )
    if report_path:
        check_destination(report_path, (".xlsx",))
    suite = loading.load(suite_path)
    parsed = None if suite.file.batch else suite.read_cases(track=track_documents)
    if parsed:
        suite.check_references(parsed)
    if only_estimates:
        estimate.print_estimate(suite.with_run_options(reuse=reuse, fresh=fresh), parsed, outputs.as_json)
        return

    suite_warnings = suite.warnings(parsed) if parsed else []
    options = StartOptions(fresh=fresh, reuse=reuse, overwrite=overwrite, baseline_id=baseline_id)
    started = host.start_suite(suite, parsed, options, detach)
    print_warnings(suite_warnings)
    announce(started, detach)
    if detach:
        return
    host.wait(started.job)
    status = outputs.give(host.print_job(started.job, baseline_id, fails_if_worse=bool(fail_on)))
    if report_path:
        host.export_job(started.job, report_path)
    sys.exit(status)


@click.command()
@click.argument("sample", type=click.Choice(["letters", "refunds", "documents"]), default="letters")
@json_option
@overwrite_option
@fresh_option
@click.pass_context
def demo(context: click.Context, sample: str, as_json: bool, overwrite: bool, fresh: bool) -> None:
    """Run a free sample, which needs no API key.

    "letters" classifies official letters in two steps, and is the default. "refunds" tests an agent that calls tools.
    "documents" extracts fields from files.
    """
    context.invoke(run, suite_path=sample_path(sample), as_json=as_json, overwrite=overwrite, fresh=fresh, host=Local())
