"""A result's counts by step, and its failure labels by model, step and tag."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from curator_flask.db.step_conditions import FINAL_GRADE, MARK_IS_IN_FORCE
from curator_flask.db.tables import CaseTag, Job, JobCase, Mark, StepResult
from curator_flask.scoring.grids import Share


@dataclass(frozen=True)
class LabelCounts:
    """Steps that carry each failure label: by label, then by lane id, step position or tag."""

    by_lane: dict[str, dict[int, int]]
    by_step: dict[str, dict[int, int]]
    by_tag: dict[str, dict[str, int]]


def by_step(session: Session, job: Job) -> dict[tuple[int, int], Share]:
    """By lane id and step position."""
    place = (StepResult.lane_id, StepResult.step_position)
    counts = select(*place, func.count().filter(FINAL_GRADE.is_(True)), func.count(FINAL_GRADE))
    rows = session.execute(counts.where(StepResult.lane_id.in_(job.lane_ids)).group_by(*place))
    return {(lane_id, step): Share(correct, graded) for lane_id, step, correct, graded in rows}


def failure_labels(session: Session, job: Job) -> LabelCounts:
    in_force = (Mark.job_id == job.id, MARK_IS_IN_FORCE)
    tagged = (
        JobCase.job_id == job.id,
        JobCase.position == StepResult.case_position,
        CaseTag.revision_id == JobCase.graded_revision_id,
    )

    def by(column: Any, *conditions: Any) -> dict[str, dict[Any, int]]:
        counts = select(Mark.failure_label, column, func.count()).where(
            *in_force, Mark.correct.is_(False), Mark.failure_label.is_not(None), *conditions
        )
        found: defaultdict[str, dict[Any, int]] = defaultdict(dict)
        for label, key, count in session.execute(
            counts.group_by(Mark.failure_label, column).order_by(func.count().desc(), column)
        ):
            found[str(label)][key] = count
        return dict(found)

    if not (by_lane := by(StepResult.lane_id)):
        return LabelCounts({}, {}, {})
    return LabelCounts(by_lane, by(StepResult.step_position), by(CaseTag.tag, *tagged))
