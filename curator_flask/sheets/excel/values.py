"""Works out the value of a cell that holds a date or a number, and the ways in which an answer may write it."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from openpyxl.styles.numbers import BUILTIN_FORMATS_REVERSE
from openpyxl.utils.datetime import WINDOWS_EPOCH

from curator_flask.db.reference_values import CellText, CellValue
from curator_flask.sheets.cells import Unreadable
from curator_flask.sheets.excel import format_codes
from curator_flask.sheets.excel.display_text import CellFormatter
from curator_flask.sheets.excel.format_codes import Section
from curator_flask.sheets.excel.numbers import HALF_UP_CONTEXT, NumberMarks
from curator_flask.sheets.locales import REGIONS
from graders.support.locales import write_in_locale
from graders.support.text import trim

DAY_FIRST = ("dd/mm/yyyy", "d/m/yyyy")
MONTH_FIRST = ("mm/dd/yyyy", "m/d/yyyy")
ISO = "yyyy-mm-dd"
# 1 de março de 2026; March 1, 2026; and 1 March 2026.
IN_WORDS = ('[$-416]d" de "mmmm" de "yyyy', '[$-409]mmmm d", "yyyy', "[$-409]d mmmm yyyy")
# The built-in formats that leave the order of the day and the month to the viewer.
DEFAULT_DATE_FORMAT_IDS = (14, 22)
# Many servers and browsers are in American English whoever uses them. These locales were chosen.
DAY_FIRST_LOCALES = ("pt_BR", "en_GB")

# A number with no sign or thousands mark, such as 1234.50.
DIGITS = re.compile(r"\d*\.?\d+")
# What marks an amount as negative: brackets, or a minus that is not an exponent's.
SIGN = re.compile(r"(?<![eE])-|[()]")
# Such as 1,125 or 1.125, whose mark is for thousands in one locale and for decimals in another.
THOUSANDS_OR_DECIMALS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?![.,]?\d)")


class NumberCell(str):
    """The text of a cell that holds a number, a date or a truth value. `number` counts days from Excel's 1900."""

    number: float
    number_format: str
    locale: str

    def __new__(cls, text: str, number: float, number_format: str, locale: str) -> "NumberCell":
        cell = super().__new__(cls, text)
        cell.number = number
        cell.number_format = number_format
        cell.locale = locale
        return cell

    def as_reference(self) -> str:
        """Return the trimmed text, with the cell's value attached for grading."""
        return attach_value(trim(self), self.number, self.number_format, self.locale)


class WrittenForms(NamedTuple):
    """The ways to write one cell's value. The fields mean what they do in `CellValue`."""

    values: list[str]
    spellings: list[str]
    ambiguous_spellings: list[str]


@lru_cache(maxsize=4096, typed=True)
def attach_value(text: str, number: float, number_format: str, locale: str) -> str:
    """Attach a cell's value to its text. A text that means the same in every locale, such as 007, needs none."""
    format_id = BUILTIN_FORMATS_REVERSE.get(number_format, -1)
    code_by_locale = {name: get_formatter(name).resolve_format_code(format_id, number_format) or "" for name in REGIONS}
    text_by_locale = {name: get_formatter(name).format(number, code) for name, code in code_by_locale.items()}
    if isinstance(text_by_locale[locale], Unreadable) or trim(text_by_locale[locale]) != text:
        return text
    section = format_codes.choose_section(number, code_by_locale[locale]).section
    displayed_texts = list(text_by_locale.values())

    if _shows_a_day(number, section) and not isinstance(number, bool):
        forms = _list_date_forms(number, section, _find_date_order(section, format_id, locale))
        if format_id not in DEFAULT_DATE_FORMAT_IDS:
            forms = forms._replace(spellings=displayed_texts + forms.spellings)
    elif section.is_date or isinstance(number, bool):
        forms = WrittenForms(values=[], spellings=displayed_texts, ambiguous_spellings=[])
    else:
        amounts = _write_amounts(number, code_by_locale[locale], section)
        if amounts in ([], [text]) and len(set(displayed_texts)) == 1:
            return text
        forms = _list_amount_forms(number, amounts, text_by_locale, locale)

    cell = CellValue(
        number=number,
        number_format=number_format,
        locale=locale,
        values=tuple(forms.values),
        spellings=_keep_distinct(forms.spellings, excluding=text),
        ambiguous_spellings=_keep_distinct(forms.ambiguous_spellings, excluding=text),
    )
    return CellText(text, cell) if cell.values or cell.spellings else text


def _shows_a_day(number: float, section: Section) -> bool:
    """Return whether the cell shows a day of a month, and not just a month, a weekday or a time."""
    has_day = "d" in section.codes or "dd" in section.codes
    return section.is_date and number >= 1 and has_day and any(code.startswith("m") for code in section.codes)


def _find_date_order(section: Section, format_id: int, locale: str) -> tuple[str, ...] | None:
    """Return DAY_FIRST or MONTH_FIRST, if the cell's format or the locale tells how this user writes a date."""
    parts = [code[0] for code in section.codes if code in ("d", "dd", "m", "mm") or code.startswith("y")]
    if format_id not in DEFAULT_DATE_FORMAT_IDS and parts[:2] in (["d", "m"], ["m", "d"]):
        return DAY_FIRST if parts[0] == "d" else MONTH_FIRST
    return DAY_FIRST if locale in DAY_FIRST_LOCALES else None


def _list_date_forms(days: float, section: Section, order: tuple[str, ...] | None) -> WrittenForms:
    """List the ways to write a date, with its time if the cell shows one."""
    formatter = get_formatter("en")
    time_code = ""
    if days % 1 and {"h", "hh"} & set(section.codes):
        time_code = " hh:mm:ss" if {"s", "ss"} & set(section.codes) else " hh:mm"

    def write_as(date_codes: Iterable[str]) -> list[str]:
        return [formatter.format(days, date_code + time_code) for date_code in date_codes]

    day = int(formatter.format(days, "d"))
    month = int(formatter.format(days, "m"))
    spellings = write_as([ISO, *IN_WORDS])
    ambiguous_spellings = []
    if day > 12 or day == month:  # Neither order can be read as another day.
        spellings += write_as(DAY_FIRST + MONTH_FIRST)
    elif order:
        spellings += write_as(order)
    else:
        ambiguous_spellings = write_as(DAY_FIRST + MONTH_FIRST)
    return WrittenForms(write_as([ISO]), spellings, ambiguous_spellings)


def _write_amounts(number: float, format_code: str, section: Section) -> list[str]:
    """Write an amount as it is shown, with a decimal point and no thousands mark. Add the exact one if it differs."""
    amount = trim(_get_plain_formatter().format(number, format_code))
    digit_runs = DIGITS.findall(amount)
    if not digit_runs:
        # An accounting format shows zero as a dash.
        return ["0"] if number == 0 and "-" in amount else []
    if number < 0:
        amount = "-" + trim(SIGN.sub("", amount))
    if len(digit_runs) > 1:
        return [amount]
    rounded = Decimal(digit_runs[0])
    exact = Decimal(f"{abs(number):.15g}").scaleb(2 * section.codes.count("%"))
    if exact != rounded and exact.quantize(rounded, context=HALF_UP_CONTEXT) == rounded:
        return [amount, DIGITS.sub(f"{exact:f}", amount)]
    return [amount]


def _list_amount_forms(number: float, amounts: list[str], text_by_locale: dict[str, str], locale: str) -> WrittenForms:
    """List the ways to write an amount, with a decimal point and with a decimal comma."""
    plain_texts = [*amounts, _get_plain_formatter().format(number, "General")]
    with_point = [text_by_locale["en"], *plain_texts]
    with_comma = [text_by_locale["pt_BR"], *(write_in_locale(text, "pt_BR") for text in plain_texts)]
    native_texts = with_comma if locale == "pt_BR" else with_point
    foreign_texts = with_point if locale == "pt_BR" else with_comma
    ambiguous = [text for text in foreign_texts if THOUSANDS_OR_DECIMALS.search(text) and text not in native_texts]
    spellings = [text for text in native_texts + foreign_texts if text not in ambiguous]
    return WrittenForms(amounts, spellings, ambiguous)


def _keep_distinct(spellings: Iterable[str], excluding: str) -> tuple[str, ...]:
    return tuple(spelling for spelling in dict.fromkeys(map(trim, spellings)) if spelling != excluding)


@cache
def get_formatter(locale: str) -> CellFormatter:
    return CellFormatter(locale, WINDOWS_EPOCH)


@cache
def _get_plain_formatter() -> CellFormatter:
    """Return a formatter that writes a decimal point and no thousands mark."""
    return CellFormatter("en", WINDOWS_EPOCH, NumberMarks(decimal=".", group=""))
