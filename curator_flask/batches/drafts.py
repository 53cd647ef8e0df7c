"""Keeps batches that are still in the wizard, and uploads that wait to be mapped. Both are cleared after a while."""

import secrets
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from sqlalchemy import Select, delete, or_, select
from sqlalchemy.orm import Session

from curator_flask.batches import batch_warnings, batches, completeness
from curator_flask.config import settings
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.tables import Batch, Draft, Upload, Version
from curator_flask.db.tables.base import utc_now
from curator_flask.documents import store
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import make_distinct

LIFETIME = timedelta(days=7)
# How long a file with no row is kept. A file is stored a moment before its row.
UNCLAIMED_S = 3600
DECIDED_FOR_EACH_FILE = ("mode", "suggested_mode", "leave_out")


def finish(session: Session, draft: Draft) -> Batch:
    """Create the batch that a draft describes. Finishing again gives the same batch.

    If another batch has taken its name since the wizard began, it is numbered, as in `March (2)`.
    """
    if draft.batch_id is None:
        taken_names = [batch.name for batch in batches.list_batches(session, draft.interpreter_id)]
        name = make_distinct([*taken_names, draft.name])[-1]
        pinned_id = versions.latest_version(session, draft.interpreter_id).id if draft.is_frozen else None
        draft.batch_id = batches.create(
            session, draft.interpreter_id, name, grading_mode=draft.grading_mode, pinned_version_id=pinned_id
        ).id
    return session.get_one(Batch, draft.batch_id)


def find_batch(session: Session, upload: Upload) -> Batch | None:
    """Return the batch that an upload is for, or None while that is still a draft."""
    batch_id = upload.batch_id or session.get_one(Draft, upload.draft_id).batch_id
    return session.get_one(Batch, batch_id) if batch_id else None


def version_for(session: Session, upload: Upload) -> Version:
    """Return the interpreter's version that the upload's columns are mapped to."""
    if batch := find_batch(session, upload):
        return versions.load_batch_version(session, batch)
    return versions.latest_version(session, session.get_one(Draft, upload.draft_id).interpreter_id)


def steps_needing_no_reference(session: Session, upload: Upload, definition: Definition) -> list[str]:
    """Return the names of the steps that the upload's batch or draft can grade without a reference."""
    if batch := find_batch(session, upload):
        return batch_warnings.steps_needing_no_reference(batch, definition)
    mode = session.get_one(Draft, upload.draft_id).grading_mode
    return completeness.steps_needing_no_reference(definition, mode, [GraderChoice()] * len(definition.steps))


def find_earlier_choices(session: Session, upload: Upload, basis: str) -> dict[str, str]:
    """Return the columns that were last chosen for a file with the same headers, for the same batch or draft.

    Whether to append or replace, and whether to leave rows out, is decided for each file. Once a file is imported, its
    fields' comparisons are the batch's, where they may since have been changed.
    """
    for earlier in session.scalars(_select_earlier(upload)):
        if earlier.choices and earlier.choices.get("basis") == basis:
            forgotten = DECIDED_FOR_EACH_FILE if earlier.report is None else (*DECIDED_FOR_EACH_FILE, "compare-")
            return {name: value for name, value in earlier.choices.items() if not name.startswith(forgotten)}
    return {}


def find_corrected(session: Session, upload: Upload) -> Upload | None:
    """Return the upload that this one corrects: the one before it, if that has its name and was never imported."""
    earlier = session.scalars(_select_earlier(upload)).first()
    return earlier if earlier and earlier.name == upload.name and earlier.report is None else None


def _select_earlier(upload: Upload) -> Select[Upload]:
    """Select the earlier uploads for the same batch or draft, latest first."""
    if upload.batch_id:
        wizards = select(Draft.id).filter_by(batch_id=upload.batch_id)
        has_same_owner = or_(Upload.batch_id == upload.batch_id, Upload.draft_id.in_(wizards))
    else:
        has_same_owner = Upload.draft_id == upload.draft_id
    return select(Upload).where(has_same_owner, Upload.id < upload.id).order_by(Upload.id.desc())


def store_file(data: bytes) -> Path:
    """Save an uploaded file under a random name, and return its path."""
    _folder().mkdir(mode=0o700, exist_ok=True)
    path = _folder() / secrets.token_hex(16)
    path.write_bytes(data)
    return path


def get_path(upload: Upload) -> Path:
    return _folder() / upload.stored_as


def clear_old(session: Session) -> None:
    """Delete the drafts and uploads that are past their lifetime, and the files that no upload waits on."""
    for table in (Draft, Upload):
        session.execute(delete(table).where(table.created_at < utc_now() - LIFETIME))
    store.delete_unused(session.connection())
    for path in set(_folder().glob("*")) - waiting_files(session):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > UNCLAIMED_S:
                path.unlink()


def waiting_files(session: Session) -> set[Path]:
    """Return the case files of the uploads that have not been imported yet."""
    return {
        get_path(upload)
        for upload in session.scalars(select(Upload).where(Upload.report.is_(None), Upload.stored_as != ""))
    }


def _folder() -> Path:
    return settings().home / "uploads"
