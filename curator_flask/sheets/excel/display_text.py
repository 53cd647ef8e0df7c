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
from curator_flask.sheets.locales import LOCALISED_FORMAT_IDS, REGIONS

# Excel keeps this many significant digits of a number.
KEPT_DIGITS = 15
# In place of a language, these tags ask for the viewer's own long date or long time.
LONG_DATE_TAGS = ("f800", "x-sysdate")
LONG_TIME_TAGS = ("f400", "x-systime")
# The built-in formats that openpyxl's table misspells, by id.
CORRECTED_FORMATS = {44: '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', 47: "mm:ss.0"}


class CellFormatter:
    """Writes cell values as Excel shows them in one locale. `epoch` is the day that the workbook counts dates from."""

    def __init__(self, locale: str, epoch: datetime, marks: numbers.NumberMarks | None = None) -> None:
        self.epoch = epoch
        self._region = REGIONS[locale]
        self._language = Locale.parse("en" if locale == "iso" else locale)
        self._marks = marks or numbers.NumberMarks(get_decimal_symbol(self._language), get_group_symbol(self._language))

    def resolve_format_code(self, format_id: int, stated_code: str | None) -> str | None:
        """Return the format code that Excel would use for a cell.

        Some built-in formats are left to the viewer, whatever code the file or the library gives for them.
        """
        if format_id in LOCALISED_FORMAT_IDS:
            return self._region.built_in_formats[LOCALISED_FORMAT_IDS.index(format_id)]
        if stated_code and ";" in stated_code:
            return stated_code
        return CORRECTED_FORMATS.get(format_id, stated_code)

    def format(self, value: str | float, format_code: str | None) -> str:
        """Return the text that a cell shows. It is an `Unreadable` if it cannot be trusted."""
        if isinstance(value, str):
            text_section = format_codes.parse_sections(format_code or "")[-1]
            if value and "@" in text_section.codes:
                return "".join(value if code == "@" else text for code, text in text_section.tokens)
            return value
        if isinstance(value, bool):
            return self._region.true if value else self._region.false
        if format_code is None or not math.isfinite(value):
            return Unreadable(str(value), _("has a number format that cannot be read. Format it as text."))
        section, needs_sign = format_codes.choose_section(value, format_code)
        if section.is_date:
            return self._format_date(value, section)
        text = self._format_number(value, section, needs_sign)
        if value < 0 and not needs_sign and text.strip() == self.format(-value, format_code).strip():
            # Only its colour says that it is negative, and text has none.
            return self._format_number(value, section, needs_sign=True)
        return text

    def _format_number(self, value: float, section: Section, needs_sign: bool) -> str:
        number = Decimal(f"{abs(float(value)):.{KEPT_DIGITS}g}")
        text = numbers.format_number(number, section.tokens, self._marks)
        # 6.02E+23 was typed that way. Any other number this long was an identifier, and now ends in zeros.
        shows_every_digit = "e+" in section.codes and len(number.as_tuple().digits) <= section.codes.count("0") - 2
        if number.adjusted() >= KEPT_DIGITS and not shows_every_digit:
            advice = _(
                "is a number of more than 15 digits, so Excel has lost the rest. Format it as text and retype it."
            )
            return Unreadable(text, advice)
        # A negative number that rounds to zero has no sign.
        if needs_sign and text != numbers.format_number(Decimal(0), section.tokens, self._marks):
            return f"-{text}"
        return text

    def _format_date(self, days: float, section: Section) -> str:
        language = self._find_language(section.language)
        if section.language in LONG_DATE_TAGS:
            section = format_codes.parse_sections(self._region.long_date)[0]
        elif section.language in LONG_TIME_TAGS:
            section = format_codes.parse_sections(self._region.long_time)[0]
        with suppress(OverflowError):
            if days >= 0:
                return dates.format_date(days, section.tokens, self.epoch, language)
        return Unreadable("#####", _("is formatted as a date, and is not one. Correct it or format it as text."))

    def _find_language(self, tag: str) -> Locale:
        """Return the language for names of months and days. A format can give it by Windows' number or by its code."""
        with suppress(ValueError):
            tag = windows_locale.get(int(tag, 16) & 0xFFFF, "")
        with suppress(ValueError, UnknownLocaleError):
            return Locale.parse(tag.replace("-", "_"))
        return self._language
