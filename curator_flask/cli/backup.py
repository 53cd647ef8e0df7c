"""The commands that write a backup and bring one back: `curator backup` and `curator restore`."""

import signal
from pathlib import Path

import click

from curator_flask.backups import backups
from curator_flask.cli.options import FILE
from curator_flask.config import settings

file_argument = click.argument("path", metavar="FILE", type=FILE)


@click.command()
@file_argument
def backup(path: Path) -> None:
    """Save everything to one file. Jobs can keep running."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the unfinished copy is removed.
    contents = backups.write(path)
    click.echo(f"Wrote {path}: {_describe_contents(contents)}.", err=True)
    click.echo("It holds the secret key, so protect it as you protect your API keys.", err=True)
    if contents.unreadable_keys:
        click.echo(
            f"Warning: this secret key cannot read {contents.unreadable_keys} of the stored provider keys, "
            "webhook addresses and mail passwords. If another host has a different secret.key, back up there.",
            err=True,
        )


@click.command()
@file_argument
def restore(path: Path) -> None:
    """Restore a backup into an empty data folder or database."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    contents = backups.restore(path)
    click.echo(f"Restored {_describe_contents(contents)}. The data folder is {settings().home}.", err=True)
    for job_id in contents.running_jobs:
        click.echo(
            f"Job {job_id} was running. When a supervisor starts, it pays for the answers that are not in the backup. "
            f"To prevent that, run `curator job pause {job_id}` first.",
            err=True,
        )


def _describe_contents(contents: backups.Contents) -> str:
    counts = (
        (contents.users, "account", "accounts"),
        (contents.batches, "batch", "batches"),
        (contents.jobs, "job", "jobs"),
        (contents.answers, "answer", "answers"),
    )
    return ", ".join(f"{count:,} {singular if count == 1 else plural}" for count, singular, plural in counts)
