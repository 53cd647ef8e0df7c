"""Decides in which form a model receives a document, and gives a request its files just before it is sent."""

from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy import Connection

from curator_flask.documents import formats, reader, store
from curator_flask.documents.formats import Document, UnreadableError
from curator_flask.messages import coded
from curator_flask.providers import attachments
from curator_flask.providers.catalogue import SendDocuments
from curator_flask.providers.types import Attachment, ErrorKind, Failure, FilePart, Request


def choose_form(setting: SendDocuments, has_pages: bool, is_scan: bool) -> SendDocuments:
    """Return FILE, PAGES or TEXT: the form that a document takes under a model's setting."""
    if not has_pages:
        return SendDocuments.TEXT
    if setting == SendDocuments.AUTO:
        return SendDocuments.PAGES if is_scan else SendDocuments.TEXT
    return setting


def attach(input_name: str, document: Document, setting: SendDocuments) -> Attachment | None:
    """Return the attachment by which a model with this setting receives a document, or None if it goes as text."""
    form = choose_form(setting, document.page_count > 0, document.is_scan)
    if form == SendDocuments.TEXT:
        return None
    is_pdf = form == SendDocuments.FILE and document.media_type == formats.PDF
    return Attachment(
        marker=f"[attachment: {input_name}]",  # Never the file's name, which often gives the answer away.
        sha256=document.sha256,
        is_pdf=is_pdf,
        media_type=document.media_type,
        page_count=document.page_count,
        pixels=document.pixels,
        characters=len(document.text) if is_pdf else 0,
    )


def load_files(connection: Connection, request: Request) -> dict[str, bytes]:
    """Read the bytes of a request's attachments, by hash."""
    files = {item.sha256: store.load_data(connection, item.sha256) for item in request.attachments or ()}
    return {sha256: data for sha256, data in files.items() if data is not None}


def fill(request: Request, files: Mapping[str, bytes]) -> Request | Failure:
    """Return the request with its PDFs and page images in it. Drawing pages takes a while, and can fail."""
    if not request.attachments:
        return request
    max_side = attachments.choose_max_side(request.attachments)
    try:
        filled = [replace(item, parts=_make_parts(item, files, max_side)) for item in request.attachments]
    except UnreadableError as problem:
        return Failure(ErrorKind.UNSENDABLE, str(problem))
    return replace(request, attachments=tuple(filled))


def _make_parts(attachment: Attachment, files: Mapping[str, bytes], max_side: int) -> tuple[FilePart, ...]:
    data = files.get(attachment.sha256)
    if data is None:
        raise UnreadableError(coded("document_deleted", "It has been deleted."))
    if attachment.is_pdf:
        return (FilePart(formats.PDF, data),)
    images = reader.draw_pages(data, attachment.media_type, range(attachment.page_count), max_side)
    return tuple(FilePart(image.media_type, image.data) for image in images)
