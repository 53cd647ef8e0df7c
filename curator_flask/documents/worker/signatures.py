"""Refuses a file whose first bytes show that it is not what its name says."""

import re

from curator_flask.documents import formats
from curator_flask.documents.formats import UnreadableError
from curator_flask.messages import coded

# How each binary format begins, with its usual ending. A PDF may have up to 1,024 other bytes first.
SIGNATURES = {
    formats.PNG: (re.compile(rb"\x89PNG\r\n"), ".png"),
    formats.JPEG: (re.compile(rb"\xff\xd8\xff"), ".jpg"),
    formats.WEBP: (re.compile(rb"RIFF.{4}WEBP", re.DOTALL), ".webp"),
    formats.TIFF: (re.compile(rb"II[*+]\0|MM\0[*+]"), ".tif"),
    formats.WORD: (re.compile(rb"PK\x03\x04"), ".docx"),
    formats.PDF: (re.compile(rb".{0,1024}?%PDF-\d", re.DOTALL), ".pdf"),
}
# Word keeps an old .doc in a compound file. So it does a .docx with a password, as a stream of this name.
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")

LOCKED = coded("document_locked", "It is protected by a password. Save a copy without one.")


def check(data: bytes, named_type: str) -> None:
    if not data:
        raise UnreadableError(coded("document_empty", "It is empty."))
    if data.startswith(COMPOUND_FILE):
        if ENCRYPTED_STREAM in data:
            raise UnreadableError(LOCKED)
        raise UnreadableError(coded("document_old_word", "It is in an old Office format. Save it as .docx or PDF."))
    found_type = next((media_type for media_type, (start, _) in SIGNATURES.items() if start.match(data)), None)
    if found_type == named_type or (found_type is None and named_type not in SIGNATURES):
        return
    if found_type is None:
        raise UnreadableError(
            coded("document_misnamed", "It is damaged, or is not the kind of file that its name says.")
        )
    ending = SIGNATURES[found_type][1]
    raise UnreadableError(
        coded("document_has_other_type", "It seems to be a %(ending)s file under another name.", ending=ending)
    )
