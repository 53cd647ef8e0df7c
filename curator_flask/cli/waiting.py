"""Waits for a job on this machine, and runs it when no supervisor will."""

import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

import click
from sqlalchemy import Engine

from curator_flask.cli import processes
from curator_flask.cli.processes import Process
from curator_flask.cli.progress_bars import ProgressBars
from curator_flask.commands import progress_text
from curator_flask.db import database
from curator_flask.db.retrying import retry_while_unavailable
from curator_flask.jobs import progress
from curator_flask.jobs.lookup import find_job
from curator_flask.jobs.progress import JobProgress
from curator_flask.scoring.states import JobState

POLL_S = 0.2
# This command's own supervisor ends with the job, which ends the wait at once.
POLL_WITH_OWN_SUPERVISOR_S = 0.5
MAX_SUPERVISOR_STARTS = 5
INTERRUPTED_STATUS = 130


class _Status(NamedTuple):
    """A job at one moment."""

    progress: JobProgress
    needs_supervisor: bool


def wait(engine: Engine, job_id: int) -> None:
    """Show a job's progress until it is not running."""
    supervisors: list[Process] = []
    try:
        with processes.ended_afterwards() as supervisors, ProgressBars() as bars:
            _wait(engine, job_id, supervisors, bars)
    except KeyboardInterrupt:
        fate = "keeps its answers, and continues when a supervisor next runs" if supervisors else "continues"
        click.echo(f"Job {job_id} {fate}. Use `curator job wait {job_id}` or `curator job stop {job_id}`.", err=True)
        sys.exit(INTERRUPTED_STATUS)


def _wait(engine: Engine, job_id: int, supervisors: list[Process], bars: ProgressBars) -> None:
    """Poll the job. Each supervisor that this starts is added to `supervisors`."""
    steps_at_last_start = 0
    starts_without_progress = 0
    while True:
        status = retry_while_unavailable(lambda: _read_status(engine, job_id))
        bars.show(job_id, progress_text.list_bars(status.progress))
        if status.progress.state != JobState.RUNNING:
            return
        if supervisors and supervisors[-1].poll() is None:
            with suppress(subprocess.TimeoutExpired):
                supervisors[-1].wait(POLL_WITH_OWN_SUPERVISOR_S)
            continue
        if status.needs_supervisor:
            if status.progress.finished_steps != steps_at_last_start:
                starts_without_progress = 0
            if starts_without_progress == MAX_SUPERVISOR_STARTS:
                raise click.ClickException(
                    f"The supervisor, the program that runs jobs, keeps crashing. Job {job_id} keeps its answers."
                )
            supervisors.append(processes.start_supervisor(job_id))
            steps_at_last_start = status.progress.finished_steps
            starts_without_progress += 1
        time.sleep(POLL_S)


def _read_status(engine: Engine, job_id: int) -> _Status:
    with database.reading(engine) as session:
        job = find_job(session, job_id)
        return _Status(progress.load_progress(session, job), progress.is_unattended(session, job_id))
