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
from curator_flask.web.database import get_or_404, writing


def accept_file(form: UploadForm, table: type[Batch | Draft], row_id: int) -> Response:
    """Store the uploaded file for a batch or a draft, and redirect to its mapping screen."""
    name = one_line(form.file.data.filename[-200:])
    path = drafts.store_file(form.file.data.stream)
    options = asdict(ReadOptions(locale=locale.guess_spreadsheet_locale()))
    try:
        CaseFile(path, name).check()
    except InputError as problem:
        path.unlink()
        raise FieldError("file", str(problem)) from None
    with writing() as session:
        drafts.clear_old(session)
        owner_id = get_or_404(session, table, row_id).id
        upload = Upload(name=name, stored_as=path.name, options=options)
        if table is Batch:
            upload.batch_id = owner_id
        else:
            upload.draft_id = owner_id
        session.add(upload)
        session.flush()
        if corrected := drafts.find_corrected(session, upload):
            # Saving the file again may have changed its encoding, its separator or its header's row.
            upload.options = options | {name: corrected.options.get(name) for name in ("sheet", "locale")}
    return redirect(url_for("batches.imports.mapping", upload_id=upload.id))
