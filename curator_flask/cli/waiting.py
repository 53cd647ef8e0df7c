"""Waits for a job, running it when no supervisor will, and then prints its result."""

import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

import click
from sqlalchemy import Engine

from curator_flask.cli import printing, processes
from curator_flask.cli.processes import Process
from curator_flask.cli.progress_bars import ProgressBars
from curator_flask.db import database
from curator_flask.db.retrying import retry_while_unavailable
from curator_flask.jobs import progress
from curator_flask.jobs.lookup import find_job
from curator_flask.jobs.progress import JobProgress
from curator_flask.results import job_result
from curator_flask.results.job_result import JobResult
from curator_flask.scoring.states import CUT_SHORT, JobState

POLL_S = 0.2
# This command's own supervisor ends with the job, which ends the wait at once.
POLL_WITH_OWN_SUPERVISOR_S = 0.5
MAX_SUPERVISOR_STARTS = 5
INTERRUPTED_STATUS = 130


class _Status(NamedTuple):
    """A job at one moment. It has a result once it has stopped running."""

    progress: JobProgress
    needs_supervisor: bool
    result: JobResult | None


def wait_and_report(engine: Engine, job_id: int, as_json: bool) -> int:
    """Wait until the job stops running, print its result, and return the command's exit status."""
    supervisors: list[Process] = []
    try:
        with processes.ended_afterwards() as supervisors, ProgressBars() as bars:
            result = _wait(engine, job_id, supervisors, bars)
    except KeyboardInterrupt:
        fate = "keeps its answers, and goes on when a supervisor next runs" if supervisors else "goes on"
        click.echo(f"Job {job_id} {fate}. Use `curator job wait {job_id}` or `curator job stop {job_id}`.", err=True)
        sys.exit(INTERRUPTED_STATUS)
    printing.print_result(result, as_json)
    return _choose_exit_status(result)


def _choose_exit_status(result: JobResult) -> int:
    """Return 0 if the job ran to its end with a usable result, and otherwise 1."""
    any_cut_short = any(model.state in CUT_SHORT for model in result.models)
    none_qualifies = bool(result.evidence.rule) and result.recommended is None
    is_paused = result.state == JobState.PAUSED
    return 1 if any_cut_short or none_qualifies or is_paused or not result.has_a_measured_model else 0


def _wait(engine: Engine, job_id: int, supervisors: list[Process], bars: ProgressBars) -> JobResult:
    """Show progress until the job has a result. Each supervisor that this starts is added to `supervisors`."""
    steps_at_last_start = 0
    starts_without_progress = 0
    while True:
        status = retry_while_unavailable(lambda: _read_status(engine, job_id))
        bars.show(status.progress)
        if status.result:
            return status.result
        if supervisors and supervisors[-1].poll() is None:
            with suppress(subprocess.TimeoutExpired):
                supervisors[-1].wait(POLL_WITH_OWN_SUPERVISOR_S)
            continue
        if status.needs_supervisor:
            if status.progress.finished_steps != steps_at_last_start:
                starts_without_progress = 0
            if starts_without_progress == MAX_SUPERVISOR_STARTS:
                raise click.ClickException(f"The supervisor keeps ending. Job {job_id} keeps its answers.")
            supervisors.append(processes.start_supervisor(job_id))
            steps_at_last_start = status.progress.finished_steps
            starts_without_progress += 1
        time.sleep(POLL_S)


def _read_status(engine: Engine, job_id: int) -> _Status:
    with database.reading(engine) as session:
        job = find_job(session, job_id)
        job_progress = progress.load_progress(session, job)
        if job_progress.state == JobState.RUNNING:
            return _Status(job_progress, progress.is_unattended(session, job_id), result=None)
        return _Status(job_progress, needs_supervisor=False, result=job_result.load_result(session, job))
