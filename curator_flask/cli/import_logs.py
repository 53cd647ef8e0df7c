"""The `curator import` command, which makes a job from the logs of another tool."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click

from curator_flask.cli.local import Local
from curator_flask.cli.options import FILE
from curator_flask.cli.outputs import Outputs, output_options
from curator_flask.errors import InputError
from curator_flask.eval_logs.reading import read_logs
from curator_flask.eval_logs.types import LogFile
from curator_flask.recordings import log_import

LOG_ENDINGS = (".eval", ".json", ".jsonl")


@click.command("import")
@click.argument("paths", metavar="LOG...", type=FILE, nargs=-1, required=True)
@click.option("--scorer", metavar="NAME", help="Use the grades of this scorer or filter. The default is the first.")
@output_options
def import_logs(paths: tuple[Path, ...], scorer: str | None, outputs: Outputs) -> None:
    """Make a job from another evaluation tool's logs.

    It reads Inspect AI, LM Evaluation Harness and promptfoo. Each LOG is a file, or a folder of them.
    """
    try:
        files = {file.resolve(): file for path in paths for file in _list_files(path)}
        runs = read_logs([LogFile.from_path(str(file), file) for file in files.values()], scorer)
    except OSError as problem:
        raise InputError(f"{problem.filename} cannot be read: {problem.strerror}.") from None
    host = Local()
    job_id = log_import.import_runs(host.engine, runs)
    click.echo(f"Imported the logs as job {job_id}.", err=True)
    host.wait(job_id)
    sys.exit(outputs.give(host.print_job(job_id)))


def _list_files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    files = sorted(file for file in path.rglob("*") if file.suffix.lower() in LOG_ENDINGS and file.is_file())
    if not files:
        raise InputError(f"The folder {path} has no log. A log's name ends in .eval, .json or .jsonl.")
    yield from files
