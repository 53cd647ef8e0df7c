"""Finds words in a text, and says whether anything next to them changes what they mean."""

import re
import unicodedata
from collections.abc import Iterator
from enum import IntEnum

from graders.support import text

UNDERSCORED = re.compile(r"(?<!\w)_{1,2}(?=[^\W_])|(?<=[^\W_])_{1,2}(?!\w)")
# Normalising would make a plain space of one that binds thousands, so a NUL stands in for it.
BINDING_SPACE = re.compile(r"(?<=\d)[\xa0\u2007\u2009\u202f](?=\d{3}(?!\d))")
_DAY, _MARK = r"(?:[0-2]?\d|3[01])", "[-/]"
_MONTH = (
    r"(?:jan(?:uary|eiro)?|feb(?:ruary)?|fev(?:ereiro)?|mar(?:ch|[cç]o)?|a[pb]r(?:il)?|may|maio?|ju[nl](?:[ey]|ho)?"
    r"|aug(?:ust)?|ago(?:sto)?|sep(?:t|tember)?|oct(?:ober)?|out(?:ubro)?|(?:nov|dec)(?:ember)?|(?:set|nov|dez)(?:embro)?)"
)
# What has several numbers in it, yet may be one value.
COMPOUND = re.compile(
    rf"(?<!\d)(?:(?P<moment>\d{{4}}{_MARK}{_DAY}{_MARK}{_DAY}|{_DAY}{_MARK}(?:{_DAY}|{_MONTH}){_MARK}\d\d(?:\d\d)?"
    r"|[0-2]?\d(?::[0-5]\d){1,2})"
    r"|(?<!\d[.,])(?:(?P<bound>[1-9]\d{0,2}(?:\x00\d{3})++)|(?<!\w)(?P<spaced>[1-9]\d{0,2}(?: \d{3}(?!\w))++))"
    rf"|\d++(?:[/:]\d++)++|{_DAY}(?:[oº°]|st|nd|rd|th)? (?:de |of )?{_MONTH}\b(?:\.?,? (?:de )?\d{{4}})?"
    rf"|\b{_MONTH}\.? (?:{_DAY}(?:st|nd|rd|th)?(?:,? \d{{4}})?|(?:de )?\d{{4}}))(?!\d)"
)
SPACE_IN_AN_AMOUNT = re.compile(r"(?<=[$€£]) (?=-?\d)|(?<=\d) (?=%)")
CURRENCY = r"(?:r\$|us\$|[$€£]|(?:brl|usd|eur|gbp) ?)"
AMOUNT = re.compile(rf"{CURRENCY}?\d")
# 5 is not in 5.5, 1,500, -5, -R$ 5 or 5 million. It is in 5,00.
NUMBER_BEGAN = re.compile(r"(?:\d[.,]|(?<![\w.])\.)\Z")
MINUS_BEFORE = re.compile(rf"(?:(?<![\w.%])-|\b(?:minus|negative|(?<!pelo )(?<!ao )(?<!ou )menos) ){CURRENCY}?\Z")
NUMBER_GOES_ON = re.compile(
    r"[.,](?!00?(?![.,]?\d))\d|(?:[.,]00?)?(?:[%‰]| (?:mil|mi|bi|bn|k|(?:mi|bi|tri)lh(?:[aã]o|[oõ]es)|hundred|thousand"
    r"|(?:m|b|tr)illions?|per ?cent|por cento|negativ[oa]s?)\b)"
)
NEGATED_BEFORE = re.compile(
    r"(?:\b(?:non|n[aã]o|not|no|un|in|anti|ex|vice|semi|sub|quasi|pseudo)-|\bnon "
    r"|(?:\b(?:not|never|n[aã]o(?: é| foi| est[aá])?)|n't) "
    r"(?:(?:an?|uma?|be|been|yet|quite|very|at all|(?!only|merely|simply|somente)\w+(?:ly|mente)) ){0,3})\Z"
)
# A negation a few words earlier in the clause may be about these words, or about something else.
QUALIFIED_BEFORE = re.compile(
    r"(?:\b(?:not|never|cannot|n[aã]o|nunca|partly|partially|parcialmente|hardly|no longer)|n't) "
    r"(?:(?!(?:only|but|and|apenas|só|mas|e) )\w+ ){0,3}\Z"
)
MONEY = re.compile(rf"{CURRENCY}\d|\d[.,]\d\d\Z")
# An accountant's parentheses, and a dash with a space after it, may be a minus sign or only punctuation.
PARENTHESIS_BEFORE = re.compile(rf"(?:{CURRENCY} ?)?\({CURRENCY}?\Z")
PARENTHESIS_AFTER = re.compile(r"(?:[.,]00?)?\)")
SPACED_DASH_BEFORE = re.compile(rf"(?:(?<=[^\d\s] )|(?<=[:=]))- {CURRENCY}?\Z")
# Where a value is due, there is nothing for punctuation to set apart.
VALUE_IS_DUE = re.compile(r"(?:\A|[\n:=|]|\b(?:is|was|of|é|de|foi)) ?\Z")
NEGATED_AFTER = re.compile(r"-(?:free|less)\b")
# As in the grade A+, the blood type O- and the debit 50,00-.
SIGN_AFTER = re.compile(r"[-+](?![\w$€£])")
LOOK_BEHIND = 48


class Fit(IntEnum):
    """How well the words stand in the text, from worst to best."""

    NONE = 0
    NEGATED = 1
    INSIDE = 2
    DASHED = 3
    DOUBTFUL = 4
    QUALIFIED = 5
    WHOLE = 6


def searchable(written: str) -> str:
    """Normalise a text, and drop Markdown's emphasis and escapes."""
    bare = text.without_markdown_escapes(UNDERSCORED.sub("", written.replace("**", "")))
    return SPACE_IN_AN_AMOUNT.sub("", text.normalise(BINDING_SPACE.sub("\0", bare)))


def best_fit(reference: str, lines: str) -> Fit:
    best = Fit.NONE
    for _start, fit in occurrences(reference, lines):
        best = max(best, fit)
        if best is Fit.WHOLE:
            break
    return best


def occurrences(reference: str, lines: str) -> Iterator[tuple[int, Fit]]:
    """Yield where the reference starts in the text, each time, and its fit there. Both must be `searchable`."""
    words, answer = (each.replace("\n", " ").replace("\0", " ") for each in (reference, lines))
    start = answer.find(words) if words else -1
    if start < 0:
        return
    edges = [offset for offset, edge in ((0, words[0]), (len(words), words[-1])) if edge.isdecimal()]
    cuts = _cuts(words, lines) if edges else b""
    while start >= 0:
        before = lines[max(0, start - LOOK_BEHIND) : start]
        after = answer[start + len(words) : start + len(words) + LOOK_BEHIND]
        yield start, Fit(min([_fit_between(before, words, after), *(cuts[start + offset] for offset in edges)]))
        start = answer.find(words, start + 1)


def _fit_between(before: str, words: str, after: str) -> Fit:
    if before and _is_in_a_word(before[-1]) and _joins_what_precedes(before, words):
        return Fit.NONE
    if after and _is_in_a_word(words[-1]) and _is_in_a_word(after[0]):
        return Fit.NONE
    if words[-1].isdecimal() and NUMBER_GOES_ON.match(after):
        return Fit.NONE
    if (len(words) <= 2 or words[-1].isdecimal()) and words[-1].isalnum() and SIGN_AFTER.match(after):
        return Fit.NONE
    if words[0].isdecimal() and NUMBER_BEGAN.search(before):
        return Fit.NONE
    if AMOUNT.match(words) and (minus := MINUS_BEFORE.search(before)):
        opens_a_line = minus[0].startswith("-") and before[: minus.start()][-1:] in ("", "\n")
        return Fit.DASHED if opens_a_line else Fit.NONE
    if NEGATED_BEFORE.search(before) or NEGATED_AFTER.match(after):
        return Fit.NEGATED
    if AMOUNT.match(words):
        return _fit_of_amount(before, words, after)
    return Fit.QUALIFIED if QUALIFIED_BEFORE.search(before) else Fit.WHOLE


def _fit_of_amount(before: str, words: str, after: str) -> Fit:
    """Return the fit of an amount, which is less than whole where its punctuation may make it negative."""
    dash = SPACED_DASH_BEFORE.search(before)
    mark = dash or (PARENTHESIS_AFTER.match(after) and PARENTHESIS_BEFORE.search(before))
    if not mark:
        return Fit.WHOLE
    is_money = bool(MONEY.search(words) or re.search(CURRENCY, mark[0]))
    if (dash or is_money) and VALUE_IS_DUE.search(before[: mark.start()]):
        return Fit.DASHED
    return Fit.QUALIFIED if is_money else Fit.WHOLE


def _joins_what_precedes(before: str, words: str) -> bool:
    """Whether the words go on from the letter or digit before them. `-5` is not in `3-5`, nor `$5` in `R$5`."""
    if words[0] == "$":
        return not before.endswith("us")
    return _is_in_a_word(words[0]) or bool(re.match(r"-\d", words))


def _cuts(words: str, answer: str) -> bytearray:
    """For each place in the answer, the fit of these words if a number of theirs begins or ends there."""
    fits = {
        "bound": Fit.NONE,
        "spaced": Fit.DOUBTFUL,
        # "15/03" may well mean 15/03/2026, but "30 horas" is not in "10:30 horas".
        "moment": Fit.INSIDE if words.partition(" ")[0].isdecimal() else Fit.DOUBTFUL,
        None: Fit.DOUBTFUL if words.isdecimal() else Fit.WHOLE,
    }
    cuts = bytearray([Fit.WHOLE]) * (len(answer) + 1)
    for found in COMPOUND.finditer(answer):
        cuts[found.start() + 1 : found.end()] = [fits[found.lastgroup]] * (len(found[0]) - 1)
    return cuts


def _is_in_a_word(character: str) -> bool:
    """Chinese and Japanese put no space between words."""
    is_word = character == "_" or unicodedata.category(character)[0] in "LMN"
    return is_word and not ("\u3040" <= character <= "\u30ff" or "\u3400" <= character <= "\u9fff")
