"""Finds words in a text, and says whether anything next to them changes what they mean."""

import re
import unicodedata
from collections.abc import Iterator
from enum import IntEnum

from graders.support import text

# The underscores of Markdown's _emphasis_, but not the one in order_id.
UNDERSCORED = re.compile(r"(?<!\w)_{1,2}(?=[^\W_])|(?<=[^\W_])_{1,2}(?!\w)")
# Normalising would make a plain space of one that binds thousands, so a NUL stands in for it.
BINDING_SPACE = re.compile(r"(?<=\d)[\xa0\u2007\u2009\u202f](?=\d{3}(?!\d))")
_DAY = r"(?:[0-2]?\d|3[01])"
_MARK = "[-/]"
_MONTH = (
    r"(?:jan(?:uary|eiro)?|feb(?:ruary)?|fev(?:ereiro)?|mar(?:ch|[cç]o)?|a[pb]r(?:il)?|may|maio?|ju[nl](?:[ey]|ho)?"
    r"|aug(?:ust)?|ago(?:sto)?|sep(?:t|tember)?|oct(?:ober)?|out(?:ubro)?|(?:nov|dec)(?:ember)?|(?:set|nov|dez)(?:embro)?)"
)
# What has several numbers in it, yet may be one value. `moment` is "15/03/2026" or "10:30". `bound` is "1 500" with a
# binding space, and `spaced` the same with a plain one. The rest have no group: "123/2026" and "15 de março".
COMPOUND = re.compile(
    rf"(?<!\d)(?:(?P<moment>\d{{4}}{_MARK}{_DAY}{_MARK}{_DAY}|{_DAY}{_MARK}(?:{_DAY}|{_MONTH}){_MARK}\d\d(?:\d\d)?"
    r"|[0-2]?\d(?::[0-5]\d){1,2})"
    r"|(?<!\d[.,])(?:(?P<bound>[1-9]\d{0,2}(?:\x00\d{3})++)|(?<!\w)(?P<spaced>[1-9]\d{0,2}(?: \d{3}(?!\w))++))"
    rf"|\d++(?:[/:]\d++)++|{_DAY}(?:[oº°]|st|nd|rd|th)? (?:de |of )?{_MONTH}\b(?:\.?,? (?:de )?\d{{4}})?"
    rf"|\b{_MONTH}\.? (?:{_DAY}(?:st|nd|rd|th)?(?:,? \d{{4}})?|(?:de )?\d{{4}}))(?!\d)"
)
# The space in "R$ 5" or "5 %".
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
# "non-", "not " or "is not really a ", just before the words.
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
# "$5" or "5,00"
MONEY = re.compile(rf"{CURRENCY}\d|\d[.,]\d\d\Z")
# An accountant's parentheses, and a dash with a space after it, may be a minus sign or only punctuation.
PARENTHESIS_BEFORE = re.compile(rf"(?:{CURRENCY} ?)?\({CURRENCY}?\Z")
PARENTHESIS_AFTER = re.compile(r"(?:[.,]00?)?\)")
SPACED_DASH_BEFORE = re.compile(rf"(?:(?<=[^\d\s] )|(?<=[:=]))- {CURRENCY}?\Z")
# Where a value is due, there is nothing for punctuation to set apart.
VALUE_IS_DUE = re.compile(r"(?:\A|[\n:=|]|\b(?:is|was|of|é|de|foi)) ?\Z")
# As in "tax-free".
NEGATED_AFTER = re.compile(r"-(?:free|less)\b")
# As in the grade A+, the blood type O- and the debit 50,00-.
SIGN_AFTER = re.compile(r"[-+](?![\w$€£])")
# How much is read on each side of an occurrence.
CONTEXT_CHARACTERS = 48


class Fit(IntEnum):
    """How well the words stand in the text, from worst to best."""

    # Absent, or only part of another word or number: "5" in "5.5".
    NONE = 0
    # "signed" in "not signed".
    NEGATED = 1
    # Part of a date or a time: "15" in "15/03/2026".
    INSIDE = 2
    # After a dash or in parentheses that may well make it negative: "15" in a line that reads "-15".
    DASHED = 3
    # Perhaps part of a longer value: "500" in "1 500".
    DOUBTFUL = 4
    # Near a negation or a sign that may be about something else: "signed" in "I do not think he signed".
    QUALIFIED = 5
    # Nothing next to the words changes them.
    WHOLE = 6


def searchable(raw_text: str) -> str:
    """Normalise a text, and drop Markdown's emphasis and escapes."""
    bare = text.without_markdown_escapes(UNDERSCORED.sub("", raw_text.replace("**", "")))
    return SPACE_IN_AN_AMOUNT.sub("", text.normalise(BINDING_SPACE.sub("\0", bare)))


def best_fit(reference: str, lines: str) -> Fit:
    """Return the best fit among the reference's occurrences in the text. Both must be `searchable`."""
    best = Fit.NONE
    for _start, fit in find_occurrences(reference, lines):
        best = max(best, fit)
        if best is Fit.WHOLE:
            break
    return best


def find_occurrences(reference: str, lines: str) -> Iterator[tuple[int, Fit]]:
    """Yield where the reference starts in the text, each time, and its fit there. Both must be `searchable`."""
    words = _with_plain_spaces(reference)
    answer = _with_plain_spaces(lines)
    start = answer.find(words) if words else -1
    if start < 0:
        return
    # An end of the reference that is a digit may cut through a date or a longer number.
    digit_edges = []
    if words[0].isdecimal():
        digit_edges.append(0)
    if words[-1].isdecimal():
        digit_edges.append(len(words))
    fits_by_position = _fits_by_position(words, lines) if digit_edges else b""
    while start >= 0:
        end = start + len(words)
        before = lines[max(0, start - CONTEXT_CHARACTERS) : start]
        after = answer[end : end + CONTEXT_CHARACTERS]
        edge_fits = [fits_by_position[start + offset] for offset in digit_edges]
        yield start, Fit(min([_fit_between(before, words, after), *edge_fits]))
        start = answer.find(words, start + 1)


def _with_plain_spaces(lines: str) -> str:
    """Put a space for each line break and binding space, which keeps every position the same."""
    return lines.replace("\n", " ").replace("\0", " ")


def _fit_between(before: str, words: str, after: str) -> Fit:
    """Return the fit of the words, given the text just before and just after them."""
    if before and _is_in_a_word(before[-1]) and _joins_what_precedes(before, words):
        return Fit.NONE
    if after and _is_in_a_word(words[-1]) and _is_in_a_word(after[0]):
        return Fit.NONE
    if words[-1].isdecimal() and NUMBER_GOES_ON.match(after):
        return Fit.NONE
    may_take_a_sign = (len(words) <= 2 or words[-1].isdecimal()) and words[-1].isalnum()
    if may_take_a_sign and SIGN_AFTER.match(after):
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
    punctuation = dash
    if not dash and PARENTHESIS_AFTER.match(after):
        punctuation = PARENTHESIS_BEFORE.search(before)
    if not punctuation:
        return Fit.WHOLE
    is_money = bool(MONEY.search(words) or re.search(CURRENCY, punctuation[0]))
    if (dash or is_money) and VALUE_IS_DUE.search(before[: punctuation.start()]):
        return Fit.DASHED
    return Fit.QUALIFIED if is_money else Fit.WHOLE


def _joins_what_precedes(before: str, words: str) -> bool:
    """Whether the words go on from the letter or digit before them. `-5` is not in `3-5`, nor `$5` in `R$5`."""
    if words[0] == "$":
        return not before.endswith("us")
    return _is_in_a_word(words[0]) or bool(re.match(r"-\d", words))


def _fits_by_position(words: str, answer: str) -> bytearray:
    """Return, for each position in the answer, the fit of these words if a number of theirs begins or ends there."""
    fits_by_group = {
        "bound": Fit.NONE,
        "spaced": Fit.DOUBTFUL,
        # "15/03" may well mean 15/03/2026, but "30 horas" is not in "10:30 horas".
        "moment": Fit.INSIDE if words.partition(" ")[0].isdecimal() else Fit.DOUBTFUL,
        None: Fit.DOUBTFUL if words.isdecimal() else Fit.WHOLE,
    }
    fits = bytearray([Fit.WHOLE]) * (len(answer) + 1)
    for match in COMPOUND.finditer(answer):
        fits[match.start() + 1 : match.end()] = [fits_by_group[match.lastgroup]] * (len(match[0]) - 1)
    return fits


def _is_in_a_word(character: str) -> bool:
    """Whether a character joins its neighbours in a word. Chinese and Japanese, which have no spaces, do not."""
    is_word = character == "_" or unicodedata.category(character)[0] in "LMN"
    return is_word and not ("\u3040" <= character <= "\u30ff" or "\u3400" <= character <= "\u9fff")
