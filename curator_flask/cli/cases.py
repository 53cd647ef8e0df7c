"""`curator cases`."""

from pathlib import Path

import click

from curator_flask.cli.options import FILE, suite_argument
from curator_flask.sheets.json_lines import format_line
from curator_flask.suites import holdouts, loading


@click.command()
@suite_argument
@click.option("--file", "path", metavar="FILE", type=FILE, help="Read this file instead of the suite's own.")
def cases(suite_path: Path, path: Path | None) -> None:
    """Print a suite's cases as they would be imported. Stores nothing."""
    suite = loading.load(suite_path)
    found = suite.read_cases(path)
    shown = found.cases
    if suite.file.holdout_share:
        shown = holdouts.preview(suite, shown)
    for case in shown:
        click.echo(format_line(case))
    for warning in suite.warnings(found):
        click.echo(f"Warning: {warning}", err=True)
