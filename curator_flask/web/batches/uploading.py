"""Takes in a case file, for the wizard and for the batch editor."""

from dataclasses import asdict

from flask import redirect, url_for
from werkzeug import Response

from curator_flask.batches import drafts
from curator_flask.db.tables import Batch, Draft, Upload
from curator_flask.errors import FieldError, InputError
from curator_flask.providers.text import one_line
from curator_flask.sheets.reading import CaseFile
from curator_flask.sheets.tables import ReadOptions
from curator_flask.web import locale
from curator_flask.web.batches.forms import UploadForm
from curator_flask.web.database import found, writing


def accept(form: UploadForm, table: type[Batch | Draft], row_id: int) -> Response:
    """Keeps the file, and goes on to its mapping."""
    name, path = one_line(form.file.data.filename[-200:]), drafts.store_file(form.file.data.stream)
    options = asdict(ReadOptions(locale=locale.region()))
    try:
        CaseFile(path, name).check()
    except InputError as problem:
        path.unlink()
        raise FieldError("file", str(problem)) from None
    with writing() as session:
        drafts.clear_old(session)
        owner = {"batch_id" if table is Batch else "draft_id": found(session, table, row_id).id}
        session.add(upload := Upload(name=name, stored_as=path.name, options=options, **owner))
    return redirect(url_for("batches.imports.mapping", upload_id=upload.id))
