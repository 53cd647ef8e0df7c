"""Tells whether a JSON value could as well be the answer, where the reference is text."""

import re
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal

from graders.support import text
from graders.support.json import strict_json
from graders.support.json.answer_fields import PLAIN_NUMBER, are_opposites, is_small_whole
from graders.support.json.strict_json import Json, Number

# "42" or "42.00"
WHOLE_NUMBER = re.compile(r"-?[0-9]{1,9}(?:\.0{1,2})?")
# A number that can be read in only one way.
# Not 007, which is a code, and not 1.500, which may be a thousand and a half.
DECIMAL = re.compile(r"-?(?![1-9][0-9]{0,2}\.[0-9]{3}$)(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
# A number with a currency, or with a unit of one or two words.
QUANTITY = re.compile(rf"(?:[a-z]{{0,2}}[$€£] ?)?(?P<number>{PLAIN_NUMBER.pattern})(?: ?%|(?: [^\W\d]+){{0,2}})\.?")
# Where an explanation starts, as in "No, it is late". "No. 12" and "1. Read it" have none.
EXPLANATION = re.compile(r"[,;:!] |(?<!\d)\. (?!\d)| - | \(|\n")


class Rivals:
    """The answers that are right in some case of a step. `form` is the form in which the grader compares texts."""

    def __init__(self, step_answers: Iterable[str], form: Callable[[str], str]) -> None:
        self._form = form
        self._forms = frozenset(map(form, step_answers))
        self._spellings = frozenset(map(_loose_spelling, self._forms))
        self._numbers = frozenset(Decimal(answer) for answer in self._forms if DECIMAL.fullmatch(answer))

    def is_rival(self, accepted: Sequence[str], value: Json) -> bool:
        """Whether a value gives another answer, however it is spelt and whatever explanation or unit follows.

        `accepted` is the reference, and then any other text that would be right.
        """
        accepted_forms = [self._form(answer) for answer in accepted]
        value_form = self._form(strict_json.as_text(value))
        if value_form in accepted_forms:
            return False
        if value_form in self._forms or (isinstance(value, Number) and value.value in self._numbers):
            return True
        opening = EXPLANATION.split(value_form, maxsplit=1)[0]
        quantity = QUANTITY.fullmatch(opening.strip("*"))
        if quantity and self._is_rival_number(accepted_forms, quantity["number"]):
            return True
        spellings = {_loose_spelling(value_form), _loose_spelling(opening)}
        if not spellings.isdisjoint(map(_loose_spelling, accepted_forms)):
            return False
        return any(spelling in self._spellings or are_opposites(accepted_forms[0], spelling) for spelling in spellings)

    def _is_rival_number(self, accepted_forms: Sequence[str], number: str) -> bool:
        """Whether a number is another answer: any other beside a small reference, or else one that a case expects."""
        if number in accepted_forms:
            return False
        is_small = WHOLE_NUMBER.fullmatch(accepted_forms[0]) and is_small_whole(Decimal(accepted_forms[0]))
        return bool(is_small) or number in self._forms


def are_both_numbers(reference: str, value: Json) -> bool:
    """Whether the reference and the value are each a number, with or without a currency or a unit."""
    return all(QUANTITY.fullmatch(text.normalise(words)) for words in (reference, strict_json.as_text(value)))


def _loose_spelling(words: str) -> str:
    """Drop accents, punctuation and emphasis. A number keeps its marks, since 1.5 is not 15."""
    if QUANTITY.fullmatch(words):
        return words
    return text.without_punctuation(text.without_accents(words), " ")
