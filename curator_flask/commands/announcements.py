"""What a command tells its user as it starts a job, or carries one on."""

from collections.abc import Iterator

from sqlalchemy.orm import Session

from curator_flask.batches import batch_warnings
from curator_flask.db.tables import Job
from curator_flask.jobs import copies, progress, unfinished_jobs
from curator_flask.jobs.lookup import find_job
from curator_flask.scoring.states import CUT_SHORT, LaneState
from curator_flask.suites import ownership

MAX_NAMED_JOBS = 5


def describe_start(session: Session, job: Job) -> str:
    """Return the announcement of a new job, with the smallest gap between models that it can detect."""
    distinct_cases = len(copies.load_clusters(session, job))
    steps_per_case = job.planned_steps // job.case_count
    gap = batch_warnings.describe_detectable_gap(distinct_cases, len(job.lanes), steps_per_case)
    return f"Started job {job.id}. What it can detect: {gap}"


def describe_overwritten(losses: list[str]) -> str:
    """List what `--overwrite` let a suite replace."""
    return f"--overwrite allowed this suite to:\n{ownership.format_losses(losses)}"


def describe_carrying_on(session: Session, job: Job) -> str:
    """Return the announcement that an unfinished job goes on in place of a new one."""
    counts = progress.load_progress(session, job)
    return (
        f"Continuing job {job.id}, an identical job that was left unfinished. {counts.finished_steps:,} of its "
        f"{counts.planned_steps:,} steps are done, and will not run again. To start a new job instead, add --fresh."
    )


def describe_other_unfinished_jobs(session: Session, job: Job, is_new: bool) -> Iterator[str]:
    """Name the batch's other jobs that a supervisor would go on with and, beside a new job, those that hold answers."""
    for other_job in unfinished_jobs.find_unfinished(session, job.batch_id):
        if other_job.id != job.id and progress.is_unattended(session, other_job.id):
            yield (
                f"Job {other_job.id} of this batch is unfinished, and continues when a supervisor next runs. "
                f"If you no longer need it, run `curator job stop {other_job.id}`."
            )
    if not is_new or job.reuse_days is not None:
        return
    answer_counts = list(unfinished_jobs.count_saved_answers(session, job.batch_id).items())
    for other_id, count in answer_counts[:MAX_NAMED_JOBS]:
        command = _choose_finishing_command(find_job(session, other_id))
        answers = "1 answer" if count == 1 else f"{count:,} answers"
        yield (
            f"Job {other_id} of this batch is unfinished and holds {answers}, which job {job.id} does not reuse. "
            f"To finish job {other_id}, run `curator job {command} {other_id}`."
        )
    if len(answer_counts) > MAX_NAMED_JOBS:
        yield "Older jobs of this batch are unfinished too. `curator job list` shows them."


def _choose_finishing_command(job: Job) -> str:
    """Return the subcommand of `curator job` that would finish this job."""
    states = {lane.state for lane in job.lanes}
    if states & set(CUT_SHORT):
        return "retry"
    return "resume" if LaneState.PAUSED in states else "wait"
