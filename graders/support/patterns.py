"""Runs users' regular expressions, with limits on their size and their running time."""

import re
import time
import unicodedata
from functools import lru_cache
from typing import Any

import regex

from curator_flask.messages import coded, figure
from graders.support.text import PLAIN_DASHES, PLAIN_TYPOGRAPHY, plain_typography

TIMEOUT_S = 2.0
MAX_PATTERN_CHARACTERS = 2000
MAX_UNROLLED_SIZE = 20_000
# One piece of a pattern: an escape, a character class, a count such as {3,5} (group 1 is the 3), or a character.
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{(\d+)(?:,\d*)?\}|.", re.DOTALL)
# A curly apostrophe or a typeset hyphen, but only inside a word.
# A pattern such as `—` or `[“”]` is looking for that very character.
_TYPESET_IN_A_WORD = re.compile(r"(?<=[\w}])[’\u2010\u2011](?=[\w\\])")

# What is wrong, by the opening of the message that the parser gives.
SYNTAX_FAULTS = {
    "missing )": coded("pattern_open_group", 'a "(" has no ")" after it'),
    "unbalanced parenthesis": coded("pattern_stray_parenthesis", 'a ")" has no "(" before it'),
    "unterminated character set": coded("pattern_open_set", 'a "[" has no "]" after it'),
    "nothing to repeat": coded("pattern_repeats_nothing", 'a "*", "+" or "?" has nothing before it to repeat'),
    "multiple repeat": coded("pattern_repeats_twice", 'two signs such as "*" or "+" follow each other'),
    "bad escape": coded("pattern_lone_backslash", "a backslash (\\) is not followed by a known code"),
    "bad character range": coded("pattern_range_backwards", "a range is backwards, as in [z-a]"),
    "min repeat greater": coded("pattern_count_backwards", "a count is backwards, as in {5,2}"),
}


class PatternError(ValueError):
    """A pattern is unusable, or ran out of time. The message ends a sentence that begins by naming the pattern."""


class Pattern:
    """A user's regular expression. Compiling it and searching with it may raise PatternError."""

    def __init__(self, source: str, ignore_case: bool = False) -> None:
        self._source = unicodedata.normalize("NFC", source)
        self._ignore_case = ignore_case
        self._compiled = _compile(self._source, ignore_case)
        self.groups: int = self._compiled.groups

    def is_found_in(self, text: str) -> bool:
        return self._search(unicodedata.normalize("NFC", text), 0, TIMEOUT_S) is not None

    def is_found_in_any_typography(self, text: str) -> bool:
        """Search the text as it is, and then with plain hyphens, quotes and spaces."""
        if self.is_found_in(text):
            return True
        plain_text = plain_typography(text)
        plain_pattern = _TYPESET_IN_A_WORD.sub(lambda match: plain_typography(match[0]), self._source)
        if plain_text == text and plain_pattern == self._source:
            return False
        return Pattern(plain_pattern, self._ignore_case).is_found_in(plain_text)

    def find_last_group(self, text: str) -> str | None:
        """Return the first group of the last match. Where the pattern has alternatives, the first that took part."""
        text = unicodedata.normalize("NFC", text)
        deadline = time.monotonic() + TIMEOUT_S
        # Plain dashes come first, or `(-?\d+)` would take 5 from −5.
        forms = [text.translate(PLAIN_DASHES), text, text.translate(PLAIN_TYPOGRAPHY)]
        if self._source != self._source.translate(PLAIN_DASHES):
            forms.insert(0, text)  # The pattern itself asks for a typeset dash.
        for form in dict.fromkeys(forms):
            match = self._last_match(form, deadline)
            if match is None:
                continue
            for group in range(1, self.groups + 1):
                if match[group] is not None:
                    # Every form has its characters in the same positions as the text.
                    return text[match.start(group) : match.end(group)]
        return None

    def _last_match(self, text: str, deadline: float) -> Any:
        last_match = None
        start = 0
        while start <= len(text):
            match = self._search(text, start, deadline - time.monotonic())
            if match is None:
                break
            is_empty = not match[0]
            # An empty match at the end of a real one, as `(.*)` gives, is not what anyone means by the last.
            if last_match is None or not is_empty:
                last_match = match
            start = match.end() + 1 if is_empty else match.end()
        return last_match

    def _search(self, text: str, start: int, timeout_s: float) -> Any:
        """Return the first match from `start` on, or None. Raise PatternError when the time is up."""
        try:
            if timeout_s > 0:
                return self._compiled.search(text, start, concurrent=True, timeout=timeout_s)
        except TimeoutError:
            pass
        raise PatternError(coded("pattern_timed_out", "took more than %(count)s seconds", count=figure(TIMEOUT_S)))


@lru_cache(maxsize=256)
def _compile(source: str, ignore_case: bool) -> Any:
    if len(source) > MAX_PATTERN_CHARACTERS:
        raise PatternError(
            coded("pattern_too_long", "is longer than %(count)s characters", count=MAX_PATTERN_CHARACTERS)
        )
    if _unrolled_size(source) > MAX_UNROLLED_SIZE:
        raise PatternError(coded("pattern_repeats_too_often", "repeats too many times"))
    try:
        return regex.compile(source, regex.IGNORECASE if ignore_case else 0)
    except Exception as problem:  # Besides its own error, its parser lets several built-in ones through.
        fault = _describe_fault(problem)
        raise PatternError(
            coded("pattern_malformed", "is not a valid regular expression: %(text)s", text=fault)
        ) from None


def _describe_fault(problem: Exception) -> str:
    """Say in our own words what the parser refused, since its message is in English and for programmers."""
    for opening, fault in SYNTAX_FAULTS.items():
        if str(problem).startswith(opening):
            return fault
    position = getattr(problem, "pos", None)
    if position is None:
        return coded("pattern_unreadable", "its symbols cannot be used together")
    return coded("pattern_unreadable_at", "there is a mistake near character %(number)s", number=max(position, 1))


def _unrolled_size(source: str) -> int:
    """Estimate how many items the pattern has once each counted repeat is written out.

    Compiling copies what is repeated, and no timeout covers that: `a{10000000}` takes many seconds.
    """
    # For the whole pattern and each group that is still open, the sizes of its items so far.
    groups: list[list[int]] = [[]]
    for token in _TOKEN.finditer(re.sub(r"(?<=[{,\d])\s+", "", source)):
        if token[0] == "(":
            groups.append([])
        elif token[0] == ")" and len(groups) > 1:
            closed_group = groups.pop()
            groups[-1].append(sum(closed_group))
        elif token[1] and groups[-1]:
            groups[-1][-1] *= max(1, int(token[1][:9]))
        elif not token[0].isspace():
            groups[-1].append(1)
    return sum(map(sum, groups))
