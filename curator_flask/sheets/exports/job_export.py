"""Writes a job to a file: the report as .xlsx, or its details as .jsonl."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sqlalchemy.orm import Session

from curator_flask.db.tables import Job
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.reports import step_rows
from curator_flask.reports.step_rows import StepRow
from curator_flask.results import job_result
from curator_flask.sheets.exports import report
from curator_flask.sheets.exports.destinations import check_destination


def export_job(session: Session, job: Job, path: Path) -> None:
    """Write the job in the format that the path's ending names."""
    with replacing(path) as file:
        if is_report(path):
            write_report(session, job, file)
        else:
            write_details(file, step_rows.iter_step_rows(session, job))


def is_report(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file for an export. An existing one is replaced only once the new one is complete."""
    check_destination(path)
    partial_path = path.with_name(f"{path.name[:50]}.{os.getpid()}.part")
    try:
        with partial_path.open("wb") as file:
            yield file
        partial_path.replace(path)
    except OSError as problem:
        raise InputError(_("%(path)s cannot be written: %(cause)s.", path=path, cause=problem.strerror)) from None
    finally:
        partial_path.unlink(missing_ok=True)


def write_details(file: BinaryIO, rows: Iterable[Mapping[str, object]]) -> None:
    file.writelines(json.dumps(row, ensure_ascii=False).encode() + b"\n" for row in rows)


def write_report(
    session: Session, job: Job, file: BinaryIO, on_progress: Callable[[int], object] | None = None
) -> None:
    """Write the Excel report. `on_progress` is called with the number of detail rows written so far."""
    result = job_result.load_result(session, job)
    rows = _report_progress(step_rows.iter_step_rows(session, job), on_progress)
    report.write(file, result, rows)


def _report_progress(rows: Iterator[StepRow], on_progress: Callable[[int], object] | None) -> Iterator[StepRow]:
    for rows_written, row in enumerate(rows):
        if on_progress:
            on_progress(rows_written)
        yield row
