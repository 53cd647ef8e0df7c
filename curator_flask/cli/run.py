"""`curator run` and `curator demo`."""

import sys
from pathlib import Path

import click

from curator_flask.cli.children import JobSupervisor
from curator_flask.cli.options import FILE, json_option, suite_argument
from curator_flask.core.errors import InputError
from curator_flask.loading import without_collecting


@click.command()
@suite_argument
@json_option
@click.option("--xlsx", "report_path", metavar="FILE", type=FILE, help="Also write the Excel report.")
@click.option("--detach", is_flag=True, help="Print only the job's id, and leave the job to a supervisor.")
def run(suite_path: Path, as_json: bool, report_path: Path | None, detach: bool) -> None:
    """Run a suite on its models, and print their ranking."""
    if report_path and detach:
        raise InputError("--xlsx needs the finished job, so it cannot go with --detach. Use `job export` later.")
    spare = None if detach else JobSupervisor()  # It loads its libraries while this process loads its own.
    try:
        with without_collecting():
            from curator_flask.cli import suite_runs
        sys.exit(suite_runs.run(suite_path, as_json, report_path, spare))
    finally:
        if spare:
            spare.dismiss()


@click.command()
@click.argument("sample", type=click.Choice(["letters", "refunds"]), default="letters")
@json_option
@click.pass_context
def demo(context: click.Context, sample: str, as_json: bool) -> None:
    """Run a sample on the demo models, which need no key."""
    from curator_flask.suites import loading

    context.invoke(run, suite_path=loading.sample(sample), as_json=as_json)
