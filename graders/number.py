"""The grader `number`, which passes an equal number or amount however it is written.

The patterns here match text in small letters.
"""

import math
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from curator_flask.messages import coded, figure
from graders import Example, Flag, Grade, GraderError, Option
from graders.support import number_words
from graders.support.json.answer_fields import is_small_whole
from graders.support.locales import LOCALE, SHARED_OPTIONS, LocaleGrader, grade_as_different, strip_decoration
from graders.support.text import without_accents

# Each way to write a currency, with its code. A bare "$" may be more than one currency.
CURRENCIES = {
    **dict.fromkeys(("r$", "brl", "real", "reais"), "BRL"),
    **dict.fromkeys(("us$", "usd", "dollar", "dollars", "dólar", "dólares", "dolar", "dolares"), "USD"),
    **dict.fromkeys(("us dollar", "us dollars", "dólar americano", "dólares americanos"), "USD"),
    **dict.fromkeys(("€", "eur", "euro", "euros"), "EUR"),
    **dict.fromkeys(("£", "gbp"), "GBP"),
    "$": "$",
}
_CURRENCY = r"(?:r\$|us\$|brl|usd|eur|gbp|[$€£])"
# A whole amount, such as "-r$ 1.234,50 por mês". `before` is a currency, `inner` a minus sign after it, as in
# "r$ -5", and `after` any words that follow the digits.
AMOUNT = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>-?) ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9., ]*[0-9])?)(?P<exponent>e[-+]?[0-9]{1,3})? ?(?P<after>[^0-9.,\n][^0-9\n]*)?"
)
# As in "5 reais", "5 milhões de reais" and "5 dollars a month", but not "5 real cases".
CURRENCY_AFTER = re.compile(
    rf"(?:(?P<scale>\w+) (?:de |of )?)??(?P<currency>{'|'.join(map(re.escape, CURRENCIES))})"
    r"(?P<rate>(?: ?/| (?:per|an?|each|por|ao|cada)\b).*)?"
)
# "1234.5", "1,234.5" or "1 234.5", but not "12,34".
ENGLISH_DIGITS = re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}(?:(?:,[0-9]{3})+|(?: [0-9]{3})+))(?:\.[0-9]+)?")
# Turns the Brazilian "1.234,5" into the English "1,234.5".
SWAPPED_MARKS = str.maketrans(".,", ",.")
# Accountants write a negative amount in parentheses: (50.00), $(50.00) or ($50.00).
IN_PARENTHESES = re.compile(rf"({_CURRENCY}?) ?\(({_CURRENCY}? ?[0-9][0-9., ]*%?)\)([^0-9()]*)")
# Words in parentheses, as in "15 (quinze) dias".
SPELT_OUT = re.compile(r" ?\(([^0-9()]+)\)")
PERCENT = re.compile(r"^(?:por cento|per ?cent)\b")
# These are scales only in an amount of money: 5 mi may be miles.
MONEY_SCALES = {"k": 10**3, "m": 10**6, "mi": 10**6, "bi": 10**9, "bn": 10**9, "tri": 10**12}
# Where a currency's own country writes thousands, as in R$ 1.500 and $1,500, that is how they are read.
THOUSANDS_AT_HOME = {
    "pt_BR": re.compile(r"(?:r\$|brl) ?-?\d{1,3}\.\d{3}(?![\d.,])|\d\.\d{3} reais"),
    "en": re.compile(r"(?<!r)[$£] ?-?\d{1,3},\d{3}(?![\d.,])"),
}
# A number inside a sentence, with its sign and currency. It is not part of a word, a date or a time.
NUMBER_IN_TEXT = re.compile(
    rf"(?<![\w.,/$€£])(?<!\d[:-])-?(?:{_CURRENCY} ?)?-?\d++(?:[.,]\d++| \d{{3}}(?!\d))*+%?+(?!\w|[/:-]\d)"
)
# One more word after a number, or one aside in parentheses.
NEXT_WORD = re.compile(r" ?\([^()]{1,100}\)|[ /][^\W\d]+")
MAX_WORDS_AFTER = 5
# A total and its subtotal are about this close. A count of pages beside them is not.
MAX_COMPARABLE_RATIO = 2


class Amount(NamedTuple):
    """A number as it was written, with its currency, scale and unit."""

    value: Decimal
    # "%", any other words that follow the number, or nothing.
    unit: str
    # The currency's name, and then what else it may be, as in ("$", "USD"). Empty when none was written.
    currencies: tuple[str, ...]
    # What a word such as "million" multiplies the value by, and that word.
    scale: int = 1
    scale_word: str = ""

    def __str__(self) -> str:
        currency = self.currencies[0] if self.currencies else ""
        parts = (currency, f"{self.value:f}", self.scale_word, self.unit)
        return " ".join(filter(None, parts)).replace(" %", "%").replace("$ ", "$")

    @property
    def total(self) -> Fraction:
        """The exact value with its scale applied."""
        return Fraction(self.value) * self.scale


class NumberGrader(LocaleGrader[Amount]):
    """Compares amounts in exact arithmetic. Their units must agree, and so must any currencies."""

    name = "number"
    version = "3"
    noun = coded("kind_number", "a number")
    summary = coded("number_summary", "The answer is one number or amount, equal in value to the reference.")
    passing = Example("1.234,50", "R$ 1234,5", {"locale": "pt_BR"})
    failing = Example("1.234", "1,234", {"locale": "pt_BR"})
    options = (
        LOCALE,
        Option(
            "tolerance",
            float,
            coded("tolerance_help", "The largest difference that still counts as equal."),
            default=0,
            title=coded("tolerance_title", "Allowed difference"),
        ),
        *SHARED_OPTIONS,
    )

    def __init__(self, chosen: Mapping[str, Any]) -> None:
        super().__init__(chosen)
        if not 0 <= self.settings["tolerance"] < math.inf:
            raise GraderError(coded("tolerance_negative", 'The option "tolerance" must be zero or more.'), "tolerance")
        self._tolerance = Fraction(str(self.settings["tolerance"]))

    def read_all(self, text: str, locale: str | None) -> list[Amount]:
        return super().read_all(text, locale or _infer_locale_from_currency(text))

    def read(self, text: str, locale: str) -> Amount | None:
        if negative := IN_PARENTHESES.fullmatch(text):
            text = "-" + "".join(negative.groups())
        match = AMOUNT.fullmatch(text)
        if not match or (match["sign"] and match["inner"]):
            return None
        digits = match["digits"].translate(SWAPPED_MARKS) if locale == "pt_BR" else match["digits"]
        if not ENGLISH_DIGITS.fullmatch(digits):
            return None
        sign = "-" if "-" in (match["sign"], match["inner"]) else ""
        value = Decimal(sign + digits.replace(",", "").replace(" ", "") + (match["exponent"] or ""))
        return _read_words_after(value, CURRENCIES.get(match["before"], ""), match["after"] or "", locale)

    def compare(self, expected: Amount, actual: Amount) -> Grade:
        # 15% equals 0.15, so a percentage and a plain number are compared in percent.
        is_share = {expected.unit, actual.unit} == {"%", ""} and not (expected.currencies or actual.currencies)
        expected_factor = 100 if is_share and not expected.unit else 1
        actual_factor = 100 if is_share and not actual.unit else 1
        if is_share or _have_same_units(expected, actual):
            gap = abs(expected.total * expected_factor - actual.total * actual_factor)
            if gap == 0:
                return Grade(True, coded("numbers_equal", "The numbers are equal."))
            # The tolerance is in the reference's own scale and unit.
            if gap <= self._tolerance * expected.scale * expected_factor:
                reason = coded(
                    "within_tolerance",
                    "%(found)s is close enough to %(wanted)s: it is within the allowed difference.",
                    found=figure(actual),
                    wanted=figure(expected),
                )
                return Grade(True, reason)
        if expected.total == actual.total:
            reason = coded(
                "near_miss_units",
                "Near miss: %(found)s and %(wanted)s differ only in their units.",
                found=figure(actual),
                wanted=figure(expected),
            )
            return Grade(False, reason, Flag.NEAR_MISS)
        return grade_as_different(expected, actual)

    def identity(self, value: Amount) -> object:
        return value.total

    def write_other_value(self, value: Amount) -> str:
        return str(value._replace(value=Decimal(math.ceil(2 * abs(value.value)) + 1)))

    def opens_a_value(self, word: str) -> bool:
        return number_words.read_words(word) is not None

    def could_be_confused(self, expected: Amount, other: Amount) -> bool:
        if expected.scale == 1 and is_small_whole(expected.value):
            return True
        smaller, larger = sorted((abs(expected.total), abs(other.total)))
        return larger <= MAX_COMPARABLE_RATIO * smaller and other.unit in ("", expected.unit)

    def find_values(self, text: str, expected: Amount | None) -> Iterator[tuple[int, int]]:
        """Take each number with as many of the next words as belong to it, such as its scale and its unit."""
        units = {expected.unit} if expected and expected.unit not in ("", "%") else {"", "%"}
        needs_currency = bool(expected and expected.currencies and re.search(rf"{_CURRENCY} ?-?\d", text))
        for number in NUMBER_IN_TEXT.finditer(text):
            ends = [number.end()]
            while len(ends) <= MAX_WORDS_AFTER and (word := NEXT_WORD.match(text, ends[-1])):
                ends.append(word.end())
            for end in reversed(ends):
                amounts = self.read_all(text[number.start() : end], None)
                if any(amount.unit in units and (amount.currencies or not needs_currency) for amount in amounts):
                    yield number.start(), end
                    break


def _infer_locale_from_currency(text: str) -> str | None:
    """Return the locale of a currency whose amount has thousands as its own country writes them, or None."""
    for locale, thousands in THOUSANDS_AT_HOME.items():
        if thousands.search(strip_decoration(text)):
            return locale
    return None


def _have_same_units(expected: Amount, actual: Amount) -> bool:
    """Whether the units agree. A currency may go unsaid, but any other word may change the value, as in "5 dozen"."""
    if expected.unit != actual.unit:
        return False
    if not expected.currencies or not actual.currencies:
        return True
    return not set(expected.currencies).isdisjoint(actual.currencies)


def _read_words_after(value: Decimal, currency: str, words: str, locale: str) -> Amount | None:
    """Read the words that follow a number: the number spelt out, a scale, a currency and a unit.

    `currency` is the one that stood before the number, if any. Return None if the parts contradict each other.
    """
    spelt = SPELT_OUT.search(words)
    spelt_value = number_words.read_words(spelt[1]) if spelt else None
    if spelt and spelt_value is not None:
        words = (words[: spelt.start()] + words[spelt.end() :]).strip()

    unit = PERCENT.sub("%", words)
    if match := CURRENCY_AFTER.fullmatch(unit):
        currency_after = CURRENCIES[match["currency"]]
        if currency in ("", currency_after) or (currency == "$" and currency_after in ("USD", "BRL")):
            currency = currency_after
            unit = f"{match['scale'] or ''}{match['rate'] or ''}".strip()
    if currency and unit.startswith("%"):
        return None

    first_word = re.split(r"\W", unit)[0]
    scale = _read_scale(first_word, currency, locale)
    if scale > 1:
        unit = re.sub(r"^ (?:de|of) ", "", unit.removeprefix(first_word)).strip()
    if spelt_value is not None and spelt_value not in (abs(value), abs(value) * scale):
        return None  # The digits and the words disagree.
    return Amount(value, unit, _possible_currencies(currency, locale), scale, first_word if scale > 1 else "")


def _possible_currencies(currency: str, locale: str) -> tuple[str, ...]:
    if currency == "$":
        return ("$", "USD", "BRL") if locale == "pt_BR" else ("$", "USD")
    return (currency,) if currency else ()


def _read_scale(word: str, currency: str, locale: str) -> int:
    """Return what this word multiplies a number by, which is 1 for a word that is no scale."""
    if word == "mil" and locale != "pt_BR" and currency in ("$", "USD", "GBP"):
        return 1  # In English, "$5 mil" is short for million.
    if word in MONEY_SCALES and currency:
        return MONEY_SCALES[word]
    return (number_words.SCALES | {"hundred": 100}).get(without_accents(word), 1)
