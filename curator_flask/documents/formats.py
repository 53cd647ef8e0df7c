"""The kinds of file that can be documents, and what is known of a document once it has been read."""

from dataclasses import dataclass
from pathlib import PurePosixPath

PDF = "application/pdf"
PNG = "image/png"
JPEG = "image/jpeg"
WEBP = "image/webp"
TIFF = "image/tiff"
WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
PLAIN_TEXT = "text/plain"
EMAIL = "message/rfc822"

MEDIA_TYPE_BY_ENDING = {
    ".pdf": PDF,
    ".png": PNG,
    ".jpg": JPEG,
    ".jpeg": JPEG,
    ".webp": WEBP,
    ".tif": TIFF,
    ".tiff": TIFF,
    ".docx": WORD,
    ".txt": PLAIN_TEXT,
    ".md": PLAIN_TEXT,
    ".eml": EMAIL,
}


def find_media_type(file_name: str) -> str | None:
    """Return the media type that a file's name promises, or None if no document has such a name."""
    return MEDIA_TYPE_BY_ENDING.get(PurePosixPath(file_name).suffix.lower())


@dataclass(frozen=True, kw_only=True)
class Document:
    """What reading a file found. It does not hold the file's bytes, nor its name, which belongs to a case."""

    sha256: str
    media_type: str
    size: int  # In bytes.
    text: str = ""
    # A PDF or a picture has pages. Any other document is only text.
    page_count: int = 0
    # The pages whose content is not in `text`. Every page of a picture is one.
    scanned_pages: int = 0
    # The area of all its pages as images, which is what a provider charges for.
    pixels: int = 0

    @property
    def is_scan(self) -> bool:
        return self.scanned_pages > 0


class UnreadableError(Exception):
    """A file cannot be used as a document. The message is a coded one, which does not name the file."""
