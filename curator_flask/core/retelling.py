"""Translates text that was stored in English, by recognising the phrases that it was made from.

A result is read by people of either language, and by scripts, so it cannot be stored in one reader's words.
"""

import re
from collections.abc import Mapping

PLACEHOLDER = re.compile(r"%\((\w+)\)[sg]")
IN_ONE_SENTENCE = r"(?:(?!\. ).)+?"
SHAPES = {"path": rf"\$(?:{IN_ONE_SENTENCE})??", "tool": r"\S+", "text": ".*", "cause": ".*", "fault": ".+?"}
MUST_BE_PHRASES = ("fault", "kind")
FIGURES, DECIMAL_POINT = ("count", "found", "wanted"), re.compile(r"(?<=\d)\.(?=\d)")
LONGEST = 2100


class Reteller:
    def __init__(self, translations: Mapping[str, str], decimal_mark: str) -> None:
        self._decimal_mark = decimal_mark
        most_words_first = sorted(translations, key=lambda english: -len(PLACEHOLDER.sub("", english)))
        self._phrases = [(_pattern(english), translations[english]) for english in most_words_first]

    def retell(self, text: str) -> str:
        """All of it or none, so that someone's own words are never half translated."""
        return (len(text) <= LONGEST and self._whole(text)) or text

    def _whole(self, text: str) -> str | None:
        told, rest = self._opening(text)
        return None if rest else " ".join(told)

    def _opening(self, text: str) -> tuple[list[str], str]:
        """The phrases that it opens with, translated, and what follows them."""
        told = []
        while found := self._first(text):
            told.append(found[0])
            text = text[found[1] :]
        return told, text

    def _first(self, text: str) -> tuple[str, int] | None:
        for pattern, translation in self._phrases:
            if found := pattern.match(text):
                values = {name: self._value(name, value) for name, value in found.groupdict().items()}
                if None not in values.values():
                    return PLACEHOLDER.sub(r"%(\1)s", translation) % values, found.end()
        return None

    def _value(self, name: str, text: str) -> str | None:
        if name == "cause":
            told, rest = self._opening(text)
            return " ".join(filter(None, [*told, rest]))
        if name in FIGURES:
            return DECIMAL_POINT.sub(self._decimal_mark, text)
        return self._whole(text) if name in MUST_BE_PHRASES else text


def _pattern(english: str) -> re.Pattern[str]:
    """A sentence may be followed by another. Part of one must be all that there is."""
    parts = PLACEHOLDER.split(english)
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = (f"(?P<{name}>{SHAPES.get(name, IN_ONE_SENTENCE)})" for name in parts[1::2])
    return re.compile("".join(parts) + (r"(?: |\Z)" if english.endswith(".") else r"\Z"), re.DOTALL)
