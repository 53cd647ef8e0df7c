"""Detects the encoding of a text file."""

import chardet

# Among all encodings, chardet misreads some Windows-1252 files as those of other alphabets.
DETECTED_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def detect_encoding(raw: bytes) -> str | None:
    return chardet.detect(raw, max_bytes=len(raw), include_encodings=DETECTED_ENCODINGS)["encoding"]
