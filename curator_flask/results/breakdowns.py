"""Counts a job's grades by step, and its failure labels by model, step and tag."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from curator_flask.db.final_grade import FINAL_GRADE
from curator_flask.db.step_conditions import MARK_IS_IN_FORCE
from curator_flask.db.tables import CaseTag, Job, JobCase, Mark, StepResult
from curator_flask.names import fold
from curator_flask.scoring.grids import Share


@dataclass(frozen=True)
class LabelCounts:
    """Steps that carry each failure label: by label, then by lane id, step position or tag."""

    by_lane: dict[str, dict[int, int]]
    by_step: dict[str, dict[int, int]]
    by_tag: dict[str, dict[str, int]]


def count_by_step(session: Session, job: Job) -> dict[tuple[int, int], Share]:
    """Return the right and graded counts, by lane id and step position."""
    place = (StepResult.lane_id, StepResult.step_position)
    counts = select(*place, func.count().filter(FINAL_GRADE.is_(True)), func.count(FINAL_GRADE))
    rows = session.execute(counts.where(StepResult.lane_id.in_(job.lane_ids)).group_by(*place))
    return {(lane_id, step): Share(correct, graded) for lane_id, step, correct, graded in rows}


def count_failure_labels(session: Session, job: Job) -> LabelCounts:
    """Count the steps that people marked wrong and gave a failure label."""
    by_lane = _count_labels_by(session, job, StepResult.lane_id)
    if not by_lane:
        return LabelCounts(by_lane={}, by_step={}, by_tag={})
    join_to_tags = (
        JobCase.job_id == job.id,
        JobCase.position == StepResult.case_position,
        CaseTag.revision_id == JobCase.graded_revision_id,
    )
    by_spelling = _count_labels_by(session, job, CaseTag.tag, *join_to_tags)
    return LabelCounts(
        by_lane=by_lane,
        by_step=_count_labels_by(session, job, StepResult.step_position),
        by_tag={label: _merge_spellings(counts) for label, counts in by_spelling.items()},
    )


def _merge_spellings(counts_by_tag: dict[str, int]) -> dict[str, int]:
    """Add up the counts of tags that differ only in case or accents, under the commonest spelling."""
    spellings: dict[str, str] = {}
    merged: Counter[str] = Counter()
    for tag, count in counts_by_tag.items():
        merged[spellings.setdefault(fold(tag), tag)] += count
    return dict(merged.most_common())


def _count_labels_by(session: Session, job: Job, column: Any, *joins: Any) -> dict[str, dict[Any, int]]:
    """Return the counts by label and then by the column's value, commonest first."""
    query = (
        select(Mark.failure_label, column, func.count())
        .where(
            Mark.job_id == job.id, MARK_IS_IN_FORCE, Mark.correct.is_(False), Mark.failure_label.is_not(None), *joins
        )
        .group_by(Mark.failure_label, column)
        .order_by(func.count().desc(), column)
    )
    counts: defaultdict[str, dict[Any, int]] = defaultdict(dict)
    for label, value, count in session.execute(query):
        counts[str(label)][value] = count
    return dict(counts)
