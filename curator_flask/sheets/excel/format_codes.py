"""Splits a cell's format code, such as `#,##0.00;(#,##0.00)`, into sections of tokens (ECMA-376, 18.8.31)."""

import operator
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

# One piece of a format code: "quoted text", a character after \, _ or *, a [bracket], a word, a run like yyyy,
# or any other character.
TOKEN = re.compile(r'"[^"]*"?|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
# The tokens that stand for part of the value, such as 0, %, mm or [h]. The others are literal text or settings.
CODE = re.compile(r"general|am/pm|a/p|e[+-]|[ymdhs]+|\[(h+|m+|s+)\]|[0#?.,%/@]")
# Such as [>=1000].
CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)\]")
# Such as [$R$-416]: a currency symbol and a language, either of which may be missing.
CURRENCY_AND_LANGUAGE = re.compile(r"\[\$([^-\]]*)(?:-([^\]]*))?\]")
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "<>": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
}


class Token(NamedTuple):
    """One piece of a format code. `code` is in lower case, and empty for literal text."""

    code: str
    text: str


class Condition(NamedTuple):
    """The numbers that a section is for, as in `[>=1000]`."""

    comparison: str
    bound: float

    def holds_for(self, number: float) -> bool:
        return bool(COMPARISONS[self.comparison](number, self.bound))

    @property
    def is_for_negatives(self) -> bool:
        return self.comparison == "<" and self.bound <= 0


@dataclass
class Section:
    """One of the parts of a format code that semicolons separate."""

    tokens: list[Token] = field(default_factory=list)
    condition: Condition | None = None
    # The tag in `[$-416]` or `[$-pt-BR]`, in lower case.
    language: str = ""

    @property
    def codes(self) -> list[str]:
        return [token.code for token in self.tokens]

    @property
    def is_date(self) -> bool:
        """Whether it shows a date or a time."""
        # Beside digits other than a second's decimals, a letter is text that lacks its quotes, as in US$ 0.00.
        codes = re.sub(r"(?<=s)\]?\.0+", "", "".join(self.codes)).replace("general", "#")
        return bool(re.search("[ymdhs]", codes)) and not re.search("[0#?]", codes)


class SectionChoice(NamedTuple):
    """The section that shows a number, and whether a minus sign must be put before it."""

    section: Section
    needs_sign: bool


GENERAL = Section([Token("general", "General")])


@lru_cache(maxsize=512)
def parse_sections(format_code: str) -> list[Section]:
    sections = [Section()]
    for text in TOKEN.findall(format_code):
        section = sections[-1]
        if text == ";":
            sections.append(Section())
        elif CODE.fullmatch(text.lower()):
            section.tokens.append(Token(text.lower(), text))
        elif condition := CONDITION.fullmatch(text):
            section.condition = Condition(condition[1], float(condition[2]))
        elif tag := CURRENCY_AND_LANGUAGE.fullmatch(text):
            section.tokens.append(Token("", tag[1]))
            section.language = (tag[2] or "").lower()
        elif text[0] not in "[*":  # Those start a colour, or a character repeated to fill the cell.
            section.tokens.append(Token("", _read_literal(text)))
    return sections


def _read_literal(text: str) -> str:
    if text.startswith('"'):
        return text.strip('"')
    if text.startswith("\\"):
        return text[1:]
    if text.startswith("_"):  # A space as wide as the next character.
        return " "
    return text


def choose_section(number: float, format_code: str) -> SectionChoice:
    """Choose the section of a format code that shows this number."""
    # A fourth section, or one with an @, is for text.
    first_three = parse_sections(format_code or "General")[:3]
    sections = [section for section in first_three if "@" not in section.codes] or [GENERAL]
    if any(section.condition for section in sections):
        return _choose_by_condition(number, sections)
    # Without conditions, the sections are for positive numbers, negative numbers and zero.
    if number < 0 and len(sections) > 1:
        return SectionChoice(sections[1], needs_sign=False)
    if number == 0 and len(sections) > 2:
        return SectionChoice(sections[2], needs_sign=False)
    return SectionChoice(sections[0], needs_sign=number < 0)


def _choose_by_condition(number: float, sections: list[Section]) -> SectionChoice:
    for index, section in enumerate(sections):
        condition = section.condition
        if condition is None and index == 1 and len(sections) == 3:
            condition = Condition("<", 0)  # The middle of three sections is still for negative numbers.
        if condition is None:
            return SectionChoice(section, needs_sign=number < 0)
        if condition.holds_for(number):
            return SectionChoice(section, needs_sign=number < 0 and not condition.is_for_negatives)
    return SectionChoice(GENERAL, needs_sign=number < 0)
