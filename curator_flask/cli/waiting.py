"""Waits for a job, running it when no supervisor will, and then prints its result."""

import sys
import time

import click
from sqlalchemy import Engine
from sqlalchemy.orm import Session

from curator_flask.cli import children, printing
from curator_flask.cli.progress_bars import ProgressBars
from curator_flask.core import advice, database, jobs, progress, results
from curator_flask.core.tables import Job
from curator_flask.scoring.states import JobState, LaneState

POLL_S = 0.1
MAX_SUPERVISOR_STARTS = 5
INTERRUPTED_STATUS = 130


def wait_and_report(engine: Engine, job_id: int, as_json: bool) -> int:
    """Returns the exit status."""
    own: list[children.Process] = []
    try:
        with children.ended_afterwards() as own, ProgressBars() as bars:
            result = _wait(engine, job_id, own, bars)
    except KeyboardInterrupt:
        fate = "keeps its answers, and goes on when a supervisor next runs" if own else "goes on"
        click.echo(f"Job {job_id} {fate}. Use `curator job wait {job_id}` or `curator job stop {job_id}`.", err=True)
        sys.exit(INTERRUPTED_STATUS)
    printing.print_result(result, as_json)
    any_cut_short = any(model.state in (LaneState.FAILED, LaneState.INTERRUPTED) for model in result.models)
    none_qualifies = bool(result.evidence.rule) and result.recommended is None
    return 1 if any_cut_short or none_qualifies or result.state == JobState.PAUSED else 0


def _wait(engine: Engine, job_id: int, own: list[children.Process], bars: ProgressBars) -> results.JobResult:
    while True:
        with database.reading(engine) as session:
            job = jobs.find(session, job_id)
            now = progress.of_job(session, job)
            bars.show(now)
            if now.state != JobState.RUNNING:
                return results.of_job(session, job)
            has_own = own and own[-1].poll() is None
            if not has_own and progress.is_unattended(session, job_id):
                if len(own) == MAX_SUPERVISOR_STARTS:
                    raise click.ClickException(f"The supervisor keeps ending. Job {job_id} keeps its answers.")
                own.append(children.start_supervisor(job_id))
        time.sleep(POLL_S)


def warn_if_unattended(session: Session, found: Job) -> None:
    if progress.is_unattended(session, found.id):
        click.echo(f"No supervisor is running. `curator job wait {found.id}` or `curator serve` starts one.", err=True)


def announcement(job: Job) -> str:
    gap = advice.on_gap(job.case_count, len(job.lanes), job.planned_steps // job.case_count)
    return f"Started job {job.id}. What it can show: {gap}"
