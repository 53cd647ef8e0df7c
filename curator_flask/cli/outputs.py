"""The options that say how a command gives back a result, and the giving back itself."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

from curator_flask.cli.console import print_json, print_warnings
from curator_flask.cli.options import FILE, json_option
from curator_flask.commands.printouts import Printout
from curator_flask.commands.starting import Started
from curator_flask.errors import InputError

# An existing file is replaced only if it has one of these endings, since it could be a suite or its cases.
REPLACEABLE_ENDINGS = ("", ".md", ".markdown", ".txt", ".xml")


@dataclass(frozen=True)
class Outputs:
    as_json: bool = False
    markdown_path: Path | None = None
    junit_path: Path | None = None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.markdown_path, self.junit_path) if path]

    def give(self, printout: Printout) -> int:
        """Print the result and write its files. Return its exit status."""
        if self.as_json:
            print_json(printout.data)
        else:
            click.echo(printout.text, nl=False, color=True)
        for path, text in ((self.markdown_path, printout.markdown), (self.junit_path, printout.junit)):
            if path:
                _write(path, text)
        return printout.exit_status


def output_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `--json`, `--markdown` and `--junit`, as one argument `outputs` whose files can be written."""

    @json_option
    @click.option(
        "--markdown",
        "markdown_path",
        metavar="FILE",
        type=FILE,
        help="Write the result in Markdown, for a comment on a pull request.",
    )
    @click.option("--junit", "junit_path", metavar="FILE", type=FILE, help="Write a test report in JUnit XML.")
    @wraps(command)
    def with_outputs(*, as_json: bool, markdown_path: Path | None, junit_path: Path | None, **others: Any) -> None:
        outputs = Outputs(as_json, markdown_path, junit_path)
        for path in outputs.paths:
            _check_writable(path)
        command(outputs=outputs, **others)

    return with_outputs


def announce(started: Started, detach: bool) -> None:
    """Tell the user about a job that has been started. With `detach`, its id is the command's result."""
    print_warnings(started.warnings)
    if not started.is_new or not detach:
        click.echo(started.announcement, err=True)
    if detach:
        click.echo(started.job)


def _check_writable(path: Path) -> None:
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"{path} cannot be written. Name a file in a folder that you can write to.")
    if path.is_file() and path.suffix.lower() not in REPLACEABLE_ENDINGS:
        raise InputError(f"{path} is not an earlier report, so it is not replaced. Choose another name.")


def _write(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as problem:
        raise InputError(f"{path} cannot be written: {problem.strerror}.") from None
