"""Follows a batch's results over time."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import TypedDict

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.db.tables import Job, Lane
from curator_flask.i18n.translate import _
from curator_flask.jobs import reruns
from curator_flask.jobs.colours import settle_clashes
from curator_flask.names import fold
from curator_flask.results.job_result import JobResult
from curator_flask.scoring.ranking import Standing


class TrendChart(TypedDict):
    """The chart of accuracy over time, as the page's script reads it."""

    labels: list[str]  # One for each job.
    # Each model's name, and its accuracy in percent in each job. It is None where the model was not measured.
    lines: list[tuple[str, list[float | None]]]
    colours: dict[str, int]  # By the model's name.


def list_jobs(session: Session, batch_id: int) -> Sequence[Job]:
    """Return a batch's jobs, newest first."""
    return session.scalars(select(Job).filter_by(batch_id=batch_id).order_by(Job.id.desc())).all()


def find_nearest_job(session: Session, job: Job) -> Job | None:
    """Choose the job to compare this one with: the one that it repeats, or else the nearest one of its batch.

    One on the same side of the holdout comes first, then one that has a model in common, then an earlier one.
    """
    if repeated := reruns.find_repeated(session, job):
        return repeated
    names = {fold(lane.name) for lane in job.lanes}
    lanes = session.execute(select(Lane.job_id, Lane.name).join(Job).where(Job.batch_id == job.batch_id))
    with_a_common_model = {job_id for job_id, name in lanes if fold(name) in names}

    def distance(candidate: Job) -> tuple[bool, bool, bool, int]:
        return (
            candidate.selection.holdout != job.selection.holdout,
            candidate.id not in with_a_common_model,
            candidate.id > job.id,
            abs(candidate.id - job.id),
        )

    candidates = session.scalars(select(Job).where(Job.batch_id == job.batch_id, Job.id != job.id))
    return min(candidates, key=distance, default=None)


def build_chart(results: Sequence[JobResult]) -> TrendChart | None:
    """Return the chart's data, oldest job first, with a line for each model's name.

    Only fully measured models are drawn, and a missing step counts as wrong, so that errors never raise a line.
    """
    drawn = sorted(_keep_comparable_jobs(results), key=lambda result: result.id)
    lines: dict[str, list[float | None]] = {}
    for index, result in enumerate(drawn):
        for model in result.models:
            if model.standing == Standing.MEASURED and model.stated_accuracy is not None:
                line = lines.setdefault(model.name, [None] * len(drawn))
                line[index] = 100 * model.correct / model.gradable
    if not lines or len(drawn) < 2:
        return None
    return {
        "labels": [_("Job %(id)s", id=result.id) for result in drawn],
        "lines": list(lines.items()),
        "colours": _assign_colours(drawn, lines.keys()),
    }


def _assign_colours(oldest_first: Sequence[JobResult], model_names: Collection[str]) -> dict[str, int]:
    """Give each model its colour in the newest job that ran it, or a free one if that is taken."""
    wanted: dict[str, int] = {}
    for result in reversed(oldest_first):
        for model in result.models:
            if model.name in model_names:
                wanted.setdefault(model.name, model.colour)
    return settle_clashes(wanted)


def _keep_comparable_jobs(results: Sequence[JobResult]) -> list[JobResult]:
    """Keep the jobs outside the holdout that made the commonest choice of tags. The others measure something else."""
    by_tags = defaultdict(list)
    for result in results:
        if not result.selection.holdout:
            by_tags[frozenset(map(fold, result.selection.tags))].append(result)
    return max(by_tags.values(), key=len, default=[])
