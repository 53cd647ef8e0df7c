"""`number`: the values are equal, however they are written."""

import math
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from graders import Example, Flag, Grade, GraderError, Option, Probe
from graders.locales import LOCALE, LocalGrader
from graders.phrases import phrase

CURRENCIES = {
    **dict.fromkeys(("r$", "brl", "real", "reais"), "BRL"),
    **dict.fromkeys(("us$", "usd", "dollar", "dollars", "dólar", "dólares", "dolar", "dolares"), "USD"),
    **dict.fromkeys(("us dollar", "us dollars", "dólar americano", "dólares americanos"), "USD"),
    **dict.fromkeys(("€", "eur", "euro", "euros"), "EUR"),
    **dict.fromkeys(("£", "gbp"), "GBP"),
    "$": "$",
}
SHAPE = re.compile(
    r"(?P<sign>[-−–+]?) ?(?P<before>r\$|us\$|brl|usd|eur|gbp|[$€£])? ?(?P<inner>[-−–]?) ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9., ]*[0-9])?)(?P<exponent>e[-+]?[0-9]{1,3})? ?(?P<after>[^0-9.,\n][^0-9\n]*)?"
)
# As in "5 reais", "5 milhões de reais" and "5 dollars a month", but not "5 real cases".
CURRENCY_AFTER = re.compile(
    rf"(?:(?P<scale>\w+) (?:de |of )?)??(?P<currency>{'|'.join(map(re.escape, CURRENCIES))})"
    r"(?P<rate>(?: ?/| (?:per|an?|each|por|ao|cada)\b).*)?"
)
DIGITS = re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}(?:(?:,[0-9]{3})+|(?: [0-9]{3})+))(?:\.[0-9]+)?")
SWAPPED_MARKS = str.maketrans(".,", ",.")


class Amount(NamedTuple):
    """`unit` is a `%`, any other words that follow, or nothing. `currency` is its name, then what else it may be."""

    value: Decimal
    unit: str
    currency: tuple[str, ...]

    def __str__(self) -> str:
        name = self.currency[0] if self.currency else ""
        return f"{name} {self.value:f} {self.unit}".strip().replace(" %", "%").replace("$ ", "$")


class Number(LocalGrader[Amount]):
    name, version, noun = "number", "2", phrase("a number")
    summary = phrase("The answer is one number or amount, equal in value to the reference.")
    passing = Example("1.234,50", "R$ 1234,5", {"locale": "pt_BR"})
    failing = Example("1.234", "1,234", {"locale": "pt_BR"})
    options = (
        LOCALE,
        Option(
            "tolerance",
            float,
            phrase("The largest difference that still counts as equal."),
            default=0,
            title=phrase("Tolerance"),
        ),
    )

    def __init__(self, chosen: Mapping[str, Any]) -> None:
        super().__init__(chosen)
        if not 0 <= self.settings["tolerance"] < math.inf:
            raise GraderError(phrase('The option "tolerance" must be zero or more.'), "tolerance")
        self._tolerance = Fraction(str(self.settings["tolerance"]))

    def read(self, text: str, locale: str) -> Amount | None:
        if not (found := SHAPE.fullmatch(text)) or (found["sign"] and found["inner"]):
            return None
        digits = found["digits"].translate(SWAPPED_MARKS) if locale == "pt_BR" else found["digits"]
        if not DIGITS.fullmatch(digits):
            return None
        sign = "-" if (found["sign"] or found["inner"]).strip("+") else ""
        value = Decimal(sign + digits.replace(",", "").replace(" ", "") + (found["exponent"] or ""))
        currency, unit = CURRENCIES.get(found["before"], ""), found["after"] or ""
        if after := CURRENCY_AFTER.fullmatch(unit):
            named = CURRENCIES[after["currency"]]
            if currency in ("", named) or (currency == "$" and named in ("USD", "BRL")):
                currency, unit = named, f"{after['scale'] or ''}{after['rate'] or ''}".strip()
        if currency == "$":
            return Amount(value, unit, ("$", "USD", "BRL") if locale == "pt_BR" else ("$", "USD"))
        return Amount(value, unit, (currency,) if currency else ())

    def compare(self, wanted: Amount, found: Amount) -> Grade:
        units = {wanted.unit, found.unit}
        is_share = units == {"%", ""} and not (wanted.currency or found.currency)
        scale = {"%": Fraction(1), "": Fraction(100)} if is_share else dict.fromkeys(units, Fraction(1))
        gap = abs(Fraction(wanted.value) * scale[wanted.unit] - Fraction(found.value) * scale[found.unit])
        # A currency may go unsaid. Any other word may change the value, as in "5 mil".
        currencies_differ = wanted.currency and found.currency and set(wanted.currency).isdisjoint(found.currency)
        is_comparable = is_share or (len(units) == 1 and not currencies_differ)
        both = {"found": found, "wanted": wanted}
        if is_comparable and not gap:
            return Grade(True, phrase("The numbers are equal."))
        if is_comparable and gap <= self._tolerance * scale[wanted.unit]:
            return Grade(True, phrase("%(found)s is within the tolerance of %(wanted)s.", **both))
        if wanted.value == found.value:
            return Grade(
                False, phrase("Near miss: %(found)s and %(wanted)s differ only in their units.", **both), Flag.NEAR_MISS
            )
        return Grade(False, phrase("The answer reads as %(found)s, and the reference as %(wanted)s.", **both))

    def probes(self, reference: str) -> Iterator[Probe]:
        yield Probe(reference, True)
        for amount in self.readings(reference, self.settings["locale"])[:1]:
            yield Probe(str(amount._replace(value=Decimal(math.ceil(2 * abs(amount.value)) + 1))), False)
