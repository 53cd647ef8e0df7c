"""Jobs. Whatever a job does not copy, it points to in rows that never change."""

from datetime import datetime
from typing import Any

from sqlalchemy import CheckConstraint, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from curator_flask.db.records.base import RecordJson
from curator_flask.db.records.graders import FrozenGrader, FrozenJudge
from curator_flask.db.tables.base import IDS_NEVER_REUSED, Base, Created, Id, Nano, choice, owner
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.db.tables.interpreters import Version
from curator_flask.db.tables.lanes import Lane


class Job(Base):
    """One run of a batch. `graders` is by step key."""

    __tablename__ = "jobs"
    __table_args__ = (
        CheckConstraint("repeats >= 1 AND case_count >= 1", name="not_empty"),
        IDS_NEVER_REUSED,
    )

    id: Mapped[Id]
    launch_token: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    batch_id: Mapped[int] = owner("batches", index=True)
    batch_version: Mapped[int]
    version_id: Mapped[int] = owner("versions")
    grading_mode: Mapped[GradingMode] = choice(GradingMode)
    graders: Mapped[dict[str, FrozenGrader]] = mapped_column(RecordJson(dict[str, FrozenGrader]))
    sent_extras: Mapped[list[str]]
    case_count: Mapped[int]
    repeats: Mapped[int]
    max_cost_nano: Mapped[Nano | None]
    is_kept: Mapped[bool] = mapped_column(default=False)
    review_finished_at: Mapped[datetime | None]
    review_finished_by: Mapped[str | None]
    rule: Mapped[list[Any]]
    # `{"at", "by", "was"}` for each time that its rule was replaced after the start.
    rule_changes: Mapped[list[Any]] = mapped_column(default=list)
    # `{"tags", "sample", "holdout", "of", "held_out"}`: how it chose cases, from how many, and the holdout's size.
    selection: Mapped[dict[str, Any]]
    # Its extra inputs and commonest tags, as the batch had them.
    tags: Mapped[list[str]]
    extra_names: Mapped[list[str]]
    # `{"at", "by", "batch_version", "changed_grades", "kept_cases", "kept_steps", "reopened_marks"}` for each.
    regrades: Mapped[list[Any]] = mapped_column(default=list)
    # Rises with whatever changes its results other than a lane that holds its lease.
    changes: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[Created]
    # The job that *Run again* made this one from. That job may have been deleted since; ids are never reused.
    rerun_of_id: Mapped[int | None]

    version: Mapped[Version] = relationship()
    lanes: Mapped[list[Lane]] = relationship(order_by=Lane.id, viewonly=True)

    @property
    def lane_ids(self) -> list[int]:
        return [lane.id for lane in self.lanes]

    @property
    def judges(self) -> list[FrozenJudge]:
        """The judge of each step that has one."""
        return [grader.judge for grader in self.graders.values() if grader.judge]

    @property
    def has_gates(self) -> bool:
        return any(grader.has_gates for grader in self.graders.values())

    @property
    def planned_steps(self) -> int:
        """For each lane."""
        return self.case_count * self.repeats * len(self.version.steps)


class JobCase(Base):
    """Inputs come from the revision that was run, and references from the one graded against."""

    __tablename__ = "job_cases"
    __table_args__ = (UniqueConstraint("case_id", "job_id"),)

    job_id: Mapped[int] = owner("jobs", primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"))
    run_revision_id: Mapped[int] = mapped_column(ForeignKey("case_revisions.id"), index=True)
    graded_revision_id: Mapped[int] = mapped_column(ForeignKey("case_revisions.id"), index=True)
