"""Extracts the text of the documents that have no pages: Word files, emails and plain text."""

import email.policy
import re
from collections.abc import Iterator
from dataclasses import replace
from email import message_from_bytes
from email.message import MIMEPart
from html.parser import HTMLParser
from io import BytesIO
from zipfile import ZipFile

from curator_flask.documents import formats
from curator_flask.documents.formats import Document, UnreadableError
from curator_flask.messages import coded

EMAIL_HEADERS = ("From", "To", "Cc", "Date", "Subject")
WORD_ROOT = re.compile(rb"[^<]*(<\?xml[^>]*>\s*)?<w:[^>]*[^/>]")  # A part's first tag, without its end.
RELATIONS_PREFIX = b' xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"'
BLANK_LINES = re.compile(r"\n\s*\n")


def read(blank: Document, data: bytes, max_unpacked_bytes: int) -> Document:
    if blank.media_type == formats.WORD:
        text = _read_word(data, max_unpacked_bytes)
    elif blank.media_type == formats.EMAIL:
        text = _read_email(data)
    else:
        text = _decode(data)
    if not text.strip():
        raise UnreadableError(coded("document_has_no_text", "It has no text. If it holds pictures, save it as a PDF."))
    return replace(blank, text=text.replace("\r\n", "\n").strip())


def _decode(data: bytes) -> str:
    from curator_flask.system.encodings import detect_encoding  # Here, so that drawing a page need not load it.

    encoding = detect_encoding(data)
    text = data.decode(encoding) if encoding else None
    if text is None or "\0" in text:
        raise UnreadableError(coded("document_not_text", "It is not text in UTF-8, UTF-16 or Windows-1252."))
    return text.removeprefix("\ufeff")


def _read_word(data: bytes, max_unpacked_bytes: int) -> str:
    """Return the headers, body, footers and notes, with tracked insertions and without tracked deletions."""
    from docx2python import docx2python  # Here, so that drawing a page need not load it.

    with ZipFile(BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > max_unpacked_bytes:
            raise UnreadableError(
                coded("document_unpacks_too_large", "When it is unpacked, it is larger than the limit.")
            )
        archive.getinfo("_rels/.rels")  # Any other ZIP would pass for a Word file with no text.
        completed = _declare_relations(archive)
    with docx2python(completed) as content:
        # The library gives every part as tables of rows of cells of paragraphs. Plain paragraphs are one cell.
        blocks = ["\n".join(map(_format_row, table)) for table in content.document]
    # It writes a picture as ----media/image1.png----, perhaps after a description that often names its file.
    text = re.sub(r"----Image alt text---->[^<]*<|----media/[^\s]*?----", "", "\n\n".join(blocks))
    return BLANK_LINES.sub("\n\n", text)


def _declare_relations(archive: ZipFile) -> BytesIO:
    """Return a copy of a Word file in which each part declares the XML prefix `r`.

    docx2python needs it. Word always writes it, but programs that generate letters leave it out where it is unused.
    """
    copy = BytesIO()
    with ZipFile(copy, "w") as completed:
        for name in archive.namelist():
            part = archive.read(name)
            if (root := WORD_ROOT.match(part)) and b"xmlns:r=" not in root[0]:
                part = root[0] + RELATIONS_PREFIX + part[root.end() :]
            completed.writestr(name, part)
    return copy


def _format_row(cells: list[list[str]]) -> str:
    """Write a table's row on one line, so that each value stays beside its heading."""
    if len(cells) == 1:
        return "\n".join(cells[0])
    return " | ".join(" ".join(paragraphs) for paragraphs in cells)


def _read_email(data: bytes) -> str:
    """Return the main headers, the names of the attachments, and the body."""
    message = message_from_bytes(data, policy=email.policy.default)
    lines = [f"{name}: {message[name]}" for name in EMAIL_HEADERS if message[name]]
    if not lines:  # Anything at all parses as an email.
        raise UnreadableError(coded("document_not_email", "It is not an email: it has no sender, date or subject."))
    if names := [name for part in message.walk() if (name := part.get_filename())]:
        lines.append(f"Attachments: {', '.join(names)}")
    body = next(filter(str.strip, _list_bodies(message)), "")
    return "\n".join([*lines, "", body])


def _list_bodies(message: MIMEPart) -> Iterator[str]:
    """Yield the email's plain body, and then the text of its HTML one. Either may be missing or blank."""
    for subtype in ("plain", "html"):
        if part := message.get_body([subtype]):
            text = part.get_content() if part.get_content_charset() else _decode(bytes(part.get_payload(decode=True)))
            yield text if subtype == "plain" else _HtmlText(text).text


class _HtmlText(HTMLParser):
    """The words of an HTML page, with a line for each block and each row of a table."""

    BLOCKS = frozenset(("p", "div", "br", "tr", "li", "table", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote"))
    UNSEEN = frozenset(("script", "style", "title"))

    def __init__(self, html: str) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self._is_unseen = False
        self.feed(html)
        self.close()
        lines = (line.strip(" |") for line in "".join(self._pieces).split("\n"))
        self.text = "\n".join(filter(None, lines))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._is_unseen = tag in self.UNSEEN
        if tag in self.BLOCKS:
            self._pieces.append("\n")
        elif tag in ("td", "th"):
            self._pieces.append(" | ")

    def handle_endtag(self, tag: str) -> None:
        self._is_unseen = False
        if tag in self.BLOCKS:
            self._pieces.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._is_unseen:
            self._pieces.append(re.sub(r"\s+", " ", data))
