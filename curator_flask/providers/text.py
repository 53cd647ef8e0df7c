"""Makes text from outside fit for a database and a terminal."""

import re

from curator_flask.messages import edited

# PostgreSQL cannot hold NUL, and UTF-8 cannot hold half of a surrogate pair.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def storable(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", text)


def first_unstorable(text: str) -> str | None:
    """Many times quicker than searching with the pattern."""
    try:
        text.encode()
    except UnicodeEncodeError as problem:
        return text[problem.start]
    return "\x00" if "\x00" in text else None


def one_line(text: str, limit: int = 400) -> str:
    """Make a text short, and free of anything that a terminal would obey. A message keeps its code."""

    def shorten(whole: str) -> str:
        whole = whole.strip()
        line = " ".join(storable(CONTROLS.sub(" ", whole[:limit])).split())
        return line if len(whole) <= limit else f"{line}…"

    return edited(text, shorten)
