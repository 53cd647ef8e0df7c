"""`curator run` and `curator demo`."""

from pathlib import Path

import click

from curator_flask.cli import launching, suites, waiting
from curator_flask.cli.options import json_option, suite_argument
from curator_flask.core import database
from curator_flask.core.migrating import open_database
from curator_flask.core.settings import shipped_folder


@click.command()
@suite_argument
@json_option
@click.option("--detach", is_flag=True, help="Print only the job's id, and leave the job to a supervisor.")
def run(suite_path: Path, as_json: bool, detach: bool) -> None:
    """Run a suite on its models, and print their ranking."""
    suite = suites.load(suite_path)
    cases = suite.read_cases()
    engine = open_database()
    with database.writing(engine) as session:
        job_id = launching.launch(session, suite, cases).id
    suite.warn(cases)
    del cases  # They can be large, and the wait long.
    if detach:
        click.echo(job_id)
    else:
        click.echo(f"Started job {job_id}.", err=True)
        waiting.wait_and_report(engine, job_id, as_json)


@click.command()
@json_option
@click.pass_context
def demo(context: click.Context, as_json: bool) -> None:
    """Run the sample letters on the demo models, which need no key."""
    context.invoke(run, suite_path=shipped_folder("examples") / "letters" / "suite.toml", as_json=as_json)
