"""Fields for numbers, as people of either language type them."""

import re
from decimal import Decimal
from typing import Any

from wtforms import Field
from wtforms.validators import ValidationError
from wtforms.widgets import TextInput

from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, local_number

# "12", "0.5", ",5" or "US$ 1,25". The group is the number without its currency.
NUMBER = re.compile(r"(?:US)?\$?\s*(\d{1,12}(?:[.,]\d{1,12})?|[.,]\d{1,12})")
THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2},\d{3}")  # "1,250", which could be 1250 or 1.25.
IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+")  # "1,250" or "1,250,000".
WHOLE_EXAMPLE = 20000  # Long enough to show that a number needs no mark between its thousands.


class Number(Field):
    """A field that takes a decimal point or a decimal comma, and keeps what was typed when it is no number.

    A `signed` field goes down to minus its `maximum`, whatever its `minimum`.
    """

    widget = TextInput()
    example = "0.5"
    data: Decimal | None

    def __init__(
        self,
        label: str,
        minimum: float,
        maximum: float,
        whole: bool = False,
        required: bool = False,
        signed: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(label, render_kw={"inputmode": "numeric" if whole else "decimal"}, **options)
        self.minimum = -maximum if signed else minimum
        self.maximum = maximum
        self.whole = whole
        self.required = required

    def _value(self) -> str:
        """Return the text that WTForms puts in the input."""
        if self.raw_data:
            return str(self.raw_data[0])
        return "" if self.data is None else _format_number(self.data)

    def pre_validate(self, form: Any) -> None:
        # Portuguese swaps the two marks, so swapping them again gives the English spelling.
        text = local_number(self._value().strip())
        self.data = None
        if not text and not self.required:
            return
        sign = 1
        if self.minimum < 0 and text.startswith("-"):
            sign = -1
            text = text[1:]
        magnitude = self._parse_unsigned(text)
        if magnitude is None or not self.minimum <= sign * magnitude <= self.maximum:
            raise ValidationError(self._range_message())
        self.data = sign * magnitude

    def _parse_unsigned(self, text: str) -> Decimal | None:
        """Return the number, or None if the text is not one. Raise ValidationError if it could be either of two."""
        if self.whole and IN_THOUSANDS.fullmatch(text):
            text = text.replace(",", "")
        match = NUMBER.fullmatch(text)
        if not match:
            return None
        digits = match[1]
        if not digits.isascii() or (self.whole and not digits.isdigit()):
            return None
        number = Decimal(digits.replace(",", "."))
        if THOUSANDS_OR_DECIMAL.fullmatch(digits):
            raise ValidationError(
                _(
                    "This could be %(decimal)s or %(whole)s. Type the one that you mean.",
                    decimal=_format_number(number),
                    whole=digits.replace(",", ""),
                )
            )
        return number

    def _range_message(self) -> str:
        if self.whole:
            return _(
                "Enter a whole number from %(least)s to %(most)s, such as %(one)s.",
                least=figures.count(int(self.minimum)),
                most=figures.count(int(self.maximum)),
                one=int(max(self.minimum, min(self.maximum, WHOLE_EXAMPLE))),
            )
        minimum = _format_number(self.minimum)
        maximum = _format_number(self.maximum)
        example = local_number(self.example)
        return _(
            "Enter a number from %(least)s to %(most)s, such as %(one)s.", least=minimum, most=maximum, one=example
        )


class Percent(Number):
    """A field for a number from 0 to 100, typed with or without "%"."""

    example = "90"

    def __init__(self, label: str, **options: Any) -> None:
        super().__init__(label, minimum=0, maximum=100, **options)

    def _value(self) -> str:
        return super()._value().strip().removesuffix("%")


def _format_number(number: Decimal | float) -> str:
    return local_number(f"{Decimal(str(number)).normalize():f}")
