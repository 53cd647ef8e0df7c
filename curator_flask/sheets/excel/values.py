"""Works out the value of a cell that holds a date or a number, and the ways in which an answer may write it."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import cache, lru_cache

from openpyxl.styles.numbers import BUILTIN_FORMATS_REVERSE
from openpyxl.utils.datetime import WINDOWS_EPOCH

from curator_flask.db.cell_values import CellText, CellValue
from curator_flask.sheets.cells import Unreadable
from curator_flask.sheets.excel import format_codes
from curator_flask.sheets.excel.display_text import Viewer
from curator_flask.sheets.excel.format_codes import Section
from curator_flask.sheets.excel.numbers import ROOMY, Marks
from curator_flask.sheets.locales import REGIONS
from graders.support.locales import write_in_locale
from graders.support.text import trim

DAY_FIRST = ("dd/mm/yyyy", "d/m/yyyy")
MONTH_FIRST = ("mm/dd/yyyy", "m/d/yyyy")
ISO = "yyyy-mm-dd"
IN_WORDS = ('[$-416]d" de "mmmm" de "yyyy', '[$-409]mmmm d", "yyyy', "[$-409]d mmmm yyyy")
# The built-in formats that leave the order of the day and the month to the viewer.
DEFAULT_DATE_FORMATS = (14, 22)
# Many servers and browsers are in American English whoever uses them. These locales were chosen.
DAY_FIRST_LOCALES = ("pt_BR", "en_GB")

DIGITS = re.compile(r"\d*\.?\d+")
SIGN = re.compile(r"(?<![eE])-|[()]")
THOUSANDS_OR_DECIMALS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?![.,]?\d)")


class NumberCell(str):
    """The text of a cell that holds a number, a date or a truth value. `number` counts days from Excel's 1900."""

    number: float
    number_format: str
    locale: str

    def __new__(cls, shown: str, number: float, number_format: str, locale: str) -> "NumberCell":
        cell = super().__new__(cls, shown)
        cell.number = number
        cell.number_format = number_format
        cell.locale = locale
        return cell

    def as_reference(self) -> str:
        return with_value(trim(self), self.number, self.number_format, self.locale)


@lru_cache(maxsize=4096, typed=True)
def with_value(text: str, number: float, number_format: str, locale: str) -> str:
    """Attach a cell's value to its text. A text that means the same in every locale, such as 007, needs none."""
    format_id = BUILTIN_FORMATS_REVERSE.get(number_format, -1)
    codes = {name: _viewer(name).format_code(format_id, number_format) or "" for name in REGIONS}
    shown = {name: _viewer(name).show(number, code) for name, code in codes.items()}
    if isinstance(shown[locale], Unreadable) or trim(shown[locale]) != text:
        return text
    section, _needs_sign = format_codes.section_for(number, codes[locale])

    values: list[str] = []
    spellings = list(shown.values())
    ambiguous: list[str] = []
    if _is_a_day(number, section):
        order = _date_order(section, format_id, locale)
        values, forms, ambiguous = _date_forms(number, section, order)
        spellings = forms if format_id in DEFAULT_DATE_FORMATS else spellings + forms
    elif not section.is_date and not isinstance(number, bool):
        values = _amounts(number, codes[locale], section)
        if values in ([], [text]) and len(set(shown.values())) == 1:
            return text
        spellings, ambiguous = _amount_forms(number, values, shown, locale)

    cell = CellValue(number, number_format, locale, tuple(values), _others(spellings, text), _others(ambiguous, text))
    return CellText(text, cell) if cell.values or cell.spellings else text


def _is_a_day(number: float, section: Section) -> bool:
    """Whether the cell shows a day of a month, and not just a month, a weekday or a time."""
    has_day = "d" in section.codes or "dd" in section.codes
    return section.is_date and number >= 1 and has_day and any(code.startswith("m") for code in section.codes)


def _date_order(section: Section, format_id: int, locale: str) -> tuple[str, ...] | None:
    """Return DAY_FIRST or MONTH_FIRST, if the cell's format or the locale tells how this user writes a date."""
    parts = [code[0] for code in section.codes if code in ("d", "dd", "m", "mm") or code.startswith("y")]
    if format_id not in DEFAULT_DATE_FORMATS and parts[:2] in (["d", "m"], ["m", "d"]):
        return DAY_FIRST if parts[0] == "d" else MONTH_FIRST
    return DAY_FIRST if locale in DAY_FIRST_LOCALES else None


def _date_forms(days: float, section: Section, order: tuple[str, ...] | None) -> tuple[list[str], list[str], list[str]]:
    """Return a date's value, its spellings, and its ambiguous spellings."""
    clock = ""
    if days % 1 and {"h", "hh"} & set(section.codes):
        clock = " hh:mm:ss" if {"s", "ss"} & set(section.codes) else " hh:mm"

    def written(codes: Iterable[str]) -> list[str]:
        return [_viewer("en").show(days, code + clock) for code in codes]

    day, month = (int(_viewer("en").show(days, code)) for code in ("d", "m"))
    plain = written([ISO, *IN_WORDS])
    if day > 12 or day == month:
        return written([ISO]), plain + written(DAY_FIRST + MONTH_FIRST), []
    if order:
        return written([ISO]), plain + written(order), []
    return written([ISO]), plain, written(DAY_FIRST + MONTH_FIRST)


def _amounts(number: float, format_code: str, section: Section) -> list[str]:
    """Write an amount as it is shown, with a decimal point and no thousands mark. Add the exact one if it differs."""
    amount = trim(_plain_viewer().show(number, format_code))
    digits = DIGITS.findall(amount)
    if not digits:
        # An accounting format shows zero as a dash.
        return ["0"] if number == 0 and "-" in amount else []
    if number < 0:
        amount = "-" + trim(SIGN.sub("", amount))
    if len(digits) > 1:
        return [amount]
    rounded = Decimal(digits[0])
    exact = Decimal(f"{abs(number):.15g}").scaleb(2 * section.codes.count("%"))
    if exact != rounded and exact.quantize(rounded, context=ROOMY) == rounded:
        return [amount, DIGITS.sub(f"{exact:f}", amount)]
    return [amount]


def _amount_forms(number: float, amounts: list[str], shown: dict[str, str], locale: str) -> tuple[list[str], list[str]]:
    """Return an amount's spellings, and its ambiguous spellings."""
    with_point = [*amounts, _plain_viewer().show(number, "General")]
    own = [shown["en"], *with_point]
    foreign = [shown["pt_BR"], *(write_in_locale(text, "pt_BR") for text in with_point)]
    if locale == "pt_BR":
        own, foreign = foreign, own
    ambiguous = [text for text in foreign if THOUSANDS_OR_DECIMALS.search(text) and text not in own]
    return [text for text in own + foreign if text not in ambiguous], ambiguous


def _others(spellings: Iterable[str], text: str) -> tuple[str, ...]:
    return tuple(spelling for spelling in dict.fromkeys(map(trim, spellings)) if spelling != text)


@cache
def _viewer(locale: str) -> Viewer:
    return Viewer(locale, WINDOWS_EPOCH)


@cache
def _plain_viewer() -> Viewer:
    return Viewer("en", WINDOWS_EPOCH, Marks(decimal=".", group=""))
