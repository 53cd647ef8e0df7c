"""The `curator pull` command, which writes a stored batch as a suite with its cases."""

import tempfile
from pathlib import Path
from typing import BinaryIO, cast
from zipfile import ZipFile

import click

from curator_flask.cli.hosts import Host, server_option
from curator_flask.cli.options import FILE
from curator_flask.errors import InputError, quote_names
from curator_flask.suites.bundles import SUITE_FILE


@click.command()
@click.argument("batch_name", metavar="BATCH")
@click.argument("folder", type=FILE)
@click.option("--overwrite", is_flag=True, help="Replace the files in the folder that differ from the batch's.")
@server_option
def pull(batch_name: str, folder: Path, overwrite: bool, host: Host) -> None:
    """Save a batch to a folder, as a suite. Its cases and documents are saved too."""
    with tempfile.TemporaryFile() as file:
        host.pull(batch_name, cast(BinaryIO, file))
        try:
            with ZipFile(file) as archive:
                if not overwrite:
                    _refuse_to_replace(archive, folder)
                archive.extractall(folder)
        except OSError as problem:
            raise InputError(f"{folder} cannot be written: {problem.strerror}.") from None
    click.echo(f"Wrote {folder / SUITE_FILE}, with its cases.", err=True)


def _refuse_to_replace(archive: ZipFile, folder: Path) -> None:
    existing = [name for name in archive.namelist() if (folder / name).exists()]
    if differing := [name for name in existing if (folder / name).read_bytes() != archive.read(name)]:
        raise InputError(
            f"Nothing was written, as {folder} has other versions of {quote_names(differing)}. "
            "Choose another folder, or add --overwrite to replace them."
        )
