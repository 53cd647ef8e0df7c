"""Writes simple PDFs by hand, for the benchmarks and the tests."""

import zlib
from collections.abc import Sequence

FONT = b"/Font << /F1 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >> >>"


def stream(data: bytes, keys: bytes = b"") -> bytes:
    return b"<< %s /Length %d >>\nstream\n%s\nendstream" % (keys, len(data), data)


def assemble(objects: Sequence[bytes], trailer: bytes = b"") -> bytes:
    """Return a PDF of these objects, which are numbered from 1. The first is its catalogue."""
    data = b"%PDF-1.7\n"
    offsets = []
    for number, body in enumerate(objects, 1):
        offsets.append(len(data))
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    table = b"".join(b"%010d 00000 n \n" % offset for offset in offsets)
    ending = b"trailer\n<< /Size %d /Root 1 0 R %s >>\nstartxref\n%d\n%%%%EOF\n" % (
        len(objects) + 1,
        trailer,
        len(data),
    )
    return data + b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1) + table + ending


def text_at(text: str, top: int = 740) -> bytes:
    """Return the commands that write these lines down a page."""
    lines = (line.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)") for line in text.split("\n"))
    shown = b" ".join(b"(%s) Tj T*" % line.encode("cp1252") for line in lines)
    return b"BT /F1 12 Tf 18 TL 80 %d Td %s ET" % (top, shown)


SCANNED = b"q 595 0 0 842 0 0 cm /Scan Do Q "  # The commands that cover a page with a picture.


def pdf(*pages: str | bytes, size: tuple[int, int] = (595, 842), unused: bytes = b"") -> bytes:
    """Return a PDF. Each page is its text, or else its commands as bytes. `unused` only takes up room."""
    kids = b" ".join(b"%d 0 R" % (4 + 2 * index) for index in range(len(pages)))
    scan_keys = b"/Subtype /Image /Width 8 /Height 8 /ColorSpace /DeviceGray /BitsPerComponent 8 /Filter /FlateDecode"
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [%s] /Count %d >>" % (kids, len(pages)),
        stream(zlib.compress(bytes(range(128, 256, 2))), scan_keys),
    ]
    for page in pages:
        resources = b"/Resources << %s /XObject << /Scan 3 0 R >> >>" % FONT
        box = b"/MediaBox [0 0 %d %d]" % size
        objects.append(b"<< /Type /Page /Parent 2 0 R %s %s /Contents %d 0 R >>" % (box, resources, len(objects) + 2))
        objects.append(stream(page if isinstance(page, bytes) else text_at(page)))
    return assemble([*objects, stream(unused)])
