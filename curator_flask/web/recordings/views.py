"""A batch's recorded answers, and the import of another tool's logs."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.file import FileField, FileRequired, MultipleFileField
from sqlalchemy.orm import Session
from werkzeug.datastructures import FileStorage

from curator_flask.config import settings
from curator_flask.db.tables import Batch, Recording, Role
from curator_flask.documents import containers
from curator_flask.errors import FieldError, InputError
from curator_flask.eval_logs.reading import read_logs
from curator_flask.eval_logs.types import LogFile
from curator_flask.i18n.translate import _
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.interpreters import versions
from curator_flask.providers.text import one_line
from curator_flask.recordings import answer_lines, log_import, recordings, staging
from curator_flask.recordings.matching import Matcher
from curator_flask.web.access import allow
from curator_flask.web.database import db, get_or_404, reading, stop_reading, writing
from curator_flask.web.forms.base import NO_AUTOFILL, Form, Line

blueprint = Blueprint("recordings", __name__)


class AnswersForm(Form):
    name = Line(_l("Whose answers are they?"), _l("Give them a name, such as “Production”."), render_kw=NO_AUTOFILL)
    file = FileField(_l("File of answers"), validators=[FileRequired(_l("Choose a file to import."))])


class LogsForm(Form):
    file = MultipleFileField(_l("Logs"), validators=[FileRequired(_l("Choose a file to import."))])
    scorer = Line(_l("Scorer"), render_kw=NO_AUTOFILL)


@blueprint.route("/batches/<int:batch_id>/answers", methods=["GET", "POST"])
@allow(Role.MEMBER)
def index(batch_id: int) -> ResponseReturnValue:
    """List a batch's recorded answers, and take a file of more."""
    form = AnswersForm()
    if form.validate_on_submit():
        with form.showing_refusals(), _blaming_the_file():
            _add_file(batch_id, form.name.text, form.file.data)
            return redirect(url_for(".index", batch_id=batch_id))
    batch = get_or_404(reading(), Batch, batch_id)
    step_names = versions.load_batch_definition(reading(), batch).step_names
    return render_template(
        "recordings/index.html",
        form=form,
        batch=batch,
        recordings=recordings.list_recordings(reading(), batch),
        example=answer_lines.write_example(step_names),
    )


@blueprint.route("/batches/<int:batch_id>/answers/<int:recording_id>/remove", methods=["GET", "POST"])
@allow(Role.MEMBER)
def remove(batch_id: int, recording_id: int) -> ResponseReturnValue:
    if request.method == "GET":
        return render_template("recordings/remove.html", recording=_get_recording(reading(), batch_id, recording_id))
    with writing() as session:
        recording = _get_recording(session, batch_id, recording_id)
        recordings.remove(session, recording)
    flash(_("Removed %(name)s.", name=recording.name))
    return redirect(url_for(".index", batch_id=batch_id))


@blueprint.route("/jobs/import", methods=["GET", "POST"])
@allow(Role.MEMBER)
def import_logs() -> ResponseReturnValue:
    """Make a job from the logs of another tool."""
    form = LogsForm()
    if form.validate_on_submit():
        stop_reading()
        with form.showing_refusals(), _blaming_the_file(), TemporaryDirectory() as folder:
            runs = read_logs(_save_logs(form.file.data, Path(folder)), form.scorer.text or None)
            return redirect(url_for("jobs.live.show", job_id=log_import.import_runs(db.engine, runs)))
    return render_template("recordings/import_logs.html", form=form, limits=settings())


@contextmanager
def _blaming_the_file() -> Iterator[None]:
    try:
        yield
    except InputError as problem:
        raise FieldError("file", str(problem)) from None


def _add_file(batch_id: int, name: str, file: FileStorage) -> None:
    matcher = Matcher.for_batch(reading(), get_or_404(reading(), Batch, batch_id))
    stop_reading()
    size = file.stream.seek(0, os.SEEK_END)
    file.stream.seek(0)
    rows = matcher.iter_rows(answer_lines.read_file(file.stream, size))
    with staging.staged(db.engine, rows) as staged_id, writing() as session:
        recording = recordings.add_staged(session, get_or_404(session, Batch, batch_id), staged_id, name)
    flash(recordings.describe_added(recording.name, recording.answer_count))
    if unknown := matcher.describe_unknown_cases():
        flash(_("Left out: %(problem)s", problem=unknown), "caution")


def _get_recording(session: Session, batch_id: int, recording_id: int) -> Recording:
    recording = get_or_404(session, Recording, recording_id)
    return recording if recording.batch_id == batch_id and recording.is_listed else abort(404)


def _save_logs(files: Sequence[FileStorage], folder: Path) -> list[LogFile]:
    logs = []
    for number, file in enumerate(files):
        path = folder / str(number)
        file.save(path)
        name = one_line(containers.file_name(containers.clean_path(file.filename or "")))
        logs.append(LogFile.from_path(name, path))
    return logs
