"""The tables of batches and their cases.

A revision, its references and its tags are never updated: an edit adds a revision.
"""

from typing import Any

from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint, and_, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from curator_flask.db.records.base import RecordJson
from curator_flask.db.records.batches import CaseCounts
from curator_flask.db.records.documents import InputsJson, InputValue
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.records.rules import StoredRule
from curator_flask.db.tables.base import (
    IDS_NEVER_REUSED,
    PLAIN_JSON,
    Base,
    Created,
    Id,
    Nano,
    ReferenceText,
    choice,
    owner,
)
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.db.tables.interpreters import Interpreter


class Batch(Base):
    """One set of cases with known answers for an interpreter, with how they are graded and how a winner is chosen."""

    __tablename__ = "batches"
    __table_args__ = (UniqueConstraint("interpreter_id", "name"), IDS_NEVER_REUSED)

    id: Mapped[Id]
    interpreter_id: Mapped[int] = owner("interpreters")
    name: Mapped[str]
    # A counter that rises when its cases or its settings change. It is not the interpreter's `Version`.
    version: Mapped[int]
    grading_mode: Mapped[GradingMode] = choice(GradingMode, default=GradingMode.AUTOMATIC)
    # The interpreter's version that its jobs run. NULL means the latest.
    pinned_version_id: Mapped[int | None] = mapped_column(ForeignKey("versions.id"))
    # Each step's grader, by step key.
    graders: Mapped[dict[str, GraderChoice]] = mapped_column(RecordJson(dict[str, GraderChoice]))
    # The names of the extra inputs that are appended to prompts. An extra input is one that the interpreter lacks.
    sent_extras: Mapped[list[str]]
    # Counts of its cases, stored with each change so that no page has to count them.
    tally: Mapped[CaseCounts] = mapped_column(RecordJson(CaseCounts))
    # The decision rule: the conditions that a model must meet to be recommended.
    rule: Mapped[StoredRule] = mapped_column(PLAIN_JSON, default=list)
    # How many times its holdout has been run.
    holdout_runs: Mapped[int] = mapped_column(default=0)
    # Whether any of its references was built from a job's answers. One that is then blank is still to be built.
    has_built_references: Mapped[bool] = mapped_column(default=False, server_default=false())
    # How many cases the team handles in a month, and what it costs to fix a wrong one. These two describe the team's
    # work, not a run, so no job freezes them.
    monthly_volume: Mapped[int | None]
    fix_cost_nano: Mapped[Nano | None]
    created_at: Mapped[Created]

    interpreter: Mapped[Interpreter] = relationship()


class Case(Base):
    """One case of a batch. Its content is in its revisions."""

    __tablename__ = "cases"
    __table_args__ = (Index(None, "batch_id", "position"), IDS_NEVER_REUSED)

    id: Mapped[Id]
    batch_id: Mapped[int] = owner("batches")
    # NULL once it is removed from the batch. The row stays for the jobs that ran it.
    position: Mapped[int | None]
    # The `number` of its present `CaseRevision`.
    revision: Mapped[int]
    # It was moved out of the holdout for tuning, so no draw may put it back.
    left_holdout: Mapped[bool] = mapped_column(default=False)


class CaseRevision(Base):
    """One saved state of a case.

    The digests and the shape identify an unchanged, repeated or incomplete case without reading its documents.
    """

    __tablename__ = "case_revisions"
    __table_args__ = (UniqueConstraint("case_id", "number"),)

    id: Mapped[Id]
    case_id: Mapped[int] = owner("cases")
    number: Mapped[int]
    label: Mapped[str]
    # Hashes of the whole content, of the inputs alone, and of the extra inputs alone.
    digest: Mapped[str]
    inputs_digest: Mapped[str]
    extras_digest: Mapped[str]
    # Its inputs, extra inputs and references as JSON, with an "x" for each text and a "d" for each document.
    shape: Mapped[str]
    created_at: Mapped[Created]
    # The declared inputs are stored by `Input.key`, and the extra inputs by name.
    inputs: Mapped[dict[str, InputValue]] = mapped_column(InputsJson)
    extras: Mapped[dict[str, InputValue]] = mapped_column(InputsJson)


class ReferenceAnswer(Base):
    """The known answer to one step, in one revision of a case. A blank reference has no row."""

    __tablename__ = "reference_answers"
    __table_args__ = (CheckConstraint("text <> ''", name="not_blank"),)

    revision_id: Mapped[int] = owner("case_revisions", primary_key=True)
    step_key: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str] = mapped_column(ReferenceText)


class CaseTag(Base):
    """One tag on one revision of a case."""

    __tablename__ = "case_tags"

    revision_id: Mapped[int] = owner("case_revisions", primary_key=True)
    tag: Mapped[str] = mapped_column(primary_key=True)


class SuiteRecord(Base):
    """What a suite last wrote to one interpreter, batch or model. Whatever differs from it is people's work."""

    __tablename__ = "suite_records"

    id: Mapped[Id]
    interpreter_id: Mapped[int | None] = owner("interpreters", unique=True)
    batch_id: Mapped[int | None] = owner("batches", unique=True)
    model_id: Mapped[int | None] = owner("models", unique=True)
    # A `Snapshot`, which holds no document.
    snapshot: Mapped[dict[str, Any]]
    # For a batch, a `SuiteHoldout`.
    holdout: Mapped[dict[str, Any] | None]


# Joins each case to its latest revision.
IS_PRESENT_REVISION = and_(CaseRevision.case_id == Case.id, CaseRevision.number == Case.revision)
