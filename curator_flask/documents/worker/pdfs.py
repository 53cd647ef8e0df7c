"""Reads a PDF's text, tells which of its pages are scans, and draws its pages."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace

import pypdfium2
from pypdfium2 import raw as pdfium

from curator_flask.documents.formats import Document, UnreadableError
from curator_flask.documents.worker import pictures, signatures
from curator_flask.documents.worker.requests import PageImage, Render
from curator_flask.messages import coded

# A PDF measures in points, of which an inch has 72. Small print can be read at 150 dots to the inch.
PIXELS_PER_POINT = 150 / 72
# The share of a page, on each side, in which courts and scanners stamp their own text.
MARGIN = 0.12
# The share of a page that images must cover for it to be taken as a scan with such a stamp.
MIN_SCANNED_SHARE = 0.4
LOCKED_CODES = (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY)


def read(blank: Document, data: bytes) -> Document:
    # PDFium would mend a file that was cut short, and show its missing pages as blank.
    if data.rfind(b"%%EOF") <= data.rfind(b"endobj"):
        raise UnreadableError(coded("document_cut_short", "It is damaged: its end is missing. Get a complete copy."))
    page_texts = []
    scanned_pages = 0
    pixels = 0
    with closing(_open(data)) as pdf:
        for index in range(len(pdf)):
            with closing(pdf[index]) as page:
                text_page = page.get_textpage()
                text = "\n".join([text_page.get_text_bounded(), *_list_form_values(pdf, page)]).strip()
                if not text or _is_stamped_scan(page, text_page):
                    scanned_pages += 1
                page_texts.append(text)
                width, height = page.get_size()
                pixels += min(round(width * height * PIXELS_PER_POINT**2), pictures.MAX_PIXELS)
    # PDFium puts the character U+0002 in place of a hyphen that ends a line.
    text = "\n\n".join(page_texts).replace("\r\n", "\n").replace("\x02", "-").strip()
    return replace(blank, text=text, page_count=len(page_texts), scanned_pages=scanned_pages, pixels=pixels)


def render(request: Render) -> Iterator[PageImage]:
    with closing(_open(request.data)) as pdf:
        for index in request.pages:
            with closing(pdf[index]) as page:
                width, height = (side * PIXELS_PER_POINT for side in page.get_size())
                scale = PIXELS_PER_POINT * pictures.scale_to_fit(width, height, request.max_side)
                yield pictures.to_jpeg(page.render(scale=scale).to_pil())


def _open(data: bytes) -> pypdfium2.PdfDocument:
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as problem:
        if problem.err_code in LOCKED_CODES:
            raise UnreadableError(signatures.LOCKED) from None
        raise
    pdf.init_forms()  # Without this, what was typed into a form is not drawn.
    return pdf


def _is_stamped_scan(page: pypdfium2.PdfPage, text_page: pypdfium2.PdfTextPage) -> bool:
    """Return whether the page is a picture whose only text is in its margins, such as a note of who signed it."""
    left, bottom, right, top = page.get_bbox()
    across = MARGIN * (right - left)
    down = MARGIN * (top - bottom)
    if text_page.get_text_bounded(left + across, bottom + down, right - across, top - down).strip():
        return False
    image_area = sum(_measure_area(image) for image in page.get_objects(filter=[pdfium.FPDF_PAGEOBJ_IMAGE]))
    return bool(image_area >= MIN_SCANNED_SHARE * (right - left) * (top - bottom))


def _measure_area(image: pypdfium2.PdfObject) -> float:
    """Return the area that an image covers on its page, through any groups that it is nested in."""
    area = 1.0
    part = image
    while part is not None:
        matrix = part.get_matrix()
        area *= abs(matrix.a * matrix.d - matrix.b * matrix.c)
        part = part.container
    return area


def _list_form_values(pdf: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> list[str]:
    """Return a line for each field of a form that was filled in. The page's own text leaves those out."""
    if not pdf.formenv:
        return []
    lines = []
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        value = _read_string(pdfium.FPDFAnnot_GetFormFieldValue, pdf.formenv, annotation)
        if value not in ("", "Off"):  # "Off" is a box that is not ticked.
            lines.append(f"{_read_string(pdfium.FPDFAnnot_GetFormFieldName, pdf.formenv, annotation)}: {value}")
        pdfium.FPDFPage_CloseAnnot(annotation)
    return list(dict.fromkeys(lines))  # Each of a group of radio buttons gives the group's value.


def _read_string(function: Callable[..., int], *arguments: object) -> str:
    """Call one of PDFium's functions that fill a buffer with UTF-16: first for its length, and then for the text."""
    length = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(length)
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), length)
    return buffer.raw.decode("utf-16-le", errors="replace").rstrip("\0")
