"""A batch's results over time."""

from collections.abc import Sequence
from itertools import count
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.core.language import _
from curator_flask.core.results import JobResult
from curator_flask.core.tables import Job
from curator_flask.scoring.ranking import Standing


def jobs_of(session: Session, batch_id: int) -> Sequence[Job]:
    """Newest first."""
    return session.scalars(select(Job).filter_by(batch_id=batch_id).order_by(Job.id.desc())).all()


def nearest(session: Session, job: Job) -> Job | None:
    """The one to compare it with: the last before it, else the first after it, on the same side of the holdout."""
    others = [each for each in jobs_of(session, job.batch_id) if each.id != job.id]
    return min(
        others,
        key=lambda each: (
            each.selection["holdout"] != job.selection["holdout"],
            each.id > job.id,
            abs(each.id - job.id),
        ),
        default=None,
    )


def chart(results: Sequence[JobResult]) -> dict[str, Any] | None:
    """Oldest first, with a line for each model's name. Only fully measured models are drawn, and no holdout job."""
    drawn = sorted((each for each in results if not each.selection["holdout"]), key=lambda each: each.id)
    lines: dict[str, list[float | None]] = {}
    for index, result in enumerate(drawn):
        for model in result.models:
            if model.standing == Standing.MEASURED and (accuracy := model.stated_accuracy) is not None:
                lines.setdefault(model.name, [None] * len(drawn))[index] = 100 * accuracy
    labels = [_("Job %(id)s", id=each.id) for each in drawn]
    # Each has the colour of the newest job that ran it, unless another model has that already.
    colours: dict[str, int] = {}
    for model in (model for result in reversed(drawn) for model in result.models if model.name in lines):
        free = (each for each in count(model.position) if each not in colours.values())
        colours[model.name] = colours.get(model.name) or next(free)
    return {"labels": labels, "lines": list(lines.items()), "colours": colours} if lines and len(drawn) > 1 else None
