"""`number`: the values are equal, however they are written."""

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
from graders.support.locales import LOCALE, SHARED_OPTIONS, LocalGrader, bare
from graders.support.text import without_accents

CURRENCIES = {
    **dict.fromkeys(("r$", "brl", "real", "reais"), "BRL"),
    **dict.fromkeys(("us$", "usd", "dollar", "dollars", "dólar", "dólares", "dolar", "dolares"), "USD"),
    **dict.fromkeys(("us dollar", "us dollars", "dólar americano", "dólares americanos"), "USD"),
    **dict.fromkeys(("€", "eur", "euro", "euros"), "EUR"),
    **dict.fromkeys(("£", "gbp"), "GBP"),
    "$": "$",
}
_CURRENCY = r"(?:r\$|us\$|brl|usd|eur|gbp|[$€£])"
SHAPE = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>-?) ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9., ]*[0-9])?)(?P<exponent>e[-+]?[0-9]{1,3})? ?(?P<after>[^0-9.,\n][^0-9\n]*)?"
)
# As in "5 reais", "5 milhões de reais" and "5 dollars a month", but not "5 real cases".
CURRENCY_AFTER = re.compile(
    rf"(?:(?P<scale>\w+) (?:de |of )?)??(?P<currency>{'|'.join(map(re.escape, CURRENCIES))})"
    r"(?P<rate>(?: ?/| (?:per|an?|each|por|ao|cada)\b).*)?"
)
DIGITS = re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}(?:(?:,[0-9]{3})+|(?: [0-9]{3})+))(?:\.[0-9]+)?")
SWAPPED_MARKS = str.maketrans(".,", ",.")
# Accountants write a negative amount in parentheses: (50.00), $(50.00) or ($50.00).
IN_PARENTHESES = re.compile(rf"({_CURRENCY}?) ?\(({_CURRENCY}? ?[0-9][0-9., ]*%?)\)([^0-9()]*)")
SPELT_OUT = re.compile(r" ?\(([^0-9()]+)\)")
PERCENT = re.compile(r"^(?:por cento|per ?cent)\b")
# These are scales only in an amount of money: 5 mi may be miles.
MONEY_SCALES = {"k": 10**3, "m": 10**6, "mi": 10**6, "bi": 10**9, "bn": 10**9, "tri": 10**12}
# Where a currency's own country writes thousands, as in R$ 1.500 and $1,500, that is how they are read.
THOUSANDS_AT_HOME = {
    "pt_BR": re.compile(r"(?:r\$|brl) ?-?\d{1,3}\.\d{3}(?![\d.,])|\d\.\d{3} reais"),
    "en": re.compile(r"(?<!r)[$£] ?-?\d{1,3},\d{3}(?![\d.,])"),
}
NUMBER_IN_TEXT = re.compile(
    rf"(?<![\w.,/$€£])(?<!\d[:-])-?(?:{_CURRENCY} ?)?-?\d++(?:[.,]\d++| \d{{3}}(?!\d))*+%?+(?!\w|[/:-]\d)"
)
WORDS_AFTER = re.compile(r" ?\([^()]{1,100}\)|[ /][^\W\d]+")
MAX_WORDS_AFTER = 5
# A total and its subtotal are about this close. A count of pages beside them is not.
MAX_COMPARABLE_RATIO = 2


class Amount(NamedTuple):
    """A number as it was written.

    `unit` is a `%`, any other words that follow, or nothing. `currency` is its name, then what else it may be.
    `scale` is what a word such as "million" multiplies it by.
    """

    value: Decimal
    unit: str
    currency: tuple[str, ...]
    scale: int = 1
    scale_word: str = ""

    def __str__(self) -> str:
        name = self.currency[0] if self.currency else ""
        parts = (name, f"{self.value:f}", self.scale_word, self.unit)
        return " ".join(filter(None, parts)).replace(" %", "%").replace("$ ", "$")

    @property
    def total(self) -> Fraction:
        return Fraction(self.value) * self.scale


class Number(LocalGrader[Amount]):
    name, version, noun = "number", "3", coded("kind_number", "a number")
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
            title=coded("tolerance_title", "Tolerance"),
        ),
        *SHARED_OPTIONS,
    )

    def __init__(self, chosen: Mapping[str, Any]) -> None:
        super().__init__(chosen)
        if not 0 <= self.settings["tolerance"] < math.inf:
            raise GraderError(coded("tolerance_negative", 'The option "tolerance" must be zero or more.'), "tolerance")
        self._tolerance = Fraction(str(self.settings["tolerance"]))

    def readings(self, text: str, locale: str | None) -> list[Amount]:
        at_home = (home for home, thousands in THOUSANDS_AT_HOME.items() if thousands.search(bare(text)))
        return super().readings(text, locale or next(at_home, None))

    def read(self, text: str, locale: str) -> Amount | None:
        if negative := IN_PARENTHESES.fullmatch(text):
            text = "-" + "".join(negative.groups())
        if not (found := SHAPE.fullmatch(text)) or (found["sign"] and found["inner"]):
            return None
        digits = found["digits"].translate(SWAPPED_MARKS) if locale == "pt_BR" else found["digits"]
        if not DIGITS.fullmatch(digits):
            return None
        sign = "-" if (found["sign"] or found["inner"]).strip("+") else ""
        value = Decimal(sign + digits.replace(",", "").replace(" ", "") + (found["exponent"] or ""))
        return _with_words(value, CURRENCIES.get(found["before"], ""), found["after"] or "", locale)

    def compare(self, wanted: Amount, found: Amount) -> Grade:
        units = {wanted.unit, found.unit}
        is_share = units == {"%", ""} and not (wanted.currency or found.currency)
        scale = {"%": Fraction(1), "": Fraction(100)} if is_share else dict.fromkeys(units, Fraction(1))
        gap = abs(wanted.total * scale[wanted.unit] - found.total * scale[found.unit])
        # A currency may go unsaid. Any other word may change the value, as in "5 dozen".
        currencies_differ = wanted.currency and found.currency and set(wanted.currency).isdisjoint(found.currency)
        is_comparable = is_share or (len(units) == 1 and not currencies_differ)
        both = {"found": figure(found), "wanted": figure(wanted)}
        if is_comparable and not gap:
            return Grade(True, coded("numbers_equal", "The numbers are equal."))
        if is_comparable and gap <= self._tolerance * wanted.scale * scale[wanted.unit]:
            return Grade(True, coded("within_tolerance", "%(found)s is within the tolerance of %(wanted)s.", **both))
        if wanted.total == found.total:
            return Grade(
                False,
                coded("near_miss_units", "Near miss: %(found)s and %(wanted)s differ only in their units.", **both),
                Flag.NEAR_MISS,
            )
        return Grade(
            False, coded("values_differ", "The answer reads as %(found)s, and the reference as %(wanted)s.", **both)
        )

    def identity(self, value: Amount) -> object:
        return value.total

    def altered(self, value: Amount) -> str:
        return str(value._replace(value=Decimal(math.ceil(2 * abs(value.value)) + 1)))

    def opens_a_value(self, word: str) -> bool:
        return number_words.read_words(word) is not None

    def could_be_confused(self, wanted: Amount, other: Amount) -> bool:
        if wanted.scale == 1 and is_small_whole(wanted.value):
            return True
        smaller, larger = sorted((abs(wanted.total), abs(other.total)))
        return larger <= MAX_COMPARABLE_RATIO * smaller and other.unit in ("", wanted.unit)

    def find_values(self, text: str, wanted: Amount | None) -> Iterator[tuple[int, int]]:
        """Take each number with as many of the next words as belong to it, such as its scale and its unit."""
        units = {wanted.unit} if wanted and wanted.unit not in ("", "%") else {"", "%"}
        needs_currency = bool(wanted and wanted.currency and re.search(rf"{_CURRENCY} ?-?\d", text))
        for number in NUMBER_IN_TEXT.finditer(text):
            ends = [number.end()]
            while len(ends) <= MAX_WORDS_AFTER and (word := WORDS_AFTER.match(text, ends[-1])):
                ends.append(word.end())
            for end in reversed(ends):
                amounts = self.readings(text[number.start() : end], None)
                if any(each.unit in units and (each.currency or not needs_currency) for each in amounts):
                    yield number.start(), end
                    break


def _with_words(value: Decimal, currency: str, words: str, locale: str) -> Amount | None:
    """Read the words that follow a number: the number spelt out, a scale, a currency and a unit."""
    spelt = SPELT_OUT.search(words)
    spelt_value = number_words.read_words(spelt[1]) if spelt else None
    if spelt and spelt_value is not None:
        words = (words[: spelt.start()] + words[spelt.end() :]).strip()
    unit = PERCENT.sub("%", words)
    if after := CURRENCY_AFTER.fullmatch(unit):
        named = CURRENCIES[after["currency"]]
        if currency in ("", named) or (currency == "$" and named in ("USD", "BRL")):
            currency = named
            unit = f"{after['scale'] or ''}{after['rate'] or ''}".strip()
    if currency and unit.startswith("%"):
        return None
    first_word = re.split(r"\W", unit)[0]
    scale = _scale_of(first_word, currency, locale)
    if scale > 1:
        unit = re.sub(r"^ (?:de|of) ", "", unit.removeprefix(first_word)).strip()
    if spelt_value is not None and spelt_value not in (abs(value), abs(value) * scale):
        return None  # The digits and the words disagree.
    currencies: tuple[str, ...] = (currency,) if currency else ()
    if currency == "$":
        currencies = ("$", "USD", "BRL") if locale == "pt_BR" else ("$", "USD")
    return Amount(value, unit, currencies, scale, first_word if scale > 1 else "")


def _scale_of(word: str, currency: str, locale: str) -> int:
    if word == "mil" and locale != "pt_BR" and currency in ("$", "USD", "GBP"):
        return 1  # In English, "$5 mil" is short for million.
    if word in MONEY_SCALES and currency:
        return MONEY_SCALES[word]
    return (number_words.SCALES | {"hundred": 100}).get(without_accents(word), 1)
