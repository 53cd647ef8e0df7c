"""Writes a job's details to a file."""

import json
from pathlib import Path

from sqlalchemy.orm import Session

from curator_flask.core import details
from curator_flask.core.errors import InputError
from curator_flask.core.language import _
from curator_flask.core.tables import Job


def write_details(session: Session, job: Job, path: Path) -> None:
    """A file that is already there is replaced only by a complete one."""
    if path.suffix.lower() != ".jsonl":
        raise InputError(_("The export's name must end in .jsonl."))
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in details.of_job(session, job))
        draft.replace(path)
    except OSError as problem:
        raise InputError(_("%(path)s cannot be written: %(cause)s.", path=path, cause=problem.strerror)) from None
    finally:
        if draft.is_file():
            draft.unlink()
