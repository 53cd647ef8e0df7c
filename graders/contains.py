"""`contains`: the reference occurs in the answer as whole words."""

import re
import unicodedata

from graders import Example, Flag, Grade, Grader, Submission, strict_json, text
from graders.phrases import phrase
from graders.tolerant import IGNORE_ACCENTS
from graders.unwrapping import drop_fence

# 5 is not in 5.5, 1,500 or -5. It is in 5,00.
NUMBER_GOES_ON, NUMBER_BEGAN = re.compile(r"[.,](?!00?(?![.,]?\d))\d"), re.compile(r"(?:\d[.,]|(?<![\w.])[-−.])\Z")
UNDERSCORED = re.compile(r"(?<!\w)_{1,2}(?=[^\W_])|(?<=[^\W_])_{1,2}(?!\w)")


class Contains(Grader):
    name, version = "contains", "1"
    summary = phrase("The reference occurs as whole words. An answer that lists every label passes too.")
    passing = Example("Vara do Trabalho", "Foi a 2ª VARA DO TRABALHO de Santos.")
    failing = Example("deferido", "O pedido foi indeferido.")
    options = (IGNORE_ACCENTS,)
    reference_is_an_answer, reads_the_case = True, False

    def grade(self, submission: Submission) -> Grade:
        is_json = strict_json.container(drop_fence(submission.answer)) is not None
        answer = text.unescaped(submission.answer) if is_json else submission.answer
        texts = [_plain(submission.reference), _plain(answer)]
        if not self.settings["ignore_accents"] and _occurs(*texts):
            return Grade(True, phrase("The answer contains the reference."))
        if not _occurs(*map(text.without_accents, texts)):
            return Grade(False, phrase("The answer does not contain the reference as whole words."))
        if self.settings["ignore_accents"]:
            return Grade(True, phrase("The answer contains the reference."))
        return Grade(False, phrase("Near miss: the answer contains the reference but for accents."), Flag.NEAR_MISS)


def _plain(written: str) -> str:
    """On one line, without Markdown's emphasis."""
    return text.normalise(UNDERSCORED.sub("", written.replace("**", ""))).replace("\n", " ")


def _occurs(words: str, answer: str) -> bool:
    start = answer.find(words) if words else -1
    while start >= 0:
        end = start + len(words)
        is_cut = (
            (start > 0 and _is_in_a_word(words[0]) and _is_in_a_word(answer[start - 1]))
            or (end < len(answer) and _is_in_a_word(words[-1]) and _is_in_a_word(answer[end]))
            or (words[0].isdecimal() and NUMBER_BEGAN.search(answer, max(0, start - 2), start))
            or (words[-1].isdecimal() and NUMBER_GOES_ON.match(answer, end))
        )
        if not is_cut:
            return True
        start = answer.find(words, start + 1)
    return False


def _is_in_a_word(character: str) -> bool:
    """Chinese and Japanese put no space between words."""
    is_word = character == "_" or unicodedata.category(character)[0] in "LMN"
    return is_word and not ("\u3040" <= character <= "\u30ff" or "\u3400" <= character <= "\u9fff")
