"""What is on its way to being a batch, or a batch's cases."""

from typing import Any

from sqlalchemy import CheckConstraint
from sqlalchemy.orm import Mapped, mapped_column

from curator_flask.db.tables.base import IDS_NEVER_REUSED, Base, Created, Id, choice, owner
from curator_flask.db.tables.grading_modes import GradingMode


class Draft(Base):
    """The wizard's answers. `batch_id` is set once they have made a batch."""

    __tablename__ = "drafts"
    __table_args__ = IDS_NEVER_REUSED

    id: Mapped[Id]
    interpreter_id: Mapped[int] = owner("interpreters")
    name: Mapped[str]
    grading_mode: Mapped[GradingMode] = choice(GradingMode, default=GradingMode.AUTOMATIC)
    is_frozen: Mapped[bool] = mapped_column(default=False)
    batch_id: Mapped[int | None] = owner("batches")
    created_at: Mapped[Created]


class Upload(Base):
    """`options` says how the file is read, and `choices` holds the mapping screen. With a `report`, it is imported."""

    __tablename__ = "uploads"
    __table_args__ = (CheckConstraint("(draft_id IS NULL) <> (batch_id IS NULL)", name="owned"), IDS_NEVER_REUSED)

    id: Mapped[Id]
    draft_id: Mapped[int | None] = owner("drafts")
    batch_id: Mapped[int | None] = owner("batches")
    name: Mapped[str]
    stored_as: Mapped[str]
    options: Mapped[dict[str, Any]]
    choices: Mapped[dict[str, Any] | None]
    report: Mapped[dict[str, Any] | None]
    created_at: Mapped[Created]
