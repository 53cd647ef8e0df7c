"""Suggests how a field should be compared, going by its values. A person sees the suggestion, and can change it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from curator_flask.grading.step_fields import Comparison, make_comparison
from graders.date import Date
from graders.digits import Digits
from graders.fields import NO_VALUE_WORDS
from graders.list import AnyOrder
from graders.number import NumberGrader
from graders.support.locales import LOCALES, LocaleGrader
from graders.support.text import name_key

MAX_SAMPLED_VALUES = 200
# A column may hold a few mistakes, or words in place of a value.
USUAL_SHARE = 0.8
# A CPF has 11 digits, and a CNPJ and a case number have more. An amount has no hyphen or slash, and no first zero.
IDENTIFIER = re.compile(r"\d{10,}|0\d+|\d[\d.]*[-/][\d./-]*\d")
SEVERAL_ITEMS = re.compile(r"^\[.*\]$|;|\n", re.DOTALL)
MAX_ITEM_CHARACTERS = 80
DECIMAL_COMMA = re.compile(r"-?[\d.]+,\d\d")

Key = TypeVar("Key")


class Value(NamedTuple):
    """One value of a field. A JSON number or a workbook's number is not typed, so its spelling tells no locale."""

    text: str
    is_typed: bool = True


def suggest_all(columns: Mapping[Key, Iterable[Value]], user_locale: str) -> dict[Key, Comparison]:
    """Return the comparison that suits most of each column's values. One column can tell how another is written."""
    samples = {
        key: list(islice((value for value in values if name_key(value.text) not in NO_VALUE_WORDS), MAX_SAMPLED_VALUES))
        for key, values in columns.items()
    }
    is_brazilian = any(_is_brazilian(value) for values in samples.values() for value in values)
    return {key: _suggest(values, "pt_BR" if is_brazilian else user_locale) for key, values in samples.items()}


def _is_brazilian(value: Value) -> bool:
    return value.text.startswith("R$") or (value.is_typed and bool(DECIMAL_COMMA.fullmatch(value.text)))


def _suggest(values: Sequence[Value], likely_locale: str) -> Comparison:
    texts = [value.text for value in values]
    typed = [value.text for value in values if value.is_typed]
    if not texts:
        return {}
    if _is_usual(texts, lambda text: Date({}).read_all(text, None)):
        # Answers often copy a date such as 03/04 from the document, so this needs a locale where the references do not.
        evidence = typed or ([] if likely_locale == "pt_BR" else texts)
        locale = _choose_locale(Date({}), evidence, likely_locale) or ("pt_BR" if likely_locale == "pt_BR" else None)
        return make_comparison(Date.name, {"locale": locale} if locale else {})
    if _is_usual(texts, IDENTIFIER.fullmatch):
        return make_comparison(Digits.name, {})
    if _is_usual(texts, _is_amount):
        # With a locale, 1.234,50 or else 1234.50 would be a wrong answer. So it has one only if a reference needs it.
        grader = NumberGrader({})
        needs_locale = any(len(grader.read_all(text, None)) > 1 for text in typed)
        locale = _choose_locale(grader, typed, likely_locale) if needs_locale else None
        return make_comparison(grader.name, {"locale": locale} if locale else {})
    return make_comparison(AnyOrder.name, {}) if 3 * sum(map(_is_list, texts)) >= len(texts) else {}


def _choose_locale(grader: LocaleGrader[Any], values: Sequence[str], likely_locale: str) -> str | None:
    """Return the locale that reads the most values, or in a tie the likely one. None if all read them alike."""
    readings = {locale: [grader.read_all(value, locale) for value in values] for locale in LOCALES}
    identities = [[list(map(grader.identity, found)) for found in by_value] for by_value in readings.values()]
    if all(other == identities[0] for other in identities):
        return None
    # The last of a tie wins, so that day-first dates go to pt_BR unless en_GB is the likely locale.
    return max(reversed(LOCALES), key=lambda locale: (sum(map(bool, readings[locale])), locale == likely_locale))


def _is_usual(values: Sequence[str], test: Callable[[str], object]) -> bool:
    return sum(1 for value in values if test(value)) >= USUAL_SHARE * len(values)


def _is_amount(value: str) -> bool:
    """Return whether the value is a number with no other words, unlike "1ª Vara" or "15 dias"."""
    return any(amount.unit in ("", "%") for amount in NumberGrader({}).read_all(value, None))


def _is_list(value: str) -> bool:
    """Return whether the value has several short items. A long text may have semicolons too."""
    is_short = value.startswith("[") or max(map(len, re.split(r"[;\n]", value))) <= MAX_ITEM_CHARACTERS
    return bool(SEVERAL_ITEMS.search(value)) and is_short
