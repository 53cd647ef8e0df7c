"""Fields for numbers, as people of either language type them."""

import re
from decimal import Decimal
from typing import Any

from wtforms import Field
from wtforms.validators import ValidationError
from wtforms.widgets import TextInput

from curator_flask.i18n.translate import _, local_number

NUMBER = re.compile(r"(?:US)?\$?\s*(\d{1,12}(?:[.,]\d{1,12})?|[.,]\d{1,12})")
THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2},\d{3}")
IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+")


class Number(Field):
    """Takes a decimal point or a decimal comma, and keeps what was typed when it is no number."""

    widget, example = TextInput(), "0.5"
    data: Decimal | None

    def __init__(
        self,
        label: str,
        least: float,
        most: float,
        whole: bool = False,
        needed: bool = False,
        signed: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(label, render_kw={"inputmode": "numeric" if whole else "decimal"}, **options)
        self.least, self.most, self.whole, self.needed = -most if signed else least, most, whole, needed

    def _value(self) -> str:
        if self.raw_data:
            return str(self.raw_data[0])
        return "" if self.data is None else _written(self.data)

    def pre_validate(self, form: Any) -> None:
        # Portuguese swaps the two marks, so swapping them again gives the English spelling.
        typed, self.data = local_number(self._value().strip()), None
        if not typed and not self.needed:
            return
        sign = -1 if self.least < 0 and typed.startswith("-") else 1
        if (number := self._read(typed[sign < 0 :])) is None or not self.least <= sign * number <= self.most:
            raise ValidationError(self._demand())
        self.data = sign * number

    def _read(self, typed: str) -> Decimal | None:
        if self.whole and IN_THOUSANDS.fullmatch(typed):
            typed = typed.replace(",", "")
        if not (found := NUMBER.fullmatch(typed)) or not found[1].isascii() or (self.whole and not found[1].isdigit()):
            return None
        number = Decimal(found[1].replace(",", "."))
        if THOUSANDS_OR_DECIMAL.fullmatch(found[1]):
            choices = {"decimal": _written(number), "whole": found[1].replace(",", "")}
            raise ValidationError(_("This could be %(decimal)s or %(whole)s. Type the one that you mean.", **choices))
        return number

    def _demand(self) -> str:
        limits = {"least": _written(self.least), "most": _written(self.most)}
        if self.whole:
            return _("Enter a whole number from %(least)s to %(most)s, in digits only.", **limits)
        return _(
            "Enter a number from %(least)s to %(most)s, such as %(one)s.", one=local_number(self.example), **limits
        )


class Percent(Number):
    """With or without its sign."""

    example = "90"

    def __init__(self, label: str, **options: Any) -> None:
        super().__init__(label, least=0, most=100, **options)

    def _value(self) -> str:
        return super()._value().strip().removesuffix("%")


def _written(number: Decimal | float) -> str:
    return local_number(f"{Decimal(str(number)).normalize():f}")
