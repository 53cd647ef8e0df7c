"""Serves a document's pages as images that we drew ourselves, and its file as a download. Both need a login."""

from io import BytesIO
from pathlib import PurePosixPath

from flask import Blueprint, Response, abort, send_file

from curator_flask.db.records.documents import CaseDocument
from curator_flask.db.tables import Role
from curator_flask.documents import formats, reader, store
from curator_flask.documents.formats import Document, UnreadableError
from curator_flask.providers.text import make_storable
from curator_flask.web import downloads
from curator_flask.web.access import allow
from curator_flask.web.database import reading, stop_reading

MAX_SHOWN_SIDE = 2500  # In pixels.

blueprint = Blueprint("documents", __name__, url_prefix="/documents/<sha256>")


@blueprint.app_template_global()
def load_document(value: CaseDocument) -> Document | None:
    return store.load_documents(reading().connection(), [value.sha256]).get(value.sha256)


@blueprint.app_template_test("document")
def is_document(value: object) -> bool:
    return isinstance(value, CaseDocument)


@blueprint.get("/pages/<int:number>")
@allow(Role.REVIEWER)
def page(sha256: str, number: int) -> Response:
    document, data = _load_or_404(sha256)
    if not 1 <= number <= document.page_count:
        abort(404)
    try:
        [image] = reader.draw_pages(data, document.media_type, [number - 1], MAX_SHOWN_SIDE)
    except UnreadableError:
        abort(422)
    return Response(image.data, mimetype=image.media_type)


@blueprint.get("/download/<name>")
@allow(Role.REVIEWER)
def download(sha256: str, name: str) -> Response:
    """Send the file under a type that no browser shows, so that it never runs as part of this site."""
    _document, data = _load_or_404(sha256)
    if formats.find_media_type(name) is None:
        abort(404)
    path = PurePosixPath(name)
    saved_as = downloads.safe_stem(path.stem) + path.suffix
    response = send_file(BytesIO(data), "application/octet-stream", as_attachment=True, download_name=saved_as)
    response.headers["Cache-Control"] = "no-store"
    return response


def _load_or_404(sha256: str) -> tuple[Document, bytes]:
    document = load_document(CaseDocument(make_storable(sha256), "")) or abort(404)
    data = store.load_data(reading().connection(), sha256) or abort(404)
    stop_reading()
    return document, data
