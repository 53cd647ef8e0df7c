"""How the demo models extract fields: by looking in the document for a cue, and taking what follows it.

Fields are lines such as `- valor: valor da causa, total`, in a step that asks for them as JSON.
"""

import re
from collections.abc import Callable, Iterator, Mapping

# Given a field's cues and the document, it returns the value or None.
FindValue = Callable[[list[str], str], str | None]


def _find_values(cue: str, document: str, starts_its_line: bool = False) -> Iterator[str]:
    """Yield the rest of each line that has the cue, with a colon or a table's bar after it."""
    start = "^" if starts_its_line else r"\b"
    for match in re.finditer(rf"{start}{re.escape(cue)}(?::| \|) *(\S.*)", document, re.IGNORECASE | re.MULTILINE):
        yield match[1].strip()


def by_first_cue(cues: list[str], document: str) -> str | None:
    """Take the first mention of the first cue."""
    return next(_find_values(cues[0], document), None)


def by_any_cue(cues: list[str], document: str) -> str | None:
    """Take the first mention of the first cue that has one."""
    return next((value for cue in cues for value in _find_values(cue, document)), None)


def by_heading(cues: list[str], document: str) -> str | None:
    """Prefer a cue that starts its line, as a form's heading does."""
    headed = (value for cue in cues for value in _find_values(cue, document, starts_its_line=True))
    return next(headed, None) or by_any_cue(cues, document)


def extract(find_value: FindValue, cues_by_field: Mapping[str, list[str]], document: str) -> dict[str, str | None]:
    return {name: find_value(cues, document) for name, cues in cues_by_field.items()}
