"""The arguments and options that several commands take."""

import math
from pathlib import Path

import click

from curator_flask.errors import InputError

FILE = click.Path(path_type=Path)

suite_argument = click.argument("suite_path", metavar="SUITE", type=FILE)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Let the suite replace changes that people made in the web app."
)
fresh_option = click.option("--fresh", is_flag=True, help="Start a new job, even if the same one was left unfinished.")
fail_on_option = click.option(
    "--fail-on",
    type=click.Choice(["worse"]),
    help="Exit with status 1 if a model has clearly lost accuracy, or has started to break a hard gate.",
)
id_argument = click.argument("job_id", metavar="ID", type=int)


def reject_nan(_context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    """Refuse NaN as an option's value, since click's `FloatRange` lets it through."""
    if value is not None and math.isnan(value):
        raise InputError(f"{option.opts[0]} must be a number.")
    return value
