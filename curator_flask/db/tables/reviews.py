"""The tables of what people add to a job's results."""

from datetime import datetime

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from curator_flask.db.tables.accounts import User
from curator_flask.db.tables.base import IDS_NEVER_REUSED, Base, Created, Id, ReferenceText, link, owner


class Mark(Base):
    """One grade that a person gave to a step's result.

    A row is never updated: marking again adds one. `StepResult.mark_id` points to the mark in force.
    """

    __tablename__ = "marks"
    __table_args__ = (Index(None, "job_id", "user_id"),)

    id: Mapped[Id]
    job_id: Mapped[int] = owner("jobs")
    step_result_id: Mapped[int] = owner("step_results", index=True)
    user_id: Mapped[int | None] = link("users")
    # The marks of one press of a button share a token.
    token: Mapped[str] = mapped_column(index=True)
    # The mark that was in force before this row was added.
    previous_id: Mapped[int | None]
    # NULL in a row that records an undo, or a regrade's reopening of a mark.
    correct: Mapped[bool | None]
    # It was a spot check, made without seeing the grader's grade.
    is_blind: Mapped[bool] = mapped_column(default=False)
    failure_label: Mapped[str | None]
    reason: Mapped[str | None]
    # Set when the answer was also made the batch's reference, for an undo to put back. Blank if there was none.
    replaced_reference: Mapped[str | None] = mapped_column(ReferenceText)
    created_at: Mapped[Created]

    user: Mapped[User | None] = relationship()


class ReviewClaim(Base):
    """The case that one reviewer is on in one job. The queue gives it to nobody else before `until`."""

    __tablename__ = "review_claims"

    job_id: Mapped[int] = owner("jobs", primary_key=True)
    user_id: Mapped[int] = owner("users", primary_key=True)
    case_position: Mapped[int]
    until: Mapped[datetime]


class ReferenceReport(Base):
    """One person's report that a reference is wrong.

    It is deleted when it is dismissed, or when a regrade changes that reference.
    """

    __tablename__ = "reference_reports"
    __table_args__ = IDS_NEVER_REUSED

    id: Mapped[Id]
    job_id: Mapped[int] = owner("jobs", index=True)
    case_position: Mapped[int]
    step_position: Mapped[int]
    user_id: Mapped[int | None] = link("users")
    note: Mapped[str | None]
    created_at: Mapped[Created]

    user: Mapped[User | None] = relationship()


class AgreementCheck(Base):
    """One person's look at an answer that all of a job's models agree on, in the spot check of that agreement."""

    __tablename__ = "agreement_checks"

    job_id: Mapped[int] = owner("jobs", primary_key=True)
    case_position: Mapped[int] = mapped_column(primary_key=True)
    step_position: Mapped[int] = mapped_column(primary_key=True)
    # Blank for a step that has no fields.
    field: Mapped[str] = mapped_column(primary_key=True)
    # What the models said. It was right if it passes the reference that the batch has now.
    agreed_text: Mapped[str]
