"""Splits a cell's format code, such as `#,##0.00;(#,##0.00)`, into sections of tokens (ECMA-376, 18.8.31)."""

import operator
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

TOKEN = re.compile(r'"[^"]*"?|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
CODE = re.compile(r"general|am/pm|a/p|e[+-]|[ymdhs]+|\[(h+|m+|s+)\]|[0#?.,%/@]")
CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)\]")
CURRENCY_AND_LANGUAGE = re.compile(r"\[\$([^-\]]*)(?:-([^\]]*))?\]")
COMPARISONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, "<>": operator.ne}
COMPARISONS |= {">": operator.gt, ">=": operator.ge}


class Token(NamedTuple):
    """`code` is in lower case, and empty for literal text."""

    code: str
    text: str


@dataclass
class Section:
    """`language` is the tag in `[$-416]` or `[$-pt-BR]`, in lower case."""

    tokens: list[Token] = field(default_factory=list)
    condition: tuple[str, float] | None = None
    language: str = ""

    @property
    def codes(self) -> list[str]:
        return [token.code for token in self.tokens]

    @property
    def is_date(self) -> bool:
        """Beside digits other than a second's decimals, a letter is text that lacks its quotes, as in US$ 0.00."""
        codes = re.sub(r"(?<=s)\]?\.0+", "", "".join(self.codes)).replace("general", "#")
        return bool(re.search("[ymdhs]", codes)) and not re.search("[0#?]", codes)


GENERAL = Section([Token("general", "General")])


@lru_cache(maxsize=512)
def sections(format_code: str) -> list[Section]:
    found = [Section()]
    for text in TOKEN.findall(format_code):
        section = found[-1]
        if text == ";":
            found.append(Section())
        elif CODE.fullmatch(text.lower()):
            section.tokens.append(Token(text.lower(), text))
        elif condition := CONDITION.fullmatch(text):
            section.condition = condition[1], float(condition[2])
        elif tag := CURRENCY_AND_LANGUAGE.fullmatch(text):
            section.tokens.append(Token("", tag[1]))
            section.language = (tag[2] or "").lower()
        elif text[0] not in "[*":  # A colour, or a character repeated to fill the cell.
            section.tokens.append(Token("", {'"': text.strip('"'), "\\": text[1:], "_": " "}.get(text[0], text)))
    return found


def section_for(number: float, format_code: str) -> tuple[Section, bool]:
    """The section that shows this number, and whether a minus sign must be put before it."""
    choices = [section for section in sections(format_code or "General")[:3] if "@" not in section.codes] or [GENERAL]
    if not any(section.condition for section in choices):
        index = 1 if number < 0 and len(choices) > 1 else 2 if number == 0 and len(choices) > 2 else 0
        return choices[index], number < 0 and index == 0
    for index, section in enumerate(choices):
        condition = section.condition or (("<", 0) if index == 1 and len(choices) == 3 else None)
        if condition is None or COMPARISONS[condition[0]](number, condition[1]):
            is_for_negatives = condition is not None and condition[0] == "<" and condition[1] <= 0
            return section, number < 0 and not is_for_negatives
    return GENERAL, number < 0
