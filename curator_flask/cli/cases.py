"""The `curator cases` command, which previews the import of a suite's cases."""

from pathlib import Path

import click

from curator_flask.cli.console import print_warnings
from curator_flask.cli.options import FILE, suite_argument
from curator_flask.cli.progress_bars import track_documents
from curator_flask.sheets.json_files.case_lines import format_line
from curator_flask.suites import holdouts, loading


@click.command()
@suite_argument
@click.option("--file", "path", metavar="FILE", type=FILE, help="Read this file instead of the suite's own.")
def cases(suite_path: Path, path: Path | None) -> None:
    """Print a suite's cases as they would be imported. It stores nothing."""
    suite = loading.load(suite_path)
    parsed = suite.read_cases(path, track_documents)
    previewed_cases = parsed.cases
    if suite.file.holdout_share:
        previewed_cases = holdouts.preview(suite, previewed_cases)
    for case in previewed_cases:
        click.echo(format_line(case))
    print_warnings(suite.warnings(parsed))
