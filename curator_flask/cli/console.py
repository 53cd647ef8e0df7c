"""Prints JSON on standard output, and warnings on standard error."""

import json
from collections.abc import Iterable

import click
from sqlalchemy.orm import Session

from curator_flask.db.tables import Job
from curator_flask.jobs import progress


def print_json(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, indent=2))


def print_warnings(warnings: Iterable[str]) -> None:
    """Print each warning on standard error, apart from the command's result."""
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)


def warn_if_unattended(session: Session, job: Job) -> None:
    """Say how to start a supervisor, if the job is waiting for one and none is running."""
    if progress.is_unattended(session, job.id):
        click.echo(
            f"No supervisor is running this job. Start one with `curator job wait {job.id}` or `curator serve`.",
            err=True,
        )
