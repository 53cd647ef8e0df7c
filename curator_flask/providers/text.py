"""Makes text from outside fit for a database and a terminal."""

import re

from curator_flask.messages import edited

# PostgreSQL cannot hold NUL, and UTF-8 cannot hold half of a surrogate pair.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# Control characters, Unicode's line and paragraph separators, and the marks that change the direction of text.
CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def make_storable(text: str) -> str:
    """Replace each character that a database cannot hold with Unicode's replacement character."""
    return UNSTORABLE.sub("\ufffd", text)


def first_unstorable(text: str) -> str | None:
    """Return a character of the text that a database cannot hold, or None if it has none."""
    try:
        text.encode()  # This is many times quicker than searching with UNSTORABLE.
    except UnicodeEncodeError as error:
        return text[error.start]
    return "\x00" if "\x00" in text else None


def one_line(text: str, limit: int = 400) -> str:
    """Make a text short, and free of anything that a terminal would obey. A message keeps its code."""

    def shorten(full_text: str) -> str:
        full_text = full_text.strip()
        printable = make_storable(CONTROLS.sub(" ", full_text[:limit]))
        line = " ".join(printable.split())
        return line if len(full_text) <= limit else f"{line}…"

    return edited(text, shorten)
