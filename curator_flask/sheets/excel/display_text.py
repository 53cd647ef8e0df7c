"""Turns a cell's stored value into the text that someone with a given locale sees."""

import math
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from locale import windows_locale

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol, get_group_symbol

from curator_flask.i18n.translate import _
from curator_flask.sheets.cells import Unreadable
from curator_flask.sheets.excel import dates, format_codes, numbers
from curator_flask.sheets.excel.format_codes import Section
from curator_flask.sheets.locales import LOCALISED_FORMATS, REGIONS

KEPT_DIGITS = 15
LONG_DATE_TAGS, TIME_TAGS = ("f800", "x-sysdate"), ("f400", "x-systime")
# The built-in formats that openpyxl's table misspells.
MENDED = {44: '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', 47: "mm:ss.0"}


class Viewer:
    def __init__(self, locale: str, epoch: datetime, marks: numbers.Marks | None = None) -> None:
        self.epoch = epoch
        self._region = REGIONS[locale]
        self._names = Locale.parse("en" if locale == "iso" else locale)
        self._marks = marks or numbers.Marks(get_decimal_symbol(self._names), get_group_symbol(self._names))

    def format_code(self, format_id: int, stated: str | None) -> str | None:
        """Some built-in formats are left to the viewer, whatever code the file or the library gives for them."""
        if format_id in LOCALISED_FORMATS:
            return self._region.built_in[LOCALISED_FORMATS.index(format_id)]
        return stated if ";" in (stated or "") else MENDED.get(format_id, stated)

    def show(self, value: str | float, format_code: str | None) -> str:
        if isinstance(value, str):
            section = format_codes.sections(format_code or "")[-1]
            if value and "@" in section.codes:
                return "".join(value if code == "@" else text for code, text in section.tokens)
            return value
        if isinstance(value, bool):
            return self._region.true if value else self._region.false
        if format_code is None or not math.isfinite(value):
            return Unreadable(str(value), _("has a number format that cannot be read. Format it as text."))
        section, needs_sign = format_codes.section_for(value, format_code)
        if section.is_date:
            return self._date(value, section)
        text = self._number(value, section, needs_sign)
        if value < 0 and not needs_sign and text.strip() == self.show(-value, format_code).strip():
            # Only its colour says that it is negative, and text has none.
            return self._number(value, section, needs_sign=True)
        return text

    def _number(self, value: float, section: Section, needs_sign: bool) -> str:
        number = Decimal(f"{abs(float(value)):.{KEPT_DIGITS}g}")
        text = numbers.write(number, section.tokens, self._marks)
        # 6.02E+23 was typed that way. Any other number this long was an identifier, and now ends in zeros.
        is_shown_whole = "e+" in section.codes and len(number.as_tuple().digits) <= section.codes.count("0") - 2
        if number.adjusted() >= KEPT_DIGITS and not is_shown_whole:
            advice = _(
                "is a number of more than 15 digits, so Excel has lost the rest. Format it as text and retype it."
            )
            return Unreadable(text, advice)
        return f"-{text}" if needs_sign and text != numbers.write(Decimal(0), section.tokens, self._marks) else text

    def _date(self, days: float, section: Section) -> str:
        names = self._names_for(section.language)
        if section.language in LONG_DATE_TAGS + TIME_TAGS:
            own = self._region.long_date if section.language in LONG_DATE_TAGS else self._region.long_time
            section = format_codes.sections(own)[0]
        with suppress(OverflowError):
            if days >= 0:
                return dates.write(days, section.tokens, self.epoch, names)
        return Unreadable("#####", _("is formatted as a date, and is not one. Correct it or format it as text."))

    def _names_for(self, tag: str) -> Locale:
        """A format can name the language of its months and days, by Windows' number or by its code."""
        with suppress(ValueError):
            tag = windows_locale.get(int(tag, 16) & 0xFFFF, "")
        with suppress(ValueError, UnknownLocaleError):
            return Locale.parse(tag.replace("-", "_"))
        return self._names
