"""The tables of files, and of all that uses them. A file that nothing uses is deleted: see `documents.store`."""

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from curator_flask.db.tables.base import IDS_NEVER_REUSED, Base, Id, StoredMessage, owner


class StoredFile(Base):
    """The bytes of one file, stored once however many cases have them. A row is never updated."""

    __tablename__ = "files"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class StoredDocument(Base):
    """What reading a file found. The columns are the fields of `documents.formats.Document`.

    A row is never updated, so an upgrade of the libraries cannot change the prompts of a job.
    """

    __tablename__ = "documents"

    sha256: Mapped[str] = mapped_column(ForeignKey("files.sha256", ondelete="CASCADE"), primary_key=True)
    media_type: Mapped[str]
    size: Mapped[int] = mapped_column(BigInteger)
    page_count: Mapped[int]
    scanned_pages: Mapped[int]
    pixels: Mapped[int] = mapped_column(BigInteger)
    text: Mapped[str]


class RevisionFile(Base):
    """One file that one revision of a case has as an input."""

    __tablename__ = "revision_files"

    revision_id: Mapped[int] = owner("case_revisions", primary_key=True)
    sha256: Mapped[str] = mapped_column(ForeignKey("files.sha256"), primary_key=True, index=True)


class TriedFile(Base):
    """One file that a *Try one case* sends."""

    __tablename__ = "tried_files"

    task_id: Mapped[int] = owner("tasks", primary_key=True)
    sha256: Mapped[str] = mapped_column(ForeignKey("files.sha256"), primary_key=True, index=True)


class UploadedFile(Base):
    """One file of an upload that waits to be imported."""

    __tablename__ = "uploaded_files"
    __table_args__ = IDS_NEVER_REUSED

    id: Mapped[Id]
    upload_id: Mapped[int] = owner("uploads", index=True)
    # Its name, after any folders that it had in a ZIP.
    path: Mapped[str]
    size: Mapped[int] = mapped_column(BigInteger)
    # NULL once it is refused, as the bytes of such a file are not kept.
    sha256: Mapped[str | None] = mapped_column(ForeignKey("files.sha256"), index=True)
    is_read: Mapped[bool] = mapped_column(default=False)
    # Why it was refused.
    problem: Mapped[StoredMessage | None]
