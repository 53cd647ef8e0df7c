"""The arguments and options that several commands take."""

from pathlib import Path

import click

FILE = click.Path(path_type=Path)

suite_argument = click.argument("suite_path", metavar="SUITE", type=FILE)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
