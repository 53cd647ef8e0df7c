"""Finds JSON objects and arrays that stand inside other text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from graders.support.json import strict_json
from graders.support.json.strict_json import Container

# A JSON string, without its closing quote.
_STRING = r'"(?:[^"\\\n]|\\.)*+'
# A bracket that is followed by what JSON would have there: `{"key":`, `[1` or `["item",`.
OPENING = re.compile(rf'\{{(?=\s*+{_STRING}"\s*+:)|\[(?=\s*+(?:[\[{{\d-]|{_STRING}"\s*+[,\]]))')
# A bracket, or a whole string, so that brackets inside strings are not counted.
TOKEN = re.compile(rf'[\[\]{{}}]|{_STRING}"?')


class Embedded(NamedTuple):
    """A JSON object or array, and where it stands in the text."""

    start: int
    end: int
    value: Container


def find_all(text: str) -> Iterator[Embedded]:
    """Yield each valid outermost object or array. No stretch of the text is read twice, so the time is linear."""
    end = 0
    while opening := OPENING.search(text, end):
        end = _end_of_brackets(text, opening.start())
        value = strict_json.parse_container(text[opening.start() : end])
        if value is not None:
            yield Embedded(opening.start(), end, value)


def _end_of_brackets(text: str, start: int) -> int:
    """Return the position after the bracket that closes the one at `start`, or the text's end if none does."""
    depth = 0
    for token in TOKEN.finditer(text, start):
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
        if depth == 0:
            return token.end()
    return len(text)
