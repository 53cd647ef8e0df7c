"""The tables of unfinished work: batches that the wizard is setting up, and files of cases that were uploaded."""

from typing import Any

from sqlalchemy import CheckConstraint
from sqlalchemy.orm import Mapped, mapped_column

from curator_flask.db.tables.base import IDS_NEVER_REUSED, Base, Created, Id, choice, owner
from curator_flask.db.tables.grading_modes import GradingMode


class Draft(Base):
    """One person's pass through the new-batch wizard, with the answers given so far."""

    __tablename__ = "drafts"
    __table_args__ = IDS_NEVER_REUSED

    id: Mapped[Id]
    interpreter_id: Mapped[int] = owner("interpreters")
    name: Mapped[str]
    grading_mode: Mapped[GradingMode] = choice(GradingMode, default=GradingMode.AUTOMATIC)
    # Whether the batch is to be pinned to the interpreter's present version.
    is_frozen: Mapped[bool] = mapped_column(default=False)
    # Set once the answers have made a batch.
    batch_id: Mapped[int | None] = owner("batches")
    created_at: Mapped[Created]


class Upload(Base):
    """One upload for either a draft or a batch: a file of cases, documents (see `UploadedFile`), or both."""

    __tablename__ = "uploads"
    __table_args__ = (CheckConstraint("(draft_id IS NULL) <> (batch_id IS NULL)", name="owned"), IDS_NEVER_REUSED)

    id: Mapped[Id]
    draft_id: Mapped[int | None] = owner("drafts")
    batch_id: Mapped[int | None] = owner("batches")
    # The case file's name as the user knows it, and its name in the uploads folder. Both are blank if there is none.
    name: Mapped[str]
    stored_as: Mapped[str]
    # How the file is to be read.
    options: Mapped[dict[str, Any]]
    # What was chosen on the screen that maps its columns.
    choices: Mapped[dict[str, Any] | None]
    # What the import did. NULL until the file is imported.
    report: Mapped[dict[str, Any] | None]
    # The latest task that was to read its documents. Ids are never reused.
    task_id: Mapped[int | None]
    created_at: Mapped[Created]
