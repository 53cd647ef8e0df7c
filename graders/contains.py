"""`contains`: the reference occurs in the answer as whole words."""

import re
import unicodedata
from enum import IntEnum

from graders import Example, Flag, Grade, Grader, Submission, strict_json, text
from graders.phrases import phrase
from graders.tolerant import IGNORE_ACCENTS
from graders.unwrapping import drop_fence

# 5 is not in 5.5, 1,500 or -5. It is in 5,00.
NUMBER_GOES_ON, NUMBER_BEGAN = re.compile(r"[.,](?!00?(?![.,]?\d))\d"), re.compile(r"(?:\d[.,]|(?<![\w.])[-−.])\Z")
UNDERSCORED = re.compile(r"(?<!\w)_{1,2}(?=[^\W_])|(?<=[^\W_])_{1,2}(?!\w)")
# Normalising would make a plain space of one that binds thousands, so a NUL stands in for it.
BINDING_SPACE = re.compile(r"(?<=\d)[\xa0\u2007\u2009\u202f](?=\d{3}(?!\d))")
_DAY, _MARK = r"(?:[0-2]?\d|3[01])", r"[-/\u2010-\u2013]"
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


class Fit(IntEnum):
    """How well the reference stands in the answer, from worst to best."""

    NONE = 0
    INSIDE = 1
    DASHED = 2
    DOUBTFUL = 3
    WHOLE = 4


class Contains(Grader):
    name, version = "contains", "2"
    summary = phrase("The reference occurs as whole words. An answer that lists every label passes too.")
    passing = Example("Vara do Trabalho", "Foi a 2ª VARA DO TRABALHO de Santos.")
    failing = Example("deferido", "O pedido foi indeferido.")
    options = (IGNORE_ACCENTS,)
    reference_is_an_answer, reads_the_case = True, False

    def grade(self, submission: Submission) -> Grade:
        is_json = strict_json.container(drop_fence(submission.answer)) is not None
        answer = text.unescaped(submission.answer) if is_json else submission.answer
        texts = [_plain(submission.reference), _plain(answer)]
        ignores_accents = self.settings["ignore_accents"]
        fit = _fit(*(map(text.without_accents, texts) if ignores_accents else texts))
        if fit is Fit.WHOLE:
            return Grade(True, phrase("The answer contains the reference."))
        if fit is Fit.DOUBTFUL:
            reason = phrase("The answer contains the reference, but perhaps as part of a date or of another number.")
            return Grade(True, reason, Flag.AMONG_SEVERAL)
        if fit is Fit.DASHED:
            reason = phrase("Near miss: the dash before the reference may be a minus sign or mark a list item.")
        elif fit is Fit.INSIDE:
            reason = phrase("Near miss: the reference occurs only inside a date, a time or a longer number.")
        elif not ignores_accents and _fit(*map(text.without_accents, texts)) >= Fit.DOUBTFUL:
            reason = phrase("Near miss: the answer contains the reference but for accents.")
        else:
            return Grade(False, phrase("The answer does not contain the reference as whole words."))
        return Grade(False, reason, Flag.NEAR_MISS)


def _plain(written: str) -> str:
    """Without Markdown's emphasis."""
    return text.normalise(BINDING_SPACE.sub("\0", UNDERSCORED.sub("", written.replace("**", ""))))


def _fit(reference: str, lines: str) -> Fit:
    words, answer = (each.replace("\n", " ").replace("\0", " ") for each in (reference, lines))
    start = answer.find(words) if words else -1
    if start < 0:
        return Fit.NONE
    edges = [offset for offset, edge in ((0, words[0]), (len(words), words[-1])) if edge.isdecimal()]
    cuts = _cuts(words, lines) if edges else b""
    best: int = Fit.NONE
    while start >= 0 and best < Fit.WHOLE:
        end = start + len(words)
        is_cut = (
            (start > 0 and _is_in_a_word(words[0]) and _is_in_a_word(answer[start - 1]))
            or (end < len(answer) and _is_in_a_word(words[-1]) and _is_in_a_word(answer[end]))
            or (words[-1].isdecimal() and NUMBER_GOES_ON.match(answer, end))
        )
        if not is_cut:
            fit = Fit.WHOLE
            if words[0].isdecimal() and NUMBER_BEGAN.search(answer, max(0, start - 2), start):
                fit = Fit.DASHED if lines[max(0, start - 2) : start] in ("-", "\n-") else Fit.NONE
            best = max(best, min([fit, *(cuts[start + offset] for offset in edges)]))
        start = answer.find(words, start + 1)
    return Fit(best)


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
