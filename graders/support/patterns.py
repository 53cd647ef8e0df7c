"""Users' regular expressions, with bounds on their size and their running time."""

import re
import time
import unicodedata
from functools import lru_cache
from typing import Any

import regex

from curator_flask.messages import coded, figure
from graders.support.text import PLAIN_DASHES, PLAIN_TYPOGRAPHY, plain_typography

TIMEOUT_S = 2.0
LONGEST, LARGEST_UNROLLED = 2000, 20_000
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{(\d+)(?:,\d*)?\}|.", re.DOTALL)
# Only inside a word. A pattern such as `—` or `[“”]` is looking for that very character.
_TYPESET_IN_A_WORD = re.compile(r"(?<=[\w}])[’\u2010\u2011](?=[\w\\])")


class PatternError(ValueError):
    """Its message ends a sentence that begins with the pattern's name."""


class Pattern:
    def __init__(self, written: str, ignore_case: bool = False) -> None:
        self._written = unicodedata.normalize("NFC", written)
        self._ignore_case = ignore_case
        self._compiled = _compile(self._written, ignore_case)
        self.groups: int = self._compiled.groups

    def is_found_in(self, text: str) -> bool:
        return self._search(unicodedata.normalize("NFC", text), 0, TIMEOUT_S) is not None

    def is_found_in_any_typography(self, text: str) -> bool:
        """Search the text as it is, and then with plain hyphens, quotes and spaces."""
        if self.is_found_in(text):
            return True
        plain_text = plain_typography(text)
        plain_pattern = _TYPESET_IN_A_WORD.sub(lambda found: plain_typography(found[0]), self._written)
        if plain_text == text and plain_pattern == self._written:
            return False
        return Pattern(plain_pattern, self._ignore_case).is_found_in(plain_text)

    def last_group(self, text: str) -> str | None:
        """Return the first group of the last match. Where the pattern has alternatives, the first that took part."""
        text = unicodedata.normalize("NFC", text)
        deadline = time.monotonic() + TIMEOUT_S
        # Plain dashes come first, or `(-?\d+)` would take 5 from −5.
        forms = [text.translate(PLAIN_DASHES), text, text.translate(PLAIN_TYPOGRAPHY)]
        if self._written != self._written.translate(PLAIN_DASHES):
            forms.insert(0, text)
        for form in dict.fromkeys(forms):
            last = self._last_match(form, deadline)
            for group in range(1, self.groups + 1):
                if last and last[group] is not None:
                    return text[last.start(group) : last.end(group)]
        return None

    def _last_match(self, text: str, deadline: float) -> Any:
        last = None
        start = 0
        while start <= len(text) and (found := self._search(text, start, deadline - time.monotonic())):
            # An empty match at the end of a real one, as `(.*)` gives, is not what anyone means by the last.
            last = last if last and not found[0] else found
            start = found.end() + (not found[0])
        return last

    def _search(self, text: str, start: int, seconds: float) -> Any:
        try:
            if seconds > 0:
                return self._compiled.search(text, start, concurrent=True, timeout=seconds)
        except TimeoutError:
            pass
        raise PatternError(coded("pattern_timed_out", "took more than %(count)s seconds", count=figure(TIMEOUT_S)))


@lru_cache(maxsize=256)
def _compile(written: str, ignore_case: bool) -> Any:
    if len(written) > LONGEST:
        raise PatternError(coded("pattern_too_long", "is longer than %(count)s characters", count=LONGEST))
    if _unrolled_size(written) > LARGEST_UNROLLED:
        raise PatternError(coded("pattern_repeats_too_often", "repeats too many times"))
    try:
        return regex.compile(written, regex.IGNORECASE if ignore_case else 0)
    except Exception as problem:  # Besides its own error, its parser lets several built-in ones through.
        raise PatternError(coded("pattern_malformed", "is no regular expression: %(text)s", text=problem)) from None


def _unrolled_size(written: str) -> int:
    """Compiling copies what is repeated, and no time-out covers that: `a{10000000}` takes many seconds."""
    groups: list[list[int]] = [[]]
    for token in _TOKEN.finditer(re.sub(r"(?<=[{,\d])\s+", "", written)):
        if token[0] == "(":
            groups.append([])
        elif token[0] == ")" and groups[1:]:
            inside = groups.pop()
            groups[-1].append(sum(inside))
        elif token[1] and groups[-1]:
            groups[-1][-1] *= max(1, int(token[1][:9]))
        elif not token[0].isspace():
            groups[-1].append(1)
    return sum(map(sum, groups))
